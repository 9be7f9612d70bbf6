import csv
import io
import unicodedata
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from ltacore import InputError, limits
from ltacore.reading.tables import open_table, read_table
from tests.reading.files import workbook

ROWS = [["members", "result"], *([f"Zoë|Åke|P{i % 3}", f"{i}.5"] for i in range(8))]
CLEAN = "".join(f"{members},{result}\n" for members, result in ROWS)


def read(text, **options):
    return read_table(text.encode(), "file.csv", **options)


def rows_of(table):
    return [table.names, *table.cells[~table.empty].to_numpy().tolist()]


def parquet_file(**columns):
    buffer = io.BytesIO()
    parquet.write_table(pa.table(columns), buffer, store_schema=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("\n", ",\n").encode(),
        CLEAN.replace("3.5\n", "3.5\n\n  \n,\n").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
        f"Results\n{CLEAN}\n\n".encode(),
        f"```csv\n{CLEAN}```".encode(),
        f"sep=,\n{CLEAN}".encode(),
        f"Author,Zoë\nRows,8\n\n{CLEAN}".encode(),
        f"Exported:,today\nDate,2024-05-01\n{CLEAN}".encode(),
        "".join(f'"{members}", "{result}"\n' for members, result in ROWS).encode(),
        workbook(Notes=[["Read me"]], Data=[["Results"], [], *([None, *row] for row in ROWS)]),
        parquet_file(members=[row[0].split("|") for row in ROWS[1:]], result=np.arange(8) + 0.5),
    ],
    ids=range(16),
)
def test_files_as_people_save_them_give_the_same_table(content):
    assert rows_of(read_table(content, "file")) == ROWS


@pytest.mark.parametrize("name", ["−2", "张三", "✓", "A×B", "=1+1"])
def test_a_few_odd_characters_do_not_hide_utf8(name):
    assert read(f"name,x\n{name},1\n" + "plain,2\n" * 20).columns["name"][0].as_py() == name


def test_an_accent_far_down_the_file_decides_the_encoding():
    table = read_table(("name,x\n" + "plain,2\n" * 40_000 + "Zoë,3").encode("cp1252"), "file.csv")
    assert table.columns["name"][-1].as_py() == "Zoë"


def test_every_guess_can_be_overridden():
    content = "a:b\nимя:x\nАнна:1\n".encode("cp1251")
    table = read_table(content, "file", encoding="cp1251", separator=":", header_line=2)
    assert rows_of(table) == [["имя", "x"], ["Анна", "1"]]
    assert table.skipped == [("line 1", "above the header: “a b”")]


@pytest.mark.parametrize("cells", [["Ana|Bo", "Cy|Di"], ["Ana, Bo", "Cy"], ["4;5;2", "3;3;1"], ["1,5", "2,5"]])
def test_a_lone_column_is_not_split(cells):
    assert rows_of(read("\n".join(["bag", *cells]))) == [["bag"], *([cell] for cell in cells)]


def test_tables_without_numbers_keep_their_header():
    assert rows_of(read("bag\n\nAna|Bo\nCy|Di")) == [["bag"], ["Ana|Bo"], ["Cy|Di"]]
    for above in ("New teams\n\n", "# Exported\n# By Ana\n"):
        assert rows_of(read(f"{above}team,who\nA,Ana\nA,Bo")) == [["team", "who"], ["A", "Ana"], ["A", "Bo"]]


def test_columns_get_distinct_names():
    table = read(",a,a,a (2),,b\n0,1,2,3,,4\n1,5,6,7,,8\n")
    assert table.names == ["column 1", "a", "a (3)", "a (2)", "b"]
    assert table.skipped == [("column 5", "empty")]
    assert read("1,2\n3,4\n5,6\n7,8\n").names == ["column 1", "column 2"]
    assert read("1,2,y\n0,1,2.5\n1,1,3.5\n1,0,4\n").names == ["1", "2", "y"]
    assert read('"a","b"\n"1",5,6\n"2",7,8\n').names == ["column 1", "a", "b"]
    assert read_table(parquet_file(a=[b"\xff"], b=[{"c": 1}], d=[1]), "file").cells.to_numpy().tolist() == [
        ["", "", "1"]
    ]
    assert read("Größe,x\n1,2\n").require(" GRÖSSE") == "Größe"


def test_a_name_just_below_the_header_is_pointed_out():
    with pytest.raises(InputError, match="“result” is not in the header but on line 2"):
        read(f"Details,Values\n{CLEAN}").require("result")


