"""A table of predictions: when it is taken for one, how its ensembles are scored, and how the choice is judged."""

from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, LatentOWA, best_ensembles, plot, read_data
from ltacore.bags.ensembles import Predictions, forward_selection
from ltacore.command.cli import main
from ltacore.evaluation.ensembles import _standing
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.predictions import Halves
from ltacore.studies.ensembles import table_path
from tests.reading.files import dataset, table_of

ANIMALS = np.array(["cat", "dog", "fox"])


def votes(rows=400, slips=(0.2, 0.2, 0.2, 0.9, 0.9, 0.9), seed=0):
    """Simulated models that guess on their own share of the rows."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(ANIMALS, rows)
    said = {
        name: np.where(rng.random(rows) < slip, rng.choice(ANIMALS, rows), truth)
        for name, slip in zip("abcdef", slips, strict=False)
    }
    return pd.DataFrame({"label": truth, **said})


def forecasts(truth="actual", names="abcd"):
    rng = np.random.default_rng(0)
    true = rng.normal(50, 10, 200)
    return pd.DataFrame(
        {**{name: true + rng.normal(0, 3 + 2 * place, 200) for place, name in enumerate(names)}, truth: true}
    )


@pytest.mark.parametrize("name", ["glass", "kr-vs-k", "letter"])
def test_the_shipped_votes_are_read_as_predictions(name):
    data = read_data(pd.read_csv(table_path(name, "votes"), nrows=200))
    assert (data.roles.layout, data.roles.combine, data.roles.target, len(data.X.names)) == (
        "predictions",
        "vote",
        "label",
        61,
    )


def test_other_tables_whose_columns_agree_with_their_target_are_not():
    rng = np.random.default_rng(0)
    overall = rng.integers(1, 6, 100)
    marks = pd.DataFrame({name: (overall + rng.integers(-1, 2, 100)).clip(1, 5) for name in "abcd"})
    ticks = marks.gt(3).astype(int).assign(label=(overall > 3).astype(int))
    slots = pd.DataFrame([rng.permutation(list("uvwxyz"))[:3] for _ in range(100)], columns=["a", "b", "c"])
    tables = [
        marks.assign(overall=overall),
        marks.assign(target=overall),
        ticks,
        forecasts("grade"),
        slots.assign(label=slots["a"].where(overall > 2, slots["b"])),
    ]
    assert not [table.columns[-1] for table in tables if guess_roles(table_of(table)).layout == "predictions"]
    assert guess_roles(table_of(votes().replace({"cat": 0, "dog": 1, "fox": 2}))).layout == "predictions"
    assert dataset(forecasts(), family="measures").kind == "measures"
    assert dataset(ticks, layout="predictions").roles.combine == "vote"


def test_votes_are_counted_as_by_hand_whatever_the_spelling_and_a_gap_costs_its_row():
    clean = votes(60, (0.3, 0.4, 0.5, 0.6))
    typed = clean.assign(a=clean["a"].str.upper(), id=range(60), remark="fine")
    typed.loc[60] = ["cat", "", "cat", "cat", "cat", 60, "fine"]
    data = dataset(typed)
    rows = clean.loc[data.predictions.choosing.said.index]
    assert len(rows) == len(data.predictions.judging) == 30 and "line 62" in data.left_out["place"].tolist()
    assert not set(rows.index) & set(data.predictions.judging.said.index)
    for bag, accuracy in zip(data.X, data.y, strict=True):
        winners = [Counter(sorted(row)).most_common(1)[0][0] for row in rows[list(bag)].to_numpy()]
        assert accuracy == pytest.approx(np.mean(winners == rows["label"]))


@pytest.mark.parametrize("table", [forecasts(), forecasts("price", ["ridge", "forest", "knn", "pred_xgb"])])
def test_numbers_are_averaged_and_lower_is_better(table):
    data = dataset(table.assign(weight=np.arange(200) % 3 + 1), sample_weight="weight")
    rows = table.loc[data.predictions.choosing.said.index]
    errors = [(rows[list(bag)].mean(axis=1) - rows.iloc[:, -1]) ** 2 for bag in data.X]
    assert data.lower_is_better and data.y == pytest.approx(np.average(errors, 1, rows.index % 3 + 1) ** 0.5)


def test_a_groups_rows_stay_on_one_side():
    data = dataset(votes(100).assign(patient=np.arange(100) // 5), group="patient")
    assert not set(data.predictions.choosing.said.index // 5) & set(data.predictions.judging.said.index // 5)


def test_what_gives_no_choice_is_refused():
    for table, cause in [
        (votes(40, (0.1, 0.1)), "at least 3 models"),
        (votes(8), "Too few rows"),
        (votes(40, (0, 0, 0)), "same accuracy"),
    ]:
        with pytest.raises(InputError, match=cause):
            dataset(table, layout="predictions")


@cache
def chosen():
    data = dataset(votes(1200))
    return data, LatentOWA().for_folds().fit(data.X, data.y)


def test_the_three_good_models_are_chosen_and_beat_one_and_all():
    found = best_ensembles(*chosen()[::-1])
    assert sorted(found.best) == ["a", "b", "c"] and found.by_size["size"].tolist() == [1, 2, 3, 4, 5, 6]
    assert found.rivals["standing"].tolist() == ["", "worse", "worse", "the same"] and not found.beaten
    assert "On the 600 rows that had no part" in str(found) and list(plot(found)) == ["ensembles", "rivals"]


def test_a_member_that_beats_every_vote_is_chosen_alone():
    table = votes(200, [0.0, 0.9, 0.9, 0.9, 0.9, 0.9]).join(votes(200, [1, 1], seed=1)[["a", "b"]].add_prefix("lost "))
    data = dataset(table, layout="predictions")
    found = best_ensembles(LatentOWA(gamma=0.1).fit(data.X, data.y), data)
    assert found.best == ["a"] and found.by_size["size"].tolist() == [1, 3, 5, 7]


def test_the_judging_rows_have_no_say_in_the_choice():
    (data, model), spoilt = chosen(), votes(1200)
    spoilt.loc[data.predictions.judging.said.index, "d"] = spoilt["label"]
    other = dataset(spoilt)
    assert (other.y == data.y).all()
    first, second = (best_ensembles(model, each).rivals for each in (data, other))
    assert first["members"].equals(second["members"]) and not first["held-out"].equals(second["held-out"])


def test_equally_good_models_are_seldom_told_apart():
    rng, standings = np.random.default_rng(0), Counter()
    for rows in rng.integers(5, 200, 300):
        halves = Predictions(pd.DataFrame(rng.random((rows, 2)) < 0.1, columns=["a", "b"]).astype(int), np.zeros(rows))
        standings[_standing(Halves(halves, halves, np.arange(rows)), ["a"], ["b"])] += 1
    assert standings["unclear"] >= 285


def test_greedy_selection_keeps_to_its_calls():
    called = []

    def merits(bags):
        called.extend(bags)
        return np.array([sum(map(ord, bag)) for bag in bags])

    assert forward_selection(merits, "abcd", 3, 6) == ["d", "b"] and len(called) == 6
    assert forward_selection(merits, "abcd", 3) == ["d", "c", "b"]


def test_the_command_chooses_and_its_model_scores_lists(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    forecasts().to_csv("forecasts.csv", index=False)
    assert main(["fit", "forecasts.csv", "--gamma", "0.1", "--output", "m.json", "--report", "r.html"]) == 0
    assert "its RMSE is" in capsys.readouterr().out and "Against its rivals" in (tmp_path / "r.html").read_text("utf-8")
    (tmp_path / "new.csv").write_text("members\na|b\nd\n")
    assert main(["predict", "m.json", "new.csv"]) == 0
    good, poor = (float(line.split(",")[-1]) for line in capsys.readouterr().out.splitlines()[1:])
    assert good < poor
