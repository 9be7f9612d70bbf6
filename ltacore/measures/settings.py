"""The estimator's arguments, checked and put in the form that the solvers take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.core.columns import Column, Name, position
from ltacore.core.covariates import level_name
from ltacore.core.outcomes import Outcome
from ltacore.core.pins import Pin, by_name, shares
from ltacore.errors import InputError, listing, quote
from ltacore.measures.generator import LARGEST_POWER, POWERS
from ltacore.measures.scaling import Measure

HIGHEST_DEGREE = 9
MOST_KNOTS = 60
MOST_COEFFICIENTS = 2400
DIRECTIONS = ("rising", "falling")
# A valley is a peak that is turned upside down, as a falling curve is a rising one.
TURNING = ("peak", "valley")
SHAPES = (*DIRECTIONS, "diminishing", "growing", *TURNING)


class CurvePoint(NamedTuple):
    """The curve of the measure at this position has `value` at `x`, which for a word is its level's position."""

    measure: int
    x: float
    value: float


@dataclass(frozen=True)
class MeasureSettings:
    """None stands for a value that is still to be learned."""

    degree: int
    n_knots: int
    smoothness: float | None
    lambda_w: float | None
    lambda_c: float
    falling: list[bool | None]
    free_ends: bool
    generator: str | float  # "auto" until it is chosen
    solver: str
    even_knots: bool
    rescale: bool
    min_slope: float
    fixed_weights: list[float] | None
    intervals: bool
    seed: int
    # Whether the generator is a response curve, around which the noise may follow the prediction.
    response: bool | None = False
    outcome_range: tuple[float, float] | None = (-np.inf, np.inf)
    robust: bool = False
    lower_is_better: bool = False
    # By the measure's position: "diminishing", "growing" or "peak", and a peak's number of rises before its top.
    shapes: dict[int, Literal["diminishing", "growing", "peak"]] = field(default_factory=dict)
    tops: dict[int, int] = field(default_factory=dict)
    weight_bounds: dict[int, tuple[float, float]] = field(default_factory=dict)
    pins: list[CurvePoint] = field(default_factory=list)
    # The strength of the pull on each of the `random_effects`, which is always learned.
    shrinkage: list[float] = field(default_factory=list)
    given_directions: list[int] = field(default_factory=list)  # the measures whose direction is a pin

    @property
    def convex(self) -> bool:
        return self.lambda_c == 0 and (self.lambda_w or 0) >= 0

    @property
    def pinned(self) -> bool:
        return bool(self.weight_bounds or self.pins)

    @property
    def by_weights(self) -> bool:
        """Whether the solver must know the weights, to constrain them or to search over them."""
        searched = not self.convex or self.solver == "cma"
        return self.pinned or searched or self.fixed_weights is not None or not self.free_ends

    def unpinned(self) -> "MeasureSettings":
        return replace(self, weight_bounds={}, pins=[])

    def plain(self) -> "MeasureSettings":
        """The nearest settings that need only one quick solve."""
        convex = replace(self.unpinned(), lambda_c=0.0, lambda_w=max(self.lambda_w or 0.0, 0.0))
        return replace(convex, solver="nnls", fixed_weights=None, free_ends=True)