def test_lines_count_blank_ones_and_breaks_in_cells():
    table = read('Title\n\na,b,c\n"x\ny",1,2\n\nshort,3\n"long\ner",4,5,6\nlast,7,8\n')
    assert table.lines.tolist() == [4, 7, 8, 10]
    assert rows_of(table)[2] == ["short", "3", ""]
    assert list(table.broken) == [8]


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_comes_back(seed):
    rng = np.random.default_rng(seed)
    signs = ["", ",", ";", "|", '"', "'", "\n", "\t", "\\", " ", "é", "#"]
    rows = [["name", "x", "y"]]
    rows += [[f"a{rng.choice(signs)}b{rng.choice(signs)}c", str(i), f"{rng.normal():.2f}"] for i in range(15)]
    text = io.StringIO()
    csv.writer(text, delimiter=",;\t|"[seed % 4]).writerows(rows)
    assert rows_of(read(text.getvalue())) == rows


def test_stored_numbers_need_no_decimal_mark():
    table = read_table(workbook(Data=[["a", "b"], [1.234, "2,5"], ["3,5", 7], [2.125, 1]]), "file.xlsx")
    assert table.decimal == ","
    assert table.numbers("a", table.decimal).tolist() == [1.234, 3.5, 2.125]
    assert table.lines.tolist() == [2, 3, 4]


def test_a_sheet_can_be_chosen():
    content = workbook(First=ROWS, Second=[[], [], ["x"], [7]])
    table = read_table(content, "file.xlsx", sheet="second")
    assert (table.sheets, table.sheet, rows_of(table)) == (["First", "Second"], "Second", [["x"], ["7"]])
    assert table.place(0) == "row 4"
    with pytest.raises(InputError, match=r"no sheet named “Third”.*“First” and “Second”"):
        read_table(content, "file.xlsx", sheet="Third")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "empty"),
        (b"a,b\n", {}, "no rows"),
        (b'a,b\n1,2\n"3,4\n5,6\n', {}, "line 3 is never closed"),
        (b'a,b\n1,2\n3,"4\n5,6\n', {}, "line 3 is never closed"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not text"),
        (b"a,b\n\xe9,2\n", {"encoding": "utf-8"}, "Line 2 is not in"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, "no encoding named"),
        (b"a,b\n1,2\n", {"separator": "::"}, "one plain character"),
        (b"a,b\n1,2\n", {"header_line": 9}, "Line 9 cannot be the header"),
        (workbook(Data=ROWS)[:-200], {}, "damaged"),
        (workbook(Data=[]), {}, "empty"),
        (parquet_file(a=[1, 2])[:-20], {}, "damaged"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_with_the_cause(content, options, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content, "file", **options)


def test_small_files_that_unpack_to_huge_tables_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 20_000_000)
    long_text = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 100_000])
    for content, cause in [
        (workbook(Data={(0, 0): "a", (1_000, 16_000): 1}), "cells"),
        (workbook(Data={(row, 0): "x" * 32_000 for row in range(700)}), "bytes of text"),
        (parquet_file(a=long_text), "bytes of text"),
        (parquet_file(a=pa.ListArray.from_arrays([0, 20_000], long_text)), "bytes of text"),
        (parquet_file(a=np.zeros(2_100_000, bool)), "rows"),
        (b"a,b\n" + b"1,2\n" * 2_100_000, "rows"),
        (b"a," * 20_000 + b"a\n" + b"\n" * 50_000 + b"1", "cells"),
        (b"a," * 60_000, "columns"),
    ]:
        with pytest.raises(InputError, match=f"Too many {cause}"):
            read_table(content, "file", encoding="utf-8")


def test_cells_without_addresses_count_towards_the_limit():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/worksheets/sheet1.xml", f'<row>{"<c><v>1</v></c>" * 999}</row><row r="999999"><c/></row>')
    with pytest.raises(InputError, match="Too many cells"):
        read_table(buffer.getvalue(), "file.xlsx")


def test_size_limits_hold_before_anything_is_unpacked(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 20_000)
    with pytest.raises(InputError, match="bytes once unpacked"):
        read_table(buffer.getvalue(), "file.xlsx")
    (tmp_path / "big.csv").write_text("1\n" * 600)
    with pytest.raises(InputError, match="bytes in the file: 1,200"):
        open_table(tmp_path / "big.csv")
