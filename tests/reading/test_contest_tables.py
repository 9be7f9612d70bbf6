"""One set of races, as people keep it, gives one reading."""

import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, MatchOWA, read_data
from ltacore.reading.guessing.offers import offered_context
from ltacore.reading.read_back import read_back
from ltacore.reading.tables import frame_table
from ltacore.reading.templates import template
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.scoring import predict_table
from tests.reading.files import dataset

RNG = np.random.default_rng(0)
NAMES = np.array(["Alder", "Birch", "Cedar", "Dahlia", "Elm", "Fern", "Gorse", "Hazel"])
FIELDS = np.array([RNG.permutation(8)[:4] for _ in range(30)])
SHOWN = (80 - 5 * FIELDS + RNG.normal(0, 6, FIELDS.shape)).round(3)
PLACES = (-SHOWN).argsort(axis=1).argsort(axis=1) + 1
IN_ORDER = np.take_along_axis(NAMES[FIELDS], PLACES.argsort(axis=1), axis=1)
LONG = pd.DataFrame({"race": np.arange(120) // 4, "runner": NAMES[FIELDS].ravel(), "place": PLACES.ravel()})
SLOTS = pd.DataFrame(NAMES[FIELDS], columns=[f"player {at}" for at in range(1, 5)])


def beside(stem, values):
    return SLOTS.join(pd.DataFrame(values, columns=[f"{stem} {at}" for at in range(1, 5)]))


def orders(data):
    places = data.places or [-points for points in data.y]
    return sorted([each[at][0] for at in np.argsort(row)] for each, row in zip(data.X, places, strict=True))


TABLES = {
    "long": LONG,
    "long, shuffled": LONG.sample(frac=1, random_state=0),
    "long, with ids that come again": LONG.assign(race=[f"track {race % 10}" for race in LONG["race"]]),
    "long, without an id": LONG.sort_values(["race", "place"]).drop(columns="race"),
    "long, with the last not finishing": LONG.assign(place=LONG["place"].astype(str).replace("4", "DNF")),
    "long, with points": LONG.drop(columns="place").assign(points=SHOWN.ravel()),
    "long, with times": LONG.drop(columns="place").assign(time=[f"3:{50 - x / 3:06.3f}" for x in SHOWN.ravel()]),
    "places": pd.DataFrame(IN_ORDER, columns=["1st", "2nd", "3rd", "4th"]),
    "places, the last first": pd.DataFrame(IN_ORDER[:, ::-1], columns=["4th", "3rd", "2nd", "1st"]),
    "places, by the alphabet": pd.DataFrame(IN_ORDER[:, [0, 3, 1, 2]], columns=["first", "fourth", "second", "third"]),
    "slots with points": beside("score", SHOWN),
    "slots with strokes": beside("strokes", 150 - SHOWN),
    "slots with places": beside("place", PLACES),
    "a column a member": pd.DataFrame([dict(zip(row, range(1, 5), strict=True)) for row in IN_ORDER]),
    "in a cell": pd.DataFrame({"finish": map(" > ".join, IN_ORDER)}),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_each_layout_gives_the_same_orders_and_scores_new_contests(table):
    data = read_data(table)
    assert orders(data) == sorted(IN_ORDER.tolist()) and not data.doubts and " won, ahead of " in read_back(data).row
    model = fit_dataset(data, MatchOWA(gamma=1, shrinkage=1))
    assert model.leaderboard()["name"][0] in ("Alder", "Birch")
    assert predict_table(model, frame_table(table))[0]["chance to win"].sum() == pytest.approx(30, abs=0.1)
    chances = predict_table(model, frame_table(pd.DataFrame({"entry": ["Hazel", "Alder", "Elm"]})))[0]["chance to win"]
    assert chances.sum() == pytest.approx(1, abs=0.01) and chances.idxmax() == 1


WINNERS = {
    "by name": SLOTS.assign(winner=IN_ORDER[:, 0]),
    "by number": SLOTS.assign(winner=PLACES.argmin(axis=1) + 1),
    "in a list": pd.DataFrame({"players": map(", ".join, NAMES[FIELDS]), "winner": IN_ORDER[:, 0]}),
    "ticked": LONG.drop(columns="place").assign(won=np.where(LONG["place"] == 1, "yes", "no")),
}


@pytest.mark.parametrize("table", WINNERS.values(), ids=WINNERS)
def test_a_winner_alone(table):
    np.testing.assert_array_equal(read_data(table).places, np.where(PLACES == 1, 1, np.nan))


def test_rows_that_share_a_crew_are_one_side():
    rowers = pd.concat([LONG.assign(crew=LONG.index % 4, runner=LONG["runner"] + seat) for seat in ("", " junior")])
    data = read_data(rowers.sort_index())
    assert len(data.X) == 30 and data.X[0] == [[name, f"{name} junior"] for name in NAMES[FIELDS[0]]]


def test_a_faulty_side_is_left_out_alone():
    table = LONG.astype({"place": str})
    table.loc[[0, 4, 8, 9], "place"] = ["DNS", "soon", "=2", "2nd"]
    data = read_data(table)
    assert list(map(len, data.X[:3])) == [3, 3, 4] and data.places[2][:2].tolist() == [2, 2]
    assert data.left_out["reason"].tolist() == ["it did not start", "“soon” in “place” is not a place"]


def test_columns_for_each_side_are_one_context():
    factions = RNG.choice(["red", "blue", "green"], FIELDS.shape)
    table = beside("score", SHOWN).join(beside("faction", factions).iloc[:, 4:])
    data = read_data(table, context=["faction 1"])
    assert data.context["faction"].tolist() == factions.ravel().tolist() and data.left_out.empty
    scored, warnings = predict_table(fit_dataset(data, MatchOWA(gamma=1, shrinkage=1)), frame_table(table))
    assert scored["faction"].tolist() == factions.ravel().tolist() and not warnings


@pytest.mark.parametrize(("scores", "cause"), [((2, 0), "same margin, 2"), ((1, 1), "Every match is a draw")])
def test_matches_that_all_end_alike_say_so(scores, cause):
    table = pd.DataFrame(NAMES[FIELDS[:, :2]], columns=["home", "away"])
    with pytest.raises(InputError, match=cause):
        read_data(table.assign(home_goals=scores[0], away_goals=scores[1]), result="margin")


def test_a_neutral_ground_is_read_unasked():
    table = pd.DataFrame(NAMES[FIELDS[:, :2]], columns=["home", "away"]).assign(margin=SHOWN[:, 0] - SHOWN[:, 1])
    assert read_data(table.assign(neutral=["TRUE", "FALSE"] * 15)).roles.context == ("neutral",)


def test_a_line_with_too_many_cells_loses_all_its_sides():
    lines = beside("score", SHOWN).to_csv(index=False).splitlines()
    lines[3] = lines[3].replace(".", ",", 1)  # a decimal comma moves the later scores to other players
    data = dataset("\n".join(lines))
    assert len(data.X) == 29 and 4 not in data.lines and "cells, but the header has 8" in data.left_out["reason"][0]


def test_how_a_side_finished_is_never_offered_as_context():
    data = read_data(LONG.assign(status=np.where(LONG["place"] == 4, "lapped", "finished"), lane=[1, 2, 3, 4] * 30))
    assert offered_context(data.table, data.roles) == ["lane"]


def test_a_comma_within_names_makes_no_lists():
    data = read_data(LONG.assign(runner=LONG["runner"] + ", " + LONG["runner"].str[::-1].str.title()))
    assert data.roles.layout == "contest-long" and len(data.names) == 8 and "Alder, Redla" in data.names


def test_a_slot_with_a_stray_name_is_still_a_side():
    text = template("contest-slots").decode().replace("Ana", "A guest", 1)
    assert dataset(text).roles.columns == ("player 1", "player 2", "player 3")


def test_occasional_remarks_are_no_outcome_of_an_order_of_finish():
    table = pd.DataFrame(NAMES[FIELDS], columns=["1st", "2nd", "3rd", "4th"])
    assert read_data(table.assign(banter=["", "", "", "close", "", "rain"] * 5)).roles.layout == "contest-places"
