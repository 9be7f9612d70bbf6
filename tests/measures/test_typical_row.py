import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ltacore import CalibratedMean
from ltacore.measures.typical_row import TYPICAL, LogOdds, TypicalRow


def test_a_typical_rows_chance_follows_the_truth_and_its_parts_add_up():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (3000, 3)), columns=list("abc"))
    context = pd.DataFrame({"site": rng.choice(["north", "south"], 3000)})
    odds = X @ [1.0, 3.0, -3.0] + (context["site"] == "north") - 0.5
    model = CalibratedMean(intervals=False).fit(X, rng.logistic(size=3000) < odds, context=context)
    curve = TypicalRow(model).curve("a")
    np.testing.assert_allclose(curve["value"], expit(curve["x"]), atol=0.08)
    row, north = pd.DataFrame({"a": [0.0], "b": [0.5], "c": [0.8]}), pd.DataFrame({"site": ["north"]})
    parts = TypicalRow(model).contributions(row, north)
    assert parts.sum() == pytest.approx(model.predict(row, context=north)[0])
    assert parts[TYPICAL] == pytest.approx(0.5, abs=0.05) and abs(parts["a"]) < 0.05
    assert parts["c"] < 0 < parts["(context)"] < parts["b"]


@pytest.mark.parametrize(("shape", "sign"), [("diminishing", -1), ("growing", 1)])
def test_shapes_and_pins_can_be_seen_to_hold_in_the_log_odds(shape, sign):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((300, 2)), columns=["a", "b"])
    y = X["a"] + X["b"] / 2 + rng.normal(0, 0.3, 300) > 0.75
    view = LogOdds(CalibratedMean(shapes={"a": shape}, curve_pins={"a": {0.5: 0.6}}, intervals=False).fit(X, y))
    x, value = view.curve("a").to_numpy().T
    assert (sign * np.diff(np.diff(value) / np.diff(x)) > -1e-6).all()
    assert np.interp(0.5, x, value) == pytest.approx(view.at([0.6]).item(), abs=1e-3)
    assert view.at([0.6]).item() == pytest.approx(np.log(0.6 / 0.4))
    assert list(view.ticks(-3, 3).values()) == pytest.approx([0.1, 0.25, 0.5, 0.75, 0.9])
