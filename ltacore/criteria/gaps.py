"""What a missing mark stands for, where it is not missing by chance.

If low marks are the ones left blank, the marks that remain overstate their row. Leaning towards the lowest of them
would make up for that, and a mean would seem to be no mean.
"""

import numpy as np
from scipy.special import chdtrc

from ltacore.core import laplace
from ltacore.core.laplace import Mode
from ltacore.core.penalised import Request
from ltacore.core.priors import Normal
from ltacore.core.problem import Block, Problem
from ltacore.core.terms import Linear, Sum
from ltacore.criteria.candidates import Candidate, Candidates

_BY_CHANCE = 0.01


def gap_marks(table: Candidates) -> dict[int, float]:
    """For each criterion with gaps, the mark that they act like. Empty unless a mean that leaves them out misses."""
    gaps = np.isnan(table.marks)
    if not len(gappy := np.flatnonzero(gaps.any(axis=0))):
        return {}
    residuals = table.y - table.fit(Candidate("mean", False)).mode.at.local.value
    marks = np.c_[np.nan_to_num(table.marks), gaps[:, gappy]]
    if chdtrc(len(gappy), np.sum(table.regression(marks[:, -len(gappy) :], residuals)[1] ** 2)) > _BY_CHANCE:
        return {}
    slopes, shifts = np.split(table.regression(marks, table.y)[0], [gaps.shape[1]])
    found = table.origin + table.step * np.divide(shifts, slopes[gappy], out=0 * shifts, where=slopes[gappy] > 0)
    found = found.clip(np.nanmin(table.rows.marks), np.nanmax(table.rows.marks))
    return dict(zip(gappy.tolist(), found.tolist(), strict=True))


def with_doubtful_gaps(best: Mode, gaps: np.ndarray) -> Mode:
    """The fit in which each column of filled `gaps` may shift η, so that draws do not take their marks for known."""
    problem, shifts = best.problem, Block("gap shifts", Normal(10.0))
    term, start = Sum([problem.term, Linear(shifts.name, 1.0 * gaps)]), {shifts.name: np.zeros(gaps.shape[1])}
    wider = Problem([shifts, *problem.blocks], term, problem.likelihood, best.at.values | start)
    return laplace.mode(wider, Request(best.ridges, centres=best.centres))
