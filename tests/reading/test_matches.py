"""Tables with two sides in a row."""

import re
from dataclasses import asdict
from unittest.mock import Mock

import msgspec
import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, MatchOWA
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.templates import template
from ltacore.roles import LAYOUTS, MATCH_LAYOUTS, Roles
from ltacore.workflow.scoring import read_new
from tests.reading.files import dataset, table_of, workbook

RNG = np.random.default_rng(0)
NAMES = ["Ana", "Bo", "Cy", "Di", "Eli", "Flo", "Gus", "Hal"]
DRAWN = np.array([RNG.choice(NAMES, 4, replace=False) for _ in range(40)])
MATCHES = [(sorted(row[:2]), sorted(row[2:])) for row in DRAWN.tolist()]
HOME, AWAY = RNG.integers(0, 5, (2, 40))
MARGIN = HOME - AWAY
WINS = (np.sign(MARGIN) + 1) / 2
DAYS = pd.date_range("2024-01-01", periods=40, freq="3D")


def spelled(loss, draw, win):
    return np.array([loss, draw, win], object)[(2 * WINS).astype(int)]


WDL = spelled("L", "D", "W")


def slots(*names):
    return pd.DataFrame(DRAWN, columns=list(names) or ["home 1", "home 2", "away 1", "away 2"])


def lists(first="home", second="away", mark="|"):
    return pd.DataFrame([map(mark.join, match) for match in MATCHES], columns=[first, second])


def signs():
    return pd.DataFrame([{name: (name in a) - (name in b) for name in NAMES} for a, b in MATCHES])


def long(sides=("home", "away"), **by_side):
    """Each keyword is a column, with the values of the first side and those of the second."""
    frame = pd.DataFrame({"match": np.repeat(range(40), 4), "side": np.tile(np.repeat(sides, 2), 40)})
    columns = {name: np.repeat(np.column_stack(values).ravel(), 2) for name, values in by_side.items()}
    return frame.assign(player=DRAWN.ravel(), **columns)


SIDES = {
    "lists": lists(),
    "away first": lists()[["away", "home"]],
    "comma lists": lists("Team A", "Team B", ", "),
    "ampersands": lists("team", "opponents", " & "),
    "lists beside clubs": lists("HomePlayers", "AwayPlayers", ";").assign(
        HomeTeam=["Oslo", "Rome"] * 20, AwayTeam="Bern"
    ),
    "lists of any name": lists("lineup 1", "lineup 2", " + "),
    "lists under any names": lists("Heim", "Gast"),
    "and": lists(mark=" and "),
    "Python's lists": pd.DataFrame(MATCHES, columns=["home", "away"]),
    "blue first": slots("blue top", "blue mid", "red top", "red mid"),
    "slots": slots(),
    "numbered teams": slots("team1_player1", "team1_player2", "team2_player1", "team2_player2"),
    "team last": slots("player1_team1", "player2_team1", "player1_team2", "player2_team2"),
    "letters": slots("A1", "A2", "B1", "B2"),
    "short": slots("t1p1", "t1p2", "t2p1", "t2p2"),
    "positions": slots("red attack", "red defence", "blue attack", "blue defence"),
    "own names": slots("lions 1", "lions 2", "tigers 1", "tigers 2"),
    "partner": slots("player", "partner", "opponent 1", "opponent 2"),
    "unused slots": slots().assign(**{"home 3": "", "away 3": ""}),
    "an unused first slot": slots("home 2", "home 3", "away 1", "away 2").reindex(
        columns=["home 1", "home 2", "home 3", "away 1", "away 2"]
    ),
    "beside ages": slots().assign(
        **{f"{side} {n} age": RNG.integers(18, 40, 40) for side in ("home", "away") for n in "12"}
    ),
    "signs": signs(),
    "signs beside a flag": signs().assign(overtime=[0, 1] * 20),
}


@pytest.mark.parametrize("frame", SIDES.values(), ids=SIDES)
def test_the_sides_are_found_unaided(frame):
    data = dataset(frame.assign(result=WDL))
    sides = [tuple(map(list, match)) for match in data.X]  # named slots add roles to the names
    assert (data.kind, sides, data.y.tolist(), data.time) == ("matches", MATCHES, WINS.tolist(), None)
    assert guess_roles(data.table, **asdict(data.roles)) == data.roles
    assert msgspec.json.decode(msgspec.json.encode(data.roles), type=Roles) == data.roles


