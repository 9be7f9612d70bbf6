"""A calibrated mean as one SQL query."""

from ltacore.errors import InputError, quote
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.pieces import Pieces, curve_pieces, horner, inverse_formula, spline_inverse_pieces
from ltacore.measures.scaling import Measure
from ltacore.model import Model

# Users' names appear only as quoted identifiers. In a comment, a line break would end the comment and run the rest.
_QUERY = """\
-- Scores each row of the table data with a calibrated mean.
-- A value beyond the trained range counts as the end of that range. A gap gives NULL.
SELECT {prediction} AS prediction
FROM (
  SELECT
    {terms}
    AS score
  FROM (
    SELECT
      {inputs}
    FROM data
  ) AS clamped
) AS averaged
"""


def model_sql(model: Model) -> str:
    """A `SELECT` that reads the table `data` and returns the column `prediction`, one row for each of its rows."""
    if not isinstance(model, CalibratedMean):
        raise InputError("Only a model of measures can be exported as SQL. For bags, export a workbook (xlsx).")
    mean, g = model._fitted.mean, model._fitted.mean.generator
    inputs = [f"{_clamped(measure)} AS x{index + 1}" for index, measure in enumerate(mean.measures)]
    terms = [
        f"{_number(weight)} * {_piecewise(curve_pieces(mean, index), f'x{index + 1}')}"
        for index, weight in enumerate(mean.weights)
    ]
    spline = g.kind == "spline"
    prediction = _piecewise(spline_inverse_pieces(g), "score") if spline else inverse_formula(g, "score", _number)
    return _QUERY.format(prediction=prediction, terms="\n    + ".join(terms), inputs=",\n      ".join(inputs))


def _clamped(measure: Measure) -> str:
    name = str(measure.name)
    if not name or "\0" in name:
        raise InputError(f"SQL cannot name the column {quote(name)}. Rename it and fit again.")
    # Without the table's name, SQLite would take a missing column's quoted name for a string, and score it as 0.
    column = 'data."' + name.replace('"', '""') + '"'
    value, low, high = f"CAST({column} AS DOUBLE PRECISION)", _number(measure.low), _number(measure.high)
    # A table imported from CSV may hold a gap as empty text, and one from a DataFrame as NaN.
    gap = f"LOWER(TRIM(CAST({column} AS VARCHAR))) IN ('', 'nan', '-nan')"
    lines = f"WHEN {gap} THEN NULL", f"WHEN {value} < {low} THEN {low}", f"WHEN {value} > {high} THEN {high}"
    return "\n        ".join(["CASE", *lines, f"ELSE {value} END"])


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
