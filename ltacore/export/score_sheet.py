"""Formulas as an Excel workbook: each step is a hidden column of the sheet Score, and other sheets hold the numbers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ltacore.export.cells import NOTES, holds_times
from ltacore.export.formulas import Formulas, Input, Pieces, Step, Writer, horner
from ltacore.export.sql import results_of
from ltacore.export.workbook import workbook_bytes, write_guide, write_header, write_table

if TYPE_CHECKING:
    from xlsxwriter import Workbook

_GUIDE = """\
Score: paste your rows over the three examples in the yellow cells, in the order of the headers.
The formulas reach row {last}. For more rows, copy that whole row down. There are no macros.
The note says if a value is missing, new or outside the trained range.
Pieces and Spellings: the exact curves and the levels, which Score's hidden columns read. Leave all of these alone."""
_ROW = "\0"  # in a formula, where the number of its row goes
_DAY = 86_400  # seconds


def default_rows(n_measures: int) -> int:
    return min(1000, 10_000 // n_measures)


def formulas_workbook(
    formulas: Formulas, n_rows: int, guide: Sequence[str], write_summaries: Callable[["Workbook"], None]
) -> bytes:
    """The content of an xlsx file with formulas in `n_rows` rows. The `guide` tells of the family's own sheets."""
    write = SheetWriter(formulas)

    def content(book: "Workbook") -> None:
        _write_score(book, write, formulas, n_rows)
        lookups = {title: write.sheets.pop(title, None) for title in ("Pieces", "Spellings")}
        for title, rows in write.sheets.items():
            write_table(book, title, pd.DataFrame(rows, dtype=object)).set_column(0, 0, 50)
        write_summaries(book)
        for title, found in lookups.items():
            write_table(book, title, pd.DataFrame(found, dtype=object))
        write_guide(book, "\n".join([*formulas.about, _GUIDE.format(last=n_rows + 1), *guide]))

    return workbook_bytes(content)


class SheetWriter(Writer):
    blank = '""'
    is_blank = "NOT(ISNUMBER({}))".format
    as_number = '_xlfn.NUMBERVALUE({},".",",")'.format
    replace_all = "SUBSTITUTE({},{},{})".format
    substring = "MID({},{},{})".format

    def __init__(self, formulas: Formulas) -> None:
        self.sheets: dict[str, list[Mapping[str, Any]]] = {}
        super().__init__(formulas)

    def cell(self, column: Input) -> str:
        self.inputs.append(column)
        return f"{_letter(len(self.inputs) - 1)}{_ROW}"

    def text(self, cell: str) -> str:
        # A spreadsheet writes a boolean in its own language.
        true, false = ('"true"', '"false"') if self.reading else ('"True"', '"False"')
        return f'IF(ISNA({cell}),"#n/a",IFERROR(IF(ISLOGICAL({cell}),IF({cell},{true},{false}),{cell}&""),"#error"))'

    def plain_number(self, column: Input, cell: str, text: str) -> tuple[str, str]:
        if not holds_times(self, column):
            return f"ISNUMBER({cell})", cell
        # A spreadsheet keeps a time in days. A number of more than ten times the longest in training is in seconds.
        in_days = f"ABS({cell})<{self.number(10 * np.abs(column.ends).max() / _DAY)}"
        return f"ISNUMBER({cell})", self.when(in_days, f"{_DAY}*{cell}", cell)

    def position(self, column: Input, text: str, spellings: Mapping[str | float, int]) -> str:
        # A number is stored as one, so that it turns into text as the cell does, with the spreadsheet's decimal mark.
        rows = [{"of": column.name, "spelling": each, "position": place} for each, place in spellings.items()]
        _, spelled, places = self._add("Spellings", rows)
        # MATCH would ignore case, and read * and ? as wildcards.
        return f"SUMPRODUCT(MAX(EXACT(TRIM({spelled}),{text})*{places}))"

    def string(self, text: str) -> str:
        return f"CHAR({ord(text)})" if text in ("\t", "\n") else '"' + text.replace('"', '""') + '"'

    def like(self, text: str, pattern: str) -> str:
        return f'ISNUMBER(SEARCH("^{pattern}^","^"&{text}&"^"))'

    def among(self, text: str, words: Sequence[str]) -> str:
        _, spelled, _ = self._add("Spellings", [{"of": "(words)", "spelling": each, "position": 1} for each in words])
        return f"SUMPRODUCT(--EXACT({spelled},{text}))>0"

    def is_number(self, text: str) -> str:
        # NUMBERVALUE alone takes dates, times and empty text too.
        signs = ",".join(f'"{sign}"' for sign in "0123456789.e+-")
        only_signs = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{{{signs}}},"")))=LEN({text})'
        no_dash = f'ISERROR(FIND("-",SUBSTITUTE({text},"e-","e"),2))'
        return self.every([f'{text}<>""', only_signs, no_dash, f"ISNUMBER({self.as_number(text)})"])

    def cases(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        return "".join(f"IF({condition},{value}," for condition, value in cases) + otherwise + ")" * len(cases)

    def every(self, conditions: Iterable[str]) -> str:
        return f"AND({','.join(conditions)})"

    def some(self, conditions: Iterable[str]) -> str:
        # OR takes only 255 conditions.
        return f"({')+('.join(conditions)})>0"

    def number(self, value: float) -> str:
        return f"({float(value)!r})".upper()

    def parameter(self, sheet: str, row: Mapping[str, Any]) -> str:
        self.sheets.setdefault(sheet, []).append(row)
        return f"{sheet}!$B${len(self.sheets[sheet]) + 1}"

    def pick(self, of: str, position: str, values: Sequence[tuple[Any, Any]]) -> str:
        rows = [{"curve": of, "level": name, "from": None, "width": None, "t^0": value} for name, value in values]
        return f"INDEX({self._add('Pieces', rows)[-1]},1+{position})"

    def piecewise(self, of: str, x: str, pieces: Pieces) -> str:
        rows = [
            {"curve": of, "level": None, "from": start, "width": width} | {f"t^{j}": c for j, c in enumerate(powers)}
            for start, width, powers in zip(pieces.starts, pieces.widths, pieces.coefficients, strict=True)
        ]
        _, _, *columns = self._add("Pieces", rows)
        piece = self.step("piece", f"IFERROR(MATCH({x},{columns[0]},1),1)", of)
        start, width, *coefficients = (f"INDEX({column},{piece})" for column in columns)
        return horner(coefficients, f"({x}-{start})/{width}")

    def note(self) -> str:
        """That of the worst cell."""
        states = "&".join(name for name in self.steps if name.startswith("state"))
        found = self.step("notes", states)
        notes = [(f'ISNUMBER(FIND("{state}",{found}))', f'"{note}"') for state, note in enumerate(NOTES) if note]
        return self.cases(notes[::-1], self.blank)

    def _add(self, sheet: str, rows: list[dict[str, Any]]) -> list[str]:
        """Put rows on a sheet, unless they stand there already, and return the range of each of their columns."""
        present = self.sheets.setdefault(sheet, [])
        starts = (top for top, row in enumerate(present) if row == rows[0] and present[top : top + len(rows)] == rows)
        top = next(starts, len(present))
        present[top : top + len(rows)] = rows
        letters = map(_letter, range(len(rows[0])))
        return [f"{sheet}!${letter}${top + 2}:${letter}${top + len(rows) + 1}" for letter in letters]


def _write_score(book: "Workbook", write: SheetWriter, formulas: Formulas, n_rows: int) -> None:
    """The inputs, the results and the hidden steps. A viewer that does not calculate shows the stored examples."""
    count, examples = len(write.inputs), list(zip(*map(_examples, write.inputs), strict=True))
    stored = [[prediction, "", *others] for prediction, *others in results_of(formulas, examples)]
    prediction, *others = write.results
    is_empty = f"COUNTA(A{_ROW}:{_letter(count - 1)}{_ROW})=0"
    shown = [prediction, Step("note", write.note()), *others]
    columns = [*(Step(title, write.when(is_empty, write.blank, each)) for title, each in shown), *write.steps.values()]
    places = {name: f"{_letter(place)}{_ROW}" for place, name in enumerate(write.steps, count + len(shown))}
    cells = [write.renamed(formula, places) for _, formula in columns]

    sheet = book.add_worksheet("Score")
    write_header(book, sheet, [*(each.name for each in write.inputs), *(title for title, _ in columns)])
    sheet.set_column(count + 1, count + 1, 26)
    sheet.set_column(count + len(shown), count + len(columns) - 1, options={"hidden": True, "level": 1})
    yellow, bold = book.add_format({"bg_color": "#FFF9E0"}), book.add_format({"bold": True})
    for row in range(1, n_rows + 1):
        is_example = row <= len(examples)
        for place, cell in enumerate(examples[row - 1] if is_example else [None] * count):
            (sheet.write_string if isinstance(cell, str) else sheet.write)(row, place, cell, yellow)
        for place, formula in enumerate(cells):
            result = stored[row - 1][place] if is_example and place < len(shown) else ""
            sheet.write_formula(
                row, count + place, formula.replace(_ROW, str(row + 1)), None if place else bold, result
            )


def _examples(column: Input) -> list[Any]:
    """Three cells that need no note."""
    if column.levels:
        return [column.levels[len(column.levels) * third // 3] for third in range(3)]
    low, high = map(float, column.ends)
    numbers = [0.0, 1.0, 1.0] if column.ticks else [low + share * (high - low) for share in (0.25, 0.5, 0.75)]
    return [high if number in column.missing_codes else number for number in numbers]


def _letter(place: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    return xl_col_to_name(place)
