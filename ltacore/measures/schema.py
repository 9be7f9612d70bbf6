"""What a model file holds of a calibrated mean, and the conversions to and from the fitted state.

The schemas are the file format, and know nothing of the solvers. Version 1 is frozen. Version 3 is version 2 with
more fields, whose defaults leave older files as they were.
"""

from typing import Any, Literal

import numpy as np
from msgspec import Struct, field

from ltacore.core.answers import Judged
from ltacore.core.covariates import Covariate
from ltacore.core.logit import Logit
from ltacore.core.outcomes import Outcome
from ltacore.core.splines import Basis
from ltacore.export.schema import SavedBasis, SavedCovariate, SavedJudged, copied, decoded
from ltacore.measures.generator import Generator
from ltacore.measures.mean import Layout, Mean
from ltacore.measures.noise import NoiseLevels
from ltacore.measures.scaling import Measure
from ltacore.measures.settings import CurvePoint, MeasureSettings
from ltacore.measures.state import Record, State, WildCells
from ltacore.measures.terms import centred, oriented


class MeasureV1(Struct):
    name: str | int
    low: float
    high: float
    basis: SavedBasis
    eased: np.ndarray
    counts: np.ndarray


class GeneratorV1(Struct):
    kind: Literal["linear", "power", "spline"]
    anchors: tuple[float, float]
    shape: np.ndarray
    knots: np.ndarray
    learned: bool = False


class MeanV1(Struct):
    measures: list[MeasureV1]
    falling: list[bool]
    generator: GeneratorV1
    base: float
    rises: np.ndarray


class SettingsV1(Struct):
    degree: int
    n_knots: int
    smoothness: float | None
    lambda_w: float | None
    lambda_c: float
    falling: list[bool | None]
    free_ends: bool
    generator: str | float
    solver: str
    even_knots: bool
    rescale: bool
    min_slope: float
    fixed_weights: list[float] | None
    intervals: bool
    seed: int


class StateV1(Struct):
    mean: MeanV1
    settings: SettingsV1
    gram: np.ndarray
    count: float
    variance: float
    residuals: np.ndarray
    by_name: bool
    converged: bool


class MeasureV2(MeasureV1):
    typical: np.ndarray
    levels: list[str] = []
    category: bool = False
    gaps: int = 0
    missing_codes: list[float | str] = []


class OutcomeV2(Struct):
    kind: Literal["number", "binary", "ordered"] = "number"
    classes: list[str | bool | int | float] = []
    levels: list[float] = []


class BlocksV2(Struct):
    """The parameters: of the measures' terms, of the context's, and for labels the gaps between the cutpoints."""

    base: float
    rises: np.ndarray
    offsets: np.ndarray
    context: np.ndarray
    gaps: np.ndarray


class SettingsV2(SettingsV1):
    response: bool = False
    robust: bool = False
    lower_is_better: bool = False
    shapes: dict[int, Literal["diminishing", "growing", "peak"]] = {}
    tops: dict[int, int] = {}
    weight_bounds: dict[int, tuple[float, float]] = {}
    pins: list[tuple[int, float, float]] = []
    shrinkage: list[float] = []
    given_directions: list[int] = []


class NoiseV2(Struct):
    quantiles: np.ndarray
    predictions: np.ndarray
    levels: np.ndarray
    gap_factor: float


class WildCellsV2(Struct):
    measure: int
    count: int
    positions: list[int]
    values: list[float]


class RecordV2(Struct):
    rows: int
    groups: int = 0
    shared: float = 0.0
    duplicates: int = 0
    wild: list[WildCellsV2] = []
    notes: list[str] = []


class SavedState(Struct):
    measures: list[MeasureV2]
    falling: list[bool]
    generator: GeneratorV1 | None  # None for labels, which have the logit
    blocks: BlocksV2
    settings: SettingsV2
    gram: np.ndarray
    count: float
    variance: float
    noise: NoiseV2
    spreads: np.ndarray
    reach: np.ndarray
    record: RecordV2
    by_name: bool
    converged: bool
    context: list[SavedCovariate] = []
    outcome: OutcomeV2 = field(default_factory=OutcomeV2)
    floor: float | None = None
    ceiling: float | None = None
    turnable: list[bool] | None = None
    # Empty if the rows are taken as independent and their noise as equal.
    scatter: np.ndarray = field(default_factory=lambda: np.empty(0))
    judged: SavedJudged | None = None


