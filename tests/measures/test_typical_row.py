import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ltacore import CalibratedMean
from ltacore.measures.typical_row import TYPICAL, TypicalRow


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
