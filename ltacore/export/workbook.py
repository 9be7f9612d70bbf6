"""A model as an Excel workbook: live formulas for a calibrated mean, and summaries for bags."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ltacore.bags.linear import NormalizedLinear
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.pieces import curve_pieces, horner, inverse_formula, spline_inverse_pieces
from ltacore.model import Model

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

_HEADER = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "align": "center"}
_MOST_CHARTS = 12
_MOST_SIZES = 60

_MEASURES_GUIDE = """\
This workbook scores rows with a calibrated mean, by ordinary formulas and without macros.
Score: paste your measures over the three examples in the yellow cells, in the order of the headers.
The formulas reach row {last}. For more rows, copy that whole row down.
A value beyond the trained range counts as the end of that range, and the note says so.
A row with an empty cell, or with text in place of a number, gets no prediction.
The calibrated columns show each measure on the outcome's scale. The prediction is their weighted {mean}.
Weights: each measure's weight, direction and trained range. Change a weight and the predictions follow.
Curves: a lookup table of each curve, to read or to copy elsewhere.
Pieces: the curves' exact polynomials, which the hidden columns of Score read. Leave both as they are."""

_BAGS_GUIDE = """\
These sheets are summaries of a fitted model. They hold no formulas.
They do not reproduce its predictions, which can depend on the bag's size and average over what is uncertain.
To score new bags, use the model file with lta predict or in the dashboard."""