RESULTS = {
    "words": ({"outcome": spelled("Lost", "tie", "won")}, WINS),
    "mixed spellings": ({"result": np.where(np.arange(40) % 2, WDL, spelled("loss", "Draw", "WIN"))}, WINS),
    "halves": ({"y": WINS}, WINS),
    "one and nought": ({"homewin": (MARGIN > 0).astype(int)}, MARGIN > 0),
    "true and false": ({"won": MARGIN > 0}, MARGIN > 0),
    "one and minus one": ({"won": np.where(MARGIN > 0, 1, -1)}, MARGIN > 0),
    "unnamed signs": ({"y": np.where(MARGIN > 0, 1, -1)}, MARGIN > 0),
    "short scores": ({"FTHG": HOME, "FTAG": AWAY}, MARGIN),
    "signs": ({"result": np.sign(MARGIN)}, WINS),
    "chess": ({"result": spelled("0-1", "½-½", "1-0")}, WINS),
    "initials": ({"FTR": spelled("A", "D", "H")}, WINS),
    "the side": ({"winner": spelled("Away", "draw", "Home")}, WINS),
    "pools": ({"result": spelled("2", "X", "1")}, WINS),
    "its number": ({"winner": spelled(2, 0, 1)}, WINS),
    "the club": ({"home club": "Oslo", "away club": "Rome", "winner": spelled("Rome", "draw", "oslo")}, WINS),
    "margin": ({"margin": MARGIN}, MARGIN),
    "score line": ({"score": [f"{a}-{b}" for a, b in zip(HOME, AWAY, strict=True)]}, MARGIN),
    "colon": ({"result": [f"{a + 10}:{b + 10}" for a, b in zip(HOME, AWAY, strict=True)]}, MARGIN),
    "overtime": ({"final": [f"{a} – {b}{' (OT)' * int(a > 3)}" for a, b in zip(HOME, AWAY, strict=True)]}, MARGIN),
    "two scores": ({"away_goals": AWAY, "home_goals": HOME, "crowd": HOME * 7 + 100}, MARGIN),
    "for and against": ({"points for": HOME, "points against": AWAY}, MARGIN),
}


@pytest.mark.parametrize("frame", [lists(), slots(), signs()], ids=["lists", "slots", "signs"])
@pytest.mark.parametrize(("columns", "y"), RESULTS.values(), ids=RESULTS)
def test_results_are_the_first_sides(frame, columns, y):
    data = dataset(frame.assign(**columns))
    assert (data.X, data.y.tolist()) == (MATCHES, y.tolist())
    assert data.roles.result == ("margin" if y is MARGIN else "wins")


def test_a_result_of_the_second_side_puts_that_side_first():
    data = dataset(slots().assign(away_win=MARGIN < 0))
    assert [match[::-1] for match in MATCHES] == data.X and data.y.tolist() == (MARGIN < 0).tolist()


def test_a_score_follows_the_order_of_the_columns():
    data = dataset(lists()[["away", "home"]].assign(score=[f"{a}-{b}" for a, b in zip(AWAY, HOME, strict=True)]))
    assert [match[::-1] for match in MATCHES] == data.X and data.y.tolist() == (-MARGIN).tolist()


def test_draws_may_be_ticked_beside_winners_and_losers():
    data = dataset(lists("winners", "losers").assign(draw=np.where(MARGIN, "", "x")))
    assert data.roles.winners_first and data.y.tolist() == np.where(MARGIN, 1, 0.5).tolist()


def test_the_user_may_choose_the_result():
    frame = slots().assign(home_goals=HOME, away_goals=AWAY, mood=spelled("sad", "calm", "glad"))
    assert dataset(frame, result="wins").y.tolist() == WINS.tolist()
    assert dataset(frame, target="away_goals").y.tolist() == MARGIN.tolist()
    assert dataset(frame, target="mood", labels=["sad", "calm", "glad"]).y.tolist() == WINS.tolist()
    frame = slots(*"pqrs").assign(u=HOME, v=AWAY)
    data = dataset(frame, columns=["r", "s"], opponents=["p", "q"], target="v", target_against="u")
    assert [match[::-1] for match in MATCHES] == data.X and data.y.tolist() == (-MARGIN).tolist()


