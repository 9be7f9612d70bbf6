"""Context, repeats, wild cells, gaps, categories and ordered words."""

from dataclasses import asdict

import msgspec
import numpy as np
import pandas as pd
import pytest

from ltacore import InputError
from ltacore.reading.guessing.offers import offered_context, offered_repeats
from ltacore.reading.guessing.roles import guess_roles
from ltacore.roles import Roles
from tests.reading.files import dataset

RNG = np.random.default_rng(0)
Y = RNG.normal(5, 1, 30).round(2)
TEAMS = [RNG.choice(["Ana", "Bo", "Cy", "Di", "Eli"], 3, replace=False).tolist() for _ in Y]
LISTS = pd.DataFrame({"crew": map("|".join, TEAMS), "result": Y})
MEASURES = pd.DataFrame({"speed": RNG.uniform(1, 99, 30).round(1), "errors": RNG.integers(1, 9, 30), "result": Y})
AROUND = {"batch": [3, 10, 7] * 10, "heat": RNG.normal(20, 2, 30).round(1), "season": ["dry", "Wet", "wet"] * 10}


def with_cells(frame, **cells):
    """Each keyword is a column, and maps rows to new cells."""
    frame = frame.astype(object)
    for name, changes in cells.items():
        frame.loc[list(changes), name] = list(changes.values())
    return frame


@pytest.mark.parametrize("frame", [LISTS, MEASURES], ids=["bags", "measures"])
def test_context_holds_numbers_and_categories_with_their_gaps(frame):
    frame = with_cells(frame.assign(**AROUND, home=["yes", "no"] * 15), heat={0: "", 1: "warm"}, season={2: "n/a"})
    data = dataset(frame, context=["BATCH", "heat", "season", "home"])
    levels = {name: list(column.cat.categories) for name, column in data.context.select_dtypes("category").items()}
    assert levels == {"batch": ["3", "7", "10"], "season": ["dry", "Wet"], "home": ["no", "yes"]}
    assert data.left_out.to_numpy().tolist() == [["line 3", "“warm” in “heat” is not a number"]]
    np.testing.assert_array_equal(data.context["heat"], [np.nan, *AROUND["heat"][2:]])
    assert data.context["season"].isna().tolist() == [False, True, *[False] * 27]
    assert not set(data.roles.columns) & set(data.context) and "“batch” (3 levels)" in data.describe()[-1]
    assert dataset(frame, context="batch", as_category=[]).context["batch"].dtype == float


def test_unused_columns_are_offered_as_context():
    data = dataset(LISTS.assign(**AROUND, id=range(30), note=["fine", "good run"] * 15, version=2))
    assert data.context is None and offered_context(data.table, data.roles) == list(AROUND)
    assert "Not used: “batch”, “heat” and “season”" in data.notes[-1]


def test_a_bag_of_several_rows_has_one_context():
    long = LISTS.assign(game=range(30), crew=TEAMS, **AROUND).explode("crew").assign(minutes=np.arange(90) % 7)
    data = dataset(long, bag_id="game", columns=["crew"])
    assert offered_context(data.table, data.roles) == list(AROUND)
    data = dataset(with_cells(long.reset_index(drop=True), heat={0: 1, 3: ""}), context=["heat"])
    assert data.context["heat"].tolist() == AROUND["heat"][1:].tolist()
    assert set(data.left_out["reason"][-3:]) == {"the rows of its bag differ in “heat”"}


@pytest.mark.parametrize("frame", [LISTS, MEASURES], ids=["bags", "measures"])
def test_replicate_columns_are_offered_and_read_as_repeats(frame):
    frame = frame.drop(columns="result").assign(rep1=Y, rep2=Y + 1, rep3=Y + 2)
    data = dataset(frame)
    repeats = offered_repeats(data.table, data.roles)
    assert repeats == ["rep1", "rep2", "rep3"] and not set(data.roles.columns) & set(repeats)
    data = dataset(with_cells(frame, rep1={0: "", 1: ""}, rep2={1: ""}, rep3={1: "n/a"}), repeats=repeats)
    assert data.y[:5] == pytest.approx([Y[0] + 1, Y[0] + 2, Y[2], Y[2] + 1, Y[2] + 2])
    assert data.lines[:5].tolist() == [2, 2, 4, 4, 4] and len(data.X) == 86
    if data.kind == "bags":
        assert list(data.X)[:3] == [dict.fromkeys(TEAMS[row], 1) for row in (0, 0, 2)]
    else:
        assert data.groups[:5].tolist() == [0, 0, 2, 2, 2]


def test_exact_duplicates_are_pointed_out():
    data = dataset(pd.concat([LISTS, LISTS[3:5], LISTS[:1].assign(result=9)]))
    assert len(data.y) == 33 and "line 32 equals line 5 in every cell, and 1 more" in data.notes[0]
    assert dataset(LISTS).notes == []


def test_wild_cells_are_named_and_left_out_on_request():
    frame = with_cells(MEASURES, speed={3: 999_999_999}, result={1: -999})
    data = dataset(frame)
    assert data.wild.to_numpy().tolist() == [["line 3", "result", "-999"], ["line 5", "speed", "999999999"]]
    assert len(data.y) == 30 and "“-999” in “result” on line 3" in data.notes[0]
    data = dataset(frame, drop_wild=True)
    assert data.left_out["place"].tolist() == ["line 3", "line 5"] and data.X["speed"].max() < 100
    assert dataset(MEASURES).wild.empty


