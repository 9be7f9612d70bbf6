"""The expert's pins as constraints: bounds on weights, and the values of curves at chosen points.

In layers z, measure i's weight is Σz_i / Σz, so a bound on it is linear. Its curve is base + (h(x) · z_i) / w_i, where
h are the layers' heights. So a pin is linear once that weight is given, and the weight is found by linearising in it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from ltacore.errors import InputError, listing, quote
from ltacore.formatting import number
from ltacore.measures.cones import Cone
from ltacore.measures.mean import Mean
from ltacore.measures.settings import DIRECTIONS, TURNING, CurvePoint, MeasureSettings
from ltacore.measures.terms import gram_rows

# A curve without weight is undetermined, so a pinned one keeps at least this much, unless a bound says less.
LEAST_WEIGHT = 0.01
# A constraint is a row that weighs so many times as much as all others. Each round of multipliers gains as many digits.
_STIFFNESS, _ROUNDS = 1e4, 3
_MOST_LINEARISATIONS, _SETTLED = 12, 1e-3
_TOLERANCE = 1e-5  # on the pooling scale; a curve's least slope alone can miss two equal pins by a tenth of this
_VISIBLE = 1e-3  # of the curves' span. A fit that misses a pin by more has not converged

Solve = Callable[[np.ndarray], np.ndarray]


def holds(pin: CurvePoint, mean: Mean) -> bool:
    miss = mean.pooled_curve(pin.measure, np.array([pin.x])) - mean.generator(np.array([pin.value]))
    return bool(abs(miss[0]) <= _VISIBLE * max(mean.spans.sum(), 1.0))


@dataclass(frozen=True)
class PinConstraints:
    mean: Mean
    settings: MeasureSettings
    cone: Cone

    def solve(self, gram: np.ndarray, solve: Solve) -> np.ndarray:
        """The best unknowns that keep every pin. `solve` finds them for a Gram matrix whose last ones are z."""
        low, high = self.bounds
        weights = np.clip(self.mean.weights, low, high)
        pinned = np.isin(np.arange(len(low)), [pin.measure for pin in self.settings.pins])
        owners, measures = self.cone.owners[self.cone.z], [pin.measure for pin in self.settings.pins]
        heights = self._present_heights()
        for done in range(_MOST_LINEARISATIONS if (low < high)[pinned].any() else 0):
            unknowns = self._constrained(gram, solve, self._curve_rows(weights, -heights), self.bounds, 1)
            sums = np.maximum(np.bincount(owners, unknowns[self.cone.z], len(low)), 1e-300)
            step = np.clip(sums / sums.sum(), low, high) - weights
            # Steps that go on are swinging around the optimum, and are damped.
            weights, heights = weights + step / (1 + done // 4), self._heights @ unknowns / sums[measures]
            if np.abs(step[pinned]).max() < _SETTLED:
                break
        options = [self.allowed(weights)]
        # Pins far from the data have a second optimum, in which their curves get the least weight that they may.
        if (options[0] > low + _SETTLED)[pinned].any() and low @ pinned + high @ ~pinned >= 1:
            options.append(low)
        found = [
            self._constrained(
                gram, solve, self._curve_rows(each, 0 * heights), np.where(pinned, each, self.bounds), _ROUNDS
            )
            for each in options
        ]
        return min(found, key=lambda unknowns: unknowns @ gram @ unknowns)

    def allowed(self, weights: np.ndarray) -> np.ndarray:
        """Weights near these that keep the bounds and add up to 1."""
        low, high = self.bounds
        weights = np.clip(weights, low, high)
        room = (high if weights.sum() < 1 else low) - weights
        return weights + room * (1 - weights.sum()) / (room.sum() or 1.0)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest weight of each measure."""
        if self.settings.fixed_weights is not None:
            return np.array([self.settings.fixed_weights] * 2)
        bounds = np.array([(0.0, 0.0 if measure.constant else 1.0) for measure in self.mean.measures])
        for index, (low, high) in self.settings.weight_bounds.items():
            bounds[index] = low, min(high, bounds[index, 1])
        for pin in self.settings.pins:
            bounds[pin.measure, 0] = max(bounds[pin.measure, 0], min(LEAST_WEIGHT, bounds[pin.measure, 1]))
        return bounds.T

    def require_possible(self) -> None:
        """Refuse pins that contradict each other, the shapes or the data's range, and name them."""
        names, (low, high) = np.array([measure.name for measure in self.mean.measures], object), self.bounds
        if (low > high).any():
            raise InputError(f"{listing(names[low > high])} cannot get any weight: every row has the same value.")
        if low.sum() > 1 + 1e-9:
            raise InputError(f"The weights of {listing(names[low > 0])} must add up to {low.sum():.0%}, above 100%.")
        if high.sum() < 1 - 1e-9:
            raise InputError(f"The weights of {listing(names)} may add up to only {high.sum():.0%}, below 100%.")
        for pin, target in zip(self.settings.pins, self._targets, strict=True):
            measure, reached = self.mean.measures[pin.measure], self.mean.expected(np.array([target]))[0]
            if not high[pin.measure]:
                raise InputError(f"The pin {self._name(pin)} is on a curve without weight, which is undetermined.")
            if not measure.low <= pin.x <= measure.high:
                span = "" if measure.levels else f", {number(measure.low)} to {number(measure.high)}"
                raise InputError(f"The pin {self._name(pin)} lies outside the trained range{span}.")
            if abs(self.mean.generator.inverse(np.array([target]))[0] - pin.value) > 1e-6 * np.ptp(self.mean.ends):
                raise InputError(f"The pin {self._name(pin)} is out of reach: the nearest value is {number(reached)}.")
        self._require_compatible()

    def _require_compatible(self) -> None:
        culprits = list(range(len(self.settings.pins)))
        if not culprits or self._compatible(culprits):
            return
        for index in list(culprits):
            if (others := [other for other in culprits if other != index]) and not self._compatible(others):
                culprits = others
        pins = [self.settings.pins[index] for index in culprits]
        reason = "all curves share their lowest and their highest value"
        if len({pin.measure for pin in pins}) == 1 and len(pins) > 1:
            shape, falling = self.settings.shapes.get(pins[0].measure), self.mean.falling[pins[0].measure]
            kind = TURNING[falling] if shape == "peak" else f"{DIRECTIONS[falling]} curve"
            reason = f"no {kind}{f' with {shape} returns' * (shape not in (None, 'peak'))} passes through them"
        raise InputError(f"These pins cannot all hold: {listing(map(self._name, pins), 9, quoted=False)}, as {reason}.")

    def _compatible(self, chosen: list[int]) -> bool:
        """With y_i = z_i / w_i the curves are base + h · y_i, and each y_i adds up to the common span: all linear."""
        owners = self.cone.owners[self.cone.z]
        spans = [np.r_[0, 0, -1, owners == index] for index in {self.settings.pins[each].measure for each in chosen}]
        values = [np.r_[1, -1, 0, self._heights[each, self.cone.z]] for each in chosen]
        rows, targets = np.array([*values, *spans], float), np.r_[self._targets[chosen], np.zeros(len(spans))]
        if not self.settings.free_ends:
            rows, targets = rows[:, 3:], targets - rows[:, 2]
        return nnls(rows, targets)[1] < _TOLERANCE

    def _name(self, pin: CurvePoint) -> str:
        measure = self.mean.measures[pin.measure]
        point = quote(measure.levels[int(pin.x)]) if measure.levels else number(pin.x)
        return f"{quote(measure.name)} at {point} = {number(pin.value)}"

    @cached_property
    def _targets(self) -> np.ndarray:
        return self.mean.generator(np.array([pin.value for pin in self.settings.pins]))

    @cached_property
    def _heights(self) -> np.ndarray:
        """For each pin, the height of each of its measure's layers at its point."""
        pins = self.settings.pins
        # The other measures' layers are masked, but a category must still be given one of its levels.
        points = np.zeros((len(self.mean.measures), len(pins)))
        points[[pin.measure for pin in pins], range(len(pins))] = [pin.x for pin in pins]
        rows = gram_rows(self.mean, list(points), self._targets)
        return self.cone.transformed(rows) * (self.cone.owners == np.array([[pin.measure] for pin in pins]))

    def _present_heights(self) -> np.ndarray:
        """Where each pinned point lies now, from 0 at the curves' lowest value to 1 at their highest."""
        bottom, top = self.mean.pooled_ends
        values = [self.mean.pooled_curve(pin.measure, np.array([pin.x]))[0] for pin in self.settings.pins]
        return (np.array(values) - bottom) / max(top - bottom, 1e-12)

    def _curve_rows(self, weights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """The pins at these weights. `slopes` say how each changes with its measure's weight."""
        if not self.settings.pins:
            return np.empty((0, len(self.cone.owners)))
        rows = np.array(
            [
                (heights + slope * self._share(pin.measure, weights[pin.measure])) / weights[pin.measure]
                for pin, heights, slope in zip(self.settings.pins, self._heights, slopes, strict=True)
            ]
        )
        rows[:, 0], rows[:, -1] = 1.0, self._targets
        rows[:, 1 : 1 + self.mean.generator.n_learned] = self.mean.generator.drift(self._targets)
        return rows

    def _share(self, index: int | np.integer, weight: float) -> np.ndarray:
        """The row that is 0 where a measure has this weight, and positive where it has more."""
        row = np.zeros(len(self.cone.owners))
        row[self.cone.z] = (self.cone.owners[self.cone.z] == index) - weight
        return row

    def _constrained(
        self, gram: np.ndarray, solve: Solve, rows: np.ndarray, bounds: np.ndarray, rounds: int
    ) -> np.ndarray:
        """The method of multipliers. Each inequality becomes an equality by one more unknown z, its slack."""
        low, high = bounds
        loose = np.flatnonzero(low < high)
        # A pin divides by its measure's weight, so a small weight must hold as closely as a large one, in proportion.
        scales = np.where(low > 0, np.maximum(low, LEAST_WEIGHT), 1.0)
        equal = [*rows, *(self._share(index, low[index]) / scales[index] for index in np.flatnonzero(low == high))]
        if not self.settings.free_ends:
            equal.append(np.append(self._share(-1, -1.0)[:-1], 1.0))  # Σz = 1
        above = [self._share(index, low[index]) for index in loose if low[index] > 0]
        above += [-self._share(index, high[index]) for index in loose if high[index] < 1]
        size, slacks = len(gram) - 1, np.eye(len(equal) + len(above))[:, len(equal) :]
        rows = np.insert(np.reshape([*equal, *above], (-1, len(gram))), [size] * len(above), -slacks, axis=1)
        gram = np.insert(np.insert(gram, [size] * len(above), 0.0, axis=0), [size] * len(above), 0.0, axis=1)
        shifted = rows.copy()
        for _ in range(rounds):
            unknowns = solve(gram + _STIFFNESS * max(gram[0, 0], gram[-1, -1]) * shifted.T @ shifted)
            shifted[:, -1] -= rows @ unknowns
        return np.append(unknowns[:size], -1.0)