@pytest.mark.parametrize("result", [{"winner": np.where(MARGIN > 0, *DRAWN.T[::2])}, {"score1": HOME, "score2": AWAY}])
def test_one_against_one(result):
    data = dataset(pd.DataFrame({"player1": DRAWN[:, 0], "player2": DRAWN[:, 2], **result}))
    assert [([row[0]], [row[2]]) for row in DRAWN] == data.X and ((data.y > 0) == (MARGIN > 0)).all()


def test_a_name_with_a_comma_is_one_player():
    frame = pd.DataFrame({"White": DRAWN[:, 0], "Black": DRAWN[:, 2]}) + ", J"
    assert dataset(frame.assign(Result=WDL)).X[0] == ([f"{DRAWN[0, 0]}, J"], [f"{DRAWN[0, 2]}, J"])


def test_winners_and_losers_need_no_result():
    ids = slots("winner1_id", "winner2_id", "loser1_id", "loser2_id").replace({n: 100 + i for i, n in enumerate(NAMES)})
    extra = {"score": "6-4 6-3", "winner1_rank": HOME + 1, "loser1_rank": AWAY + 1, "surface": ["Clay", "Hard"] * 20}
    for frame in (lists("Winners", "Losers"), ids.assign(**extra)):
        data = dataset(frame)
        assert data.roles.winners_first and data.y.tolist() == [1] * 40 and {*map(len, data.X[0])} == {2}
    assert "surface" in data.roles.ignored and not data.notes and data.X[0][0][0].startswith("10")


LOST = spelled("W", "D", "L")
LONG = {
    "each side's result": (long(result=(WDL, LOST)), WINS),
    "the match's result": (long(home_result=(WDL, WDL)), WINS),
    "the winning side": (long(("radiant", "dire"), winner=[spelled("dire", "draw", "radiant")] * 2), WINS),
    "each side's points": (long(("A", "B"), points=(HOME, AWAY)), MARGIN),
    "each side's margin": (long((1, 2), margin=(MARGIN, -MARGIN)), MARGIN),
    "both scores": (long(home_score=(HOME, HOME), away_score=(AWAY, AWAY)), MARGIN),
    "for and against": (long(goals_for=(HOME, AWAY), goals_against=(AWAY, HOME)), MARGIN),
    "a tick for home": (long((1, 0), result=(WDL, LOST)).rename(columns={"side": "is_home"}), WINS),
    "beside clubs": (long(result=(WDL, LOST)).assign(home_team="Oslo", away_team="Rome"), WINS),
    "clubs": (long(team=(DRAWN[:, 0], DRAWN[:, 3]), result=(WDL, LOST)).drop(columns="side"), WINS),
}


@pytest.mark.parametrize(("frame", "y"), LONG.values(), ids=LONG)
def test_one_row_a_player(frame, y):
    data = dataset(frame)
    assert (data.X, data.y.tolist()) == (MATCHES, y.tolist())
    assert guess_roles(data.table, **asdict(data.roles)) == data.roles
    if "team" not in frame:
        data = dataset(frame[::-1])
        assert (data.X, data.y.tolist()) == (MATCHES[::-1], y[::-1].tolist())


def test_a_players_own_result_may_be_all_that_tells_the_sides_apart():
    data = dataset(long(("W", "L")).rename(columns={"side": "result"})[::-1])
    assert MATCHES[::-1] == data.X and data.roles.winners_first


@pytest.mark.parametrize("minutes", [[90, 30], ["45:00", "15:00"]])
def test_minutes_are_shares(minutes):
    data = dataset(long(result=(WDL, LOST)).assign(minutes=minutes * 80))
    assert data.X[0] == tuple({side[0]: 0.75, side[1]: 0.25} for side in DRAWN[0].reshape(2, 2))


def test_an_id_in_wide_digits_is_the_same_match():
    frame = long(result=(WDL, LOST)).astype(str)
    frame.loc[4, "match"] = "１"
    assert dataset(frame).X == MATCHES