def test_a_wild_outcome_takes_its_whole_bag():
    long = with_cells(LISTS, result={1: 99_999}).assign(game=range(30), crew=TEAMS).explode("crew")
    data = dataset(long, drop_wild=True)
    assert data.wild["place"].tolist() == ["line 5"] and len(data.left_out) == 3 and data.y.max() < 10


@pytest.mark.parametrize("labels", [["No", "Yes"], ["FALSE", "TRUE"], ["poor", "good", "excellent"]])
def test_outcomes_keep_the_targets_words(labels):
    cells = np.resize(labels[::-1], 30)
    data = dataset(MEASURES.assign(result=cells))
    assert (list(data.outcomes), list(data.outcomes.categories), data.outcomes.ordered) == (list(cells), labels, True)
    assert data.y.tolist() == (data.outcomes.codes / (len(labels) - 1)).tolist()
    assert dataset(MEASURES.assign(result=[0, 1] * 15)).outcomes.tolist() == [0.0, 1.0] * 15


def test_gaps_are_kept_only_on_request_and_typos_never():
    frame = with_cells(MEASURES, speed={0: "", 1: "n/a", 3: ""}, errors={2: "three", 3: ""})
    assert len(dataset(frame).y) == 26
    data = dataset(frame, gaps=True)
    assert data.X["speed"].isna().tolist() == [True, True, *[False] * 26]
    assert data.left_out["place"].tolist() == ["line 4", "line 5"] and "2 rows (line 2 and line 3)" in data.notes[1]


def test_a_question_that_few_were_asked_is_a_measure_with_gaps():
    frame = MEASURES.assign(branch=np.where(np.arange(30) % 4, np.nan, Y.round()[::-1]))
    assert "branch" in dataset(frame, gaps=True).X and "branch" not in dataset(frame).X


@pytest.mark.parametrize(
    ("missing", "gaps"),
    [([-999], [1, 1]), (-999.0, [1, 1]), ({"ERRORS": [0, -999]}, [0, 2]), ([("speed", "-999"), "0"], [1, 1])],
)
def test_codes_for_missing(missing, gaps):
    frame = with_cells(MEASURES, speed={0: "-999.0"}, errors={1: 0, 2: -999}, result={3: 0})
    data = dataset(frame, gaps=True, missing=missing)
    assert data.X.isna().sum().tolist() == gaps and len(data.y) == 30
    assert "stands for a missing value" in dataset(frame, missing=missing).left_out["reason"][0]


def test_words_are_measures_only_on_request():
    words = {"staff": np.resize(["Agree", "disagree", "Neutral", "agree", "N/A"], 30), "city": ["Oslo", "Rome"] * 15}
    frame = MEASURES.assign(**words, origin=[1, 3, 2] * 10, name=[f"row {i}" for i in range(30)])
    assert list(dataset(frame).X) == ["speed", "errors", "origin"]
    X = dataset(frame, categories=True, gaps=True, as_category="origin").X
    found = {name: (list(X[name].cat.categories), X[name].cat.ordered) for name in X.columns[2:]}
    assert found == {
        "staff": (["disagree", "Neutral", "Agree"], True),
        "city": (["Oslo", "Rome"], False),
        "origin": (["1", "2", "3"], False),
    }
    assert X["staff"].cat.codes[:5].tolist() == [2, 0, 1, 2, -1]
    assert dataset(frame[["staff", "result"]], categories=True).kind == "measures"


def test_the_user_may_order_words():
    frame = MEASURES.assign(cut=np.resize(["Ideal", "Fair", "Premium", "Rough", "ideal", "unsure"], 30))
    data = dataset(frame, orders={"CUT": ["Fair", "Premium", "Ideal"]}, missing="Unsure", gaps=True)
    assert data.X["cut"].cat.codes[:5].tolist() == [2, 0, 1, 2, -1]
    assert set(data.left_out["reason"]) == {"“Rough” in “cut” is not one of its ordered words"}


def test_roles_survive_a_second_guess_and_a_model_file():
    frame = MEASURES.assign(**AROUND, staff=["poor", "good", "fair"] * 10)
    data = dataset(frame, context="batch", categories=True, gaps=True, missing={"heat": 0}, drop_wild=True)
    assert guess_roles(data.table, **asdict(data.roles)) == data.roles
    assert msgspec.json.decode(msgspec.json.encode(data.roles), type=Roles) == data.roles


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"context": "speed", "columns": ["speed"]}, "two roles"),
        ({"context": "season"}, "no column named “season”"),
        ({"orders": {"speed": ["a", "A"]}}, "each only once"),
        ({"orders": ["low", "high"]}, "must map each column"),
        ({"amount_kind": "grams"}, "must be one of"),
    ],
)
def test_roles_that_make_no_sense_are_refused(overrides, cause):
    with pytest.raises(InputError, match=cause):
        dataset(MEASURES, **overrides)
