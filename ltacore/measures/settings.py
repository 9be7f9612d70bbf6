"""The estimator's arguments, checked and put in the form that the solvers take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.core.columns import Column, Name, position
from ltacore.core.covariates import level_name
from ltacore.core.generator import LARGEST_POWER, POWERS
from ltacore.core.outcomes import Outcome
from ltacore.errors import InputError, listing, quote
from ltacore.measures.scaling import Measure

HIGHEST_DEGREE = 9
MOST_KNOTS = 60
MOST_COEFFICIENTS = 2400
DIRECTIONS = ("rising", "falling")
# A valley is a peak that is turned upside down, as a falling curve is a rising one.
TURNING = ("peak", "valley")
SHAPES = (*DIRECTIONS, "diminishing", "growing", *TURNING)


class Pin(NamedTuple):
    """The curve of the measure at this position has `value` at `x`, which for a word is its level's position."""

    measure: int
    x: float
    value: float


@dataclass(frozen=True)
class Settings:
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
    shapes: dict[int, str] = field(default_factory=dict)
    tops: dict[int, int] = field(default_factory=dict)
    weight_bounds: dict[int, tuple[float, float]] = field(default_factory=dict)
    pins: list[Pin] = field(default_factory=list)
    # The strength of the pull on each of the `random_effects`, which is always learned.
    shrinkage: list[float] = field(default_factory=list)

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

    def unpinned(self) -> "Settings":
        return replace(self, weight_bounds={}, pins=[])

    def plain(self) -> "Settings":
        """The nearest settings that need only one quick solve."""
        convex = replace(self.unpinned(), lambda_c=0.0, lambda_w=max(self.lambda_w or 0.0, 0.0))
        return replace(convex, solver="nnls", fixed_weights=None, free_ends=True)


def checked_settings(
    params: Mapping[str, Any], names: Sequence[Name], columns: Sequence[Column], outcome: Outcome
) -> Settings:
    """Check the constructor's arguments against a table with these columns."""
    automatic = {name for name in ("n_knots", "smoothness", "lambda_w") if _is_auto(params[name])}
    degree = checks.whole_number(params["degree"], "degree", 1, HIGHEST_DEGREE)
    n_curves = max(sum(not column.levels for column in columns), 1)
    n_knots = _enough_knots(len(columns[0].values), n_curves) if "n_knots" in automatic else params["n_knots"]
    n_knots = checks.whole_number(n_knots, "n_knots", 0, MOST_KNOTS)
    size = sum(len(column.levels) or degree + n_knots for column in columns)
    limits.refuse_above(size, MOST_COEFFICIENTS, "coefficients (measures × (degree + knots), and levels)")
    intervals = _one_of(params["intervals"], "intervals", ("auto", True, False))
    _one_of(params["new_gaps"], "new_gaps", ("blank", "typical"))
    pins, seed = _pins(params["curve_pins"], names, columns), params["random_state"]
    falling, shapes = _shapes(params["directions"], params["shapes"], names, columns)
    settings = Settings(
        degree=degree,
        n_knots=n_knots,
        smoothness=None if "smoothness" in automatic else checks.real_number(params["smoothness"], "smoothness", 0),
        lambda_w=None if "lambda_w" in automatic else checks.real_number(params["lambda_w"], "lambda_w"),
        lambda_c=checks.real_number(params["lambda_c"], "lambda_c", 0),
        falling=[_pinned_direction(pins, index) if way is None else way for index, way in enumerate(falling)],
        free_ends=_flag(params, "free_ends"),
        generator=_generator(params["generator"]),
        solver=_one_of(params["solver"], "solver", ("auto", "convex", "nnls", "cma")),
        even_knots=_one_of(params["knot_placement"], "knot_placement", ("data", "even")) == "even",
        rescale=_flag(params, "rescale"),
        min_slope=checks.real_number(params["min_slope"], "min_slope", 0, 1),
        fixed_weights=_fixed_weights(params["fixed_weights"], names),
        intervals="smoothness" in automatic if intervals == "auto" else bool(intervals),
        seed=int(np.random.default_rng().integers(2**31))
        if seed is None
        else checks.whole_number(seed, "random_state", 0),
        response=checks.switch(params["response"], "response"),
        outcome_range=_outcome_range(params["outcome_range"]),
        robust=_flag(params, "robust"),
        lower_is_better=_flag(params, "lower_is_better"),
        shapes=shapes,
        weight_bounds=_weight_bounds(params["weight_bounds"], names),
        pins=pins,
    )
    if settings.solver == "convex" and not settings.convex:
        raise InputError('A negative lambda_w or a positive lambda_c is not convex. Use solver="cma" or "nnls".')
    if settings.pinned and (not settings.convex or settings.solver == "cma"):
        raise InputError('Pins and bounds need a convex problem: no negative lambda_w, no lambda_c, no solver="cma".')
    if settings.weight_bounds and settings.fixed_weights is not None:
        raise InputError("fixed_weights sets every weight, so it cannot be combined with weight_bounds.")
    if outcome.kind != "number" and not (settings.free_ends and settings.generator in ("auto", "arithmetic")):
        raise InputError('Labels are averaged as log-odds. Another generator, or pinned ends, need outcome="number".')
    return _with_response(settings)


