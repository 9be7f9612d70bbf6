"""Files that look like something else than they are."""

import io
import os
import shutil
import subprocess
from datetime import timedelta
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from ltacore import InputError
from ltacore.errors import MostRowsLeftOut
from ltacore.reading.properties import read_properties
from ltacore.reading.tables import read_table
from ltacore.reading.times import clock, parse_times
from tests.reading.files import dataset, table_of, workbook

RNG = np.random.default_rng(0)
NAMES = ["Ana", "Bo", "Cy", "Di", "Eli"]
TEAMS = [*combinations(NAMES, 2), *combinations(NAMES, 3)]
BAGS = [dict.fromkeys(team, 1) for team in TEAMS]
Y = RNG.normal(5, 1, 20).round(2)
MEASURES = pd.DataFrame({"speed": RNG.uniform(0, 99, 20).round(1), "heat": RNG.normal(9, 3, 20).round(1), "y": Y})
LISTS = pd.DataFrame({"crew": map("|".join, TEAMS), "y": Y})
TICKS = pd.DataFrame(BAGS).fillna(0).astype(int).assign(y=Y)
SLOTS = pd.DataFrame([(*team, None)[:3] for team in TEAMS], columns=["player 1", "player 2", "player 3"]).assign(y=Y)


def rows(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def noted(data, words):
    return [note for note in data.notes if words in note]


@pytest.mark.parametrize("frame", [TICKS, SLOTS, LISTS, MEASURES], ids=["ticks", "slots", "list", "measures"])
def test_an_error_cell_is_never_an_absent_member(frame):
    cells = [[], *([None, *row] for row in rows(frame))]
    cells[5][1] = "#REF!"
    data = dataset(workbook(Notes=[["Read me"]], Data=cells), gaps=True)
    ((place, reason),) = data.left_out[data.left_out["place"].str.startswith("row")].to_numpy()
    assert place == "row 6" and "“#REF!”" in reason and len(data.y) == 19


def test_a_formula_without_a_saved_value_is_no_absent_member():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows(TICKS):
        book.active.append(row)
    book.active["A3"] = "=1*1"
    book.save(buffer)
    assert dataset(buffer.getvalue()).left_out["place"].tolist() == ["row 3"]


def test_hidden_rows_are_fitted_with_a_note():
    data = dataset(workbook(hidden_rows=[2, 4, 40], Data=rows(MEASURES)))
    assert len(data.y) == 20 and noted(data, "hides")[0].endswith(": 3 and 5.")


def test_the_older_format_shows_its_errors_and_hidden_rows_too(tmp_path):
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not on the PATH.")
    cells = rows(TICKS)
    cells[3][0] = "#DIV/0!"
    (tmp_path / "book.xlsx").write_bytes(workbook(hidden_rows=[7], Data=cells))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "xls", "book.xlsx"], cwd=tmp_path, check=True)
    data = dataset((tmp_path / "book.xls").read_bytes())
    assert data.left_out["place"].tolist() == ["row 4"] and noted(data, "hides")[0].endswith(": 8.")


def test_a_workbook_that_opens_on_notes_names_its_sheets():
    content = workbook(About=[["Author", "Ana"], ["Use", "internal"], ["State", "draft"]], Results=rows(MEASURES))
    for read in (dataset, lambda file: dataset(file, target="y"), lambda file: read_properties(table_of(file))):
        with pytest.raises(InputError, match=r"The sheet “About” was read\. The workbook also has “Results”\.$"):
            read(content)


def test_a_date_that_breaks_the_library_is_a_message():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows(MEASURES):
        book.active.append(row)
    book.active["A3"].value, book.active["A3"].number_format = -1e15, "yyyy-mm-dd"
    book.save(buffer)
    with pytest.raises(InputError, match="Cannot open"):
        table_of(buffer.getvalue())


