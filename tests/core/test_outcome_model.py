"""What all families do with a large context, and with repeats."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, CriteriaRegressor, InputError, LatentOWA
from ltacore.core.repeats import typical_correlation

FAMILIES = {
    "measures": lambda: CalibratedMean(n_knots=1, intervals=False),
    "criteria": lambda: CriteriaRegressor("mean", response=False, intervals=False),
    "bags": lambda: LatentOWA(gamma=0.01, shrinkage=1.0),
}


def table(family, rows, levels, columns=1):
    """The rows, an outcome that the first column of the context moves, the context, and that column's effects."""
    rng = np.random.default_rng(0)
    marks, effects = rng.integers(10, size=(rows, 2)), rng.standard_normal(levels)
    codes = rng.permuted(np.tile(np.arange(rows) % levels, (columns, 1)), axis=1)
    context = pd.DataFrame({f"c{i}": np.char.add("level ", own.astype(str)) for i, own in enumerate(codes)})
    y = marks.mean(axis=1) + effects[codes[0]] + rng.normal(0, 0.1, rows)
    return marks.tolist() if family == "bags" else marks, y, context, effects


@pytest.mark.parametrize(("family", "levels"), [("measures", 520), ("criteria", 520), ("bags", 400)])
def test_a_context_that_loses_levels_says_so(family, levels):
    X, y, context, _ = table(family, 2 * levels, levels)
    assert any(f"has {levels} levels" in each for each in FAMILIES[family]().fit(X, y, context=context).warnings_)


@pytest.mark.parametrize("family", ["measures", "criteria"])
def test_400_levels_are_all_used_and_never_written_out(family):
    X, y, context, effects = table(family, 30_000, 400)
    tracemalloc.start()
    model = FAMILIES[family]().fit(X, y, context=context)
    model.predict(X, context=context)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    found = model.context_effects()["c0"].set_index("value")["effect"][[f"level {i}" for i in range(400)]]
    np.testing.assert_allclose(found, effects - effects.mean(), atol=0.1)
    assert peak < 30_000 * 400 * 8 / 2


@pytest.mark.parametrize("family", FAMILIES)
def test_a_context_past_the_limit_is_refused(family):
    X, y, context, _ = table(family, 400, 200, columns=20)
    with pytest.raises(InputError, match="Too many levels and knots"):
        FAMILIES[family]().fit(X, y, context=context)


def test_one_large_set_that_the_model_misses_makes_no_repeats():
    sets, residuals = np.r_[np.zeros(300, int), np.arange(400) // 2 + 1], np.random.default_rng(0).standard_normal(700)
    assert abs(typical_correlation(sets, residuals + 3 * (sets == 0))) < 0.15
    assert typical_correlation(sets, residuals[sets]) == pytest.approx(1)
