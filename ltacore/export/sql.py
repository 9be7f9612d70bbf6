"""A calibrated mean as one SQL query.

The query is written once, in the SQL that SQLite, DuckDB and PostgreSQL share. sqlglot translates it into a dialect.
"""

from collections.abc import Sequence
from typing import Any

from ltacore.errors import InputError, listing, quote
from ltacore.measures.fitting import State
from ltacore.measures.pieces import Pieces, curve_pieces, horner, inverse_formula, spline_inverse_pieces
from ltacore.measures.scaling import Measure
from ltacore.reading.numbers import NO, YES

DIALECTS = ("sqlite", "duckdb", "postgres", "mysql", "mariadb", "bigquery", "snowflake", "databricks", "tsql")

# Users' names appear only as quoted identifiers. In a comment, a line break would end the comment and run the rest.
_HEADER = """\
-- Scores each row of a table with a calibrated mean.
-- A value beyond the trained range counts as the end of that range. A gap, or text that is no number, gives NULL.
"""
_QUERY = """\
SELECT {named_keys}{prediction} AS prediction
FROM (
  SELECT {keys}
    {terms}
    AS score
  FROM (
    SELECT {keys}
      {inputs}
    FROM (
      SELECT
        {cells}
      FROM {table}
    ) AS cells{fence}
  ) AS clamped{fence}
) AS averaged
"""

# A limit that no table reaches. Without one, these engines paste a subquery's formulas into each place that uses its
# columns, and the query grows by the product of the pieces. The others would gather all rows on one machine for it.
_FENCE = " LIMIT 1000000000000000000 OFFSET 0"
_INLINING = (None, "sqlite", "duckdb", "postgres", "mysql", "mariadb")

# Whether the text {t} is a number. A bare cast would fail on "n/a" in some engines, and read "75%" as 75 in others.
_MATCHES_NUMBER = "REGEXP_INSTR({t}, '^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?$') > 0"
_MATCHING = ("mysql", "mariadb", "bigquery", "snowflake", "databricks")
# The same without regular expressions, which SQLite lacks: peel off a sign, digits, a point, digits and the exponent's
# digits. The further conditions ask for one point, one sign, and digits on both sides of the "e".
_PEELS_AS_NUMBER = """\
RTRIM(LTRIM(LTRIM(LTRIM(LTRIM({t}, '+-'), '0123456789'), '.'), '0123456789'), '0123456789') IN ('', 'e', 'e+', 'e-')
          AND {t} NOT LIKE '%..%' AND SUBSTR({t}, 2, 1) NOT IN ('+', '-')
          AND SUBSTR(LTRIM({t}, '+-.'), 1, 1) NOT IN ('', 'e') AND RTRIM({t}, 'e+-') = {t}"""


def state_sql(state: State, dialect: str | None = None, table: str = "data", keys: str | Sequence[str] = ()) -> str:
    """A `SELECT` with one row for each row of `table`: its columns `keys`, and `prediction`.

    Points in `table` part the schema from the name. Without a dialect it runs in SQLite, DuckDB and PostgreSQL.
    """
    if dialect is not None and dialect not in DIALECTS:
        raise InputError(f"The dialect must be one of {listing(DIALECTS, len(DIALECTS))}, not {quote(dialect)}.")
    keys = list(dict.fromkeys([keys] if isinstance(keys, str) else keys))
    if "prediction" in (str(key).lower() for key in keys):
        raise InputError("A key cannot be called “prediction”, which is the name of the query's own column.")
    mean, g = state.mean, state.mean.generator
    # Inside the query all columns go by number, so that no name of the user's can clash with one of ours.
    cells = [f"{_column(key)} AS key{number}" for number, key in enumerate(keys, 1)]
    inputs, terms = [], []
    for number, (measure, weight) in enumerate(zip(mean.measures, mean.weights, strict=True), 1):
        column = _column(measure.name)
        cells.append(f"{column} AS cell{number}, LOWER(TRIM(CAST({column} AS VARCHAR))) AS text{number}")
        inputs.append(f"{_clamped(measure, f'cell{number}', f'text{number}', dialect)} AS x{number}")
        terms.append(f"{_number(weight)} * {_piecewise(curve_pieces(mean, number - 1), f'x{number}')}")
    spline = g.kind == "spline"
    query = _QUERY.format(
        named_keys="".join(f"key{number} AS {_identifier(key)}, " for number, key in enumerate(keys, 1)),
        prediction=_piecewise(spline_inverse_pieces(g), "score") if spline else inverse_formula(g, "score", _number),
        keys="".join(f"key{number}, " for number in range(1, len(keys) + 1)),
        terms="\n    + ".join(terms),
        inputs=",\n      ".join(inputs),
        cells=",\n        ".join(cells),
        table=table if table == "data" else f"{'.'.join(map(_identifier, table.split('.')))} AS data",
        fence=_FENCE if dialect in _INLINING else "",
    )
    return _HEADER + (_translated(query, dialect) if dialect else query)


