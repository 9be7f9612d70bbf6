import io

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, InputError, LatentOWA, NormalizedLinear, OWARegressor
from ltacore.export.spreadsheet import csv_bytes
from ltacore.reading.templates import template
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.scoring import predict_table
from tests.reading.files import dataset, table_of

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

NEW = [["Ana", "Bo"], ["Cy", "Zed", "Eli"]]
NEW_IN_EACH_LAYOUT = {
    "members\nAna|Bo\nCy|Zed|Eli": [0, 1],
    "id;crew\n1;Ana, Bo\n2;Cy, Zed, Eli": [0, 1],
    "MEMBERS,result\nAna Bo,\nCy Zed Eli,": [0, 1],
    "team,member\nA,Ana\nB,Cy\nA,Bo\nB,Zed\nB,Eli": [0, 1, 0, 1, 1],
    "game,who\n1,Ana\n1,Bo\n2,Cy\n2,Zed\n2,Eli": [0, 0, 1, 1, 1],
    "member 1,member 2,member 3\nAna,Bo,\nCy,Zed,Eli": [0, 1],
    "a,b,c\nAna,Bo\nCy,Eli,Zed": [0, 1],
    "ANA,Bo,Cy,Zed,Eli\n1,1,0,0,0\n0,0,1,1,1": [0, 1],
}


def fitted(text, model=None, **overrides):
    return fit_dataset(dataset(text, **overrides), model)


def predicted(model, text, **overrides):
    return predict_table(model, table_of(text), **overrides)[0]["prediction"].tolist()


def quick():
    return LatentOWA(gamma=0.01, shrinkage=0.1)


@pytest.fixture(scope="module")
def measures():
    return fitted(template("measures").decode())


@pytest.mark.parametrize("layout", ["list", "long", "slots", "indicators", "counts", None])
def test_new_bags_may_come_in_any_layout(layout):
    model = fitted(template(layout or "list").decode(), quick(), layout=layout)
    model.read_as(model.roles if layout else None)
    for text, bags in NEW_IN_EACH_LAYOUT.items():
        frame, messages = predict_table(model, table_of(text))
        assert frame["prediction"].tolist() == pytest.approx(model.predict(NEW)[bags]), text
        assert ["Zed" in note for note in frame["note"]] == [bag == 1 for bag in bags]
        assert "“Zed”" in messages[0]


def test_a_table_of_measures_is_not_scored_as_bags():
    with pytest.raises(InputError, match="No column holds members, such as “members”"):
        predict_table(fitted(template("list").decode(), quick()), table_of(template("measures").decode()))


def test_a_new_name_is_not_split_at_its_space():
    _, messages = predict_table(fitted(template("list").decode(), quick()), table_of("members\nAna Smith"))
    assert "“Ana Smith”" in messages[0]


def test_shares_and_amounts_are_scored_as_such():
    model = fitted(template("shares").decode(), quick())
    expected = model.predict([{"Ana": 0.25, "Bo": 0.75}])[0]
    for text in ("Ana,Bo,Cy\n25,75,0", "team,member,share\nA,Ana,0.25\nA,Bo,0.75"):
        assert predict_table(model, table_of(text))[0]["prediction"][0] == pytest.approx(expected)


def test_a_column_that_was_unticked_is_no_new_member():
    text = pd.read_csv(io.BytesIO(template("indicators"))).assign(home=[0, 1] * 10).to_csv(index=False)
    model = fitted(text, NormalizedLinear(), columns=["Ana", "Bo", "Cy", "Di", "Eli"], target="result")
    frame, messages = predict_table(model, table_of(text))
    assert not messages and list(frame.columns[-3:]) == ["home", "prediction", "note"]


def test_given_scores():
    bags = np.random.default_rng(0).integers(1, 6, (20, 3))
    model = OWARegressor(gamma=0.0).fit(bags, bags.min(axis=1))
    for text in ("marks\n4;5;2\n3;3;4", "r1,r2,r3\n4,5,2\n3,3,4"):
        assert predict_table(model, table_of(text))[0]["prediction"].tolist() == pytest.approx([2, 3], abs=1e-3)


def test_every_row_keeps_its_place_and_its_text(measures):
    frame, messages = predict_table(measures, table_of("id,ERRORS,speed\n007,2,9000\n8,two,50\n,,\n9,3,50.0\n"))
    assert list(frame) == ["id", "ERRORS", "speed", "prediction", "low", "high", "note"]
    assert frame["id"].tolist() == ["007", "8", "", "9"] and frame["speed"][3] == "50.0"
    expected = measures.predict(pd.DataFrame({"speed": [9000, np.nan, np.nan, 50], "errors": [2, 0, 0, 3]}))
    assert frame["prediction"].tolist() == pytest.approx(expected, nan_ok=True)
    assert frame["low"][3] < frame["prediction"][3] < frame["high"][3]
    assert "above the trained range" in frame["note"][0] and "“two”" in frame["note"][1]
    assert "clamped" in messages[0] and "line 3" in messages[1]


