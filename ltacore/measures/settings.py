"""The estimator's arguments, checked and put in the form that the solvers take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, limits
from ltacore.errors import InputError
from ltacore.measures.columns import Name, position
from ltacore.measures.generator import LARGEST_POWER, POWERS

HIGHEST_DEGREE = 9
MOST_KNOTS = 60
MOST_RISES = 2400
DIRECTIONS = ("rising", "falling")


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
    generator: str | float
    solver: str
    even_knots: bool
    rescale: bool
    min_slope: float
    fixed_weights: list[float] | None
    intervals: bool
    seed: int

    @property
    def convex(self) -> bool:
        return self.lambda_c == 0 and (self.lambda_w or 0) >= 0


def checked_settings(params: Mapping[str, Any], names: Sequence[Name], n_rows: int) -> Settings:
    """Check the constructor's arguments against a table with these columns."""
    automatic = {name for name in ("n_knots", "smoothness", "lambda_w") if _is_auto(params[name])}
    degree = checks.whole_number(params["degree"], "degree", 1, HIGHEST_DEGREE)
    n_knots = _enough_knots(n_rows, len(names)) if "n_knots" in automatic else params["n_knots"]
    n_knots = checks.whole_number(n_knots, "n_knots", 0, MOST_KNOTS)
    limits.refuse_above((degree + n_knots) * len(names), MOST_RISES, "coefficients (measures × (degree + knots))")
    generator = params["generator"]
    if isinstance(generator, str):
        _one_of(generator, "generator", (*POWERS, "power", "spline"))
    else:
        generator = checks.real_number(generator, "A generator's power", -LARGEST_POWER, LARGEST_POWER)
    intervals = _one_of(params["intervals"], "intervals", ("auto", True, False))
    seed = params["random_state"]
    settings = Settings(
        degree=degree,
        n_knots=n_knots,
        smoothness=None if "smoothness" in automatic else checks.real_number(params["smoothness"], "smoothness", 0),
        lambda_w=None if "lambda_w" in automatic else checks.real_number(params["lambda_w"], "lambda_w"),
        lambda_c=checks.real_number(params["lambda_c"], "lambda_c", 0),
        falling=_falling(params["directions"], names),
        free_ends=bool(_one_of(params["free_ends"], "free_ends", (True, False))),
        generator=generator,
        solver=_one_of(params["solver"], "solver", ("auto", "convex", "nnls", "cma")),
        even_knots=_one_of(params["knot_placement"], "knot_placement", ("data", "even")) == "even",
        rescale=bool(_one_of(params["rescale"], "rescale", (True, False))),
        min_slope=checks.real_number(params["min_slope"], "min_slope", 0, 1),
        fixed_weights=_fixed_weights(params["fixed_weights"], names),
        intervals="smoothness" in automatic if intervals == "auto" else bool(intervals),
        seed=int(np.random.default_rng().integers(2**31))
        if seed is None
        else checks.whole_number(seed, "random_state", 0),
    )
    if settings.solver == "convex" and not settings.convex:
        raise InputError('A negative lambda_w or a positive lambda_c is not convex. Use solver="cma" or "nnls".')
    return settings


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


def _falling(directions: Any, names: Sequence[Name]) -> list[bool | None]:
    if not isinstance(directions, Mapping | pd.Series):
        directions = dict.fromkeys(names, directions)
    falling: list[bool | None] = [None] * len(names)
    for column, direction in directions.items():
        _one_of(direction, "A direction", ("auto", *DIRECTIONS))
        falling[position(column, names)] = None if direction == "auto" else direction == "falling"
    return falling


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
