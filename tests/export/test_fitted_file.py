"""The query and the workbook give the page's prediction on the very file that was fitted, or the page says why not."""

import os
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from ltacore import CalibratedMean
from ltacore.export.sql import DIALECTS
from ltacore.reading.tables import read_table
from ltacore.workflow.exports import export_caveats
from tests.export.databases import run
from tests.export.libreoffice import calculated, sheets
from tests.export.test_sql import in_each_database
from tests.export.typed_tables import ROWS, fitted, typed

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

SEEDS = range(int(os.environ.get("EXPORT_SEEDS", 6)))


def assert_as_on_the_page(result, page):
    assert page["prediction"].nunique() > 2
    np.testing.assert_allclose(result["prediction"].astype(float), page["prediction"], rtol=1e-7, atol=1e-9)
    if "label" in page:
        assert result["label"].fillna("").tolist() == page["label"].tolist()


def with_types(case):
    """A column of nothing but numbers, or booleans, gets that type. Numbers are floats and decimals in turn."""
    frame = case.texts.replace("", None)
    for place, (name, values) in enumerate(case.values.drop(columns="lap", errors="ignore").items()):
        kinds = set(map(type, values))
        if kinds == {bool}:
            frame[name] = values.astype(bool)
        elif kinds <= {int, float}:
            frame[name] = values.astype(float) if place % 2 else values.map(str).map(Decimal)
    return frame


@in_each_database
@pytest.mark.parametrize("seed", SEEDS)
def test_the_query_reads_the_file_as_the_page_does(seed, engine, dialect):
    case = typed(seed)
    query = case.model.to_sql(dialect, keys="line").rstrip()
    for frame in (case.texts, with_types(case)):
        # Inside another query, since SQLite's parser has little room for that.
        result = run(engine, f"SELECT * FROM (\n{query}) AS scored ORDER BY line", frame.assign(line=range(ROWS)))
        assert_as_on_the_page(result, case.page)


@pytest.mark.parametrize(
    ("locale", "seeds"), [("de-DE", SEEDS[: len(SEEDS) // 2]), ("en-US", SEEDS[len(SEEDS) // 2 :])]
)
def test_the_workbook_reads_the_file_as_the_page_does(locale, seeds, tmp_path):
    """Each cell comes once as the text of the file, and once as a spreadsheet makes a value of it."""
    cases = list(map(typed, seeds))
    pasted = [(case.model, pd.concat([case.texts, case.values])) for case in cases]
    for case, sheet in zip(cases, calculated(pasted, tmp_path, locale), strict=True):
        assert list(sheet)[: case.texts.shape[1]] == list(case.texts)
        assert_as_on_the_page(sheet.head(2 * ROWS), pd.concat([case.page, case.page]))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_page_warns_of_nothing_but_times_there(seed):
    case = typed(seed)
    for sentences in export_caveats(case.model, case.table):
        assert ["7:44 in “lap”" in each for each in sentences] == [True] * ("lap" in case.texts)


def plain(**columns):
    """A table of one number, with further columns that repeat the given cells."""
    x = np.arange(24)
    frame = pd.DataFrame({"x": x * 7 % 24} | {name: np.resize(cells, 24) for name, cells in columns.items()})
    return frame.assign(outcome=frame["x"] + 5 * (x % 2) + 3 * (x % 3)).astype(str)


def straight():
    return CalibratedMean(degree=1, n_knots=0, intervals=False)


def test_a_file_that_duckdb_loads_unaided_is_scored_as_on_the_page(tmp_path):
    texts = plain(owns=["yes", "no"], pay=["$53,900", "NA", "$1,250.50"], staffed=["no", "yes", "yes", "no"])
    texts.to_csv(tmp_path / "table.csv", index=False)
    model, _, page = fitted(texts, straight(), context=["staffed"], decimal=".")
    with duckdb.connect() as database:
        database.read_csv(str(tmp_path / "table.csv")).create_view("data")
        assert_as_on_the_page(database.sql(model.to_sql()).df(), page)


def test_a_model_without_a_reading_takes_only_plain_cells():
    texts = plain(plan=["Basic", "Plus"], pay=[1, 5, 2])
    model = fitted(texts, straight())[0].read_as(None)
    new = pd.DataFrame({"x": 1, "plan": ["Basic", "basic", "other", "Basic"], "pay": ["2", "2", "2", "$2"]})
    known, lower, unseen, dressed = run("sqlite", model.to_sql(), new)["prediction"]
    assert known != lower == unseen and np.isnan(dressed)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_with_a_reading(dialect):
    tree = sqlglot.parse_one(typed(1).model.to_sql(dialect), dialect.replace("mariadb", "mysql"))
    assert tree.named_selects[0] == "prediction"


@pytest.mark.parametrize("remembers", [True, False])
def test_sql_server_gets_national_text_and_an_exact_collation(remembers):
    model = fitted(plain(city=["москва", "東京"]), straight())[0]
    query = (model if remembers else model.read_as(None)).to_sql("tsql")
    tree = sqlglot.parse_one(query, "tsql")
    assert "N'москва'" in query and not [each for each in tree.find_all(exp.Literal) if each.is_string]
    texts = [cast for cast in tree.find_all(exp.Cast) if not cast.to.is_type("float", "double")]
    assert len(texts) >= 2 and all(cast.to.sql("tsql") == "NVARCHAR(MAX)" for cast in texts)
    assert all(cast.parent.sql("tsql").endswith("COLLATE Latin1_General_100_BIN2") for cast in texts)


@pytest.mark.parametrize(
    ("texts", "in_sql", "in_workbook"),
    [
        (plain(pay=["1", "5", "２"]), "On line 4, which holds “14” and “２”", "its prediction is none"),
        (plain(city=["Öl-ås", "Ås", "öl-Ås", "Ås"]), "In SQLite the query", None),
        (plain(X=[1, 5, 2]), "cannot tell the columns “x” and “X” apart", None),
        (plain(rooms=["1-2", "3-4", "many"]), None, "“1-2” and “3-4” into dates"),
        (pd.concat([plain()] * 42), None, "fill 1,000 rows, and the table has 1,008"),
    ],
)
def test_the_page_says_where_a_format_cannot_follow(texts, in_sql, in_workbook):
    model, table, _ = fitted(texts, straight(), layout="measures", columns=list(texts)[:-1])
    for sentences, expected in zip(export_caveats(model, table), (in_sql, in_workbook), strict=True):
        assert [expected in each for each in sentences] == [True] if expected else not sentences


def test_the_page_says_from_which_line_to_load_a_file():
    table = read_table(b"Results of 2024\n\n" + plain().to_csv(index=False).encode(), "table.csv")
    caveats = export_caveats(fitted(plain(), straight())[0], table)
    assert caveats == (["The columns' names are on line 3. Load the file from there."], [])


def test_a_code_for_a_gap_is_one_in_a_decimal_column_also_without_a_reading():
    x = pd.DataFrame({"x": [*range(20), -999, -99.9]})
    model = straight().set_params(missing_codes=[-999, -99.9]).fit(x, np.arange(22) % 21)
    found = run("duckdb", model.to_sql(), x.map(str).map(Decimal))["prediction"]
    np.testing.assert_allclose(found, model.predict(x))


def test_a_draft_says_so_in_both_formats():
    draft = fitted(plain(), straight())[0].as_draft()
    assert draft.to_sql().startswith("-- Still working")
    assert sheets(draft.workbook(3))["How to use"].iloc[0, 0].startswith("Still working")
