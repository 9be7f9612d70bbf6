"""What was settled about a table lasts: in the fit, in the model's file, and for new rows."""

import shlex

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, CriteriaRegressor, InputError, LatentOWA, MatchOWA, load_model
from ltacore.command.cli import main
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.leftover import explaining_column
from ltacore.workflow.loading import model_from_bytes
from ltacore.workflow.next_tests import sheet_bytes, sheet_to_fill
from ltacore.workflow.scoring import predict_table, read_new
from tests.reading.files import dataset, table_of

RNG = np.random.default_rng(0)
N = 90
NAMES = np.array(["Wren", "Heron", "Robin", "Swift", "Crane", "Finch"])
PICKS = np.array([RNG.choice(6, 2, replace=False) for _ in range(N)])
A, B = NAMES[PICKS].T
Y = (PICKS.sum(axis=1) + RNG.normal(0, 0.5, N)).round(2)
FIRST_WON = PICKS[:, 0] - PICKS[:, 1] + RNG.normal(0, 1, N) < 0
QUICK = {"gamma": 0.01, "shrinkage": 0.01, "intervals": False}


def saved(data, model):
    return model_from_bytes(fit_dataset(data, model).file_bytes())


def test_merged_names_and_mixed_marks_hold_for_new_rows_and_a_slip_gets_a_hint():
    teams = np.where(np.arange(N) % 4, A + ", " + B, A + " and " + B)
    model = saved(dataset(pd.DataFrame({"who": teams, "y": Y}), same={"Wrenny": "Wren"}), LatentOWA(**QUICK))
    table = table_of('who,n\n"Wrenny, Swift and Crane",1\n"Herno, Zed",2\n')
    new = read_new(model, table)
    assert list(new.X[0]) == ["Crane", "Swift", "Wren"] and "Did you mean “Heron”?" in new.doubts[0].question
    apart, merged = (read_new(model, table, **keywords) for keywords in new.doubts[0].answers.values())
    assert (list(apart.X[1]), list(merged.X[1]), apart.doubts + merged.doubts) == (
        ["Herno", "Zed"],
        ["Heron", "Zed"],
        [],
    )


def test_new_fixtures_may_have_a_doubtful_date_or_none():
    frame = pd.DataFrame({"date": pd.date_range("2026-01-01", periods=N), "home": A, "away": B, "won": FIRST_WON})
    model = saved(dataset(frame), MatchOWA(drift=0.1, **QUICK))
    table = table_of("date,home,away\n02/07/2026,Wren,Finch\nTBC,Wren,Finch\n")
    with pytest.raises(InputError) as refusal:
        predict_table(model, table)
    keywords = refusal.value.doubts[0].answers["“02/07/2026” is 2 July 2026"]
    assert (predict_table(model, table, **keywords)[0]["prediction"] > 0.5).all()


def test_a_saved_model_writes_its_sheet_in_the_tables_layout():
    share = RNG.integers(2, 9, N) * 10
    frame = pd.DataFrame({"y": Y, "oil 1": A, "pct 1": share, "notes": "", "oil 2": B, "pct 2": 100 - share})
    model = saved(dataset(frame.to_csv(sep=";", decimal=",", index=False), target="y"), LatentOWA(**QUICK))
    sheet = sheet_bytes(sheet_to_fill([{"Wren": 0.25, "Finch": 0.75}], model.roles), model.roles)
    assert sheet.decode("utf-8-sig") == "y;oil 1;pct 1;notes;oil 2;pct 2\n;Finch;0,75;;Wren;0,25\n"
    assert read_new(model, table_of(sheet)).X[0] == {"Finch": 0.75, "Wren": 0.25}


def test_units_and_worded_marks_are_read_alike_in_a_lone_new_row():
    mass = RNG.uniform(1, 9, N).round(1)
    frame = pd.DataFrame({"mass": [f"{each} kg" for each in mass], "age": PICKS[:, 0], "result": Y + mass})
    model = saved(dataset(frame), CalibratedMean(intervals=False, response=False))
    assert read_new(model, table_of("mass,age\n3.5 kg,1\n")).X["mass"].tolist() == [3.5]
    words = np.array(["Poor", "Fair", "Good"])[PICKS // 2]
    data = dataset(pd.DataFrame(words, columns=["food", "room"]).assign(result=Y), family="criteria")
    model = saved(data, CriteriaRegressor(operator="mean", intervals=False))
    assert read_new(model, table_of("room,food\ngood,Fair\n")).X.to_numpy().tolist() == [[2, 3]]


@pytest.mark.parametrize("shift", [0, 2])
def test_an_unused_column_is_named_only_if_it_explains_what_is_left(shift):
    season = np.resize(["wet", "dry", "cold"], N)
    spare = {f"spare {k}": RNG.integers(0, 9, N) for k in range(5)}
    frame = pd.DataFrame({"members": A + "|" + B, "season": season, **spare, "result": Y + shift * (season == "wet")})
    data = dataset(frame)
    doubt = explaining_column(fit_dataset(data, LatentOWA(**QUICK)), data)
    assert (doubt and list(doubt.answers.values())) == ([{"context": ["season"]}] if shift else None)


def test_the_command_asks_first_and_last_and_its_flags_answer(tmp_path, capsys):
    file, model = tmp_path / "votes.csv", tmp_path / "model.json"
    pd.DataFrame({"left": A, "right": B, "preferred": FIRST_WON.astype(int)}).to_csv(file, index=False)
    command = ["fit", str(file), "--output", str(model), "--gamma", "0.01", "--shrinkage", "0.01"]
    assert main(command) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Question:") and lines[:5] == lines[-7:-2]
    assert load_model(model).scores_[["Wren", "Finch"]].idxmax() == "Finch"
    assert main([*command, *shlex.split(lines[4].partition("add ")[2])]) == 0
    assert "Question" not in capsys.readouterr().out and load_model(model).scores_.idxmin() == "Finch"