@pytest.mark.parametrize("index", [None, "customer"])
def test_a_dataframes_index_is_neither_target_nor_measure(index):
    shuffled = MEASURES.set_axis(np.arange(20) // 2 * 7).rename_axis(index).sample(frac=1, random_state=0)
    data = dataset(shuffled.to_parquet())
    assert (data.roles.target, list(data.X)) == ("y", ["speed", "heat"])


def test_parquet_lists_may_span_row_groups_and_stand_beside_a_struct():
    buffer = io.BytesIO()
    table = pa.table({"about": [{"by": "x", "tags": ["a"]}] * 20, "crew": list(map(list, TEAMS)), "y": Y})
    parquet.write_table(table, buffer, row_group_size=6)
    assert list(dataset(buffer.getvalue()).X) == BAGS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_control_character_does_not_make_a_file_binary(encoding):
    assert table_of("a,b\nZoë\x1b,1\n".encode(encoding)).columns["a"].to_pylist() == ["Zoë\x1b"]
    assert table_of("a,b\n\x1bx,1\n".encode(encoding)).names == ["a", "b"]


@pytest.mark.parametrize("above", ["", "Source,Office,,,\nUpdated,today,,,\n,,,,\n", "Source,Office\n\n"])
def test_years_can_name_the_columns(above):
    frame = pd.concat([LISTS["crew"].rename("Name"), MEASURES.set_axis([2020, 2021, 2022], axis=1)], axis=1)
    data = dataset(above + frame.assign(Code="a").to_csv(index=False), target="2022", family="measures")
    assert (data.table.header_line, list(data.X), len(data.y)) == (above.count("\n") + 1, ["2020", "2021"], 20)


def test_numbers_below_narrow_notes_are_a_header_but_years_in_the_data_are_not():
    assert table_of("Source,Lab\n\nName,400,450,500\na,1.5,2,3\nb,2,3,4\nc,1,2,2\n").names[1] == "400"
    assert table_of("a,2001,2003\nb,1999,2004\nc,2000,2002\n").header_line == 0


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Who,Rate each,,Overall\n,Food,Room,Response", ["Who", "Food", "Room", "Overall"]),
        (",Home,,Away,\nWho,food,room,food,room", ["Who", "Home food", "Home room", "Away food", "Away room"]),
        ("Who,a,b,c\nWho?,How fast?,How hot?,And?\n{},{x},{y},{z}", ["Who", "a", "b", "c"]),
        ("Who,a,b,c\n,km,kg,", ["Who", "a", "b", "c"]),
    ],
)
def test_a_header_may_have_several_rows(header, names):
    body = "".join(f"\n{name}{f',{number}' * (len(names) - 1)}" for number, name in enumerate(NAMES * 2))
    table = table_of(header + body)
    assert (table.names, len(table), len(table.skipped)) == (names, 10, header.count("\n"))


def test_a_first_row_of_gaps_or_with_one_typo_is_no_header():
    for first in ("n/a,n/a,-", "three,,"):
        assert len(table_of(f"a,b,c\n{first}\n1,2,3\n4,5,6\n7,8,9\n")) == 4


def test_7_and_7_point_0_are_one_member():
    numbered = SLOTS.replace(dict(zip(NAMES, [7, 8, 9, 10, 11], strict=True))).astype({"player 3": float})
    assert "9.0" in numbered.to_csv()
    assert list(dataset(numbered).X.names) == ["10", "11", "7", "8", "9"]
    versions = SLOTS.replace(dict(zip(NAMES, ["007", "7", "1.0", "1.1", "1.10"], strict=True)))
    assert list(dataset(versions, layout="slots").X.names) == ["007", "1.0", "1.1", "1.10", "7"]


def test_a_dash_parts_members_only_where_names_change_places():
    data = dataset(LISTS.assign(crew=[" - ".join(f"{name},J" for name in team) for team in TEAMS]))
    assert list(data.X.names) == [f"{name},J" for name in NAMES]
    data = dataset(LISTS.assign(crew=[", ".join(f"{name} - cook" for name in team) for team in TEAMS]))
    assert list(data.X.names) == [f"{name} - cook" for name in NAMES]


@pytest.mark.parametrize("separator", ",;")
def test_ticked_options_are_not_decimals(separator):
    picks = ["1,3", "2", "1,2", "3,4", "1", "2,3", "4", "1,4", "2,4", "3"]
    text = pd.DataFrame({"picks": picks, "y": range(10, 0, -1)}).to_csv(index=False, sep=separator)
    assert dataset(text).X[0] == {"1": 1, "3": 1} and noted(dataset(text), "lists of picks")
    assert dataset(text, decimal=",").X["picks"][0] == 1.3


@pytest.mark.parametrize("cells", [["3,5", "4", "4,5", "5", "2,5"], ["1,75", "1,8", "1,62", "2", "1,9"]])
def test_decimals_that_happen_to_rise_stay_decimals(cells):
    assert dataset(pd.DataFrame({"x": cells, "y": [3, 1, 4, 1, 5]})).X["x"][0] == float(cells[0].replace(",", "."))


@pytest.mark.parametrize("mark", ["x", ".", "::", " and "])
def test_a_named_separator_is_obeyed(mark):
    crews = [mark.join(str(NAMES.index(name) + 1) for name in team) for team in TEAMS]
    data = dataset(MEASURES.assign(who=crews, tags=["a|b", "b|c"] * 10), target="y", member_separator=mark)
    assert (data.roles.columns, list(data.X.names)) == (("who",), list("12345"))


def test_no_separator_is_a_choice_too():
    assert len(dataset(LISTS, member_separator="").X.names) == 20
    with pytest.raises(InputError, match="applies to a list in one cell"):
        dataset(SLOTS, layout="slots", member_separator=";")


