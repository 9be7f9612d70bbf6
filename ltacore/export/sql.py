"""Formulas as one SQL query.

It is written in the SQL that SQLite, DuckDB and PostgreSQL share, and sqlglot translates it into a dialect.
"""

import math
import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from ltacore.core.covariates import level_name
from ltacore.errors import InputError, listing, quote
from ltacore.export.cells import has_decimal_comma, holds_times
from ltacore.export.formulas import Formulas, Input, Pieces, Step, Writer, horner

DIALECTS = ("sqlite", "duckdb", "postgres", "mysql", "mariadb", "bigquery", "snowflake", "databricks", "tsql")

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

# Whether the cell {c} is stored as a number. With a decimal comma, the text 1.234 is a thousand times the number 1.234.
_IS_STORED = {
    "mysql": "CHARSET({c}) = 'binary'",
    "mariadb": "CHARSET({c}) = 'binary'",
    "bigquery": "TYPEOF({c}) <> 'STRING'",
    "databricks": "TYPEOF({c}) <> 'string'",
}
# The others share no function for it. Beside a column of numbers, ' 0' becomes a number and loses its space. Only in
# SQLite it stays text, and there every number sorts before any text.
_ACTS_AS_STORED = (
    "(CAST(COALESCE(NULLIF({c}, {c}), ' 0') AS VARCHAR) <> ' 0'"
    " OR COALESCE({c}, {c}) < ' 0' AND CAST({c} AS VARCHAR) NOT LIKE ' %')"
)


def query(formulas: Formulas, dialect: str | None = None, table: str = "data", keys: str | Sequence[str] = ()) -> str:
    """A `SELECT` with one row for each row of `table`: its columns `keys`, `prediction` and, for labels, `label`.

    Points in `table` part the schema from the name. Without a dialect it runs in SQLite, DuckDB and PostgreSQL.
    """
    if dialect is not None and dialect not in DIALECTS:
        raise InputError(f"The dialect must be one of {listing(DIALECTS, len(DIALECTS))}, not {quote(dialect)}.")
    write = SqlWriter(formulas, dialect)
    results = [each for each in write.results if each.title in ("prediction", "label")]
    keys = list(dict.fromkeys([keys] if isinstance(keys, str) else keys))
    for own, _ in results:
        if own in (str(key).lower() for key in keys):
            raise InputError(f"A key cannot be called {quote(own)}, which is the name of the query's own column.")
    # Inside the query all columns go by number, so that no name of the user's can clash with one of ours.
    returned = [Step(_identifier(key), write.step("key", _column(key))) for key in keys]
    source = table if table == "data" else f"{'.'.join(map(_identifier, table.split('.')))} AS data"
    select = write.select([*returned, *results], source)
    # Users' names appear only between quotes. In a comment, a line break would end the comment and run the rest.
    return "".join(f"-- {line}\n" for line in formulas.about) + (_translated(select, dialect) if dialect else select)


def results_of(formulas: Formulas, rows: Sequence[Sequence[Any]], as_sqlite: bool = False) -> list[tuple[Any, ...]]:
    """All results of the formulas for rows of their inputs. `as_sqlite` knows the case of no letters but A to Z."""
    write = SqlWriter(formulas, None, by_position=True)
    select = write.select([Step(_identifier(title), formula) for title, formula in write.results], "data")
    columns = [f"input{number}" for number in range(1, len(write.inputs) + 1)]
    with closing(sqlite3.connect(":memory:")) as database:
        # Not every build of SQLite has these two.
        database.create_function("EXP", 1, math.exp)
        database.create_function("POWER", 2, math.pow)
        if not as_sqlite:
            database.create_function("LOWER", 1, str.lower)
        database.execute(f"CREATE TABLE data ({', '.join(columns)})")
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(columns))})", rows)
        return database.execute(select).fetchall()


