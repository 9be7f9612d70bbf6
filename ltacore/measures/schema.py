"""What a model file holds of a calibrated mean, and the conversions to and from the fitted state.

The plain records within it are saved field by field, so their names are part of the format. Each version has the
fields of the one before, and new ones whose defaults leave older files as they were.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct, field

from ltacore.core.answers import Judged
from ltacore.core.covariates import Covariate
from ltacore.core.logit import Logit
from ltacore.core.outcomes import Outcome
from ltacore.export.schema import copied, decoded
from ltacore.measures.generator import Generator
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.noise import NoiseLevels
from ltacore.measures.scaling import Measure
from ltacore.measures.settings import MeasureSettings
from ltacore.measures.state import Record, State
from ltacore.measures.terms import centred, oriented


class MeanV1(Struct):
    measures: list[Measure]
    falling: list[bool]
    generator: Generator
    base: float
    rises: np.ndarray


class StateV1(Struct):
    mean: MeanV1
    settings: MeasureSettings
    gram: np.ndarray
    count: float
    variance: float
    residuals: np.ndarray
    by_name: bool
    converged: bool


class Blocks(Struct):
    """The parameters: of the measures' terms, of the context's, and for labels the gaps between the cutpoints."""

    base: float
    rises: np.ndarray
    offsets: np.ndarray
    context: np.ndarray
    gaps: np.ndarray


class SavedState(Struct):
    measures: list[Measure]
    falling: list[bool]
    generator: Generator | None  # None for labels, which have the logit
    blocks: Blocks
    settings: MeasureSettings
    gram: np.ndarray
    count: float
    variance: float
    noise: NoiseLevels
    spreads: np.ndarray
    reach: np.ndarray
    record: Record
    by_name: bool
    converged: bool
    context: list[Covariate] = []
    outcome: Outcome = field(default_factory=Outcome)
    floor: float | None = None
    ceiling: float | None = None
    turnable: list[bool] | None = None
    # Empty if the rows are taken as independent and their noise as equal.
    scatter: np.ndarray = field(default_factory=lambda: np.empty(0))
    judged: Judged | None = None


def restored(content: Any, version: int) -> State:
    return _from_v1(decoded(content, StateV1)) if version == 1 else _state(decoded(content, SavedState))


def _from_v1(old: StateV1) -> State:
    """What version 1 did not record is worked out from its Gram matrix."""
    blank = Layout(old.mean.measures)
    size = blank.size + 2 + old.mean.generator.n_learned
    if old.gram.shape != (size, size) or old.mean.rises.shape != (blank.size,) or old.mean.rises.min() < 0:
        raise ValueError("the curves do not match their measures")
    typical = oriented(old.gram, blank, old.mean.falling)[0, -blank.size - 1 : -1] / old.gram[0, 0]
    layout = Layout(
        [replace(each, typical=typical[span]) for each, span in zip(blank.measures, blank.rises, strict=True)]
    )
    mean = Mean(layout, old.mean.falling, old.mean.generator, old.mean.base, old.mean.rises)
    covariance = centred(old.gram, layout) / old.gram[0, 0]
    variances = [
        mean.rises(index) @ covariance[span, span] @ mean.rises(index) for index, span in enumerate(layout.rises)
    ]
    unknowns = np.append(mean.unknowns(), -1.0)
    in_sample = max(float(unknowns @ old.gram @ unknowns), 0.0) / max(old.count - len(layout.measures) - 1, 1)
    return copied(
        State,
        old,
        mean=mean,
        outcome=Outcome(),
        variance=old.variance if old.settings.intervals else in_sample,
        noise=NoiseLevels(old.residuals),
        spreads=np.sqrt(np.maximum(variances, 0.0)),
        reach=mean.pooled_ends,
        turnable=None,
        scatter=None,
        record=Record(round(old.count)),
    )


def _state(saved: SavedState) -> State:
    blocks, layout = saved.blocks, Layout(saved.measures, saved.context)
    generator = saved.generator or Logit(saved.outcome, blocks.gaps)
    limits = -np.inf if saved.floor is None else saved.floor, np.inf if saved.ceiling is None else saved.ceiling
    coefficients = np.concatenate([blocks.rises, blocks.offsets, blocks.context])
    return copied(
        State,
        saved,
        mean=Mean(layout, saved.falling, generator, blocks.base, coefficients, limits),
        settings=replace(saved.settings, outcome_range=limits),
        scatter=saved.scatter if saved.scatter.size else None,
    )


def saved(state: State) -> SavedState:
    mean, g = state.mean, state.mean.generator
    rises, offsets, context = np.split(mean.coefficients, [mean.layout.n_rises, mean.layout.context.start])
    floor, ceiling = (float(end) if np.isfinite(end) else None for end in mean.limits)
    return copied(
        SavedState,
        state,
        measures=mean.measures,
        falling=mean.falling,
        generator=None if g.kind == "logit" else g,
        blocks=Blocks(mean.base, rises, offsets, context, g.shape if g.kind == "logit" else np.empty(0)),
        settings=replace(state.settings, outcome_range=None),  # JSON has no infinity
        context=state.context,
        floor=floor,
        ceiling=ceiling,
        scatter=np.empty(0) if state.scatter is None else state.scatter,
    )
