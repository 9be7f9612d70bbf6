"""Could these data tell? How often the verdict finds a planted lean, and how many rows it would need."""

import math
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from ltacore import checks, display, progress
from ltacore.bags.model import BagModel
from ltacore.core.selection import SURE_OF_A_LEAN
from ltacore.errors import DataWarning, InputError
from ltacore.evaluation.bag_claims import SLIGHT_LEAN, operator_claims
from ltacore.evaluation.planting import World, automatic, planted_increments
from ltacore.evaluation.schedule import Schedule

TRIALS, WANTED = 20, 0.8
_LEVEL = 2 * SURE_OF_A_LEAN - 1  # a lean is claimed where this interval leaves out the mean
_CLEAR = float(ndtri(SURE_OF_A_LEAN))
_CLEAREST = 7.0  # beyond this, more standard errors say nothing of where the lean would be missed
_BATCH, _MOST_BATCHES, _ENOUGH_NEAR = 8, 9, 30  # trials at one size, sizes, and trials near the answer
_NEAR, _LONGEST_STEP = 1.5, 4.0  # as ratios of two numbers of rows
_FEWEST_ROWS, _MOST_ROWS = 8, 20_000
_COLUMNS = ["rows", "orness", "low", "high", "lean", "found", "z"]
_USUAL_SCATTER = 4  # the scatter of an ordinary z is 1, and that counts as so many trials


@dataclass(frozen=True, repr=False)
class PowerAnalysis:
    """`trials` has a row for each simulated table: its number of `rows`, the fitted `orness` with its 95% `low` and
    `high`, the `lean` that the verdict claimed, whether that was `found` rightly, and `z`, by how many standard errors.

    `planted` and `recovered` are the truth and the fit of the first trial. `rows_needed` is None where the truth has no
    lean, and infinite where the search met its limit.
    """

    world: World
    recovered: BagModel | None = None
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    rows_needed: float | None = None

    @cached_property
    def planted(self) -> BagModel:
        return self.world.trial(0, len(self.world.schedule)).planted

    @property
    def own_trials(self) -> pd.DataFrame:
        """Those with the table's own rows."""
        return self.trials[self.trials["rows"] == len(self.world.schedule)]

    @property
    def power(self) -> float:
        """The share of those in which the lean was found. For a truth without one, in which one was claimed."""
        own = self.own_trials
        return float((own["found"] if _lean(self.world) else own["lean"].notna()).mean())

    def __repr__(self) -> str:
        return " ".join(_sentences(self))

    def _repr_html_(self) -> str:
        return display.in_cell(display.alert(repr(self)))


def power_analysis(
    model: BagModel,
    X: Any,
    y: Any = None,
    truth: str | float | ArrayLike = 0.3,
    *,
    places: Any = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    context: pd.DataFrame | None = None,
    time: ArrayLike | None = None,
    n_trials: int = TRIALS,
    random_state: int | None = 0,
) -> PowerAnalysis:
    """Plant an operator in these bags or matches, at their own noise, and see whether the automatic fit finds it.

    The `truth` is "min", "mean", "max", an orness, or weights from the lowest score up. Everything else is what `model`
    learns from the rows, unless it has been fitted to them with intervals already. It takes about 60 fits.
    """
    count = checks.whole_number(n_trials, "n_trials", 1, 10_000)
    rows = {"places": places, "sample_weight": sample_weight, "groups": groups, "context": context, "time": time}
    analysis = PowerAnalysis(world_of(model, X, y, truth, random_state, **rows))
    # A warning about one simulated table would be taken for one about the user's.
    with progress.in_notebooks("Simulating"), warnings.catch_warnings(action="ignore", category=DataWarning):
        with progress.part(0.0, 0.4):
            analysis = repeated(analysis, count)
        with progress.part(0.4, 1.0):
            return searched(analysis)


def world_of(model: BagModel, X: Any, y: Any, truth: Any, seed: int | None = 0, **rows: Any) -> World:
    if not isinstance(model, BagModel):
        raise InputError(f"An operator can be planted in bags or matches, and not in a {type(model).__name__}.")
    names = ("places", "sample_weight", "context", "groups", "time")
    if model.kind != "matches" and any(rows.get(name) is not None for name in ("places", "time")):
        raise InputError("Only matches have places or a time.")
    schedule = Schedule.of(model.kind, X, y, *map(rows.get, names))
    if not (model.__sklearn_is_fitted__() and model.has_intervals_):
        model = automatic(model).fit(X, y, **{name: values for name, values in rows.items() if values is not None})
    if model.size_range_[1] == 1:
        raise InputError("Nobody here has a partner, so no number of such rows could show how members combine.")
    seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
    return World(model, schedule, planted_increments(truth, model.state.sizes.usual), seed)


def repeated(analysis: PowerAnalysis, count: int = TRIALS) -> PowerAnalysis:
    """With so many trials on the table's own rows."""
    return _with_trials(analysis, len(analysis.world.schedule), count - len(analysis.trials))