def model_workbook(model: Model, n_rows: int | None = None) -> bytes:
    """The content of an xlsx file. `n_rows` rows get formulas: by default 1,000, and fewer past ten measures."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        if isinstance(model, CalibratedMean):
            _write_measures(book, model, n_rows or min(1000, 10_000 // model.n_features_in_))
        else:
            _write_bags(book, model)
    return content.getvalue()


def _write_measures(book: "Workbook", model: CalibratedMean, n_rows: int) -> None:
    mean, names = model._fitted.mean, [str(name) for name in model.feature_names_in_]
    score = book.add_worksheet("Score")
    weights = {"measure": names, "weight": mean.weights, "direction": model.directions_.to_numpy()}
    ranges = {"lowest": [m.low for m in mean.measures], "highest": [m.high for m in mean.measures]}
    _write_table(book, "Weights", pd.DataFrame(weights | ranges))
    _write_curves(book, model)

    pieces = [curve_pieces(mean, index) for index in range(len(names))]
    labels = names
    if mean.generator.kind == "spline":
        pieces, labels = [*pieces, spline_inverse_pieces(mean.generator)], [*names, "(inverse generator)"]
    tables = [
        pd.DataFrame({"curve": label, "from": each.starts, "width": each.widths}).join(
            pd.DataFrame(each.coefficients).add_prefix("t^")
        )
        for label, each in zip(labels, pieces, strict=True)
    ]
    _write_table(book, "Pieces", pd.concat(tables).fillna(0.0))
    _write_score(book, score, model, tables, n_rows)
    kind = "mean" if mean.generator.kind == "linear" else "quasi-arithmetic mean"
    _write_guide(book, _MEASURES_GUIDE.format(last=n_rows + 1, mean=kind))


def _write_score(
    book: "Workbook", sheet: "Worksheet", model: CalibratedMean, tables: list[pd.DataFrame], n_rows: int
) -> None:
    """Write the sheet to paste rows into, given the tables that stand on Pieces."""
    from xlsxwriter.utility import xl_col_to_name as letter

    mean, g = model._fitted.mean, model._fitted.mean.generator
    names, count = [str(name) for name in model.feature_names_in_], len(mean.measures)
    tops = np.cumsum([2, *map(len, tables)])
    # Cells of one row, with # for its number: the inputs, two results, and then four steps for each measure.
    given = [f"{letter(i)}#" for i in range(count)]
    clamped, piece, pooled = ([f"{letter(step * count + 2 + i)}#" for i in range(count)] for step in (2, 3, 4))
    average, average_piece = f"{letter(5 * count + 2)}#", f"{letter(5 * count + 3)}#"

    def column(curve: int, place: int) -> str:
        return f"Pieces!${letter(place)}${tops[curve]}:${letter(place)}${tops[curve + 1] - 1}"

    def find(curve: int, x: str) -> str:
        return f"IFERROR(MATCH({x},{column(curve, 1)},1),1)"

    def polynomial(curve: int, x: str, row: str) -> str:
        start, width, *terms = (f"INDEX({column(curve, place)},{row})" for place in range(1, tables[curve].shape[1]))
        return horner(terms, f"({x}-{start})/{width}")

    def inverse(x: str, row: str) -> str:
        return polynomial(count, x, row) if g.kind == "spline" else inverse_formula(g, x, lambda v: f"({v:.17G})")

    def unless_gap(cell: str, formula: str) -> str:
        return f'IF(ISNUMBER({cell}),{formula},"")'

    inputs, each = f"{given[0]}:{given[-1]}", range(count)
    outside = f'IF(SUMXMY2({inputs},{clamped[0]}:{clamped[-1]})>0,"outside the trained range","")'
    total = "+".join(f"Weights!$B${i + 2}*{pooled[i]}" for i in each)
    formulas = [
        unless_gap(average, inverse(average, average_piece)),
        f'IF(COUNTA({inputs})=0,"",IF(COUNT({inputs})<{count},"a value is missing or is text",{outside}))',
        *(
            unless_gap(given[i], inverse(pooled[i], find(count, pooled[i]) if len(tables) > count else ""))
            for i in each
        ),
        *(unless_gap(given[i], f"MEDIAN({given[i]},Weights!$D${i + 2}:$E${i + 2})") for i in each),
        *(unless_gap(given[i], find(i, clamped[i])) for i in each),
        *(unless_gap(given[i], polynomial(i, clamped[i], piece[i])) for i in each),
        f'IF(COUNT({inputs})={count},({total})/SUM(Weights!$B$2:$B${count + 1}),"")',
        *([unless_gap(average, find(count, average))] if g.kind == "spline" else []),
    ]
    steps = [f"{name}, {step}" for step in ("calibrated", "clamped", "piece", "pooled") for name in names]
    _write_header(book, sheet, [*names, "prediction", "note", *steps, "average", "its piece"][: count + len(formulas)])
    sheet.set_column(count + 1, count + 1, 26)
    sheet.set_column(2 * count + 2, count + len(formulas) - 1, options={"hidden": True, "level": 1})

    # A viewer that does not calculate shows the stored results, so those of the examples must be right.
    examples = np.transpose([measure.raw(np.array([0.25, 0.5, 0.75])) for measure in mean.measures])
    shown = zip(model.predict(examples), model.transform(examples).to_numpy(), strict=True)
    stored = [[prediction, "", *calibrated] for prediction, calibrated in shown]
    yellow, bold = book.add_format({"bg_color": "#FFF9E0"}), book.add_format({"bold": True})
    for row in range(1, n_rows + 1):
        example = row <= len(examples)
        sheet.write_row(row, 0, examples[row - 1] if example else [None] * count, yellow)
        for place, formula in enumerate(formulas):
            result = stored[row - 1][place] if example and place < count + 2 else ""
            sheet.write_formula(row, count + place, formula.replace("#", str(row + 1)), None if place else bold, result)


def _write_curves(book: "Workbook", model: CalibratedMean) -> None:
    curves = [model.curve(name).rename(columns={"value": "calibrated"}) for name in model.feature_names_in_]
    table = pd.concat(curves, keys=map(str, model.feature_names_in_), names=["measure", None]).reset_index(level=0)
    sheet = _write_table(book, "Curves", table.rename(columns={"low": "90% low", "high": "90% high"}))
    tops = np.cumsum([1, *map(len, curves)]).tolist()
    for index, curve in enumerate(curves[:_MOST_CHARTS]):
        x, y = (["Curves", tops[index], place, tops[index + 1] - 1, place] for place in (1, 2))
        chart = book.add_chart({"type": "scatter", "subtype": "straight"})
        chart.add_series({"categories": x, "values": y})
        # The title points at the name's cell. Given as text, a name that looks like a reference would be read as one.
        chart.set_title({"name": ["Curves", tops[index], 0], "name_font": {"size": 11}})
        chart.set_x_axis({"min": curve["x"].min(), "max": curve["x"].max(), "num_format": "General"})
        chart.set_legend({"none": True})
        sheet.insert_chart(1 + 15 * (index // 2), 6 + 8 * (index % 2), chart)


def _write_bags(book: "Workbook", model: Any) -> None:
    _write_guide(book, _BAGS_GUIDE)
    if model.kind == "bags":
        scores = pd.DataFrame({"score": model.scores_, "bags": model.counts_})
        if model.has_intervals_:
            scores = scores.join(model.score_intervals(0.9).add_prefix("90% "))
        ranked = scores.sort_values("score", ascending=False).rename_axis("constituent").reset_index()
        _write_table(book, "Scores (summary)", ranked)
    if not isinstance(model, NormalizedLinear):
        smallest, largest = model.size_range_
        sizes = np.unique(np.linspace(smallest, largest, _MOST_SIZES).round().astype(int)).tolist()
        ranks = [{"size": n, "orness": model.orness(n), "rank, lowest score first": range(1, n + 1)} for n in sizes]
        weights = pd.concat(pd.DataFrame(each).assign(weight=model.weights(each["size"])) for each in ranks)
        _write_table(book, "Weights by size (summary)", weights)


def _write_table(book: "Workbook", title: str, table: pd.DataFrame) -> "Worksheet":
    sheet = book.add_worksheet(title)
    _write_header(book, sheet, list(table.columns))
    for row, cells in enumerate(table.itertuples(index=False), start=1):
        for place, cell in enumerate(cells):
            # The general `write` would turn some names into formulas or links.
            (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, place, cell)
    return sheet


def _write_header(book: "Workbook", sheet: "Worksheet", titles: list[str]) -> None:
    style = book.add_format(_HEADER)
    for place, title in enumerate(titles):
        sheet.write_string(0, place, title, style)
        sheet.set_column(place, place, min(max(1.2 * len(title), 14), 50))
    sheet.freeze_panes(1, 0)


def _write_guide(book: "Workbook", text: str) -> None:
    _write_table(book, "How to use", pd.DataFrame({"How to use this workbook": text.splitlines()})).set_column(
        0, 0, 110
    )
