"""A calibrated mean as an Excel workbook whose ordinary formulas score rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ltacore.core.covariates import level_name
from ltacore.core.logit import Logit
from ltacore.export.workbook import workbook_bytes, write_guide, write_header, write_table
from ltacore.measures import pieces
from ltacore.measures.diagnostics import pins
from ltacore.measures.gram import Design
from ltacore.measures.mean import Mean
from ltacore.measures.tables import Tables, directions, knots_of

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

_MOST_CHARTS = 12
_GUIDE = """\
This workbook scores rows with a calibrated mean, by ordinary formulas and without macros.
Score: paste your measures over the three examples in the yellow cells, in the order of the headers.
The formulas reach row {last}. For more rows, copy that whole row down.
A value beyond the trained range counts as the end of that range, and the note says so.
A row with text in place of a number gets no prediction. Nor does one with a gap for which the model has no value.
The calibrated columns show each measure on the outcome's scale. The prediction is their weighted {mean}.
Weights: each measure's weight, direction and trained range. Change a weight and the predictions follow.
Curves: a lookup table of each curve, to read or to copy elsewhere.
Pieces: the curves' exact polynomials and the levels' values, which Score's hidden columns read. Leave both alone."""
_CONTEXT_GUIDE = "The last yellow columns are context. Where they are empty or new, they count as the average."


