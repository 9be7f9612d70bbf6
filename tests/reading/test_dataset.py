"""From a table to a dataset: the guessed roles, and what is left out."""

from collections import Counter
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, limits
from ltacore.reading.dataset import build_dataset
from ltacore.reading.guessing.offers import offers_scores, target_labels
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.properties import read_properties
from ltacore.reading.reader import read_data
from ltacore.reading.templates import template
from ltacore.roles import LAYOUTS
from tests.reading.files import dataset, table_of

RNG = np.random.default_rng(0)
NAMES = ["Ana", "Bo", "Cy Young", "Di", "Eli", "Flo", "Gus"]
TEAMS = [RNG.choice(NAMES, 2 + i % 3, replace=False).tolist() for i in range(30)]
Y = RNG.normal(5, 1, 30).round(2)
MEASURES = pd.DataFrame({"speed": RNG.uniform(0, 99, 30).round(1), "errors": RNG.integers(0, 9, 30), "grade": Y})


def listed(teams=TEAMS, join="|".join, name="crew"):
    return pd.DataFrame({name: map(join, teams), "value": Y})


def long(teams=TEAMS, names=("game", "who", "value")):
    return pd.DataFrame([(i + 101, name, Y[i]) for i, team in enumerate(teams) for name in team], columns=names)


def slots(teams=TEAMS, names=("first", "second", "third", "fourth")):
    return pd.DataFrame([[*team, None, None][:4] for team in teams], columns=names, dtype=object).assign(value=Y)


def counts(teams=TEAMS):
    return pd.DataFrame(map(Counter, teams)).fillna(0).astype(int).assign(value=Y)


def once(frame, *names):
    """As merged cells are saved: only on the first row of each bag."""
    first = ~frame["game"].duplicated()
    return frame.assign(**{name: frame[name].astype(object).where(first) for name in names})


