"""The command on tables with context, labels, gaps and categories, and with an expert's pins."""

import io
import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from ltacore import load_model
from ltacore.command import cli
from ltacore.reading.times import clock

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

RNG = np.random.default_rng(0)
SKILLS = {"Ana": 0.0, "Bo": 1.0, "Cy": 2.0, "Di": 3.0, "Eli": 4.0}
TEAMS = [RNG.choice(list(SKILLS), 2, replace=False) for _ in range(90)]
BATCH = np.resize(["early", "late"], 90)
AROUND = 3 * (BATCH == "late") + RNG.normal(0, 0.1, 90)
SPEED, CITY = RNG.uniform(0, 100, 90).round(1), RNG.choice(["Oslo", "Rome", "Bern"], 90)
TABLES = {
    "bags": pd.DataFrame({"members": map("|".join, TEAMS), "batch": BATCH}).assign(
        result=[np.mean([SKILLS[name] for name in team]) for team in TEAMS] + AROUND
    ),
    "measures": pd.DataFrame({"speed": SPEED, "city": CITY, "batch": BATCH}).assign(
        result=SPEED / 25 + (CITY == "Rome") + AROUND
    ),
}
QUICK = {"bags": ("--gamma", "0.001", "--shrinkage", "0.01"), "measures": ("--no-intervals", "--no-response")}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(frame, *flags):
    frame.to_csv("train.csv", index=False)
    assert cli.main(["fit", "train.csv", "--out", "model.json", *flags]) == 0
    return load_model("model.json")


@pytest.fixture
def predict(capsys):
    def run(frame, *flags):
        frame.to_csv("new.csv", index=False)
        capsys.readouterr()
        assert cli.main(["predict", "model.json", "new.csv", *flags]) == 0
        printed, warned = capsys.readouterr()
        return pd.read_csv(io.StringIO(printed)), warned

    return run


@pytest.mark.parametrize("family", TABLES)
def test_context_is_fitted_and_read_again(family, predict, capsys):
    fit(TABLES[family], "--context", "batch", *QUICK[family])
    summary = capsys.readouterr().out
    assert (
        re.search(r"Effect of “batch”.*\n.*\n  early  -1\.[45].*\n  late   1\.[45]", summary) and "nan" not in summary
    )
    new = TABLES[family].iloc[[0, 0, 0]].assign(batch=["early", "LATE", "other"])
    scored, _ = predict(new, "--intervals")
    assert np.diff(scored["prediction"]) == pytest.approx([3, -1.5], abs=0.25)
    assert ["batch" in str(note) for note in scored["note"]] == [False, False, True]
    without, warned = predict(new.drop(columns="batch"))
    assert (
        without["prediction"].tolist() == pytest.approx([scored["prediction"][2]] * 3) and "lacks the context" in warned
    )


@pytest.mark.parametrize("family", TABLES)
@pytest.mark.parametrize("labels", [["No", "Yes"], ["poor", "good", "excellent"]], ids=["binary", "ordered"])
def test_labels_are_predicted_with_their_chances(family, labels, predict):
    frame = TABLES[family].drop(columns="batch")
    frame["result"] = pd.qcut(frame["result"] - AROUND + RNG.normal(0, 0.3, 90), len(labels), labels)
    model = fit(frame, *QUICK[family])
    new = frame.copy()
    new.iloc[0, 0] = None if family == "bags" else np.nan
    scored, _ = predict(new)
    assert model.classes_.tolist() == labels and scored.loc[0, ["prediction", "label"]].isna().all()
    scored = scored[1:]
    assert (scored["label"] == scored["result"]).mean() > 0.7 and scored["prediction"].between(0, 1).all()
    chances = scored.filter(like="chance of ")
    assert list(chances) == [f"chance of {label}" for label in labels if len(labels) > 2]
    if len(labels) > 2:
        assert (chances @ [0, 0.5, 1]).tolist() == pytest.approx(scored["prediction"].tolist())
        assert chances.idxmax(axis=1).tolist() == ("chance of " + scored["label"]).tolist()
    assert fit(frame, "--outcome", "number", *QUICK[family]).outcome_ == "number" and "label" not in predict(new)[0]


def test_gaps_and_categories_are_on_unless_turned_off(predict, capsys):
    frame = TABLES["measures"].assign(speed=np.where(np.arange(90) % 9, SPEED, np.nan))
    assert fit(frame, "--no-gaps", "--no-categories", *QUICK["measures"]).feature_names_in_.tolist() == ["speed"]
    assert "80 rows, one column a measure" in capsys.readouterr().out
    assert fit(frame, *QUICK["measures"]).levels_["city"] == ["Bern", "Oslo", "Rome"]
    new = pd.DataFrame({"speed": [None, 50, 50, "fast"], "city": ["Oslo", "Lima", None, "Oslo"], "batch": "late"})
    scored, warned = predict(new, "--intervals")
    assert scored["prediction"].notna().tolist() == [True, True, False, False] and "did not show" in warned
    for note, words in zip(scored["note"], ["“speed” is missing", "did not show", "is missing", "“fast”"], strict=True):
        assert words in note
    assert predict(new, "--fill-gaps")[0]["prediction"].notna().tolist() == [True, True, True, False]


def test_codes_for_missing_reach_the_query(predict):
    frame = TABLES["measures"].assign(speed=np.where(np.arange(90) % 9, SPEED, -999))
    frame.loc[1:4, "city"] = "Unknown"
    model = fit(frame, "--missing=-999,unknown", *QUICK["measures"])
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database)
        queried = pd.read_sql(model.to_sql(), database)
    assert queried["prediction"].tolist() == pytest.approx(predict(frame)[0]["prediction"].tolist())
    assert model.gap_values()["rows"].to_dict() == {"speed": 10, "city": 4}