class SqlWriter(Writer):
    blank = "NULL"
    is_blank = "{} IS NULL".format
    as_number = "CAST({} AS DOUBLE PRECISION)".format
    replace_all = "REPLACE({}, {}, {})".format
    substring = "SUBSTR({}, {}, {})".format

    def __init__(self, formulas: Formulas, dialect: str | None, by_position: bool = False) -> None:
        self.dialect, self.by_position = dialect, by_position
        super().__init__(formulas)

    def select(self, results: list[Step], source: str) -> str:
        """Subqueries in one another, each with the steps that it can work out, and passing on those still needed."""
        depths: dict[str, int] = {}
        for name, step in self.steps.items():
            depths[name] = 1 + max((depths[each] for each in self.steps_in(step.formula)), default=0)
        selected = [f"{formula} AS {title}" for title, formula in results]
        needed = dict.fromkeys(name for _, formula in results for name in self.steps_in(formula))
        layers = [selected]
        for depth in range(max(depths[name] for name in needed), 0, -1):
            passed = [name for name in needed if depths[name] < depth]
            own = {name: self.steps[name].formula for name in needed if depths[name] == depth}
            layers.append([", ".join(passed)] * bool(passed) + [f"{each} AS {name}" for name, each in own.items()])
            needed = dict.fromkeys([*passed, *(name for each in own.values() for name in self.steps_in(each))])
        opening = "(\n".join("SELECT\n  " + ",\n  ".join(layer) + "\nFROM " for layer in layers)
        fence = _FENCE if self.dialect in _INLINING else ""
        return opening + source + "".join(f"{fence}\n) AS layer{depth}" for depth in range(1, len(layers))) + "\n"

    def part(self, kind: str, formula: str, of: object = "") -> str:
        # SQLite's parser takes only about fifteen subqueries in one another.
        return f"({formula})"

    def cell(self, column: Input) -> str:
        self.inputs.append(column)
        return _column(f"input{len(self.inputs)}" if self.by_position else column.name)

    def text(self, cell: str) -> str:
        # SQL Server compares text without regard to case or accents.
        exact = " COLLATE Latin1_General_100_BIN2" if self.dialect == "tsql" else ""
        return f"COALESCE(CAST({cell} AS VARCHAR){exact}, '')"

    def plain_number(self, column: Input, cell: str, text: str) -> tuple[str, str]:
        # Few engines cast a boolean or a time to a number. Otherwise the cell is cast, as its text may lack digits.
        if (column.ticks and self.dialect != "tsql") or holds_times(self, column):
            return self.is_number(text), self.as_number(text)
        cell, conditions = self.step("cell", cell), [self.is_number(text)]
        if self.reading:  # which takes spaces off the text that a cast would fail on
            conditions.append(f"{text} = LOWER(TRIM({self.text(cell)}))")
        if has_decimal_comma(self):
            conditions.append(_IS_STORED.get(self.dialect or "", _ACTS_AS_STORED).format(c=cell))
        return self.every(conditions), self.as_number(cell)

    def position(self, column: Input, text: str, spellings: Mapping[str | float, int]) -> str:
        words: dict[int, list[str]] = {}
        for spelling, position in spellings.items():
            words.setdefault(position, []).append(level_name(spelling))
        cases = [(self.among(text, each), str(position)) for position, each in words.items()]
        # A column of floats or of decimals writes 7 as 7.0 or 7.000.
        zeros, shortest = self.like(text, "*.*0"), f"RTRIM(RTRIM({text}, '0'), '.')"
        for spelling, position in spellings.items():
            if isinstance(spelling, float):
                cases.append((self.every([zeros, self.among(shortest, [level_name(spelling)])]), str(position)))
        return self.cases(cases, "0")

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def like(self, text: str, pattern: str) -> str:
        return f"{text} LIKE {self.string(pattern.replace('*', '%').replace('?', '_'))}"

    def among(self, text: str, words: Sequence[str]) -> str:
        # MySQL compares text without regard to case or accents.
        exact = f"BINARY({text})" if self.dialect in ("mysql", "mariadb") else text
        return f"{exact} IN ({', '.join(map(self.string, dict.fromkeys(words)))})"

    def is_number(self, text: str) -> str:
        return (_MATCHES_NUMBER if self.dialect in _MATCHING else _PEELS_AS_NUMBER).format(t=text)

    def cases(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        lines = ["CASE", *(f"WHEN {condition} THEN {value}" for condition, value in cases), f"ELSE {otherwise} END"]
        return ("\n    " if len(cases) > 1 else " ").join(lines) if cases else otherwise

    def every(self, conditions: Iterable[str]) -> str:
        return " AND ".join(conditions)

    def some(self, conditions: Iterable[str]) -> str:
        return f"({' OR '.join(conditions)})"

    def number(self, value: float) -> str:
        """With an exponent, which makes it a double. DuckDB would read 0.1 as a decimal of limited width."""
        text = repr(float(value))
        text = text if "e" in text else f"{text}e0"
        return f"({text})" if text.startswith("-") else text

    def parameter(self, sheet: str, row: Mapping[str, Any]) -> str:
        return self.number(list(row.values())[1])

    def pick(self, of: str, position: str, values: Sequence[tuple[Any, Any]]) -> str:
        literals = [self.number(each) if isinstance(each, float) else self.string(str(each)) for _, each in values]
        return "\n    ".join([f"CASE {position}", *(f"WHEN {i} THEN {each}" for i, each in enumerate(literals)), "END"])

    def piecewise(self, of: str, x: str, pieces: Pieces) -> str:
        values = [
            horner(list(map(self.number, coefficients)), f"(({x} - {self.number(start)}) / {self.number(width)})")
            for start, width, coefficients in zip(pieces.starts, pieces.widths, pieces.coefficients, strict=True)
        ]
        ends = [f"{x} < {self.number(end)}" for end in pieces.starts[1:]]
        return self.cases(list(zip(ends, values, strict=False)), values[-1])


def _translated(select: str, dialect: str) -> str:
    import sqlglot
    from sqlglot import exp

    tree = sqlglot.parse_one(select, read="duckdb")
    for identifier in tree.find_all(exp.Identifier) if dialect == "bigquery" else ():
        # There a backslash escapes the closing quote, and sqlglot passes it through.
        if re.search(r"[\\`\n\r]", identifier.name):
            raise InputError(f"BigQuery does not allow the name {quote(identifier.name)}. Rename it.")
    # SQL Server turns each letter that its code page lacks into a question mark, unless the text is "national".
    for node in list(tree.find_all(exp.Literal, exp.DataType)) if dialect == "tsql" else ():
        if node.is_string:
            node.replace(exp.National(this=node.this))
        elif isinstance(node, exp.DataType) and node.is_type("text"):
            node.replace(exp.DataType.build("NVARCHAR(MAX)", dialect="tsql"))
    return tree.sql("mysql" if dialect == "mariadb" else dialect, copy=False, pretty=True, max_text_width=120) + "\n"


def _identifier(name: object) -> str:
    text = str(name)
    if not text or "\0" in text:
        raise InputError(f"SQL has no way to write the name {quote(text)}. Rename it.")
    return '"' + text.replace('"', '""') + '"'


def _column(name: object) -> str:
    # Without the table's name, SQLite would take a missing column's quoted name for a string.
    return f"data.{_identifier(name)}"