def searched(analysis: PowerAnalysis) -> PowerAnalysis:
    """With `rows_needed`. Each batch of trials runs at the best guess so far, until enough lie near it."""
    if not _lean(analysis.world):
        return analysis
    rows = len(analysis.world.schedule)
    most = max(_MOST_ROWS, rows)
    for _ in progress.steps(range(_MOST_BATCHES)):
        needed = _needed(analysis.trials, rows)
        if rows == most and needed > 2 * most:
            return replace(analysis, rows_needed=math.inf)
        rows = int(np.clip(np.clip(needed, rows / _LONGEST_STEP, rows * _LONGEST_STEP), _FEWEST_ROWS, most))
        if _nearness(analysis.trials, rows).sum() >= _ENOUGH_NEAR:
            break
        analysis = _with_trials(analysis, rows, _BATCH)
    needed = max(_needed(analysis.trials, rows), _FEWEST_ROWS)
    step = 10 ** max(int(np.log10(min(needed, most))) - 1, 0)
    return replace(analysis, rows_needed=math.ceil(needed / step) * step if needed <= _NEAR * most else math.inf)


def chance_curve(analysis: PowerAnalysis, rows: np.ndarray) -> np.ndarray:
    """The chance of finding the lean with these numbers of rows, as the trials near each have it."""
    slope, scatter = np.transpose([_trend(analysis.trials, each) for each in rows])
    return ndtr((slope * np.sqrt(rows) - _CLEAR) / scatter)


def _lean(world: World) -> str | None:
    """What a verdict should claim. It passes over a slight one, however sure."""
    if abs(world.orness - 0.5) <= SLIGHT_LEAN + 1e-9:
        return None
    return "weaker" if (world.orness < 0.5) != world.model.lower_is_better else "stronger"


def _with_trials(analysis: PowerAnalysis, rows: int, count: int) -> PowerAnalysis:
    world, first, found = analysis.world, analysis.recovered, analysis.trials.to_dict("records")
    for number in progress.steps(range(len(found), len(found) + count)):
        model = automatic(world.model).set_params(outcome=world.model.outcome_, random_state=number)
        if world.model.settings_.get("advantage") is False:
            model.set_params(advantage=False)
        try:
            found.append({"rows": rows} | _judged(world.trial(number, rows).fitted(model), world))
        except InputError:  # such as few rows, which all came out alike
            found.append({"rows": rows, "orness": np.nan, "low": np.nan, "high": np.nan, "found": False, "z": 0.0})
        else:
            first = model if number == 0 else first
    return replace(analysis, recovered=first, trials=pd.DataFrame(found, columns=_COLUMNS))


def _judged(model: BagModel, world: World) -> dict[str, Any]:
    """z passes `_CLEAR` just where the verdict finds the lean. Unlike a count of findings, it says by how much."""
    lean, orness, side = operator_claims(model).claims["lean"], model.orness(world.size), np.sign(world.orness - 0.5)
    low, high = model.orness_interval(world.size, _LEVEL)
    error = max(abs(orness - (high if side < 0 else low)) / _CLEAR, 1e-9)
    distance, found = side * (orness - 0.5), bool(lean and lean == _lean(world))
    z = min(distance / error, _CLEAR + (distance - SLIGHT_LEAN) / error)
    z = np.clip(z, _CLEAR, _CLEAREST) if found else np.clip(z, -_CLEAR, _CLEAR)
    return {"orness": orness, "low": low, "high": high, "lean": lean, "found": found, "z": float(z)}


def _nearness(trials: pd.DataFrame, rows: float) -> np.ndarray:
    return np.exp(-0.5 * (np.log(trials["rows"].to_numpy() / rows) / np.log(_NEAR)) ** 2) + 1e-12


def _trend(trials: pd.DataFrame, rows: float) -> tuple[float, float]:
    """z as a slope times the root of the rows, and its scatter. That holds only nearby, so near trials count most."""
    weights, roots, z = _nearness(trials, rows), np.sqrt(trials["rows"].to_numpy()), trials["z"].to_numpy()
    slope = weights @ (roots * z) / (weights @ roots**2)
    return slope, np.sqrt((weights @ (z - slope * roots) ** 2 + _USUAL_SCATTER) / (weights.sum() + _USUAL_SCATTER))


def _needed(trials: pd.DataFrame, near: float) -> float:
    slope, scatter = _trend(trials, near)
    return float(((_CLEAR + ndtri(WANTED) * scatter) / max(slope, 1e-9)) ** 2)


def _sentences(analysis: PowerAnalysis) -> list[str]:
    world, lean, needed = analysis.world, _lean(analysis.world), analysis.rows_needed
    truth = f"a lean towards the {lean} members" if lean else "no lean to speak of"
    sentences = [f"The planted truth has {truth} (orness {world.orness:.2f})."]
    if len(analysis.trials) < 2:
        return sentences
    own, rows = analysis.own_trials, len(world.schedule)
    count = f"in {round(analysis.power * len(own))} of {len(own)} simulated tables"
    if not lean:
        return [*sentences, f"With these {rows:,} rows, the verdict claimed one all the same {count}."]
    wrong = (own["lean"].notna() & ~own["found"]).sum()
    sentences.append(
        f"With these {rows:,} rows, the verdict found it {count}{f', and the opposite in {wrong}' * bool(wrong)}."
    )
    if needed == math.inf:
        sentences.append(f"Even {analysis.trials['rows'].max():,} rows would not give an {WANTED:.0%} chance of that.")
    elif needed:
        further = ", if the further ones mix the same members at random" * (needed > rows)
        sentences.append(f"About {needed:,} rows would give an {WANTED:.0%} chance of that{further}.")
    return sentences