def test_a_faulty_row_takes_its_match():
    frame = long(result=(WDL, LOST)).astype(object)
    frame.loc[0, "side"], frame.loc[[4, 5, 6, 7], "result"], frame.loc[8, "player"] = "hme", "W", ""
    data = dataset(frame.drop(index=[14, 15]))
    reasons = set(data.left_out["reason"])
    assert MATCHES[4:] == data.X and data.lines[0] == 16
    assert {"“hme” in “side” is not “home” or “away”", "its two sides disagree in “result”"} < reasons
    assert {"“player” is empty", "one of its sides is empty"} < reasons


def test_faulty_matches_are_named_by_line():
    frame = lists().assign(result=WDL)
    frame.loc[0, "away"], frame.loc[1, "result"], frame.loc[2, "result"] = "", "postponed", ""
    frame.loc[3, "away"] += "|" + MATCHES[3][0][0]
    data = dataset(frame)
    assert data.left_out["reason"].tolist() == [
        "one of its sides is empty",
        "“postponed” in “result” is not a result",
        "“result” is empty",
    ]
    assert f"On both sides of one match: “{MATCHES[3][0][0]}” on line 5." in data.notes[1] and len(data.y) == 37


def test_a_wild_score_is_named():
    data = dataset(slots().assign(home_goals=HOME, away_goals=[9999, *AWAY[1:]]), drop_wild=True)
    assert data.wild.to_numpy().tolist() == [["line 2", "away_goals", "9999"]] and MATCHES[1:] == data.X


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y", "%Y-%m-%dT%H:%MZ"]
)
def test_dates_are_the_time(form):
    np.testing.assert_array_equal(dataset(lists().assign(date=DAYS.strftime(form), result=WDL)).time, DAYS)


def test_dates_in_other_formats_and_layouts():
    frame = lists().assign(played=DAYS, result=WDL)
    serial = frame.drop(columns="played").assign(date=(DAYS - pd.Timestamp("1899-12-30")).days)
    cells = [list(serial), *serial.to_numpy().tolist()]
    for file in (frame.to_parquet(), workbook(Data=cells), long(result=(WDL, LOST)).assign(day=DAYS.repeat(4))):
        np.testing.assert_array_equal(dataset(file).time, DAYS)


def test_a_doubtful_date_is_a_question():
    frame = lists().assign(date=["03/04/2024", "05/04/2024"] * 20, result=WDL)
    with pytest.raises(InputError, match="“03/04/2024” in “date” could start with the day or with the month"):
        dataset(frame)
    assert [str(dataset(frame, day_first=flag).time[0])[:10] for flag in (True, False)] == ["2024-04-03", "2024-03-04"]
    assert dataset(frame, time="").time is None