def measures_workbook(tables: Tables, n_rows: int | None = None) -> bytes:
    """The content of an xlsx file. `n_rows` rows get formulas: by default 1,000, and fewer past ten measures."""
    state, mean = tables.state, tables.state.mean
    n_rows, formulas = n_rows or min(1000, 10_000 // len(mean.measures)), _Formulas(mean)

    def write(book: "Workbook") -> None:
        score = book.add_worksheet("Score")
        weights = {
            "measure": formulas.names[: len(mean.measures)],
            "weight": mean.weights,
            "direction": directions(state),
        }
        lowest, highest = zip(*(term.ends or ("", "") for term in formulas.terms[: len(mean.measures)]), strict=True)
        write_table(book, "Weights", pd.DataFrame(weights | {"lowest": lowest, "highest": highest}))
        _write_curves(book, tables)
        write_table(book, "Pieces", pd.concat(formulas.lookups).fillna({"level": ""}).fillna(0.0))
        titles = [*formulas.names, *formulas.results, *formulas.steps]
        write_score(book, score, titles, formulas.all(), *_examples(mean), n_rows)
        kind = "mean" if mean.generator.kind == "linear" else "quasi-arithmetic mean"
        guide = [_GUIDE.format(last=n_rows + 1, mean=kind), *[_CONTEXT_GUIDE] * bool(state.context)]
        write_guide(book, "\n".join([*guide, *(f"Set by hand: {phrase}." for phrase in pins(state))]))

    return workbook_bytes(write)


@dataclass(frozen=True)
class _Formulas:
    """The cells of one row of Score, with # for its number: the inputs, the results, and then the hidden steps."""

    mean: Mean

    @cached_property
    def terms(self) -> list[pieces.Term]:
        return pieces.terms(self.mean)

    @property
    def names(self) -> list[str]:
        return [str(term.name) for term in self.terms]

    @property
    def results(self) -> list[str]:
        calibrated = [f"{name}, calibrated" for name in self.names[: len(self.mean.measures)]]
        return ["prediction", "note", *["label"] * isinstance(self.mean.generator, Logit), *calibrated]

    @property
    def steps(self) -> list[str]:
        steps = [f"{name}, {step}" for step in ("state", "clamped", "piece", "pooled") for name in self.names]
        return [*steps, "score", "its piece"]

    @cached_property
    def lookups(self) -> list[pd.DataFrame]:
        """What stands on Pieces: a table for each term, then for the generator's pieces or labels, then for codes."""
        g, spline = self.mean.generator, pieces.inverse_pieces(self.mean.generator)
        tables = [
            _lookup(str(term.name), term.pieces, list(term.levels), list(term.levels.values())) for term in self.terms
        ]
        if isinstance(g, Logit):
            tables.append(_lookup("(label)", None, g.outcome.classes, [-1e300, *g.label_starts()]))
        else:
            tables.append(_lookup("(inverse generator)", spline, [], []))
        codes = [list(map(level_name, term.missing_codes)) for term in self.terms]
        return tables + [
            _lookup(f"{name} (missing)", None, each, [0.0] * len(each))
            for name, each in zip(self.names, codes, strict=True)
        ]

    def all(self) -> list[str]:
        g, terms, count = self.mean.generator, range(len(self.terms)), len(self.mean.measures)
        score, score_piece = self._step(4, 0), self._step(4, 1)
        spline = g.kind == "spline"
        prediction = self._inverse(score, score_piece)
        for side, start, end in pieces.stops(self.mean):
            prediction = f"IF({score}{side}{cell_number(start)},{cell_number(end)},{prediction})"
        label = f"INDEX({self._column(len(terms), 1)},MATCH({score},{self._column(len(terms), 4)},1))"
        pooled = [self._step(3, index) for index in terms]
        total = "+".join(f"Weights!$B${index + 2}*{pooled[index]}" for index in range(count))
        total = "+".join([f"({total})/SUM(Weights!$B$2:$B${count + 1})", *pooled[count:]])
        return [
            _if_number(score, prediction),
            self._note(),
            *([_if_number(score, label)] if isinstance(g, Logit) else []),
            *(_if_number(x, self._inverse(x, self._find(len(terms), x) if spline else "")) for x in pooled[:count]),
            *(step(index) for step in (self._state, self._clamped, self._piece, self._pooled) for index in terms),
            f'IF(COUNT({pooled[0]}:{pooled[-1]})={len(terms)},{total},"")',
            _if_number(score, self._find(len(terms), score)) if spline else '""',
        ]

    def _state(self, index: int) -> str:
        """What the input is: "" in an empty row, or else "gap", "text", "new", "outside" or "known"."""
        term, cell = self.terms[index], f"{letter(index)}#"
        if term.pieces is None:
            filled = f'IF(SUMPRODUCT({self._matches(index, cell)})>0,"known","new")'
        else:
            inside = f"MEDIAN({cell},{self._range(index)})={cell}" if term.ends else "TRUE"
            filled = f'IF(ISNUMBER({cell}),IF({inside},"known","outside"),"text")'
        coded = f"+SUMPRODUCT({self._matches(len(self.terms) + 1 + index, cell)})" if term.missing_codes else ""
        return f'IF(COUNTA(A#:{letter(len(self.terms) - 1)}#)=0,"",IF((TRIM({cell})=""){coded}>0,"gap",{filled}))'

    def _clamped(self, index: int) -> str:
        term, cell, state = self.terms[index], f"{letter(index)}#", self._step(0, index)
        value = f"MEDIAN({cell},{self._range(index)})" if term.ends else cell
        return '""' if term.pieces is None else f'IF(OR({state}="known",{state}="outside"),{value},"")'

    def _piece(self, index: int) -> str:
        return _if_number(self._step(1, index), self._find(index, self._step(1, index)))

    def _pooled(self, index: int) -> str:
        term, state, clamped = self.terms[index], self._step(0, index), self._step(1, index)
        value = _if_number(clamped, self._polynomial(index, clamped, self._step(2, index)))
        if term.pieces is None:
            known = f"SUMPRODUCT({self._matches(index, f'{letter(index)}#')},{self._column(index, 4)})"
            value = f'IF({state}="known",{known},IF({state}="new",{cell_number(term.unseen)},""))'
        return value if np.isnan(term.gap) else f'IF({state}="gap",{cell_number(term.gap)},{value})'

    def _note(self) -> str:
        states = f"{self._step(0, 0)}:{self._step(0, len(self.terms) - 1)}"
        notes = {"outside": "outside the trained range", "new": "a level is new", "gap": "a value is missing"}
        note = '""'
        for state, words in (notes | {"text": "text in place of a number"}).items():
            note = f'IF(COUNTIF({states},"{state}")>0,"{words}",{note})'
        return note

    def _inverse(self, x: str, row: str) -> str:
        if self.mean.generator.kind == "spline":
            return self._polynomial(len(self.terms), x, row)
        return pieces.inverse_formula(self.mean.generator, x, cell_number)

    def _polynomial(self, table: int, x: str, row: str) -> str:
        places = range(2, self.lookups[table].shape[1])
        start, width, *terms = (f"INDEX({self._column(table, place)},{row})" for place in places)
        return pieces.horner(terms, f"({x}-{start})/{width}")

    def _find(self, table: int, x: str) -> str:
        return f"IFERROR(MATCH({x},{self._column(table, 2)},1),1)"

    def _matches(self, table: int, cell: str) -> str:
        """1 at the level that the cell holds. MATCH would ignore case, and read * and ? as wildcards."""
        text = f'IF(ISLOGICAL({cell}),IF({cell},"True","False"),TRIM({cell}))'
        return f"--EXACT(TRIM({self._column(table, 1)}),{text})"

    def _range(self, index: int) -> str:
        return f"Weights!$D${index + 2}:$E${index + 2}"

    def _step(self, step: int, index: int) -> str:
        return f"{letter((step + 1) * len(self.terms) + self._n_results + index)}#"

    def _column(self, table: int, place: int) -> str:
        return f"Pieces!${letter(place)}${self._tops[table]}:${letter(place)}${self._tops[table + 1] - 1}"

    @cached_property
    def _n_results(self) -> int:
        return len(self.results)

    @cached_property
    def _tops(self) -> np.ndarray:
        return np.cumsum([2, *map(len, self.lookups)])


def _lookup(name: str, curve: pieces.Pieces | None, levels: list[Any], values: list[float]) -> pd.DataFrame:
    if curve is None:
        columns = {"level": pd.Series(levels, dtype=object), "from": 0.0, "width": 0.0, "t^0": np.array(values, float)}
    else:
        powers = {f"t^{power}": column for power, column in enumerate(curve.coefficients.T)}
        columns = {"level": "", "from": curve.starts, "width": curve.widths} | powers
    return pd.DataFrame({"curve": name} | columns)


def write_score(
    book: "Workbook",
    sheet: "Worksheet",
    titles: list[str],
    cells: list[str],
    examples: list[list[Any]],
    stored: list[list[Any]],
    n_rows: int,
) -> None:
    """The inputs, and then the formulas `cells`. Those beyond the examples' `stored` results are hidden."""
    count, shown = len(examples[0]), len(stored[0])
    write_header(book, sheet, titles)
    sheet.set_column(count + 1, count + 1, 26)
    sheet.set_column(count + shown, count + len(cells) - 1, options={"hidden": True, "level": 1})
    yellow, bold = book.add_format({"bg_color": "#FFF9E0"}), book.add_format({"bold": True})
    for row in range(1, n_rows + 1):
        example = row <= len(examples)
        for place, cell in enumerate(examples[row - 1] if example else [None] * count):
            (sheet.write_string if isinstance(cell, str) else sheet.write)(row, place, cell, yellow)
        for place, formula in enumerate(cells):
            result = stored[row - 1][place] if example and place < shown else ""
            sheet.write_formula(row, count + place, formula.replace("#", str(row + 1)), None if place else bold, result)


def _examples(mean: Mean) -> tuple[list[list[Any]], list[list[Any]]]:
    """Three rows and their results. A viewer that does not calculate shows these stored ones, so they must be right."""
    shares, columns, cells = np.array([0.25, 0.5, 0.75]), [], []
    for measure in mean.measures:
        x = np.quantile(knots_of(measure), shares, method="nearest") if measure.levels else measure.raw(shares)
        columns.append(np.where(np.isin(x, measure.missing_codes) & (not measure.levels), measure.high, x))
        cells.append([measure.levels[int(place)] for place in x] if measure.levels else columns[-1].tolist())
    cells += [[None] * len(shares)] * len(mean.layout.covariates)
    g, pooled = mean.generator, mean.pooled(Design.without_context(mean.layout, columns).inputs)
    results = [mean.expected(pooled).tolist(), ["a value is missing" * bool(mean.layout.covariates)] * len(shares)]
    if isinstance(g, Logit):
        results.append([g.outcome.classes[place] for place in g.chances(pooled).argmax(axis=1)])
    results += mean.calibrated(columns).T.tolist()
    return list(map(list, zip(*cells, strict=True))), list(map(list, zip(*results, strict=True)))


def _write_curves(book: "Workbook", tables: Tables) -> None:
    measures, gaps = tables.state.mean.measures, tables.gaps().drop(columns="rows")
    curves = [tables.curve(index).assign(measure=str(measure.name)) for index, measure in enumerate(measures)]
    table = pd.concat([*curves, *([gaps.assign(measure=gaps.index.map(str), x="(missing)")] if len(gaps) else [])])
    titles = {"value": "calibrated", "low": "90% low", "high": "90% high"}
    sheet = write_table(book, "Curves", table[["measure", *curves[0].columns[:-1]]].rename(columns=titles))
    tops = np.cumsum([1, *map(len, curves)]).tolist()
    for index, measure in enumerate(measures[:_MOST_CHARTS]):
        x, y = (["Curves", tops[index], place, tops[index + 1] - 1, place] for place in (1, 2))
        chart = book.add_chart({"type": "column"} if measure.levels else {"type": "scatter", "subtype": "straight"})
        chart.add_series({"categories": x, "values": y})
        # The title points at the name's cell. Given as text, a name that looks like a reference would be read as one.
        chart.set_title({"name": ["Curves", tops[index], 0], "name_font": {"size": 11}})
        if not measure.levels:
            chart.set_x_axis({"min": measure.low, "max": measure.high, "num_format": "General"})
        chart.set_legend({"none": True})
        sheet.insert_chart(1 + 15 * (index // 2), 6 + 8 * (index % 2), chart)


def _if_number(cell: str, formula: str) -> str:
    return f'IF(ISNUMBER({cell}),{formula},"")'


def cell_number(value: float) -> str:
    return f"({value:.17G})"


def letter(place: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    return xl_col_to_name(place)