def restored(content: Any, version: int) -> State:
    return _from_v1(decoded(content, StateV1)) if version == 1 else _state(decoded(content, SavedState))


def _from_v1(old: StateV1) -> State:
    """What version 1 did not record is worked out from its Gram matrix."""
    blank = Layout(
        [copied(Measure, each, basis=copied(Basis, each.basis), typical=np.empty(0)) for each in old.mean.measures]
    )
    size = blank.size + 2 + len(old.mean.generator.shape) * old.mean.generator.learned
    if old.gram.shape != (size, size) or old.mean.rises.shape != (blank.size,) or old.mean.rises.min() < 0:
        raise ValueError("the curves do not match their measures")
    typical = oriented(old.gram, blank, old.mean.falling)[0, -blank.size - 1 : -1] / old.gram[0, 0]
    layout = Layout(
        [copied(Measure, each, typical=typical[span]) for each, span in zip(blank.measures, blank.rises, strict=True)]
    )
    mean = Mean(layout, old.mean.falling, copied(Generator, old.mean.generator), old.mean.base, old.mean.rises)
    covariance = centred(old.gram, layout) / old.gram[0, 0]
    variances = [
        mean.rises(index) @ covariance[span, span] @ mean.rises(index) for index, span in enumerate(layout.rises)
    ]
    unknowns = np.r_[mean.base, np.zeros(mean.generator.n_learned), mean.coefficients, -1.0]
    in_sample = max(float(unknowns @ old.gram @ unknowns), 0.0) / max(old.count - len(layout.measures) - 1, 1)
    return State(
        mean=mean,
        settings=copied(MeasureSettings, old.settings),
        outcome=Outcome(),
        gram=old.gram,
        count=old.count,
        variance=old.variance if old.settings.intervals else in_sample,
        noise=NoiseLevels(old.residuals),
        spreads=np.sqrt(np.maximum(variances, 0.0)),
        reach=mean.pooled_ends,
        turnable=None,
        scatter=None,
        record=Record(round(old.count)),
        by_name=old.by_name,
        converged=old.converged,
    )


def _state(saved: SavedState) -> State:
    blocks, outcome = saved.blocks, copied(Outcome, saved.outcome)
    measures = [copied(Measure, each, basis=copied(Basis, each.basis)) for each in saved.measures]
    layout = Layout(measures, [copied(Covariate, each) for each in saved.context])
    generator = Logit(outcome, blocks.gaps) if saved.generator is None else copied(Generator, saved.generator)
    limits = -np.inf if saved.floor is None else saved.floor, np.inf if saved.ceiling is None else saved.ceiling
    coefficients = np.concatenate([blocks.rises, blocks.offsets, blocks.context])
    return copied(
        State,
        saved,
        mean=Mean(layout, saved.falling, generator, blocks.base, coefficients, limits),
        settings=copied(
            MeasureSettings,
            saved.settings,
            pins=[CurvePoint(*pin) for pin in saved.settings.pins],
            outcome_range=limits,
        ),
        outcome=outcome,
        judged=saved.judged and copied(Judged, saved.judged),
        noise=copied(NoiseLevels, saved.noise),
        scatter=saved.scatter if saved.scatter.size else None,
        record=copied(Record, saved.record, wild=[copied(WildCells, each) for each in saved.record.wild]),
    )


def saved(state: State) -> SavedState:
    mean, g = state.mean, state.mean.generator
    rises, offsets, context = np.split(mean.coefficients, [mean.layout.n_rises, mean.layout.context.start])
    floor, ceiling = (float(end) if np.isfinite(end) else None for end in mean.limits)
    return copied(
        SavedState,
        state,
        measures=[copied(MeasureV2, each, basis=copied(SavedBasis, each.basis)) for each in mean.measures],
        falling=mean.falling,
        generator=None if isinstance(g, Logit) else copied(GeneratorV1, g),
        blocks=BlocksV2(mean.base, rises, offsets, context, g.shape if isinstance(g, Logit) else np.empty(0)),
        settings=copied(SettingsV2, state.settings),
        noise=copied(NoiseV2, state.noise),
        record=copied(RecordV2, state.record, wild=[copied(WildCellsV2, each) for each in state.record.wild]),
        context=[copied(SavedCovariate, each) for each in mean.layout.covariates],
        outcome=copied(OutcomeV2, state.outcome),
        judged=state.judged and copied(SavedJudged, state.judged),
        floor=floor,
        ceiling=ceiling,
        scatter=np.empty(0) if state.scatter is None else state.scatter,
    )