def test_a_number_is_the_time_only_if_it_gives_the_order():
    frame = lists().assign(result=WDL)
    assert dataset(frame.assign(week=np.arange(40) // 4, season=np.arange(40) // 20)).time[4] == 1
    assert dataset(frame.assign(order=np.arange(40)[::-1])).time[0] == 39
    assert dataset(frame.assign(round=[1, 2, 3, 4] * 10)).time is None


NUMBERS = pd.DataFrame(RNG.integers(0, 200, (40, 4)))
NOT_MATCHES = {
    "a pair": slots("member 1", "member 2", "x", "z").iloc[:, :2].assign(result=MARGIN),
    "four slots": slots("player 1", "player 2", "player 3", "player 4").assign(result=WDL),
    "colours": NUMBERS.set_axis(["red", "green", "blue", "alpha"], axis=1).assign(label=MARGIN > 0),
    "grips": NUMBERS.set_axis(["left 1", "left 2", "right 1", "right 2"], axis=1).assign(label=MARGIN > 0),
    "standings": NUMBERS.set_axis(["W", "L", "home", "away"], axis=1).assign(margin=MARGIN),
    "answers": pd.DataFrame(RNG.integers(-1, 2, (40, 6)), columns=list("pqrstu")).assign(result=MARGIN > 0),
    "two teams a session": long(("x", "z"), score=(HOME, AWAY)).set_axis(["session", "team", "member", "y"], axis=1),
    **{layout: template(layout) for layout in LAYOUTS},
}


@pytest.mark.parametrize("file", NOT_MATCHES.values(), ids=NOT_MATCHES)
def test_other_tables_are_not_taken_for_matches(file):
    data = dataset(file, allow_drops=True)
    assert data.kind != "matches" and not any("two sides" in note for note in data.notes)


@pytest.mark.parametrize(
    ("frame", "overrides"),
    [
        (lists().assign(result=WDL), {"family": "bags"}),
        (lists().assign(crowd=HOME + 100), {}),
        (lists("Heim", "Gast").assign(crowd=HOME + 100), {}),
        (slots().assign(result=WDL), {"layout": "slots"}),
        (slots().assign(result=WDL), {"columns": ["home 1", "home 2"]}),
        (slots("player 1", "player 2", "x", "z").iloc[:, :2].assign(result=WDL), {}),
        (signs().assign(margin=MARGIN), {"family": "measures"}),
        (long(margin=(MARGIN, MARGIN)), {"layout": "long"}),
    ],
)
def test_two_sides_are_never_read_otherwise_without_a_warning(frame, overrides):
    data = dataset(frame, **overrides)
    assert data.kind != "matches" and "matches between two sides" in data.notes[0]


@pytest.mark.parametrize(
    ("frame", "overrides", "cause"),
    [
        (lists().assign(result=DAYS), {}, "turns 3-2 into a date"),
        (lists().assign(result=spelled("sad", "calm", "glad")), {}, "give their order"),
        (lists(), {"family": "matches"}, "No column holds the result"),
        (NUMBERS, {"family": "matches"}, "Cannot tell which columns hold the two sides"),
        (lists().assign(result=WDL), {"result": "margin"}, "says only who won"),
        (lists().assign(result=WDL), {"layout": "list", "opponents": "away"}, "belongs to matches"),
        (lists().assign(result=WDL), {"columns": "home", "opponents": "home"}, "two roles"),
        (lists().assign(result=WDL, venue="Oslo"), {"time": "venue"}, "must hold dates or numbers"),
        (lists().assign(result=WDL), {"sides": ["home"]}, "two sides with different names"),
        (lists().assign(result="L"), {}, "Every match has the same result"),
    ],
)
def test_what_makes_no_sense_is_refused(frame, overrides, cause):
    with pytest.raises(InputError, match=cause):
        dataset(frame, **overrides)


@pytest.mark.parametrize("layout", MATCH_LAYOUTS)
def test_each_template_is_recognised(layout):
    data = dataset(template(layout))
    assert (data.roles.layout, len(data.X), data.notes, data.time.dtype.kind) == (layout, 30, [], "M")
    assert "30 matches of 2 against 2 from 5 members" in data.describe()[1]


@pytest.mark.parametrize("trained", [lists(), slots(), signs(), long()], ids=["lists", "slots", "signs", "long"])
def test_new_matches_may_come_in_any_layout_and_need_no_result(trained):
    roles = dataset(trained.assign(result=np.repeat(WDL, len(trained) // 40))).roles
    model = Mock(MatchOWA, kind="matches", context_levels_={}, roles=roles, scores_=pd.Series(0.0, NAMES))
    for frame in (lists(), slots(), signs(), long()):
        assert read_new(model, table_of(frame)).X == MATCHES
        assert MATCHES[:1] == read_new(model, table_of(frame[: len(frame) // 40])).X


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (lists(mark=", "), 'home,away\n"Ana, Bo","Cy, Zed"'),
        (lists(), "AWAY,HOME,prediction\nCy & Zed,Ana & Bo,0.5"),
        (slots(), "home 1,home 2,home 3,away 1,away 2,away 3\nAna,Bo,NA,Cy,-,Zed"),
        (signs(), "ANA,Bo,Cy,Zed\n1,1,-1,-1"),
    ],
)
def test_a_lone_new_match_is_read_as_in_training(trained, new):
    model = Mock(
        MatchOWA,
        kind="matches",
        context_levels_={},
        roles=dataset(trained.assign(y=WDL)).roles,
        scores_=pd.Series(0.0, NAMES),
    )
    assert read_new(model, table_of(new)).X == [(["Ana", "Bo"], ["Cy", "Zed"])]


def test_players_may_be_written_with_their_last_name_first():
    text = re.sub(r"\b(Ana|Bo|Cy|Di|Eli)\b", r'"\1son, \1"', template("match-long").decode())
    data = dataset(text)
    assert data.roles.layout == "match-long" and len(data.names) == 5 and "Boson, Bo" in data.names
