"""A model of criteria as an Excel workbook whose ordinary formulas score rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ltacore.core import covariates
from ltacore.core.covariates import Covariate, level_name
from ltacore.core.logit import Logit
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.new_rows import MARGIN, NewMarks
from ltacore.criteria.operators import TITLES
from ltacore.export.criteria_formulas import eta_formula, polyline, prediction_formula
from ltacore.export.measures_workbook import cell_number, letter, write_score
from ltacore.export.workbook import workbook_bytes, write_guide, write_table

if TYPE_CHECKING:
    from xlsxwriter import Workbook

_GUIDE = """\
This workbook scores rows by the {operator} of their marks, with ordinary formulas and without macros.
Score: paste your marks over the three examples in the yellow cells, in the order of the headers.
The formulas reach row {last}. For more rows, copy that whole row down.
An empty cell {gap}. A row with text in place of a number gets no prediction.
Operator: the numbers that the formulas read. Change one and the predictions follow.
The other sheets describe the operator as it was fitted, and no formula reads them."""
_CONTEXT_GUIDE = "The last yellow columns are context. Where they are empty or new, they count as the average."
_MOST_FORMULAS = 40_000


def criteria_workbook(fit: CriteriaFit, summaries: Mapping[str, pd.DataFrame], n_rows: int | None) -> bytes:
    inputs = [*map(str, fit.names), *(each.name for each in fit.context)]
    shown = ["prediction", "note", *["label"] * fit.labelled]
    write = _Spreadsheet(len(inputs) + len(shown), inputs[: len(fit.names)])
    formulas = [*_results(fit, write), *write.formulas]
    n_rows = n_rows or min(1000, _MOST_FORMULAS // len(formulas))
    gap = "counts as the mean of its row's marks" if fit.operator == "choquet" else "is left out of its row"
    guide = [
        _GUIDE.format(operator=TITLES[fit.operator], last=n_rows + 1, gap=gap),
        *[_CONTEXT_GUIDE] * bool(fit.context),
    ]

    def content(book: "Workbook") -> None:
        write_score(
            book, book.add_worksheet("Score"), [*inputs, *shown, *write.titles], formulas, *_examples(fit), n_rows
        )
        write_table(book, "Operator", pd.DataFrame(write.parameters, columns=["parameter", "value"])).set_column(
            0, 0, 60
        )
        for title, table in summaries.items():
            write_table(book, title, table)
        write_guide(book, "\n".join(guide))

    return workbook_bytes(content)


@dataclass
class _Spreadsheet:
    """The hidden columns of one row of Score, with # for its number, and the sheet Operator."""

    first: int  # the place of the first hidden column
    criteria: list[str]
    titles: list[str] = field(default_factory=list)
    formulas: list[str] = field(default_factory=list)
    parameters: list[tuple[Any, float]] = field(default_factory=list)

    def number(self, value: float) -> str:
        return cell_number(value)

    def when(self, condition: str, then: str, otherwise: str) -> str:
        return f"IF({condition},{then},{otherwise})"

    def parameter(self, title: str, value: float) -> str:
        self.parameters.append((title, value))
        return f"Operator!$B${len(self.parameters) + 1}"

    def lookup(self, keys: list[Any], values: Any) -> tuple[str, str]:
        """The ranges of a table's keys and of its values."""
        first = len(self.parameters) + 2
        self.parameters += zip(keys, values, strict=True)
        last = len(self.parameters) + 1
        return f"Operator!$A${first}:$A${last}", f"Operator!$B${first}:$B${last}"

    def steps(self, title: str, formulas: list[str]) -> list[str]:
        start = self.first + len(self.formulas)
        self.titles += [title] if len(formulas) == 1 else [f"{name}, {title}" for name in self.criteria]
        self.formulas += formulas
        return [f"{letter(start + place)}#" for place in range(len(formulas))]


