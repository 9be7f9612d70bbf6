"""Simulated sheets as people keep them: each is read rightly, or gets a question that holds the right reading."""

import gzip
import shlex
import uuid
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, read_data
from ltacore.command.cli import _parser
from ltacore.command.doubts import as_flags
from ltacore.reading.guessing.offers import offered_context
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.properties import read_properties
from ltacore.reading.read_back import column_parts, read_back
from ltacore.reading.reader import suited_family
from ltacore.studies.examples import EXAMPLES
from ltacore.words import known_order
from tests.reading.files import dataset, table_of

RNG = np.random.default_rng(0)
N = 120
NAMES = np.array(["Wren", "Heron", "Robin", "Swift", "Crane", "Finch", "Egret", "Raven"])
STRENGTH = np.linspace(2, -2, 8)
PICKS = np.array([RNG.choice(8, 4, replace=False) for _ in range(N)])
A, B = NAMES[PICKS[:, 0]], NAMES[PICKS[:, 1]]
LEAD = STRENGTH[PICKS[:, 0]] - STRENGTH[PICKS[:, 1]] + RNG.normal(0, 1, N)
WON = np.where(LEAD > 0, 1, -1)
DRAWN = np.where(np.abs(LEAD) < 0.5, 0, WON)
GRADE = np.where(np.abs(LEAD) > 2, 2 * WON, DRAWN)
OWN, OTHER = RNG.integers(0, 3, N) + np.maximum([GRADE, -GRADE], 0)
TOTAL = (STRENGTH[PICKS[:, :3]].sum(axis=1) + RNG.normal(10, 0.5, N)).round(1)
DAYS = pd.date_range("2024-01-01", periods=N).strftime("%Y-%m-%d")
NOISE = RNG.integers(100, 500, (2, N))
TEAMS = [sorted(team) for team in NAMES[PICKS[:, :3]].tolist()]


def duel(first="left", second="right", **columns):
    return pd.DataFrame({first: A, second: B, **columns})


def said(*words, by=DRAWN):
    """The words run from the first side's worst loss to its best win."""
    return np.array(words, object)[np.unique(by, return_inverse=True)[1]]


def leads(data):
    return np.sign(data.y - 0.5 * (data.roles.result != "margin")).tolist()


def answered(file, **given):
    """The reading under each answer to the first question."""
    try:
        doubts = dataset(file, **given).doubts
    except InputError as error:
        doubts = error.doubts
    for keywords in doubts[0].answers.values():
        flags = _parser().parse_args(["fit", "file.csv", *shlex.split(as_flags(keywords))])
        assert all(getattr(flags, name) is not None for name in keywords)
    found = [dataset(file, **given | keywords) for keywords in doubts[0].answers.values()]
    assert all(doubts[0].question not in [doubt.question for doubt in data.doubts] for data in found)
    return found


