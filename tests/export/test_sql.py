import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, InputError
from ltacore.export.sql import model_sql
from ltacore.model import Model
from tests.measures.tables import EXPORTED, awkward_export, curved

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def in_sqlite(query, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database, index=False)
        cursor = database.execute(query)
        assert [column[0] for column in cursor.description] == ["prediction"]
        return np.array(cursor.fetchall(), dtype=float).ravel()


def in_duckdb(query, table):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("data", table)
        return np.array(database.execute(query).fetchall(), dtype=float).ravel()


@pytest.mark.parametrize("settings", EXPORTED, ids=str)
def test_the_query_matches_predict(settings):
    model, new = awkward_export(**settings)
    expected = model.predict(new)
    assert np.isnan(expected).sum() == 2
    for engine in (in_sqlite, in_duckdb):
        np.testing.assert_allclose(engine(model_sql(model), new), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("engine", [in_sqlite, in_duckdb])
def test_a_table_imported_as_text_is_scored_and_its_empty_cells_are_gaps(engine):
    table = curved(50, 0.02, 0)
    model, text = CalibratedMean().fit(table.X, table.y), table.X.map(repr).astype(object)
    text.iloc[0, 0], text.iloc[1, 2] = "", "NaN"
    np.testing.assert_allclose(engine(model_sql(model), text), [np.nan, np.nan, *model.predict(table.X)[2:]])


def test_a_missing_column_is_an_error_and_not_a_string():
    table = curved(50, 0.02, 0)
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(model_sql(CalibratedMean().fit(table.X, table.y)), table.X.drop(columns="c"))


def test_the_widest_model_fits_in_a_query():
    X = np.random.default_rng(0).random((300, 200))
    model = CalibratedMean(degree=1, n_knots=0, smoothness=1.0, lambda_w=0.0).fit(X, X.sum(axis=1))
    new = pd.DataFrame(X[:3]).add_prefix("x")
    for engine in (in_sqlite, in_duckdb):
        np.testing.assert_allclose(engine(model_sql(model), new), model.predict(new))


def test_other_models_are_refused():
    with pytest.raises(InputError, match="Only a model of measures"):
        model_sql(Model())
