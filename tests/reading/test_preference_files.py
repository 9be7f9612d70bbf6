"""Tables without an outcome, and files of preferences among their rows."""

import pandas as pd
import pytest

from ltacore import InputError, load_model, read_data
from ltacore.command.cli import main
from ltacore.export.spreadsheet import csv_bytes
from ltacore.paths import DATA
from ltacore.reading.preferences import preferences_table, read_preferences
from ltacore.reading.row_names import row_names
from ltacore.reading.tables import read_table

PROJECTS = pd.read_csv(DATA / "projects.csv")
SMALL = read_data(
    pd.DataFrame({"name": ["Dam", "Road", "Port", "=Tram", "Twin", "Twin"], "x": [3, 1, 4, 1, 5, 9], "y": 2.5})
    .assign(y=[2.5, 7, 1, 8, 2, 8]),
    "none",
)  # fmt: skip
DAM, ROAD, PORT, TRAM, TWIN, _ = ((line,) for line in SMALL.lines.tolist())
TWO = [(DAM, ROAD), (PORT, DAM)]


def read(text):
    return read_preferences(read_table(text.encode(), "answers.csv"), SMALL)


@pytest.mark.parametrize(
    ("text", "rankings"),
    [
        ("better,worse\nDam,Road\nPort,Dam", TWO),
        ("Dam,Road\nPort,Dam", TWO),
        ("loser;winner;date\nroad ;DAM;2024-01-01\nDam;Port;2024-01-02", TWO),
        ("A,B,winner\nDam,Road,Dam\nDam,Port,Port", TWO),
        ("no,A,B,choice\n1,Dam,Road,A\n2,Dam,Port,b\n3,Port,Road,skip", TWO),
        ("left,right,answer\nDam,Road,equal\nDam,Port,right", [(DAM + ROAD,), (PORT, DAM)]),
        ("preference\nDam > Road\nPort beats Dam", TWO),
        ("Dam beats Road\nPort beats Dam", TWO),
        ("first,second,third\nDam,Road,Port\nPort,Dam = Road,", [(DAM, ROAD, PORT), (PORT, DAM + ROAD)]),
        ("judge,project,rank\nAl,Road,2\nAl,Dam,1\nBo,Port,1\nBo,Dam,2", TWO),
        ("project,rank\nRoad,2\nDam,1\nPort,2", [(DAM, ROAD + PORT)]),
        ("my order\nPort\nDam\nRoad", [(PORT, DAM, ROAD)]),
    ],
)
def test_preferences_as_people_write_them(text, rankings):
    assert read(text) == rankings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("better,worse\nDam,Road\nPort,Dom", "Line 3 of the preferences names “Dom”"),
        ("better,worse\nDam,dam", "against itself"),
        ("better,worse\nDam,Twin", "several rows"),
        ("better,worse\nDam,Road\nPort,", "only one row"),
        ("A,B,winner\nDam,Road,Dam\nDam,Road,Road\nDam,Road,Port", "neither of"),
        ("A,B,winner\nDam,Road,yes\nDam,Port,no", "neither of"),
        ("A,B,score\nDam,Road,0\nDam,Port,1", "neither of"),
        ("x,y\nup,down", "none of the table's rows"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_answers_come_back_from_their_download():
    rankings = [(TRAM, TWIN), (DAM + TRAM,), (PORT, ROAD + TWIN, DAM)]
    for some in (rankings, rankings[1:2]):
        assert read(csv_bytes(preferences_table(some, row_names(SMALL))).decode("utf-8-sig")) == some


@pytest.mark.parametrize("target", [None, "none", "rank"])
def test_a_column_that_ranks_some_rows_is_one_answer(target):
    data = read_data(PROJECTS, target)
    assert data.X.shape == (25, 5) and not data.doubts
    assert data.preferences == [[{row} for row in PROJECTS["rank"].dropna().sort_values().index]]


def test_a_table_that_may_have_no_outcome_is_asked_about():
    for table in (PROJECTS.drop(columns="rank"), PROJECTS[["project", "rank", *PROJECTS.columns[1:-1]]]):
        doubt = read_data(table).doubts[0]
        data = read_data(table, **list(doubt.answers.values())[-1])
        assert doubt.question == "Is “months to deliver” the outcome?"
        assert data.roles.judged and data.X.shape == (25, 5) and len(data.preferences) == ("rank" in table)


def test_the_command_fits_preferences_and_its_model_scores_a_table(tmp_path, capsys):
    table, answers, model = (str(tmp_path / name) for name in ("table.csv", "answers.csv", "model.json"))
    PROJECTS.drop(columns="rank").to_csv(table, index=False)
    cheapest = PROJECTS.sort_values("cost (thousands)")["project"].to_numpy()
    pd.DataFrame({"better": cheapest[:18], "worse": cheapest[7:]}).to_csv(answers, index=False)
    assert main(["fit", table, "--preferences", answers, "--check", "--output", model]) == 0
    assert "Learned from 18 answers" in (said := capsys.readouterr().out) and "The pairs to judge next" in said
    assert load_model(model).directions_["cost (thousands)"] == "falling"
    assert main(["fit", str(DATA / "projects.csv"), "--output", model]) == 0
    assert main(["predict", model, table, "--intervals"]) == main(["export", model, "--to", "sql"]) == 0
    assert main(["fit", table, "--preferences", answers, "--target", "jobs"]) == 2