SAME_BAGS = [
    ("list", listed()),
    *(("list", listed(join=mark.join)) for mark in (", ", ";", " + ", "\n", " / ")),
    ("list", listed(join=str)),
    ("list", listed().assign(id=range(30), day="2024-05-01", note=[f"fine, run {i}" for i in range(30)])),
    ("long", long()),
    ("long", long(names=["plot", "species", "value"])),
    ("long", long().assign(season=lambda frame: frame["game"] // 10)),
    ("long", long().assign(age=lambda frame: frame.index % 7 + 20, minutes=lambda frame: frame.index * 3 % 90)),
    ("long", once(long(), "value")),
    ("long", once(long(), "game", "value")),
    ("slots", slots()),
    ("slots", slots(names=["a1", "a2", "a3", "a4"]).fillna("NA")),
    ("slots", slots(names=["player"] * 4)),
    ("indicators", counts()),
    ("indicators", counts().assign(id=range(30), size=list(map(len, TEAMS)))),
    ("indicators", counts().replace({0: "", 1: "x"})),
    ("indicators", counts().astype(dict.fromkeys(NAMES, bool))),
]


@pytest.mark.parametrize(("layout", "frame"), SAME_BAGS, ids=range(len(SAME_BAGS)))
def test_each_layout_is_recognised_and_gives_the_same_bags(layout, frame):
    for overrides in (
        {"target": "VALUE"},
        {"target": "value", "family": "bags"},
        {"target": "value", "layout": layout},
    ):
        data = dataset(frame, **overrides)
        assert (data.kind, data.roles.layout) == ("bags", layout)
        assert list(data.X) == [dict.fromkeys(team, 1) for team in TEAMS]
        assert data.y.tolist() == Y.tolist()
    assert guess_roles(data.table, **asdict(data.roles)) == data.roles


@pytest.mark.parametrize("make", [listed, long, slots, counts])
def test_the_target_is_guessed_at_either_end(make):
    assert dataset(make()).roles.target == dataset(make().iloc[:, ::-1]).roles.target == "value"


def test_a_bags_rows_need_not_stand_together():
    data = dataset(long().sort_values("who"))
    assert sorted(zip(data.y, map(sorted, data.X), strict=True)) == sorted(zip(Y, map(sorted, TEAMS), strict=True))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_templates_are_read_in_their_layout(layout):
    data = dataset(template(layout).decode(), layout=layout if layout in ("counts", "criteria") else None)
    assert (data.roles.layout, len(data.y), len(data.left_out)) == (layout, 31 if layout == "predictions" else 20, 0)


@pytest.mark.parametrize("names", [["NA", "007", "7", "None", "1e3", "1000", "nan"], list("1234567")])
def test_names_stay_as_typed(names):
    teams = [[names[NAMES.index(name)] for name in team] for team in TEAMS]
    for frame in (
        listed(teams),
        long(teams, ["game", "member", "value"]),
        slots(teams, [f"member {i}" for i in "1234"]),
        slots(teams),
    ):
        assert list(dataset(frame).X) == [dict.fromkeys(team, 1) for team in teams]


def test_numbered_members_are_recognised_in_numbered_bags():
    assert dataset(long([list(map(NAMES.index, team)) for team in TEAMS])).roles.layout == "long"


def test_names_with_commas_stay_whole_in_the_long_layout():
    teams = [[f"{name}, J." for name in team] for team in TEAMS]
    assert list(dataset(long(teams, ["game", "member", "value"])).X) == [dict.fromkeys(team, 1) for team in teams]


def test_names_that_look_alike_are_pointed_out():
    data = dataset(listed([["ana", "Cy  Young"], *TEAMS[1:]]))
    assert len(data.X.names) == 9
    assert [note.split(" differ")[0] for note in data.notes] == ["“Ana” and “ana”", "“Cy  Young” and “Cy Young”"]


def test_numbers_are_scores_only_when_the_user_says_so():
    marks = [RNG.integers(1, 6, len(team)).tolist() for team in TEAMS]
    texts = [list(map(str, bag)) for bag in marks]
    for frame in (listed(texts, ",".join), long(marks), slots(marks, [f"mark {i}" for i in "1234"]), counts(marks)):
        table = table_of(frame)
        assert offers_scores(table, guess_roles(table, family="bags"))
        assert dataset(frame, family="bags").kind == "bags"
        data = dataset(frame, given_scores=True)
        assert (data.kind, list(data.X)) == ("scores", list(map(Counter, marks)))
    assert not offers_scores(table_of(listed()), guess_roles(table_of(listed())))
    data = dataset(listed([["4,5", "fuor"], ["2,5", "3"], *texts[2:]], ";".join), given_scores=True)
    assert data.left_out.to_numpy().tolist() == [["line 2", "the score “fuor” is not a number"]]
    assert data.X[0] == {2.5: 1, 3: 1}


def test_amounts_counts_and_shares():
    doubled = [[*team, team[0]] for team in TEAMS]
    expected = list(map(Counter, doubled))
    assert list(dataset(long().assign(qty=[n for bag in expected for n in bag.values()]), target="value").X) == expected
    assert dataset(counts(doubled)).kind == "measures"
    assert list(dataset(counts(doubled), layout="counts").X) == expected
    shares = counts(doubled)[NAMES].div(list(map(len, doubled)), axis=0)
    for whole in (1, 100):
        data = dataset((shares * whole).assign(id=range(30), plot=np.arange(30) // 2, richness=3, value=Y))
        assert (data.roles.layout, data.roles.columns) == ("shares", tuple(NAMES))
        assert data.X[0] == pytest.approx({name: n / 3 for name, n in expected[0].items()})


def test_the_layout_is_guessed_without_the_ignored_columns():
    frame = counts().assign(heat=MEASURES["speed"], wind=MEASURES["errors"])
    assert dataset(frame, target="value").kind == "measures"
    assert dataset(frame, ignored=["Heat", "wind"]).roles.columns == tuple(counts().columns[:-1])


def test_a_faulty_row_takes_its_bag_with_it():
    frame = long().astype(object)
    frame.loc[0, "who"], frame.loc[3, "value"] = "", 99
    data = dataset(frame)
    assert len(data.y) == 28 and data.lines[0] == 7
    assert data.left_out["reason"].tolist() == [
        "“who” is empty",
        "in one bag with line 2",
        *["the rows of its bag differ in “value”"] * 3,
    ]


def test_ids_text_and_constants_are_no_measures():
    others = {"customerId": RNG.integers(9, 999, 30), "who": [f"{n}, J." for n in RNG.choice(NAMES, 30)], "version": 3}
    table = table_of(MEASURES.assign(**others, day="1/5/2024", city=RNG.choice(["Oslo", "Rome"], 30)), index=True)
    data = build_dataset(table, guess_roles(table))
    assert data.X.equals(MEASURES[["speed", "errors"]].astype(float))
    assert data.left_out["reason"].tolist() == ["an id", "an id", "text", "dates", "text", "constant (always 3)"]
    assert "“version”" in data.notes[0]
    assert list(dataset(MEASURES.assign(**others), columns=["CUSTOMERID"]).X) == ["customerId"]


def test_measures_that_fix_the_target_are_not_taken_for_bags():
    frame = pd.DataFrame(RNG.integers(1, 5, (40, 2)), columns=["in1", "in2"]).assign(y=lambda f: f["in1"] * 2)
    assert dataset(frame).kind == "measures"


def test_gaps_typos_and_totals_are_reported_by_line():
    frame = MEASURES.astype(object)
    frame.loc[1, "speed"], frame.loc[4, "errors"], frame.loc[6, "grade"] = "n/a", "three", ""
    data = dataset(frame.to_csv(index=False) + "1,2,3,4\nTotal,9,9\n")
    assert data.left_out["place"].tolist() == ["line 3", "line 6", "line 8", "line 32", "line 33"]
    reasons = data.left_out["reason"].tolist()
    assert reasons[1:3] == ["“three” in “errors” is not a number", "“grade” is empty"]
    assert reasons[3].startswith("has 4 cells") and reasons[4] == "a summary row: “Total”"
    assert data.y.tolist() == np.delete(Y, [1, 4, 6]).tolist()


@pytest.mark.parametrize("mark", ".,")
def test_ambiguous_numbers_wait_for_the_decimal_mark(mark):
    text = "x;y\n" + "".join(f"{i % 3};{i}{mark}250\n" for i in range(1, 9))
    with pytest.raises(InputError, match=f"“1{mark}250” in “y” on line 2 .* Choose the decimal mark"):
        dataset(text)
    assert dataset(text, decimal=mark).y[0] == 1.25
    assert dataset(text, decimal=".,".replace(mark, "")).y[0] == 1250
    assert dataset(text + f"0{mark}5;1\n").y[0] == 1.25


def test_one_cell_in_a_long_file_settles_the_decimal_mark():
    rows = [f"{i % 7};{i % 5}\n" for i in range(5000)]
    rows[100] = "1;2,5\n"
    assert dataset("x;y\n" + "".join(rows)).y[100] == 2.5


def test_labels_take_a_known_or_a_given_order():
    for labels in (["No", "Yes"], ["dissimilar", "similar", "very similar"], ["1 - meh", "2 - fine", "10 - wow"]):
        ranks = np.arange(30) % len(labels)
        data = dataset(MEASURES.assign(grade=np.array(labels)[ranks]))
        assert data.y.tolist() == (ranks / ranks.max()).tolist()
    frame = MEASURES.assign(grade=["bronze", "Gold", "silver", "gold", "tin"] * 6)
    assert target_labels(table_of(frame), guess_roles(table_of(frame))) == ["bronze", "Gold", "silver", "tin"]
    with pytest.raises(InputError, match="Give their order"):
        dataset(frame)
    data = dataset(frame, labels=["bronze", "silver", "gold"])
    assert data.y[:4].tolist() == [0, 1, 0.5, 1]
    assert data.left_out["reason"][0] == "“tin” in “grade” is not one of the labels"
    assert "“bronze” < “silver” < “gold”" in data.describe()[2]


def test_what_is_rare_in_a_long_file_is_not_lost():
    rows = np.arange(5000)
    frame = pd.DataFrame({"x": rows % 7, "grade": np.where(rows == 100, "high", np.where(rows % 2, "low", "medium"))})
    assert dataset(frame).roles.labels == ("low", "medium", "high")
    ticks = {name: np.where(rows % step, "", "x") for name, step in (("Ana", 1), ("Bo", 3))}
    data = dataset(pd.DataFrame(ticks).assign(Cy=np.where(rows == 100, "x", ""), value=rows % 5))
    assert data.X[100] == {"Ana": 1, "Cy": 1}


def test_a_column_of_gaps_or_with_the_other_decimal_mark_is_left_out():
    commas = MEASURES.astype(str).replace(r"\.", ",", regex=True)
    frame = commas.assign(rare=["1", *[""] * 29], points=["0.500", "1.234", "2.345"] * 10)
    data = dataset(frame.to_csv(index=False, sep=";"))
    assert data.left_out.to_numpy().tolist() == [["column “rare”", "mostly gaps"], ["column “points”", "text"]]


def test_sample_weights_and_groups():
    data = dataset(MEASURES.assign(w=[0, -1, *range(2, 30)], site=list("abc") * 10), sample_weight="w", group="site")
    assert (list(data.X), data.sample_weight.tolist()) == (["speed", "errors"], list(range(2, 30)))
    assert data.groups[:4].tolist() == [2, 0, 1, 2]
    assert len(set(dataset(long(), group="game").groups)) == 30


@pytest.mark.parametrize(
    ("frame", "overrides", "cause"),
    [
        (MEASURES.assign(grade=2), {}, r"“grade” is constant \(always 2\)"),
        (MEASURES.assign(grade="yes"), {}, "“grade” is constant"),
        (MEASURES.assign(grade=None), {}, "“grade” is empty"),
        (MEASURES.assign(grade=[f"text {i}" for i in range(30)]), {"target": "grade"}, "holds text such as “text 0”"),
        (MEASURES.assign(speed=1, errors=2), {}, "Every measure is constant"),
        (MEASURES.assign(speed="slow"), {"columns": ["speed"], "family": "measures"}, "measures must be numbers"),
        (MEASURES[:3], {}, "Too few rows to fit: 3"),
        (MEASURES[["grade"]], {}, "only column"),
        (listed()[["crew"]], {}, "no target"),
        (listed().assign(value=[f"text {i}" for i in range(30)]), {}, "no column of numbers"),
        (listed(), {"family": "measures"}, "none of “crew”"),
        (listed(), {"layout": "long"}, "which bag each row belongs to"),
        ("crew,value\n" + "Ana,Bo,Cy,1.5\nAna,Di,2.5\n" * 9, {}, "has 4 cells, but the header has 2"),
        (MEASURES, {"target": "mark"}, "no column named “mark”"),
        (MEASURES, {"target": "grade", "columns": ["speed", "grade"]}, "two roles"),
        (MEASURES, {"layout": "wide"}, "must be one of"),
        (MEASURES, {"colums": ["speed"]}, "no option named “colums”"),
    ],
    ids=range(17),
)
def test_tables_that_cannot_be_fitted_name_the_cause(frame, overrides, cause):
    with pytest.raises(InputError, match=cause):
        dataset(frame, **overrides)


@pytest.mark.parametrize(
    ("limit", "frame"),
    [("CONSTITUENTS", listed()), ("BAG_MEMBERS", listed()), ("MEASURES", MEASURES), ("ROWS", long())],
)
def test_limits(monkeypatch, limit, frame):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=r"Too many .* the limit is 1\."):
        dataset(frame)


@pytest.mark.parametrize("seed", range(6))
def test_any_choice_of_controls_gives_data_or_a_message(seed):
    rng = np.random.default_rng(seed)
    for frame in (listed(), long(), slots(), counts(), MEASURES.assign(empty=None), listed()[:1]):
        table = table_of(frame)
        choices = {"layout": list(LAYOUTS), "family": ["bags", "measures"], "given_scores": [True]}
        choices |= dict.fromkeys(("target", "bag_id", "amount", "group", "sample_weight"), (*table.names, ""))
        choices["columns"] = [[], table.names[:1], table.names[:2]]
        overrides = {name: each[rng.integers(len(each))] for name, each in choices.items() if rng.random() < 0.3}
        roles = guess_roles(table, **overrides)
        try:
            data = build_dataset(table, roles)
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert len(data.X) == len(data.y) == len(data.lines) and np.isfinite(data.y).all()


def test_read_data_takes_file_options_and_roles(tmp_path):
    MEASURES.to_csv(tmp_path / "data.txt", sep=" ", index=False)
    data = read_data(tmp_path / "data.txt", "speed", separator=" ", columns=["errors"])
    assert (data.y.tolist(), list(data.X)) == (MEASURES["speed"].tolist(), ["errors"])


def test_properties():
    text = "id;name;age;role;motto\n1;007;31,5;Lead;a\n2;NA;old;lead;b\n3;Cy;40;Help;c\n4;Di;;Lead;d\n"
    frame = read_properties(table_of(text))
    assert frame.index.tolist() == ["007", "NA", "Cy", "Di"]
    assert frame["age"].tolist() == pytest.approx([31.5, np.nan, 40, np.nan], nan_ok=True)
    assert frame["role"].tolist() == ["Lead", "Lead", "Help", "Lead"]
    assert "“old” in “age” on line 3" in frame.attrs["notes"][0] and "“id” and “motto”" in frame.attrs["notes"][1]
    with pytest.raises(InputError, match="“Cy” a second time on line 6"):
        read_properties(table_of(text + "5;Cy;1;Help;e\n"))


@pytest.mark.parametrize(("name", "left_out"), [("CI", True), ("grade SD", True), ("speed SD", False)])
def test_the_targets_margin_of_error_is_no_measure(name, left_out):
    data = dataset(MEASURES.assign(**{name: RNG.random(30)}), target="grade")
    assert (name not in data.X) == left_out == ("the target's margin of error" in data.left_out["reason"].tolist())


@pytest.mark.parametrize("row", ["{count},{value}", "{members},{count}"])
def test_a_refusal_says_that_a_count_of_the_rows_was_taken_as_ids(row):
    rows = [row.format(count=at, value=at * 7 % 5 / 2, members=f"team {'abcdefghi'[at]}") for at in range(9)]
    with pytest.raises(InputError, match="other than the ids in"):
        dataset("\n".join(["a,b", *rows]))
