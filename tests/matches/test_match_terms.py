"""The terms and the walk against finite differences and their definitions."""

import numpy as np
import pandas as pd
import pytest

from ltacore.bags.training import Settings
from ltacore.matches import drift
from ltacore.matches.design import MatchDesign
from ltacore.matches.timeline import Periods
from ltacore.matches.training import match_rows
from tests.matches.leagues import simulate_matches

LEAGUE = simulate_matches(0, n_matches=60, n_players=8, sizes=(1, 2, 3), newcomers=8)
RESULTS = {"wins": LEAGUE.y, "draws": np.arange(60) % 3 / 2, "margins": LEAGUE.lead + np.sin(np.arange(60))}


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("kind", RESULTS)
def test_gradient_and_jacobian_agree_with_finite_differences(kind, timed):
    rng, time = np.random.default_rng(0), LEAGUE.time // 12 if timed else None
    minutes = [({name: rng.uniform(1, 9) for name in first}, second) for first, second in LEAGUE.matches]
    context = pd.DataFrame({"venue": list("xyz") * 20})
    rows = match_rows(minutes, RESULTS[kind], None, time, context, None, "auto", None)
    design = MatchDesign(rows, Settings(2, 4, None, None, False, size_terms=True), None)
    problem = design.problem(design.plain)
    values = problem.start | {b.name: rng.uniform(0.1, 0.9, len(problem.start[b.name])) for b in problem.blocks}
    at = problem.at(values)
    gradient, jacobian = at.gradient(), at.local.jacobian()
    assert ("form" in gradient) == timed
    for block in problem.blocks:
        step = 1e-6 * rng.standard_normal(len(values[block.name]))
        up, down = (problem.at(values | {block.name: values[block.name] + way * step}) for way in (1, -1))
        assert gradient[block.name] @ step == pytest.approx((up.loss.total - down.loss.total) / 2, rel=1e-4, abs=1e-11)
        if block.name != "gaps":
            np.testing.assert_allclose(jacobian[block.name] @ step, (up.local.value - down.local.value) / 2, atol=1e-11)


def test_the_shapes_and_the_rest_make_up_a_random_walk():
    periods = Periods(np.array([0.0, 1, 3, 7, 8]), np.array([0.0, 1, 3, 7, 8]), 8.0, False)
    shapes, rest = drift._walk_shapes(periods, np.array([[3, 1, 2, 5, 1], [0, 4, 0, 2, 0]]))
    steps = np.diff(shapes[0], axis=0)
    np.testing.assert_allclose(steps @ steps.T, np.diag([1, 2, 4, 1]) / 8, atol=1e-12)
    # Between two periods of play the walk is a Brownian bridge, and beyond them it is free.
    np.testing.assert_allclose(rest[1], np.array([1, 0, 2 * 4 / 6, 0, 1]) / 8, atol=1e-12)


def test_a_mistyped_year_does_not_stretch_the_periods():
    periods = Periods.of(np.r_[-40_000.0, np.arange(240)], True, 24)
    assert periods.span < 240 and periods.number(np.array([-5e4, 239, np.nan, 350, 1e9])).tolist() == [
        0,
        23,
        23,
        35,
        46,
    ]