def checked_settings(
    params: Mapping[str, Any], names: Sequence[Name], columns: Sequence[Column], outcome: Outcome
) -> MeasureSettings:
    """Check the constructor's arguments against a table with these columns."""
    smoothness = None if _is_auto(params["smoothness"]) else checks.real_number(params["smoothness"], "smoothness", 0)
    degree = checks.whole_number(params["degree"], "degree", 1, HIGHEST_DEGREE)
    n_curves = max(sum(not column.levels for column in columns), 1)
    n_knots = _enough_knots(len(columns[0].values), n_curves) if _is_auto(params["n_knots"]) else params["n_knots"]
    n_knots = checks.whole_number(n_knots, "n_knots", 0, MOST_KNOTS)
    size = sum(len(column.levels) or degree + n_knots for column in columns)
    limits.refuse_above(size, MOST_COEFFICIENTS, "coefficients (measures × (degree + knots), and levels)")
    intervals = checks.switch(params["intervals"], "intervals")
    _one_of(params["new_gaps"], "new_gaps", ("blank", "typical"))
    pins, seed = _pins(params["curve_pins"], names, columns), params["random_state"]
    falling, shapes = _shapes(params["directions"], params["shapes"], names, columns)
    settings = MeasureSettings(
        degree=degree,
        n_knots=n_knots,
        smoothness=smoothness,
        lambda_w=None if _is_auto(params["lambda_w"]) else checks.real_number(params["lambda_w"], "lambda_w"),
        lambda_c=checks.real_number(params["lambda_c"], "lambda_c", 0),
        falling=[_pinned_direction(pins, index) if way is None else way for index, way in enumerate(falling)],
        free_ends=_flag(params, "free_ends"),
        generator=_generator(params["generator"]),
        solver=_one_of(params["solver"], "solver", ("auto", "convex", "nnls", "cma")),
        even_knots=_one_of(params["knot_placement"], "knot_placement", ("data", "even")) == "even",
        rescale=_flag(params, "rescale"),
        min_slope=checks.real_number(params["min_slope"], "min_slope", 0, 1),
        fixed_weights=_fixed_weights(params["fixed_weights"], names),
        intervals=smoothness is None if intervals is None else intervals,
        seed=checks.whole_number(np.random.default_rng().integers(2**31) if seed is None else seed, "random_state", 0),
        response=checks.switch(params["response"], "response"),
        outcome_range=_outcome_range(params["outcome_range"]),
        robust=_flag(params, "robust"),
        lower_is_better=_flag(params, "lower_is_better"),
        shapes=shapes,
        weight_bounds=_weight_bounds(params["weight_bounds"], names),
        pins=pins,
        given_directions=_given_directions(params, names, columns),
    )
    if settings.solver == "convex" and not settings.convex:
        raise InputError('A negative lambda_w or a positive lambda_c is not convex. Use solver="cma" or "nnls".')
    if settings.pinned and (not settings.convex or settings.solver == "cma"):
        raise InputError(
            "Pins and bounds need a convex problem, so they cannot go with concentrated weights or even steps.",
            advice='Use no negative lambda_w, no lambda_c, no solver="cma".',
        )
    if settings.weight_bounds and settings.fixed_weights is not None:
        raise InputError("fixed_weights sets every weight, so it cannot be combined with weight_bounds.")
    if outcome.kind != "number" and not (settings.free_ends and settings.generator in ("auto", "arithmetic")):
        raise InputError(
            "Labels are averaged as log-odds. Another kind of mean, or ends that are not free, need a number.",
            advice='Use outcome="number".',
        )
    return _with_response(settings)


def pins_of(settings: MeasureSettings, measures: Sequence[Measure]) -> Iterator[Pin]:
    """All that was set by hand."""
    names, falling = [measure.name for measure in measures], [bool(each) for each in settings.falling]
    for index in settings.given_directions:
        yield Pin("shape", names[index], DIRECTIONS[falling[index]])
    for index, shape in settings.shapes.items():
        yield Pin("shape", names[index], TURNING[falling[index]] if shape == "peak" else shape)
    fixed = {index: (weight, weight) for index, weight in enumerate(settings.fixed_weights or ())}
    for index, ends in (fixed | settings.weight_bounds).items():
        yield Pin("weight", names[index], ends)
    for index, x, value in settings.pins:
        yield Pin("curve", names[index], value, measures[index].levels[int(x)] if measures[index].levels else x)


def opinions(settings: MeasureSettings, measures: Sequence[Measure]) -> dict[str, Any]:
    """The shapes, bounds, pins and codes in force, as the constructor takes them."""
    found: dict[str, dict[Name, Any]] = {"shape": {}, "weight": {}, "curve": {}}
    for kind, name, value, at in pins_of(replace(settings, fixed_weights=None, given_directions=[]), measures):
        found[kind][name] = [*found[kind].get(name, []), (at, value)] if kind == "curve" else value
    return {
        "shapes": found["shape"] or None,
        "weight_bounds": found["weight"] or None,
        "curve_pins": found["curve"] or None,
        "missing_codes": {each.name: each.missing_codes for each in measures if each.missing_codes} or None,
    }


def _with_response(settings: MeasureSettings) -> MeasureSettings:
    """Only a fit whose smoothness and ends are left to the data looks for a response curve or for limits."""
    by_hand = settings.smoothness is not None or settings.fixed_weights is not None or not settings.free_ends
    by_hand = by_hand or not settings.convex or settings.generator != "auto"
    response = False if settings.response is None and by_hand else settings.response
    if response is not False:
        return settings
    generator = "arithmetic" if settings.generator == "auto" else settings.generator
    outcome_range = settings.outcome_range or (-np.inf, np.inf)
    return replace(settings, response=False, generator=generator, outcome_range=outcome_range)


