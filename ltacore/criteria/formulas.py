"""A model of criteria as formulas.

Neither SQL nor a spreadsheet can sort a row with ease, so each mark's weight comes from comparing it with the others.
"""

from itertools import pairwise

import numpy as np

from ltacore.core.logit import Logit
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.new_rows import MARGIN
from ltacore.criteria.operators import LEAST_SHARE, TITLES, Choquet, WeightedOWA
from ltacore.export.cells import read
from ltacore.export.formulas import Input, Pieces, Writer
from ltacore.export.outcome import expected_label, write_label, write_score

GUIDE = [
    "Operator: the numbers that the formulas read. Change one and the predictions follow.",
    "The other sheets describe the operator as it was fitted, and no formula reads them.",
]


def about(fit: CriteriaFit) -> list[str]:
    gap = "counts as the mean of the others" if fit.operator == "choquet" else "is left out of its row"
    if fit.gap_marks:
        gap = f"counts as the mark that such gaps acted like in training, and otherwise {gap}"
    return [
        f"Scores each row by the {TITLES[fit.operator]} of its marks. A missing mark {gap}.",
        "Text that is no number leaves no prediction, and so does a row without marks.",
    ]


def describe(fit: CriteriaFit, write: Writer) -> None:
    (low, high), names = fit.mark_range, list(map(str, fit.names))
    ends = low - MARGIN * (high - low), high + MARGIN * (high - low)
    # A mark in words is its position among them.
    words = dict(write.reading.orders) if write.reading else {}
    cells = [
        read(write, Input(name, words.get(name, ()), ends, ticks=low <= 0 <= typical <= 1, missing_codes=codes))
        for name, typical, codes in zip(names, fit.typical_marks, fit.missing_codes, strict=True)
    ]
    given = [
        write.part("given", write.when(cell.is_gap, write.number(0), write.number(1)), name)
        for name, cell in zip(names, cells, strict=True)
    ]
    operator, marks = fit.operator_at(fit.point), [cell.value for cell in cells]
    for i, mark in fit.gap_marks.items():
        filled = write.when(cells[i].is_gap, _parameter(write, f"a gap in {names[i]}", mark), marks[i])
        marks[i], given[i] = write.part("counted", filled, names[i]), "1"
    if isinstance(operator, Choquet):
        parts = _choquet_parts(write, operator, names, marks, given)
    else:
        parts = _ranked_parts(write, operator, names, marks, given)
    value = " + ".join(write.part("part", part, name) for name, part in zip(names, parts, strict=True))
    slope = fit.point["weights"].sum() / fit.step
    offset = fit.point["intercept"][0] - slope * fit.origin
    eta = f"{_parameter(write, 'offset', offset)} + {_parameter(write, 'slope', slope)} * ({value})"
    unusable = [write.every(cell.is_gap for cell in cells), *(cell.unusable() for cell in cells)]
    unusable += [cell.is_new for name, cell in zip(names, cells, strict=True) if name in words]
    score = write_score(write, eta, unusable, fit.context, fit.point.get("context", np.empty(0)))

    if isinstance(link := fit.link, Logit):
        prediction = expected_label(write, link, score)
    else:
        prediction = write.piecewise("(response)", score, Pieces.through(*link))
    write.result("prediction", prediction, unless=write.is_blank(score))
    if isinstance(link, Logit) and fit.labelled:
        write_label(write, link, score)


def _ranked_parts(
    write: Writer, operator: WeightedOWA, names: list[str], marks: list[str], given: list[str]
) -> list[str]:
    held = [
        write.part("share", f"{_parameter(write, f'share of {name}', share + LEAST_SHARE)} * {there}", name)
        for name, share, there in zip(names, operator.shares, given, strict=True)
    ]
    total = write.step("shares", _not_zero(write, " + ".join(held)))
    if len(operator.heights) == 2:
        return [f"{share} / {total} * {mark}" for share, mark in zip(held, marks, strict=True)]
    knots = np.linspace(0, 1, len(operator.heights))
    heights = [_parameter(write, f"BUM function at {x:.3g}", q) for x, q in zip(knots, operator.heights, strict=True)]

    def bum(kind: str, shares: list[str], name: str) -> str:
        """The BUM function at these shares, times the total. Dividing first would cost SQL one more subquery."""
        x = write.step(kind, f"{len(knots) - 1} * ({' + '.join(shares)})", name)
        rises = []
        for piece, (lower, upper) in enumerate(pairwise(heights)):
            ends = [(f"{x} < {piece} * {total}", "0"), (f"{x} > {piece + 1} * {total}", total)]
            rises.append(f"({upper} - {lower}) * {write.cases(ends, f'({x} - {piece} * {total})')}")
        return write.part("bum", " + ".join(rises), name)

    parts = []
    for i, (name, mark) in enumerate(zip(names, marks, strict=True)):
        # Of two marks that tie, the earlier criterion's comes first.
        others = (j for j in range(len(marks)) if j != i)
        lower = [write.when(f"{marks[j]} {'<=' if j < i else '<'} {mark}", held[j], "0") for j in others]
        weight = f"({bum('upto', [*lower, held[i]], name)} - {bum('below', lower, name)}) / {total}"
        parts.append(f"{weight} * {mark}")
    return parts


def _choquet_parts(
    write: Writer, operator: Choquet, names: list[str], values: list[str], given: list[str]
) -> list[str]:
    total = " + ".join(f"{there} * {value}" for there, value in zip(given, values, strict=True))
    mean = write.step("mean", f"({total}) / {_not_zero(write, ' + '.join(given))}")
    marks = [
        write.part("filled", write.when(f"{there} = 0", mean, value), name)
        for name, there, value in zip(names, given, values, strict=True)
    ]
    parts = []
    for i, (name, mark) in enumerate(zip(names, marks, strict=True)):
        terms = [f"{_parameter(write, f'coefficient of {name}', operator.singles[i])} * {mark}"]
        for j in range(i):
            coefficient = _parameter(write, f"coefficient of the lower of {names[j]} and {name}", operator.pairs[i, j])
            terms.append(f"{coefficient} * {write.when(f'{marks[j]} < {mark}', marks[j], mark)}")
        parts.append(" + ".join(terms))
    return parts


def _parameter(write: Writer, title: str, value: float) -> str:
    return write.parameter("Operator", {"parameter": title, "value": value})


def _not_zero(write: Writer, divisor: str) -> str:
    """A row without marks gets no prediction, but its steps must not fail."""
    return write.when(f"{divisor} = 0", "1", divisor)
