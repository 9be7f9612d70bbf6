"""A model of criteria as one SQL query."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ltacore.core import covariates
from ltacore.core.logit import Logit
from ltacore.criteria.fit import CriteriaFit
from ltacore.criteria.operators import TITLES
from ltacore.export.criteria_formulas import eta_formula, prediction_formula
from ltacore.export.sql import Scoring, literal, scoring_query, term_value
from ltacore.measures.pieces import Pieces, Term, context_term

_HEADER = """\
-- Scores each row of a table by the {operator} of its marks.
-- A missing mark {gap}. Text that is no number gives NULL, and so does a row without marks.
"""


def criteria_sql(fit: CriteriaFit, dialect: str | None, table: str, keys: str | Sequence[str]) -> str:
    itself, write = Pieces.through(np.array([0.0, 1.0]), np.array([0.0, 1.0])), _Sql()
    terms = [
        Term(name, 1.0, itself, None, {}, 0.0, 0.0, codes)
        for name, codes in zip(fit.names, fit.missing_codes, strict=True)
    ]
    numbers = range(1, len(terms) + 1)
    # A mark is 0 for a gap and NULL for text, which then spreads to the score.
    read = write.steps(
        "", [f"COALESCE(x{n}, gap{n})" for n in numbers] + [write.when(f"x{n} IS NULL", "0", "1") for n in numbers]
    )
    marks, present = read[: len(terms)], read[len(terms) :]
    score = eta_formula(fit, marks, present, write)
    for each, own in zip(fit.context, covariates.spans(fit.context), strict=True):
        terms.append(context_term(each, fit.point["context"][own]))
        score += f"\n    + {term_value(terms[-1], len(terms))}"
    scoring = Scoring(
        header=_HEADER.format(
            operator=TITLES[fit.operator],
            gap="counts as the mean of the others" if fit.operator == "choquet" else "is left out of its row",
        ),
        terms=terms,
        score=write.when(f"{' + '.join(present)} = 0", "NULL", score),
        prediction=write.when("score IS NULL", "NULL", prediction_formula(fit, "score", write)),
        labels=fit.link if fit.labelled and isinstance(fit.link, Logit) else None,
        steps=write.layers,
    )
    return scoring_query(scoring, dialect, table, keys)


@dataclass
class _Sql:
    layers: list[list[str]] = field(default_factory=list)

    def number(self, value: float) -> str:
        return literal(value)

    def when(self, condition: str, then: str, otherwise: str) -> str:
        return f"CASE WHEN {condition} THEN {then} ELSE {otherwise} END"

    def parameter(self, title: str, value: float) -> str:
        return literal(value)

    def steps(self, title: str, formulas: list[str]) -> list[str]:
        names = [f"step{len(self.layers) + 1}_{number}" for number in range(1, len(formulas) + 1)]
        self.layers.append([f"{formula} AS {name}" for formula, name in zip(formulas, names, strict=True)])
        return names
