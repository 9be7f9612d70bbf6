"""A model as one SQL query, and that of a calibrated mean.

The query is written once, in the SQL that SQLite, DuckDB and PostgreSQL share. sqlglot translates it into a dialect.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ltacore.core.covariates import level_name
from ltacore.core.logit import Logit
from ltacore.errors import InputError, listing, quote
from ltacore.measures.mean import Mean
from ltacore.measures.pieces import Pieces, Term, horner, inverse_formula, inverse_pieces, stops, terms
from ltacore.measures.state import State
from ltacore.words import NO, YES

DIALECTS = ("sqlite", "duckdb", "postgres", "mysql", "mariadb", "bigquery", "snowflake", "databricks", "tsql")

# Users' names appear only as quoted identifiers. In a comment, a line break would end the comment and run the rest.
_HEADER = """\
-- Scores each row of a table with a calibrated mean.
-- A value beyond the trained range counts as the end of that range. Text that is no number gives NULL.
-- So does a gap, unless the model has a value for it.
"""
_QUERY = """\
SELECT {named_keys}{prediction} AS prediction{label}
FROM (
  SELECT {keys}
    {terms}
    AS score
  FROM ({steps}
    SELECT {keys}
      {inputs}
    FROM (
      SELECT
        {cells}
      FROM {table}
    ) AS cells{fence}{ends}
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


@dataclass(frozen=True)
class Scoring:
    """A model as SQL. The n-th term's column is read into `xn` and, if a gap has a value, `gapn`."""

    header: str
    terms: list[Term]
    score: str  # of those columns and the steps
    prediction: str  # of `score`
    labels: Logit | None
    ticks: Collection[object] = ()  # the columns of 0 and 1, which may hold yes and no
    steps: Sequence[list[str]] = ()  # further named columns, each list worked out from those before it


def state_sql(state: State, dialect: str | None = None, table: str = "data", keys: str | Sequence[str] = ()) -> str:
    mean, found = state.mean, terms(state.mean)
    parts = [f"{literal(term.weight)} * {term_value(term, number)}" for number, term in enumerate(found, 1)]
    ticks = {each.name for each in mean.measures if (each.low, each.high) == (0, 1) and not each.counts[1:-1].any()}
    labels = mean.generator if isinstance(mean.generator, Logit) else None
    scoring = Scoring(_HEADER, found, "\n    + ".join(parts), _prediction(mean), labels, ticks)
    return scoring_query(scoring, dialect, table, keys)


def term_value(term: Term, number: int) -> str:
    """The value of a query's term, counted from 1."""
    if term.pieces is None:
        return f"x{number}"
    value = _piecewise(term.pieces, f"x{number}")
    return value if np.isnan(term.gap) else f"COALESCE(gap{number}, {value})"


def scoring_query(scoring: Scoring, dialect: str | None, table: str, keys: str | Sequence[str]) -> str:
    """A `SELECT` with one row for each row of `table`: its columns `keys`, `prediction` and, for labels, `label`.

    Points in `table` part the schema from the name. Without a dialect it runs in SQLite, DuckDB and PostgreSQL.
    """
    if dialect is not None and dialect not in DIALECTS:
        raise InputError(f"The dialect must be one of {listing(DIALECTS, len(DIALECTS))}, not {quote(dialect)}.")
    keys = list(dict.fromkeys([keys] if isinstance(keys, str) else keys))
    for own in ("prediction", "label") if scoring.labels else ("prediction",):
        if own in (str(key).lower() for key in keys):
            raise InputError(f"A key cannot be called {quote(own)}, which is the name of the query's own column.")
    # Inside the query all columns go by number, so that no name of the user's can clash with one of ours.
    cells = [f"{_column(key)} AS key{number}" for number, key in enumerate(keys, 1)]
    inputs, fence = [], _FENCE if dialect in _INLINING else ""
    for number, term in enumerate(scoring.terms, 1):
        column, cell, text, x = _column(term.name), f"cell{number}", f"text{number}", f"x{number}"
        trimmed = f"TRIM(CAST({column} AS VARCHAR))"
        if term.pieces is None:
            # MySQL compares text without regard to case or accents.
            cells.append(f"{f'BINARY({trimmed})' if dialect in ('mysql', 'mariadb') else trimmed} AS {text}")
            inputs.append(f"{_looked_up(term, text)} AS {x}")
            continue
        cells.append(f"{column} AS {cell}, LOWER({trimmed}) AS {text}")
        inputs.append(f"{_clamped(term, cell, text, dialect, term.name in scoring.ticks)} AS {x}")
        if not np.isnan(term.gap):
            inputs.append(f"CASE WHEN {_is_gap(term, text)} THEN {literal(term.gap)} END AS gap{number}")
    query = _QUERY.format(
        named_keys="".join(f"key{number} AS {_identifier(key)}, " for number, key in enumerate(keys, 1)),
        prediction=scoring.prediction,
        label=f",\n  {_label(scoring.labels)} AS label" if scoring.labels else "",
        keys="".join(f"key{number}, " for number in range(1, len(keys) + 1)),
        terms=scoring.score,
        steps="".join(",\n      ".join(["\n    SELECT *", *step]) + "\n    FROM (" for step in scoring.steps[::-1]),
        ends="".join(f"\n    ) AS step{number}{fence}" for number in range(len(scoring.steps))),
        inputs=",\n      ".join(inputs),
        cells=",\n        ".join(cells),
        table=table if table == "data" else f"{'.'.join(map(_identifier, table.split('.')))} AS data",
        fence=fence,
    )
    return scoring.header + (_translated(query, dialect) if dialect else query)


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


def _prediction(mean: Mean) -> str:
    pieces = inverse_pieces(mean.generator)
    formula = inverse_formula(mean.generator, "score", literal) if pieces is None else _piecewise(pieces, "score")
    cases = [f"WHEN score {side} {literal(score)} THEN {literal(end)}" for side, score, end in stops(mean)]
    return "\n  ".join(["CASE", *cases, f"ELSE {formula} END"]) if cases else formula


def _label(g: Logit) -> str:
    """The most probable label."""
    first, *others = (literal(each) if isinstance(each, float) else _strings([str(each)]) for each in g.outcome.classes)
    cases = [
        f"WHEN score > {literal(start)} THEN {label}" for start, label in zip(g.label_starts(), others, strict=True)
    ]
    return "\n  ".join(["CASE", *reversed(cases), f"WHEN score IS NOT NULL THEN {first} END"])


def _spellings(word: str) -> list[str]:
    """A level as engines write it as text, if the column holds floats or booleans."""
    if word.lstrip("-").isdecimal() and word == str(int(word)):
        return [word, f"{word}.0"]
    return [word, *{"True": ["true", "1"], "False": ["false", "0"]}.get(word, [])]


def _is_gap(term: Term, text: str) -> str:
    """Whether a cell is empty or holds a code for a gap. A table from a DataFrame may hold a gap as NaN."""
    codes = [spelling for code in term.missing_codes for spelling in _spellings(level_name(code).strip())]
    blanks = [each for each in ("", "nan", "-nan", "NaN") if each not in term.levels]
    words = [*blanks, *codes] if term.levels else [word.lower() for word in (*blanks, *codes)]
    return f"({text} IS NULL OR {text} IN ({_strings(list(dict.fromkeys(words)))}))"


def _looked_up(term: Term, text: str) -> str:
    lines = [f"WHEN {_is_gap(term, text)} THEN {'NULL' if np.isnan(term.gap) else literal(term.gap)}"]
    for level, value in term.levels.items():
        spellings = [each for each in _spellings(level) if each == level or each not in term.levels]
        lines.append(f"WHEN {text} IN ({_strings(spellings)}) THEN {literal(value)}")
    return "\n        ".join(["CASE", *lines, f"ELSE {literal(term.unseen)} END"])


def _clamped(term: Term, cell: str, text: str, dialect: str | None, is_tick: bool) -> str:
    """The cell's number within the trained range, or NULL."""
    is_number = (_MATCHES_NUMBER if dialect in _MATCHING else _PEELS_AS_NUMBER).format(t=text)
    # PostgreSQL casts no boolean to a number. Elsewhere the cell itself is cast, as its text may lack digits.
    value = f"CAST({text if is_tick else cell} AS DOUBLE PRECISION)"
    lines = [f"WHEN {_is_gap(term, text)} THEN NULL"] if term.missing_codes else []
    if is_tick:
        lines += [f"WHEN {text} IN ({_strings(words)}) THEN {literal(tick)}" for tick, words in enumerate((NO, YES))]
    lines.append(f"WHEN NOT ({is_number}) THEN NULL")
    for side, end in zip("<>", term.ends or (), strict=False):
        lines.append(f"WHEN {value} {side} {literal(end)} THEN {literal(end)}")
    return "\n        ".join(["CASE", *lines, f"ELSE {value} END"])


def _strings(texts: Sequence[str]) -> str:
    return ", ".join("'" + text.replace("'", "''") + "'" for text in texts)


def _piecewise(pieces: Pieces, x: str) -> str:
    values = [
        horner([literal(value) for value in coefficients], f"(({x} - {literal(start)}) / {literal(width)})")
        for start, width, coefficients in zip(pieces.starts, pieces.widths, pieces.coefficients, strict=True)
    ]
    if len(values) == 1:
        return f"({values[0]})"
    cases = [f"WHEN {x} < {literal(end)} THEN {value}" for end, value in zip(pieces.starts[1:], values, strict=False)]
    return "\n      ".join(["CASE", *cases, f"ELSE {values[-1]} END"])


def literal(value: float) -> str:
    """A literal with an exponent, which makes it a double. DuckDB would read 0.1 as a decimal of limited width."""
    text = repr(float(value))
    text = text if "e" in text else f"{text}e0"
    return f"({text})" if text.startswith("-") else text