# The winner loses the first set of every third match, and has fewer games in it.
LONG = np.arange(N) % 3 == 0
SETS = np.where(LONG[:, None, None], [[0, 6], [7, 6], [7, 5]], [[6, 3], [6, 4], [-1, -1]])
SETS = np.where(WON[:, None, None] > 0, SETS, SETS[:, :, ::-1])
SET_CELLS = np.array([[f"{a}-{b}" * int(a >= 0) for a, b in match] for match in SETS])
SET_COLUMNS = {
    f"Set {k + 1} {side}": np.where(SETS[:, k, at] < 0, "", SETS[:, k, at].astype(str))
    for k in range(3)
    for at, side in enumerate("AB")
}
IDS = 500 + PICKS[:, :2].T
WINNER = np.where(WON > 0, A, B)
MATCHES = {
    "sets in a cell": (duel(score=[", ".join(filter(None, row)).replace("7-6", "7-6(4)") for row in SET_CELLS]), WON),
    "a column a set": (duel(**dict(zip(["Set 1", "Set 2", "Tie-break"], SET_CELLS.T, strict=True))), WON),
    "two columns a set": (duel("Player A", "Player B", **SET_COLUMNS), WON),
    "quarters": (duel("home", "away", q1_home=OWN, q1_away=1, q2_home=1, q2_away=OTHER), DRAWN),
    "a winner's id": (pd.DataFrame({"team1": IDS[0], "team2": IDS[1], "winner": np.where(WON > 0, *IDS)}), WON),
    "a winner under any name": (duel("This", "That", **{"Which to buy?": WINNER, "Milk?": NOISE[0] > 300}), WON),
    "a loser": (duel(loser=np.where(WON > 0, B, A)), WON),
    "a column a result": (duel("home", "away", home_win=DRAWN > 0, away_win=DRAWN < 0, draw=DRAWN == 0), DRAWN),
    "ticks": (
        duel("A", "B", **{"A won": said("", "", "x"), "B won": said("x", "", ""), "tie": said("", "x", "")}),
        DRAWN,
    ),
    "both bad": (duel("model_a", "model_b", winner=said("model_b", "tie (bothbad)", "model_a")), DRAWN),
    "another language": (duel("Tazza A", "Tazza B", voto=said("Meglio la B", "Indifferente", "Meglio la A")), DRAWN),
    "league points": (duel("home", "away", points=said(0, 1, 3)), DRAWN),
    "both sides' points": (duel("home", "away", home_pts=said(0, 1, 3), away_pts=said(3, 1, 0)), DRAWN),
    "features beside": (duel("model_a", "model_b", len_a=NOISE[0], len_b=NOISE[1], winner=WINNER), WON),
    "unknown headings": (duel("Koti", "Vieras", KM=OWN, VM=OTHER), DRAWN),
    "a duel in slots": (duel("player 1", "player 2", result=said("L", "W", by=WON)), WON),
    "boards": (
        duel("Wit", "Zwart", Ronde=np.arange(N) // 4, Uitslag=said("0-1", "½-½", "1-0"), Bord=[1, 2, 3, 4] * 30),
        DRAWN,
    ),
    "go": (
        duel(
            "White", "Black", Result=np.where(DRAWN, np.where(WON > 0, "W+", "B+") + said("R", "0.5", "12.5"), "Jigo")
        ),
        DRAWN,
    ),
    "versus": (pd.DataFrame({"Fixture": A + " vs " + B, "Winner": WINNER}), WON),
    "all in a cell": (pd.DataFrame({"Date": DAYS, "Game": map("{} {}-{} {}".format, A, OWN, OTHER, B)}), DRAWN),
    "a row a side": (
        pd.DataFrame({"run": np.arange(N).repeat(2), "agent": np.c_[A, B].ravel(), "r": np.c_[DRAWN, -DRAWN].ravel()}),
        DRAWN,
    ),
    "listed twice": (
        pd.concat(
            pd.DataFrame({"Date": DAYS, "Team": a, "Opponent": b, "GF": own, "GA": other})
            for a, b, own, other in ((A, B, OWN, OTHER), (B, A, OTHER, OWN))
        ),
        DRAWN,
    ),
}


@pytest.mark.parametrize(("frame", "truth"), MATCHES.values(), ids=MATCHES)
def test_matches_are_read_unasked(frame, truth):
    data = dataset(frame)
    assert (data.kind, leads(data), data.doubts) == ("matches", truth.tolist(), [])
    assert data.X[0] in (([A[0]], [B[0]]), ([str(IDS[0, 0])], [str(IDS[1, 0])]))
    assert guess_roles(data.table, **asdict(data.roles)) == data.roles


@pytest.mark.parametrize(
    "words", [("B>>A", "B>A", "A=B", "A>B", "A>>B"), ("B much better", "B better", "same", "A better", "A much better")]
)
def test_graded_votes_keep_their_steps(words):
    assert dataset(duel("A", "B", verdict=said(*words, by=GRADE))).y.tolist() == GRADE.tolist()


def test_letters_may_say_on_which_side_each_member_played():
    rows = [dict(zip(NAMES[picks], "BBWW", strict=True)) for picks in PICKS]
    data = dataset(pd.DataFrame(rows).assign(**{"Blues goals": OWN, "Whites goals": OTHER}))
    assert (data.X[0][0], data.y.tolist()) == (sorted(NAMES[PICKS[0, :2]]), GRADE.tolist())


ASKED = {
    "an index": (duel(preferred=said(1, 0, by=WON)), WON),
    "an index the other way": (duel(winner_index=said(0, 1, by=WON)), WON),
    "a scale": (duel(preference=said(5, 4, 3, 2, 1, by=GRADE)), DRAWN),
    "unknown words": (duel("Eka", "Toka", Tulos=said("tappio", "tasan", "voitto"), Kesto=NOISE[0]), DRAWN),
    "the lower score wins": (duel("A", "B", strokes_a=70 + OTHER, strokes_b=70 + OWN), DRAWN),
    "a row a side, in unknown words": (
        pd.DataFrame({"Kamp": np.arange(N).repeat(2), "Dyr": np.c_[A, B].ravel(), "Vekt": NOISE.T.ravel()}).assign(
            Utfall=np.where(np.c_[WON, -WON].ravel() > 0, "vant", "tapte")
        ),
        np.ones(N),
    ),
    "two winners": (duel(result=said("L", "D", "W"), winner=np.where(NOISE[0] > 300, A, B)), DRAWN),
}


@pytest.mark.parametrize(("frame", "truth"), ASKED.values(), ids=ASKED)
def test_a_doubtful_result_is_asked(frame, truth):
    assert truth.tolist() in [leads(data) for data in answered(frame) if data.kind == "matches"]


def test_the_answers_are_the_users_own_row():
    (doubt,) = dataset(ASKED["an index"][0]).doubts
    assert set(doubt.answers) == {f"Line 2: {A[0]} beat {B[0]}.", f"Line 2: {B[0]} beat {A[0]}."}


def test_numbered_slots_with_two_scores_ask_who_plays_with_whom():
    frame = pd.DataFrame(NAMES[PICKS], columns=[f"Player {n}" for n in "1234"]).assign(score_1=OWN, score_2=OTHER)
    halves, in_turn, team = answered(frame)
    assert [sorted(NAMES[PICKS[0, at]]) for at in ([0, 1], [0, 2])] == [halves.X[0][0], in_turn.X[0][0]]
    assert team.kind == "bags"


def test_counts_of_wins_and_cross_tables_give_each_match():
    wins = RNG.integers(0, 7, (8, 8))
    wins = np.triu(wins, 1) + np.triu(6 - wins, 1).T
    pairs = [(NAMES[i], NAMES[j], wins[i, j], wins[j, i]) for i, j in combinations(range(8), 2)]
    crossed = pd.DataFrame(wins, NAMES, NAMES).astype(object).mask(np.eye(8, dtype=bool), "X")
    for frame in (
        pd.DataFrame(pairs, columns=["p1", "p2", "wins1", "wins2"]),
        crossed.reset_index(names=""),
        crossed.rename(columns={"Wren": "J. Wren"}).reset_index(names=""),
    ):
        data = dataset(frame)
        assert (len(data.y), data.y.sum(), data.doubts) == (6 * 28, np.triu(wins).sum(), [])


def test_byes_and_walkovers_are_left_out_and_counted():
    frame = duel("white", "black", result=said("0-1", "1-0", by=WON), notes="")
    frame.loc[:2, "black"], frame.loc[3, "notes"], frame.loc[4, "result"] = "BYE", "won by walkover", "w/o"
    data = dataset(frame)
    assert len(data.y) == N - 5 and "5 rows (3 because it is a bye)" in read_back(data).left_out
    frame = duel("home", "away", home_goals=OWN, away_goals=OTHER)
    frame.loc[:7, ["away", "home_goals", "away_goals"]] = "Vapaa", 3, 0
    assert [len(data.y) for data in answered(frame)] == [N, N - 8]


def test_a_mark_inside_a_clubs_name_parts_nothing():
    frame = duel("home", "away", result=said("L", "D", "W")).replace({"Wren": "Wren & Lark", "Swift": "Ash & Oak"})
    assert len(dataset(frame).appearances) == 8


def test_the_result_is_never_offered_as_context():
    frame = duel("A", "B", diff=GRADE, a_score=OWN, b_score=OTHER, len_a=NOISE[0], len_b=NOISE[1])
    data = dataset(frame)
    assert offered_context(data.table, data.roles) == ["len_a", "len_b"]
    parts = {"am": TOTAL - NOISE[0] / 100, "pm": NOISE[0] / 100, "heat": NOISE[1]}
    data = dataset(pd.DataFrame({"members": map("|".join, TEAMS), **parts, "result": TOTAL}))
    assert offered_context(data.table, data.roles) == ["heat"]


SLOTS = pd.DataFrame(TEAMS, columns=["Player 1", "Player 2", "Player 3"])
BAGS = {
    "seasons": SLOTS.assign(Season=["2019/20", "2020/21", "2021/22"] * 40, Score=TOTAL),
    "dates in words": SLOTS.assign(Date=pd.to_datetime(DAYS).strftime("%b %d, %Y"), Score=TOTAL),
    "dashes": pd.DataFrame({"lineup": map(" - ".join, NAMES[PICKS[:, :3]]), "minutes": NOISE[0], "result": TOTAL}),
    "and": pd.DataFrame(
        {"who": [f"{a}, {b}{', ' if n % 2 else ' and '}{c}" for n, (a, b, c) in enumerate(TEAMS)], "y": TOTAL}
    ),
    "the outcome before another number": SLOTS.assign(points=TOTAL, crowd=NOISE[0]),
    "a unit": SLOTS.assign(harvest=[f"{value} kg" for value in TOTAL]),
    "ticks above a total": pd.DataFrame(
        [{"day": "Mon", **dict.fromkeys(team, "x"), "y": y} for team, y in zip(TEAMS, TOTAL, strict=True)]
        + [{"day": "Total", **dict.fromkeys(NAMES, 45)}]
    ),
}


@pytest.mark.parametrize("frame", BAGS.values(), ids=BAGS)
def test_bags_are_read_unasked(frame):
    data = dataset(frame)
    assert ([list(bag) for bag in data.X], data.y.tolist(), data.doubts) == (TEAMS, TOTAL.tolist(), [])
    assert [list(bag) for bag in data.X[:2]] == TEAMS[:2]


SHARES = RNG.multinomial(17, [1 / 3] * 3, N) * 5 + 5
BLENDS = [dict(zip(team, shares / 100, strict=True)) for team, shares in zip(TEAMS, SHARES, strict=True)]


def test_amounts_may_stand_beside_their_slots_or_in_the_list():
    beside = {
        f"{what} {k + 1}": cells[:, k] for k in range(3) for what, cells in (("oil", np.array(TEAMS)), ("pct", SHARES))
    }
    listed = ["; ".join(f"{name} {share:.0%}" for name, share in blend.items()) for blend in BLENDS]
    for frame in (pd.DataFrame(beside), pd.DataFrame({"recipe": listed})):
        assert list(dataset(frame.assign(y=TOTAL)).X) == list(map(pytest.approx, BLENDS))


def test_shares_without_zeros_and_small_counts_stay_measures_and_ask():
    mixture = pd.DataFrame(SHARES, columns=NAMES[:3]).assign(heat=NOISE[0] // 10, result=TOTAL)
    measures, bags = answered(mixture)
    assert (measures.kind, bags.roles.columns, offered_context(bags.table, bags.roles)) == (
        "measures",
        (*NAMES[:3],),
        ["heat"],
    )
    counts = pd.DataFrame(RNG.integers(0, 4, (N, 8)), columns=NAMES).assign(result=TOTAL)
    assert [data.roles.layout for data in answered(counts)] == ["measures", "counts"]


def test_alike_names_can_be_merged():
    for typed in ("wren", "Wrén", "Wern", "Wren (capt)"):
        frame = SLOTS.assign(result=TOTAL)
        frame.loc[frame["Player 3"].eq("Wren").idxmax(), "Player 3"] = typed
        assert [len(data.appearances) for data in answered(frame)] == [9, 8]
    assert not dataset(SLOTS.assign(result=TOTAL).replace({"Swift": "Wran"})).doubts  # as common as Wren
    with pytest.raises(InputError, match="circle"):
        dataset(frame, same={"a": "b", "b": "a"})


MARKS = pd.DataFrame(RNG.integers(1, 11, (N, 4)), columns=["Line", "Tone", "Pace", "Form"])
MERIT = MARKS.sum(axis=1) + RNG.normal(0, 2, N)


def test_another_column_may_be_the_outcome():
    measures = {"age": NOISE[0], "dose": NOISE[1]}
    frame = pd.DataFrame({"lapsed": np.where(NOISE.sum(axis=0) + 30 * LEAD > 600, "yes", "no"), **measures})
    assert "lapsed" in [data.roles.target for data in answered(frame)]
    assert not dataset(frame[["age", "dose", "lapsed"]]).doubts


def test_a_heading_may_only_sound_like_the_outcome():
    hardness = MARKS.assign(hardness=MERIT)
    for decoy in ({"target weight": NOISE[0]}, {"steel grade": NAMES[PICKS[:, 0] % 3]}):
        assert "hardness" in [data.roles.target for data in answered(pd.DataFrame(decoy).join(hardness))]


def test_the_outcome_may_stand_before_marks_that_share_a_halo():
    rng = np.random.default_rng(1)
    marks = MARKS + 2 * rng.normal(size=(N, 1)).round()
    frame = pd.DataFrame({"Yleisarvio": marks.mean(axis=1) + rng.normal(0, 1, N)}).join(marks)
    assert "Yleisarvio" in [data.roles.target for data in answered(frame)]


def test_two_candidates_a_day_are_no_match():
    panels = np.where(WON > 0, "Panel A", "Panel B")
    frame = MARKS.assign(who=[f"C-{n}" for n in range(N)], day=DAYS[:60].repeat(2), panel=panels, result=MERIT)
    assert (
        dataset(frame[["who", "day", "panel", *MARKS, "result"]].rename(columns={"result": "merit"})).kind == "measures"
    )


def test_categories_beside_measures_are_no_members():
    frame = MARKS.assign(site=np.array(["north", "south"])[PICKS[:, 0] // 4], bird=B, result=LEAD)
    assert not dataset(frame, categories=True).doubts


def test_a_measure_that_gives_the_outcome_is_asked_about():
    kept, dropped = answered(MARKS.assign(band=pd.qcut(MERIT, 4, labels=False), result=MERIT))
    assert "band" in kept.X and list(dropped.X) == list(MARKS)


@pytest.mark.parametrize(
    ("name", "at_first"),
    [("Final place", True), ("Lap (s)", False), ("Note", False), ("Fehlerzahl", False), ("disease_severity", False)],
)
def test_a_hint_that_lower_is_better_is_asked(name, at_first):
    found = answered(MARKS.assign(**{name: MERIT.rank(ascending=False)}))
    assert [data.lower_is_better for data in found] == [at_first, not at_first]
    assert f"“{name}”, and lower counts as better" in read_back(found[not at_first]).outcome


def test_a_judge_with_a_narrow_range_is_a_criterion():
    frame = MARKS.assign(Tone=RNG.integers(6, 9, N), Entry=NOISE[0], Overall=MERIT)
    assert list(dataset(frame, family="criteria").X) == list(MARKS)


def test_marks_may_be_words_of_one_scale():
    words = np.array(["Poor", "Fair", "Good", "Very good", "Excellent"])
    marks = (MARKS + 1) // 2
    marks["Tone"] = marks["Tone"].clip(3)
    frame = marks.map(lambda mark: words[mark - 1]).assign(Overall=MERIT)
    assert suited_family(table_of(frame)) == "criteria"
    np.testing.assert_array_equal(dataset(frame, family="criteria").X, marks)


def test_labels_that_say_there_is_no_outcome_yet_are_left_out():
    data = dataset(MARKS.assign(Decision=["Pending"] * 3 + list(np.where(MERIT > 22, "Hire", "No hire")[3:])))
    assert (data.roles.labels, len(data.y)) == (("No hire", "Hire"), N - 3)
    scale = ("very unsafe", "somewhat unsafe", "neither safe nor unsafe", "safe", "extremely safe")
    assert known_order(sorted(scale)) == scale and not known_order(["very safe", "red"])


def test_a_refusal_carries_its_question():
    metals = MARKS.assign(result=pd.qcut(MERIT, 3, labels=["tin", "brass", "iron"]))
    assert ("tin", "brass", "iron") in [data.roles.labels for data in answered(metals)]
    assert [
        data.X["n"][0]
        for data in answered(MARKS.assign(n=[f"1,{n}" for n in NOISE[0]], result=TOTAL.round().astype(int)))
    ] == [
        1000 + NOISE[0, 0],
        pytest.approx(1 + NOISE[0, 0] / 1000),
    ]
    dated = duel("home", "away", date=["03/04/2024", "05/04/2024"] * 60, result=said("L", "D", "W"))
    assert [str(data.time[0])[:10] for data in answered(dated)] == ["2024-04-03", "2024-03-04"]


def test_a_price_has_no_decimal_comma():
    assert dataset(MARKS.assign(pay=[f"${n},000" for n in NOISE[0]], result=WON)).X["pay"][0] == 1000 * NOISE[0, 0]


FOUR = pd.DataFrame(NAMES[PICKS], columns=[f"player {n}" for n in "1234"])
HEATS = pd.DataFrame({"heat": np.arange(N).repeat(4), "runner": NAMES[PICKS].ravel()})
CONTESTS = {
    "places": HEATS.assign(place=["1", "3", "2", "DNF"] * N),
    "places in another language": HEATS.set_axis(["lähtö", "vene"], axis=1).assign(sija=[2, 1, 3, 4] * N),
    "points": HEATS.assign(points=RNG.integers(20, 90, 4 * N)),
    "in order": FOUR.set_axis(["1st", "2nd", "3rd", "4th"], axis=1),
    "a score each": FOUR.assign(**{f"score {n}": RNG.integers(20, 90, N) for n in "1234"}),
    "a winner": FOUR.assign(winner=WINNER),
    "a column a member": pd.DataFrame([dict(zip(NAMES[row], (1, 2, 3, 4), strict=True)) for row in PICKS]),
    "in a cell": pd.DataFrame({"day": DAYS, "finish": map(" > ".join, NAMES[PICKS])}),
}


@pytest.mark.parametrize("frame", CONTESTS.values(), ids=CONTESTS)
def test_contests_are_read_as_that(frame):
    read = dataset(frame)
    assert read.roles.are_contests and not read.doubts and {len(contest) for contest in read.X} == {4}
    assert suited_family(table_of(frame)) == "matches"


def test_a_running_order_is_no_contest():
    relay = HEATS.assign(position=[1, 2, 3, 4] * N, result=TOTAL.repeat(4))
    assert (
        dataset(relay).kind
        == dataset(FOUR.set_axis(["1st", "2nd", "3rd", "4th"], axis=1).assign(result=TOTAL)).kind
        == "bags"
    )


@pytest.mark.parametrize("key", list(EXAMPLES)[:13])
def test_no_example_raises_a_question(key):
    example = EXAMPLES[key]
    for roles in ({}, example.roles):
        assert read_data(example.file, gaps=True, categories=True, **roles).doubts == []
    assert suited_family(table_of(example.content())) == example.family


def test_the_reading_is_said_back():
    frame = duel("home", "away", date=DAYS, home_goals=OWN, away_goals=OTHER, ref="x")
    data = read_data(frame)
    assert f"“home” won {(DRAWN > 0).sum()}, drew {(DRAWN == 0).sum()}" in read_back(data).outcome
    parts = ["first side", "second side", "time", "outcome", "outcome", "not used"]
    assert list(column_parts(data.table, data.roles).values()) == parts


def test_compressed_text_is_read():
    packed = gzip.compress(BAGS["seasons"].to_csv(index=False).encode())
    assert dataset(packed).y.tolist() == TOTAL.tolist()
    with pytest.raises(InputError, match="cannot be unpacked"):
        dataset(packed[:100])


def test_parquet_keeps_its_ids():
    frame = pd.DataFrame({"id": range(101, 107), "size": [3, 1, 4, 15, 9, 2], "mass": np.arange(6) / 2})
    assert list(read_properties(table_of(frame.set_index("id").to_parquet())).index) == list(map(str, range(101, 107)))
    ids = [uuid.UUID(int=n) for n in range(6)]
    assert table_of(frame.assign(id=ids).to_parquet()).columns["id"].to_pylist() == list(map(str, ids))
