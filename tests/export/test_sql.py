import re
import sqlite3
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sqlglot

from ltacore import CalibratedMean, InputError
from ltacore.export.sql import DIALECTS
from tests.export.databases import ENGINES, predictions, run
from tests.measures.tables import EXPORTED, WHOLE, awkward_export, curved, whole_export

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

# Each engine with its own dialect, and those that take the query without one.
RUNS = [*((engine, engine) for engine in ENGINES), *((engine, None) for engine in ("sqlite", "duckdb", "postgres"))]
in_each_database = pytest.mark.parametrize(("engine", "dialect"), RUNS)


def sql(model, *options, **named):
    return model.to_sql(*options, **named)


@cache
def exported(index):
    return awkward_export(**EXPORTED[index])


@pytest.fixture(scope="module")
def line():
    """A model of one measure from −20 to 20."""
    x = pd.DataFrame({"x": np.linspace(-20, 20, 30)})
    return CalibratedMean(degree=1, n_knots=0, intervals=False).fit(x, x["x"])


@in_each_database
@pytest.mark.parametrize("index", range(len(EXPORTED)))
def test_the_query_matches_predict(index, engine, dialect):
    model, new = exported(index)
    expected = model.predict(new)
    assert np.isnan(expected).sum() == 2
    np.testing.assert_allclose(predictions(engine, sql(model, dialect), new), expected, rtol=0, atol=1e-6)


@in_each_database
@pytest.mark.parametrize("outcome", WHOLE)
def test_the_query_matches_with_gaps_words_context_and_labels(outcome, engine, dialect):
    model, new = whole_export(outcome)
    result, expected = run(engine, model.to_sql(dialect), new), model.predict(new, context=new)
    assert np.isnan(expected).nonzero()[0].tolist() == [2, 3]
    np.testing.assert_allclose(result["prediction"].astype(float), expected, rtol=0, atol=1e-6)
    if model.outcome_ != "number":
        labels = model.classes_[model.predict_proba(new, context=new).argmax(axis=1)]
        assert result["label"].fillna("").tolist() == np.where(np.isnan(expected), "", labels).tolist()


@in_each_database
def test_text_is_scored_only_if_it_is_a_number(line, engine, dialect):
    texts = ["n/a", "75%", "1,5", "12 kg", "NaN", "Infinity", "0x1A", "1_0", "2024-05-01", " 7 ", "1E-2", "-1.5e+1"]
    texts += ["".join(signs) for length in range(5) for signs in product("1.e+-", repeat=length)]
    pattern = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
    numbers = [float(text) if re.fullmatch(pattern, text.strip()) else np.nan for text in texts]
    found = predictions(engine, sql(line, dialect), pd.DataFrame({"x": texts}))
    np.testing.assert_allclose(found, line.predict(pd.DataFrame({"x": numbers})), atol=1e-9)


@in_each_database
def test_a_measure_of_0_and_1_takes_yes_and_no(engine, dialect):
    x = pd.DataFrame({"garage": [0, 1] * 10})
    model = CalibratedMean(intervals=False).fit(x, 3.0 * x["garage"] + np.arange(20) / 20)
    for cells in (["No", "yes"], [False, True], [0, 1]):
        found = predictions(engine, sql(model, dialect), pd.DataFrame({"garage": cells}))
        np.testing.assert_allclose(found, model.predict(x[:2]))


def test_a_measure_that_training_never_showed_is_ignored():
    x = pd.DataFrame({"x": np.arange(20.0), "void": np.nan})
    model = CalibratedMean(intervals=False).fit(x, x["x"] ** 2)
    found = predictions("sqlite", sql(model), pd.DataFrame({"x": 3.0, "void": [np.nan, 5.0]}))
    np.testing.assert_allclose(found, model.predict(x.iloc[[3, 3]]))


@in_each_database
def test_the_table_and_the_keys_can_be_named(line, engine, dialect):
    table, keys = 'new `rows`"; --', ["score", "x1", 'o"k`', "x"]
    frame = pd.DataFrame({"x": [1.0, 2.0], "score": ["007", "b"], "x1": [5, 6], 'o"k`': ["c", "d"]})
    result = run(engine, sql(line, dialect, table, keys), frame, table)
    assert result[keys].to_numpy().tolist() == frame[keys].to_numpy().tolist()
    np.testing.assert_allclose(result["prediction"], line.predict(frame[["x"]]))


def test_a_point_parts_the_schema_from_the_table(line):
    assert len(run("sqlite", sql(line, table="temp.rows", keys="x"), pd.DataFrame({"x": [1.0]}), "rows")) == 1


@pytest.mark.parametrize("dialect", [None, "postgres"])
def test_postgresql_computes_each_formula_once(dialect):
    model, new = exported(EXPORTED.index({"generator": "spline"}))
    query = sql(model, dialect)
    plan = "".join(run("postgres", f"EXPLAIN VERBOSE {query}", new).iloc[:, 0])
    assert plan.count("CASE") <= 2 * query.count("CASE")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_and_keeps_the_names_whole(dialect):
    table = curved(50, 0.02, 0, power=0.0)
    names = ["a'; --", 'b"] /*', "select", "größe"]
    model = CalibratedMean(generator="geometric", intervals=False).fit(table.X.set_axis(names, axis=1), table.y)
    (tree,) = sqlglot.parse(sql(model, dialect, "shop.rows", ["id"]), dialect.replace("mariadb", "mysql"))
    assert tree.named_selects == ["id", "prediction"]
    assert {column.name for column in tree.find_all(sqlglot.exp.Column) if column.table == "data"} == {"id", *names}
    assert [(each.db, each.name) for each in tree.find_all(sqlglot.exp.Table)] == [("shop", "rows")]


def test_a_missing_column_is_an_error_and_not_a_string(line):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run("sqlite", sql(line), pd.DataFrame({"y": [1.0]}))


@cache
def widest():
    X = np.random.default_rng(0).random((300, 200))
    return CalibratedMean(degree=1, n_knots=0, smoothness=1.0, lambda_w=0.0).fit(X, X.sum(axis=1)), X[:3]


@pytest.mark.parametrize(("engine", "dialect"), RUNS[3:])
def test_the_widest_model_fits_in_a_query(engine, dialect):
    model, X = widest()
    new = pd.DataFrame(X).add_prefix("x")
    np.testing.assert_allclose(predictions(engine, sql(model, dialect), new), model.predict(new))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dialect": "access"}, "must be one of"),
        ({"keys": ["Prediction"]}, "key cannot be called"),
        ({"table": "shop."}, "no way to write"),
        ({"dialect": "bigquery", "keys": ["a\\"]}, "BigQuery does not allow"),
    ],
)
def test_what_cannot_be_written_is_refused(line, options, cause):
    with pytest.raises(InputError, match=cause):
        sql(line, **options)