def test_a_table_with_nothing_to_score(measures):
    frame, _ = predict_table(measures, table_of("speed,errors,prediction\n1,,5\n"), details=False)
    assert list(frame)[2:] == ["prediction (input)", "prediction"] and frame["prediction"].isna().all()
    with pytest.raises(InputError, match="lacks “errors”"):
        predict_table(measures, table_of("speed,faults\n1,2\n"))
    frame, _ = predict_table(fitted(template("list").decode(), quick()), table_of("members\nAna\n\nBo\n"))
    assert frame["prediction"].isna().tolist() == [False, True, False]


def test_a_model_of_unnamed_columns_takes_them_in_order():
    X = np.random.default_rng(0).uniform(size=(30, 2))
    model = CalibratedMean().fit(X, X @ [1, -2])
    frame, _ = predict_table(model, table_of("a,b\n0.2,0.7\n"))
    assert frame["prediction"][0] == pytest.approx(model.predict([[0.2, 0.7]])[0])


def test_text_opens_in_a_spreadsheet_as_text_and_numbers_as_numbers():
    cells = ["=1+1", "@Ana", "-2+3", "+cmd|x", "-5", "-1,5", "+2e-3", "-20%", "Bo", None]
    frame = pd.read_csv(io.BytesIO(csv_bytes(pd.DataFrame({"=a": cells, "n": -1.5}))), keep_default_na=False)
    assert frame["'=a"].tolist() == [*(f"'{cell}" for cell in cells[:4]), *cells[4:-1], ""]
    assert set(frame["n"]) == {-1.5}


@pytest.mark.parametrize(
    ("layout", "header", "rows"),
    [
        ("list", "id,members", ["1,Ana|Bo", '2,"Ana, Cy"', "3,Di Eli", "4,\"['Bo', 'Di']\"", "5,Zed;Yan", "6,R&D"]),
        ("slots", "member 1,member 2,member 3", ["Ana,Bo,NA", "Cy,Di,", "NA,Di,Eli"]),
        ("counts", "Ana,Bo,Zed", ["25,75,1", "x,1,2", "2,0,0", "0.5,0.5,0"]),
        ("shares", "Ana,Bo,Zed", ["25,75,1", "1,1,2", "2,0,0"]),
        ("measures", "speed,errors", ["50,x", "60,1", "70,5"]),
    ],
)
def test_a_rows_prediction_does_not_depend_on_the_other_rows(layout, header, rows):
    model = fitted(template(layout).decode(), None if layout == "measures" else quick(), layout=layout)
    alone = [predicted(model, f"{header}\n{row}")[0] for row in rows]
    assert predicted(model, "\n".join([header, *rows])) == pytest.approx(alone, nan_ok=True)
    assert np.isnan(alone).sum() == (layout == "measures")


def test_a_new_ingredient_in_every_row_is_flagged():
    frame, _ = predict_table(fitted(template("shares").decode(), quick()), table_of("Ana,Java\n100,50\n200,300"))
    assert all("“Java”" in note for note in frame["note"])


def test_a_scored_file_can_be_scored_again():
    model = fitted(template("shares").decode(), quick())
    frame, _ = predict_table(model, table_of(template("shares")))
    assert predicted(model, frame) == frame["prediction"].tolist()


def test_a_named_separator_is_obeyed_whatever_the_model_was_trained_on():
    for layout in ("list", "slots", "long"):
        model = fitted(template(layout).decode(), quick())
        found = predicted(model, "member 1\nAna~Bo\nCy~Zed~Eli", member_separator="~")
        assert found == pytest.approx(model.predict(NEW))


@pytest.mark.parametrize("layout", ["long", "list"])
def test_a_column_of_labels_is_no_member(layout):
    model = fitted(template(layout).replace(b"members", b"team"), quick())
    assert predicted(model, "team,members\nRed,Ana|Bo\nBlue,Cy|Zed|Eli") == pytest.approx(model.predict(NEW))


def test_a_summary_row_gets_no_prediction_but_a_member_of_that_name_does(measures):
    assert np.isnan(predicted(measures, "who,speed,errors\nAna,50,2\nTotal,50,2")).tolist() == [False, True]
    model = fitted(template("list").replace(b"Ana", b"Mean"), quick())
    assert np.isnan(predicted(model, "members\nBo\nMean\nTotal")).tolist() == [False, False, True]


def test_members_are_found_with_or_without_a_zero_fraction():
    model = fitted(template("slots").replace(b"Ana", b"7"), quick())
    assert predicted(model, "member 1,member 2\n7.0,Bo") == pytest.approx(model.predict([["7", "Bo"]]))


def test_times_are_predicted_as_times():
    model = fitted("crew,time\n" + "A|B,1:00.5\nA|C,2:00.5\nB|C,3:00.5\n" * 3, NormalizedLinear())
    frame, _ = predict_table(model, table_of("crew\nA|C"))
    assert frame["prediction"][0] == pytest.approx(120.5, abs=1) and frame["prediction (time)"][0].startswith("2:0")