def model_sql(model: Any) -> str:
    return state_sql(model._fitted)


def _translated(query: str, dialect: str) -> str:
    import sqlglot

    tree = sqlglot.parse_one(query, read="duckdb")
    for identifier in tree.find_all(sqlglot.exp.Identifier):
        # There a backslash escapes the closing quote, and sqlglot passes it through.
        if dialect == "bigquery" and set(identifier.name) & set("\\`\n\r"):
            raise InputError(f"BigQuery does not allow the name {quote(identifier.name)}. Rename it.")
    return tree.sql("mysql" if dialect == "mariadb" else dialect, copy=False, pretty=True, max_text_width=120) + "\n"


def _identifier(name: object) -> str:
    text = str(name)
    if not text or "\0" in text:
        raise InputError(f"SQL has no way to write the name {quote(text)}. Rename it.")
    return '"' + text.replace('"', '""') + '"'


def _column(name: object) -> str:
    # Without the table's name, SQLite would take a missing column's quoted name for a string.
    return f"data.{_identifier(name)}"


def _clamped(measure: Measure, cell: str, text: str, dialect: str | None) -> str:
    """The cell's number within the trained range, or NULL."""
    low, high = _number(measure.low), _number(measure.high)
    is_number = (_MATCHES_NUMBER if dialect in _MATCHING else _PEELS_AS_NUMBER).format(t=text)
    is_tick = (measure.low, measure.high) == (0, 1) and not measure.counts[1:-1].any()
    # PostgreSQL casts no boolean to a number. Elsewhere the cell itself is cast, as its text may lack digits.
    value = f"CAST({text if is_tick else cell} AS DOUBLE PRECISION)"
    ticks = [f"WHEN {text} IN ({_strings(words)}) THEN {_number(tick)}" for tick, words in enumerate((NO, YES))]
    lines = [
        *(ticks if is_tick else []),
        f"WHEN NOT ({is_number}) THEN NULL",
        f"WHEN {value} < {low} THEN {low}",
        f"WHEN {value} > {high} THEN {high}",
    ]
    return "\n        ".join(["CASE", *lines, f"ELSE {value} END"])


def _strings(texts: Sequence[str]) -> str:
    return ", ".join("'" + text.replace("'", "''") + "'" for text in texts)


def _piecewise(pieces: Pieces, x: str) -> str:
    values = [
        horner([_number(value) for value in coefficients], f"(({x} - {_number(start)}) / {_number(width)})")
        for start, width, coefficients in zip(pieces.starts, pieces.widths, pieces.coefficients, strict=True)
    ]
    if len(values) == 1:
        return f"({values[0]})"
    cases = [f"WHEN {x} < {_number(end)} THEN {value}" for end, value in zip(pieces.starts[1:], values, strict=False)]
    return "\n      ".join(["CASE", *cases, f"ELSE {values[-1]} END"])


def _number(value: float) -> str:
    """A literal with an exponent, which makes it a double. DuckDB would read 0.1 as a decimal of limited width."""
    text = repr(float(value))
    text = text if "e" in text else f"{text}e0"
    return f"({text})" if text.startswith("-") else text
