"""Running a query on a DataFrame in each database. `.ci/with-databases` starts the two that are servers."""

import os
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import pandas as pd
import psycopg
import pymysql
import pytest
from pandas.api.types import infer_dtype

ENGINES = ("sqlite", "duckdb", "postgres", "mariadb")
_TYPES = {"floating": "DOUBLE PRECISION", "integer": "BIGINT", "boolean": "BOOLEAN", "decimal": "DECIMAL(16, 8)"}


def run(engine, query, frame, table="data"):
    """The query's result, with NaN for NULL. The frame is stored as `table`, with NULL for NaN."""
    mark, slot = "`" if engine == "mariadb" else '"', "?" if engine in ("sqlite", "duckdb") else "%s"

    def quoted(name):
        return mark + name.replace(mark, 2 * mark) + mark

    columns = ", ".join(f"{quoted(name)} {_TYPES.get(infer_dtype(cells), 'TEXT')}" for name, cells in frame.items())
    frame = frame.map(lambda cell: str(cell) if isinstance(cell, Decimal) else cell)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    with closing(_connect(engine)) as database, closing(database.cursor()) as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({columns})")
        cursor.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join([slot] * frame.shape[1])})", rows)
        cursor.execute(query)
        return pd.DataFrame(list(cursor.fetchall()), columns=[column[0] for column in cursor.description])


def predictions(engine, query, frame):
    result = run(engine, query, frame)
    assert list(result) == ["prediction"]
    return result["prediction"].to_numpy(float)


def _connect(engine):
    if engine == "sqlite":
        return sqlite3.connect(":memory:")
    if engine == "duckdb":
        return duckdb.connect(config={"threads": 1})
    port = os.environ.get(f"{engine.upper()}_TEST_PORT")
    if not port:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run the tests through .ci/with-databases.")
    if engine == "postgres":
        return psycopg.connect(host="127.0.0.1", port=port, user="test", dbname="postgres")
    return pymysql.connect(host="127.0.0.1", port=int(port), user="test", database="test")