def test_a_table_with_gaps_categories_and_context_can_be_checked(capsys):
    frame = TABLES["measures"].assign(speed=np.where(np.arange(90) % 9, SPEED, np.nan))
    fit(frame[:40], "--context", "batch", "--check", *QUICK["measures"])
    assert "Cross-validation" in capsys.readouterr().out


def test_sentinels_are_named_by_line_and_do_not_turn_a_measure(capsys):
    frame = TABLES["measures"].assign(speed=np.where(np.arange(90) % 30 == 3, 999_999_999, SPEED))
    assert fit(frame, *QUICK["measures"]).directions_["speed"] == "rising"
    assert re.search("on line 5, .* on line 35 and .* on line 65.*--drop-wild", capsys.readouterr().out, re.DOTALL)
    fit(frame, "--drop-wild", *QUICK["measures"])
    assert "87 rows, one column a measure" in capsys.readouterr().out


def test_a_measure_may_span_hundreds_of_powers_of_ten():
    frame = pd.DataFrame({"p": [5e-324, 1e-300, 1e-120, 1e-9, 0.04, 0.7], "result": [9, 8, 6, 5, 2, 1]})
    assert np.isfinite(fit(frame).predict(frame[["p"]])).all()


def test_a_measure_that_falls_alone_may_rise_beside_another():
    noise = np.random.default_rng(1).normal(size=(2, 90))
    other = 30 * noise[0] - SPEED
    frame = pd.DataFrame({"a": SPEED, "b": other, "result": 3 * SPEED + other + noise[1]})
    model = fit(frame)
    assert frame.corr()["result"]["b"] < 0 and model.directions_["b"] == "rising"
    assert model.weight_intervals().loc["b", "low"] > 0


def test_the_experts_flags_for_measures():
    pins = ("--pin-curve", "city=Rome:5", "--pin-curve", "Speed=50:3.5", "--shape", "speed=diminishing")
    bounds = ("--weight", "city=0.2", "--weight", "batch=:0.3")
    model = fit(TABLES["measures"], *pins, *bounds, "--lower-is-better", *QUICK["measures"])
    assert model.weights_["city"] == pytest.approx(0.2) and model.weights_["batch"] <= 0.3 + 1e-6
    values = model.transform(pd.DataFrame({"speed": [50], "city": "Rome", "batch": "late"}))
    assert values.loc[0, ["speed", "city"]].tolist() == pytest.approx([3.5, 5], abs=1e-3)
    assert model.lower_is_better and model.shapes == {"speed": "diminishing"}


def test_times_are_shown_as_times_with_the_fastest_on_top(capsys):
    frame = TABLES["bags"].assign(result=(60 * (7 + TABLES["bags"]["result"] - AROUND)).map(clock))
    fit(frame, *QUICK["bags"])
    assert "add --lower-is-better" in capsys.readouterr().out
    fit(frame, "--lower-is-better", *QUICK["bags"])
    assert re.search(r"lower counts as better.\n.*\n  Ana .* 7:0", capsys.readouterr().out)


def test_the_experts_flags_for_bags():
    pins = ("--pin-score", "Ana=1.25", "--pin-weights", "min")
    model = fit(TABLES["bags"], *pins, "--draws", "100", "--lower-is-better", *QUICK["bags"])
    assert model.scores_["Ana"] == pytest.approx(1.25) and model.orness(2) == pytest.approx(0, abs=1e-3)
    assert (model.draws, model.lower_is_better) == (100, True)


@pytest.mark.parametrize(
    ("family", "flags", "cause"),
    [
        ("bags", ["--shape", "speed=peak"], "--shape does not apply"),
        ("bags", ["--pin-score", "Zed=1"], "“Zed”"),
        ("bags", ["--pin-score", "Ana"], "an equals sign"),
        ("bags", ["--pin-score", "Ana=1", "--pin-score", "Ana=2"], "two different values"),
        ("bags", ["--outcome", "binary"], "at most 2 values"),
        ("measures", ["--draws", "100"], "--draws does not apply"),
        ("measures", ["--shape", "speed=wavy"], "peak"),
        ("measures", ["--weight", "speed=heavy"], "“heavy” is not a number"),
        ("measures", ["--weight", "speed=0.7", "--weight", "city=0.7"], "“speed”"),
        ("measures", ["--pin-curve", "speed=3"], "a place and a value"),
        ("measures", ["--pin-curve", "speed=fast:3"], "no point “fast”"),
    ],
)
def test_flags_that_make_no_sense_are_refused(family, flags, cause, capsys):
    TABLES[family].to_csv("train.csv", index=False)
    assert cli.main(["fit", "train.csv", *flags]) == 2
    assert cause in capsys.readouterr().err


def test_the_flags_for_matches_reach_the_reader(monkeypatch):
    frame = pd.DataFrame(np.array([RNG.permutation(list(SKILLS))[:4] for _ in range(90)]), columns=list("pqrs"))
    frame.assign(u=[2, 0, 1] * 30, v=1, on="03/04/2024").to_csv("train.csv", index=False)
    read = []

    def stop(_, dataset):
        read.append(dataset)
        raise KeyboardInterrupt

    monkeypatch.setattr("ltacore.command.commands.estimator_from", stop)
    flags = "--columns r,s --opponents p,q --target u --against v --result wins --time on --day-first"
    cli.main(["fit", "train.csv", *flags.split()])
    assert read[0].X[0] == (sorted(frame.loc[0, ["r", "s"]]), sorted(frame.loc[0, ["p", "q"]]))
    assert read[0].y[:3].tolist() == [1, 0, 0.5] and str(read[0].time[0]).startswith("2024-04-03")