def opinions(settings: Settings, measures: Sequence[Measure]) -> dict[str, Any]:
    """The shapes, bounds, pins and codes in force, as the constructor takes them."""
    shapes = {
        measures[index].name: TURNING[bool(settings.falling[index])] if shape == "peak" else shape
        for index, shape in settings.shapes.items()
    }
    pins: dict[Name, list[tuple[float | str, float]]] = {}
    for index, x, value in settings.pins:
        levels = measures[index].levels
        pins.setdefault(measures[index].name, []).append((levels[int(x)] if levels else x, value))
    return {
        "shapes": shapes or None,
        "weight_bounds": {measures[index].name: ends for index, ends in settings.weight_bounds.items()} or None,
        "curve_pins": pins or None,
        "missing_codes": {each.name: each.missing_codes for each in measures if each.missing_codes} or None,
    }


def missing_codes(given: Any, names: Sequence[Name]) -> list[list[float | str]]:
    """For each measure, the values that stand for a gap. They are given for all, or by column."""
    by_column = given if isinstance(given, Mapping) else dict.fromkeys(names, [] if given is None else given)
    codes: list[list[float | str]] = [[] for _ in names]
    for column, values in by_column.items():
        codes[position(column, names)] = [
            code if isinstance(code, str) else checks.real_number(code, "A code for a missing value")
            for code in ([values] if np.ndim(values) == 0 else values)
        ]
    return codes


def _with_response(settings: Settings) -> Settings:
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
    if given is not None and not isinstance(given, Mapping | pd.Series):
        raise InputError(f"{name} must be a mapping from the measures' names, not {given!r}.")
    return {} if given is None else {position(column, names): value for column, value in given.items()}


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
) -> tuple[list[bool | None], dict[int, str]]:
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


def _fixed_weights(given: Any, names: Sequence[Name]) -> list[float] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping | pd.Series):
        if np.shape(given) != (len(names),):
            raise InputError(f"fixed_weights must give a weight to each of the {len(names)} measures, or name them.")
        given = dict(zip(names, given, strict=True))
    weights = np.zeros(len(names))
    for column, weight in given.items():
        weights[position(column, names)] = checks.real_number(weight, "A fixed weight", 0)
    if not weights.any():
        raise InputError("At least one of the fixed weights must be positive.")
    return (weights / weights.sum()).tolist()


def _weight_bounds(given: Any, names: Sequence[Name]) -> dict[int, tuple[float, float]]:
    return {
        index: _pair((ends, ends) if np.ndim(ends) == 0 else ends, f"The weight of {quote(names[index])}", 0.0, 1.0)
        for index, ends in _by_position(given, "weight_bounds", names).items()
    }


def _pins(given: Any, names: Sequence[Name], columns: Sequence[Column]) -> list[Pin]:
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
            pins.append(Pin(index, float(place), checks.real_number(value, f"A pinned value of {name}")))
    return sorted(pins)


def _pinned_direction(pins: list[Pin], index: int) -> bool | None:
    """Whether a curve falls, if its pins say so."""
    values = [pin.value for pin in pins if pin.measure == index]
    return values[-1] < values[0] if values and values[-1] != values[0] else None
