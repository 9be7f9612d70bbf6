"""What the lesson on the Choquet integral claims."""

import numpy as np
import pytest

from ltacore.studies.two_criteria import capacity, integral, recipe, results, surface, value

MARKS = np.random.default_rng(0).uniform(0, 10, (50, 2))


@pytest.mark.parametrize(("interaction", "reference"), [(1, np.min), (0, np.mean), (-1, np.max)])
def test_the_ends_are_both_and_either(interaction, reference):
    assert value(integral(0.5, interaction), MARKS) == pytest.approx(reference(MARKS, axis=1))


@pytest.mark.parametrize("importance", [0, 0.2, 0.5, 0.85])
@pytest.mark.parametrize("interaction", [-1, -0.25, 0.3, 1])
def test_the_formula_the_mixture_and_the_capacity_are_one_rising_operator(importance, interaction):
    operator, (a, b), low, high = integral(importance, interaction), MARKS.T, MARKS.min(axis=1), MARKS.max(axis=1)
    found, index, alone = value(operator, MARKS), operator.interactions()[0, 1], capacity(operator)
    assert found == pytest.approx(importance * a + (1 - importance) * b - index * abs(a - b) / 2)
    assert found == pytest.approx(recipe(operator).to_numpy() @ [a, b, low, high])
    assert found == pytest.approx(low + (high - low) * np.where(a > b, alone["A alone"], alone["B alone"]))
    grid = surface(operator, np.linspace(0, 10, 11))
    assert min(np.diff(grid, axis=axis).min() for axis in (0, 1)) > -1e-9


def test_only_an_interaction_puts_the_all_rounder_first():
    assert min(results(integral(importance, 0)).max() for importance in np.linspace(0, 1, 21)) == 5.5
    assert [results(integral(0.5, 1 / 7 + step)).idxmax() == "All-rounder" for step in (-0.01, 0.01)] == [False, True]