def _enough_knots(n_rows: int, n_measures: int) -> int:
    """Plenty of knots, since smoothing sets the flexibility. Wide and very long tables get fewer, for speed."""
    affordable = min(220 // n_measures - 3, 18 if n_rows * n_measures <= 500_000 else 10)
    return max(1, min(round(n_rows**0.5), affordable))


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _one_of(value: Any, name: str, choices: tuple) -> Any:
    if not np.isscalar(value) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def _flag(params: Mapping[str, Any], name: str) -> bool:
    return bool(_one_of(params[name], name, (True, False)))


def _by_position(given: Any, name: str, names: Sequence[Name]) -> dict[int, Any]:
    return by_name(given, name, lambda column: position(column, names))


def _pair(given: Any, name: str, low: float, high: float) -> tuple[float, float]:
    """Two ends in order, of which None leaves one open."""
    if np.shape(given) != (2,):
        raise InputError(f"{name} must be a pair (lowest, highest), not {given!r}.")
    first = low if given[0] is None else checks.real_number(given[0], f"{name}: the lowest", low, high)
    return first, high if given[1] is None else checks.real_number(given[1], f"{name}: the highest", first, high)


def _generator(given: Any) -> str | float:
    if isinstance(given, str):
        return _one_of(given, "generator", ("auto", *POWERS, "power", "spline"))
    return checks.real_number(given, "A generator's power", -LARGEST_POWER, LARGEST_POWER)


def _outcome_range(given: Any) -> tuple[float, float] | None:
    if _is_auto(given):
        return None
    return _pair((None, None) if given is None else given, "outcome_range", -np.inf, np.inf)


def _shapes(
    directions: Any, given: Any, names: Sequence[Name], columns: Sequence[Column]
) -> tuple[list[bool | None], dict[int, Any]]:
    """Whether each measure falls, if that is given, and the shapes that say more than that."""
    categories = [bool(column.levels) and not column.ordered for column in columns]
    if not isinstance(directions, Mapping | pd.Series):
        directions = dict.fromkeys(names, directions)
    falling: list[bool | None] = [None] * len(names)
    for index, direction in _by_position(directions, "directions", names).items():
        _one_of(direction, "A direction", ("auto", *DIRECTIONS))
        falling[index] = None if direction == "auto" else direction == "falling"
    shapes = {}
    for index, shape in _by_position(given, "shapes", names).items():
        if _one_of(shape, "A shape", ("auto", *SHAPES)) == "auto":
            continue
        if categories[index]:
            raise InputError(f"{quote(names[index])} is a category, which has no order and so no shape.")
        if shape in DIRECTIONS and falling[index] not in (None, shape == "falling"):
            raise InputError(f"{quote(names[index])} cannot be both rising and falling.")
        if shape in (*DIRECTIONS, *TURNING):
            falling[index] = shape in ("falling", "valley")
        if shape not in DIRECTIONS:
            shapes[index] = "peak" if shape in TURNING else shape
    return [False if category else way for category, way in zip(categories, falling, strict=True)], shapes


def _given_directions(params: Mapping[str, Any], names: Sequence[Name], columns: Sequence[Column]) -> list[int]:
    """Beside a given smoothness, `directions` are part of a manual fit's settings, as in `paper()`, and no pins."""
    directions = params["directions"] if _is_auto(params["smoothness"]) else "auto"
    falling, shapes = _shapes(directions, params["shapes"], names, columns)
    curves = (index for index, column in enumerate(columns) if column.ordered or not column.levels)
    return [index for index in curves if falling[index] is not None and shapes.get(index) != "peak"]


def _fixed_weights(given: Any, names: Sequence[Name]) -> list[float] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping | pd.Series):
        if np.shape(given) != (len(names),):
            raise InputError(f"fixed_weights must give a weight to each of the {len(names)} measures, or name them.")
        given = dict(zip(names, given, strict=True))
    weights = _by_position(given, "fixed_weights", names)
    return shares((weights.get(index, 0.0) for index in range(len(names))), "fixed").tolist()


def _weight_bounds(given: Any, names: Sequence[Name]) -> dict[int, tuple[float, float]]:
    return {
        index: _pair((ends, ends) if np.ndim(ends) == 0 else ends, f"The weight of {quote(names[index])}", 0.0, 1.0)
        for index, ends in _by_position(given, "weight_bounds", names).items()
    }


def _pins(given: Any, names: Sequence[Name], columns: Sequence[Column]) -> list[CurvePoint]:
    pins = []
    for index, points in _by_position(given, "curve_pins", names).items():
        name, levels = quote(names[index]), columns[index].levels
        pairs = list(points.items()) if isinstance(points, Mapping | pd.Series) else points
        if np.size(pairs) and np.shape(pairs)[1:] != (2,):
            raise InputError(f"The pins of {name} must map each point to the curve's value there, not {points!r}.")
        for x, value in pairs:
            if levels and level_name(x) not in levels:
                raise InputError(f"{name} has no level {quote(x)} to pin. Its levels are {listing(levels)}.")
            place = levels.index(level_name(x)) if levels else checks.real_number(x, f"A pinned point of {name}")
            pins.append(CurvePoint(index, float(place), checks.real_number(value, f"A pinned value of {name}")))
    return sorted(pins)


def _pinned_direction(pins: list[CurvePoint], index: int) -> bool | None:
    """Whether a curve falls, if its pins say so."""
    values = [pin.value for pin in pins if pin.measure == index]
    return values[-1] < values[0] if values and values[-1] != values[0] else None
