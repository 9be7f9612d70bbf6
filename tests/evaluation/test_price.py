"""The price of a change, and the names of a table's rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from ltacore import CalibratedMean, InputError, read_data
from ltacore.evaluation.baselines import MODEL
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.price import price
from ltacore.reading.row_names import named_rows, naming_columns


@pytest.fixture
def read(tmp_path):
    def read(table, **roles):
        table.to_csv(tmp_path / "table.csv", index=False)
        return read_data(tmp_path / "table.csv", "y", **roles)

    return read


def held_out(data, predicted, metric="RMSE"):
    return Comparison(pd.DataFrame(), pd.DataFrame({"observed": data.y, MODEL: predicted}), "", metric)


@pytest.mark.parametrize("metric", ["RMSE", "MAE"])
def test_the_interval_holds_a_known_price_though_rows_come_in_groups(read, metric):
    rng, group = np.random.default_rng(0), np.arange(400) // 10
    data = read(pd.DataFrame({"x": rng.random(400), "site": group, "y": rng.random(400)}), group="site")

    def found():
        before, after = (held_out(data, data.y + size * rng.normal(size=40)[group], metric) for size in (1.0, 1.3))
        return price(data, before, data, after)

    prices = [found() for _ in range(60)]
    assert np.mean([each.low < 0.3 < each.high for each in prices]) >= 0.9
    assert np.median([each.change for each in prices]) == pytest.approx(0.3, abs=0.08)


def test_rows_are_paired_by_their_line_and_the_loss_is_the_usual_one(read):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(0.1, 0.9, 50), "b": rng.random(50), "y": rng.integers(2, size=50)})
    table.loc[:9, "b"] = np.nan
    whole, part = read(table, columns=["a"]), read(table)
    before, after = (held_out(data, data.X["a"], "log-loss") for data in (whole, part))
    found = price(whole, before, part, after)
    assert found.rows == 40 and found.before == found.after == pytest.approx(log_loss(part.y, part.X["a"]))
    assert "about that of" in found.in_words("the other")
    other = read(table.assign(y=1 - table["y"]))
    with pytest.raises(InputError, match="read the outcomes differently"):
        price(whole, held_out(whole, 0.5), other, held_out(other, 0.5))


def test_rows_are_ranked_under_names_that_tell_them_apart(read):
    names = ["Ritz", "Ritz", "", *(f"Inn {letter}" for letter in "abcdefghi")]
    data = read(pd.DataFrame({"id": range(12), "hotel": names, "x": np.arange(12.0) ** 2, "y": np.arange(12.0) / 2}))
    model = CalibratedMean().fit(data.X, data.y)
    assert naming_columns(data) == ["hotel", "id"]
    assert list(model.ranking(named_rows(data, "hotel")).index[-4:]) == [
        "Inn a",
        "line 4",
        "Ritz (line 3)",
        "Ritz (line 2)",
    ]
    assert model.ranking(named_rows(data, "")).index[0] == "line 13"