def test_a_reading_that_loses_most_rows_stops():
    signs = TICKS.assign(Ana=np.repeat([-1, 0, 1], [13, 2, 5]))
    with pytest.raises(MostRowsLeftOut, match=r"only 7 of 20 rows.*“-1” in “Ana”"):
        dataset(signs, layout="counts")
    assert len(dataset(signs, layout="counts", allow_drops=True).y) == 7
    assert len(dataset(MEASURES.assign(w=np.arange(20) // 13), sample_weight="w").y) == 7


def test_a_last_column_of_unknown_labels_is_offered_as_the_target():
    frame = MEASURES.assign(tier=["tin", "gold", "iron", "tin"] * 5)
    for categories in (False, True):
        data = dataset(frame, categories=categories)
        assert "tier" in [answer["target"] for answer in data.doubts[0].answers.values()]
    assert not dataset(frame.rename(columns={"y": "result"})).doubts
    assert not dataset(frame, target="speed").doubts


def test_the_targets_bounds_are_no_measures():
    margins = {"Standard error of y": RNG.uniform(0.04, 0.1, 20), "upperwhisker": Y + 0.1, "lower": Y - 0.1}
    data = dataset(MEASURES.assign(**margins, **{"upper arm": RNG.uniform(20, 40, 20), "z": 2 * Y}), target="y")
    assert list(data.X) == ["speed", "heat", "upper arm", "z"] and "“z” alone nearly gives" in data.doubts[0].question


def grams(scale=50):
    amounts = np.random.default_rng(1).integers(1, 9, (20, 5)) * scale
    wide = TICKS[NAMES] * amounts
    long = wide.assign(y=Y).reset_index(names="batch").melt(["batch", "y"], var_name="member", value_name="amount")
    return wide.assign(y=Y), long[long["amount"] > 0].sort_values("batch")


@pytest.mark.parametrize("scale", [50, 5000])
def test_grams_are_shares_and_not_members(scale):
    wide, long = grams(scale)
    shares = wide[NAMES].div(wide[NAMES].sum(axis=1), axis=0).to_numpy()
    for data in (dataset(wide), dataset(wide, family="bags"), dataset(long, target="y")):
        np.testing.assert_allclose(data.X.matrix().toarray(), shares)
        assert "bags of 2 to 3 members" in data.describe()[1]


def test_the_user_may_say_counts_or_shares():
    for frame in grams(1):
        assert dataset(frame, target="y", family="bags").X.whole
        assert not dataset(frame, target="y", amount_kind="shares").X.whole
    assert not dataset(grams(1)[1].rename(columns={"amount": "grams"}), target="y").X.whole
    for small, large in zip(grams(50), grams(5000), strict=True):
        assert dataset(small, target="y", amount_kind="counts").X.whole
        with pytest.raises(InputError, match="read them as shares"):
            dataset(large, target="y", amount_kind="counts")


def test_times_go_to_seconds_and_back():
    cells = ["7:44.2", "1:02:10", "0:05.25", "-0:30", "26:00:00"]
    seconds = parse_times(pa.array([*cells, "7:44,2", "3:2", "7:61", ""]))
    np.testing.assert_array_equal(seconds, [464.2, 3730, 5.25, -30, 93_600, 464.2, *[np.nan] * 3])
    assert [*map(clock, seconds[:5]), clock(59.999), clock(np.nan)] == [*cells, "1:00", ""]


@pytest.mark.parametrize("scale", [100, 20_000])
@pytest.mark.parametrize("frame", [LISTS, TICKS, MEASURES], ids=["list", "ticks", "measures"])
def test_times_are_a_target_in_every_format(frame, scale):
    seconds = (Y * scale).round() + 0.5
    spans = frame.assign(y=pd.Series([timedelta(seconds=each) for each in seconds], dtype=object))
    for file in (frame.assign(y=list(map(clock, seconds))), workbook(Data=rows(spans)), spans.to_parquet()):
        data = dataset(file)
        assert data.roles.times == ("y",) and data.y == pytest.approx(seconds, abs=2e-3)


def test_a_time_of_day_is_only_offered_as_the_target():
    data = dataset(MEASURES.assign(start=[f"{hour}:30" for hour in range(20)]))
    assert data.roles.target == "y" and data.doubts[0].question == "Which column is the outcome?"


def test_wins_draws_and_losses_are_ordered():
    assert dataset(LISTS.assign(y=list("WLDW") * 5)).roles.labels == ("L", "D", "W")


def test_properties_point_out_names_in_another_case():
    table = read_table(b"name,age\nANA,31\nBo,22\n7.0,43\n", "people.csv")
    frame = read_properties(table, members=["Ana", "Bo", "7"])
    assert list(frame.index) == ["ANA", "Bo", "7"] and "“Ana” is “ANA”" in frame.attrs["notes"][0]