def _results(fit: CriteriaFit, write: _Spreadsheet) -> list[str]:
    """The prediction, the note and any label. The steps towards them go to `write`."""
    cells = [f"{letter(place)}#" for place in range(len(fit.names) + len(fit.context))]
    gaps = write.steps("is missing", [_is_gap(*each, write) for each in zip(cells, fit.missing_codes, strict=False)])
    present = write.steps("is given", [f"ISNUMBER({cell})*(1-{gap})" for cell, gap in zip(cells, gaps, strict=False)])
    marks = write.steps("mark", [f"IF({there}=1,{cell},0)" for cell, there in zip(cells, present, strict=False)])
    eta, typed = eta_formula(fit, marks, present, write), [f"({len(marks)}-SUM({gaps[0]}:{present[-1]}))"]
    for each, own, cell in zip(fit.context, covariates.spans(fit.context), cells[len(marks) :], strict=True):
        eta += "+" + write.steps(f"{each.name}, effect", [_effect(each, fit.point["context"][own], cell, write)])[0]
        typed += [] if each.categories else [f'NOT(ISNUMBER({cell}))*(TRIM({cell})<>"")']
    (text,), given = write.steps("cells of text", ["+".join(typed)]), f"SUM({present[0]}:{present[-1]})"
    (score,) = write.steps("score", [f'IF(AND({text}=0,{given}>0),{eta},"")'])
    middle, reach = cell_number(sum(fit.mark_range) / 2), cell_number((0.5 + MARGIN) * np.ptp(fit.mark_range))
    outside = f"SUMPRODUCT({present[0]}:{present[-1]}*(ABS({marks[0]}:{marks[-1]}-{middle})>{reach}))>0"
    note = write.when(
        outside, '"outside the trained range"', write.when(f"{given}<{len(marks)}", '"a mark is missing"', '""')
    )
    note = write.when(f"{text}>0", '"text in place of a number"', write.when(f"{given}=0", '""', note))
    results = [write.when(f"ISNUMBER({score})", prediction_formula(fit, score, write), '""'), note]
    if fit.labelled and isinstance(fit.link, Logit):
        labels, starts = write.lookup(fit.outcome.classes, [-1e300, *fit.link.label_starts()])
        results.append(write.when(f"ISNUMBER({score})", f"INDEX({labels},MATCH({score},{starts},1))", '""'))
    return results


def _is_gap(cell: str, codes: list[float | str], write: _Spreadsheet) -> str:
    coded = (
        f"+SUMPRODUCT({_matches(write.lookup(list(map(level_name, codes)), [None] * len(codes))[0], cell)})"
        if codes
        else ""
    )
    return f'IF((TRIM({cell})=""){coded}>0,1,0)'


def _effect(covariate: Covariate, coefficients: np.ndarray, cell: str, write: _Spreadsheet) -> str:
    if covariate.categories:
        levels, effects = write.lookup(covariate.categories, covariate.columns(covariate.grid()) @ coefficients)
        return f"SUMPRODUCT({_matches(levels, cell)},{effects})"
    knots = np.r_[covariate.knots[0] - 1, covariate.knots, covariate.knots[-1] + 1]
    heights = zip(knots, covariate.columns(pd.Series(knots)) @ coefficients, strict=True)
    line = polyline(cell, knots, [write.parameter(f"{covariate.name} at {x:g}", y) for x, y in heights], write)
    return write.when(f"ISNUMBER({cell})", line, "0")


def _matches(words: str, cell: str) -> str:
    return f'--EXACT(TRIM({words}),IF(ISLOGICAL({cell}),IF({cell},"True","False"),TRIM({cell})))'


def _examples(fit: CriteriaFit) -> tuple[list[list[Any]], list[list[Any]]]:
    """Three rows and their results: the typical marks, and those with the first at its lowest and at its highest."""
    marks = np.tile(fit.typical_marks, (3, 1))
    marks[1:, 0] = fit.mark_range
    for column, codes in zip(marks.T, fit.missing_codes, strict=True):
        column[pd.Series(column).isin(codes)] = np.mean(fit.mark_range)
    eta = NewMarks(fit, marks).eta
    results = [fit.predicted(eta).tolist(), [""] * 3]
    if fit.labelled and isinstance(fit.link, Logit):
        results.append([fit.outcome.classes[place] for place in fit.link.chances(eta).argmax(axis=1)])
    return [[*row, *[None] * len(fit.context)] for row in marks.tolist()], list(map(list, zip(*results, strict=True)))
