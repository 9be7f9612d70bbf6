"""How the members' scores are modelled: random effects, what their properties explain, bounds and pins."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from ltacore.bags import properties
from ltacore.bags.container import as_numbers, name_texts
from ltacore.bags.terms import Aggregation
from ltacore.bags.training import Settings, Training
from ltacore.core import covariates, shapes
from ltacore.core.effects import Effects
from ltacore.core.number import Response
from ltacore.core.posterior import Posterior
from ltacore.core.priors import Normal, RandomEffects
from ltacore.core.problem import Block
from ltacore.core.terms import Linear, Sum, Values
from ltacore.errors import InputError, listing

VAGUE = Normal(100.0)  # for an intercept
_SCORE_SHAPES = shapes.light_shapes(2, 4, 8)  # from the normal to nearly flat with firm ends
_ALL_SHAPES = np.concatenate([_SCORE_SHAPES, shapes.heavy_shapes()])


class Members:
    """score = own random effect + properties' effects, on the standardised scale.

    Bounds and pins hold for a score as it is reported. The model then has no intercept, and the scores carry the
    common level themselves.
    """

    def __init__(self, training: Training, settings: Settings, response: Response) -> None:
        bags = training.bags
        self.names, self.seen, self.notes = bags.names.tolist(), len(bags.names), list[str]()
        self.effects = Effects("property", [], np.empty((self.seen, 0)))
        if settings.properties is not None:
            self._take_properties(settings.properties, name_texts(bags.names))
        self.bounds = self._bounds(training, settings, response)
        self.has_level = self.bounds is not None
        # The paper's objective has a box on the scores themselves.
        plain = not (settings.automatic or self.effects.covariates) and settings.pinned_scores is None
        box = (self.bounds[0][0], self.bounds[1][0]) if self.bounds and plain else None

        # Scores must spread √n times as far as the outcomes do, to show in a mean of n.
        scale = self.scale = float(np.sqrt(bags.lengths.mean()))
        own = Block("scores", RandomEffects(scale, shapes=_SCORE_SHAPES, present=True), box, by_level=True)
        self.blocks = [own, *self.effects.blocks(scale, present=True)]
        self._heavy_tailed = RandomEffects(scale, shapes=_ALL_SHAPES, present=True)
        self.start: Values = {"scores": np.zeros(self.seen), "level": np.zeros(1), **self.effects.split()}
        self._explained = self.effects.terms(slice(self.seen))
        self._clip = None
        if self.bounds and not box:
            self.blocks.append(Block("level", VAGUE))
            self._explained.append(Linear("level", np.ones((self.seen, 1))))
            self._clip = self.bounds[0][: self.seen], self.bounds[1][: self.seen]

    def heavy_tailed_blocks(self) -> list[Block]:
        """The blocks, with a prior for the scores that may have heavy tails."""
        return [replace(self.blocks[0], prior=self._heavy_tailed), *self.blocks[1:]]

    def log_odds_of_heavy_tails(self, scores: np.ndarray) -> float:
        return shapes.log_odds_of_heavy_tails(scores, _ALL_SHAPES, self._heavy_tailed.log_belief)

    def scored(self, aggregation: Aggregation) -> Aggregation:
        return replace(aggregation, explained=Sum(self._explained) if self._explained else None, bounds=self._clip)

    def stored(self, posterior: Posterior, rng: np.random.Generator | None) -> Values:
        """What a fit keeps. Members who are in no bag get the mean own effect, and with `rng` they scatter about it."""
        own, effects = posterior["scores"], self.effects.joined(posterior)
        guesses = np.zeros((len(own), len(self.names) - self.seen))
        if rng is not None:
            rng.standard_normal(out=guesses)
            guesses -= guesses.mean(axis=0)
        own = np.hstack([own, own.mean(axis=1, keepdims=True) + own.std(axis=1, keepdims=True) * guesses])
        scores = posterior["level"] + own + effects @ self.effects.columns.T
        scores = np.clip(scores, *self.bounds) if self.bounds else scores
        seen = scores[:, : self.seen]
        return {
            "scores": scores,
            "typical": seen.mean(axis=1, keepdims=True),
            "score spread": seen.std(axis=1, keepdims=True),
            "effects": effects,
        }

    def restored(self, scores: np.ndarray, effects: np.ndarray) -> Values:
        """The blocks' values that give these scores."""
        return self.effects.split(effects) | {"scores": (scores - self.effects.columns @ effects)[: self.seen]}

    def _take_properties(self, table: pd.DataFrame, seen: pd.Index) -> None:
        """Names that are in the table but in no bag join the model's, so that they get a score."""
        if not seen.isin(table.index).any():
            raise InputError(
                f"The properties table is not indexed by any of the bags' names, such as {listing(seen, 3)}."
            )
        if len(missing := seen[~seen.isin(table.index)]):
            self.notes.append(f"Not in the properties table, so given average properties: {listing(missing)}.")
        described = covariates.describe(table.reindex(seen), properties.MOST_CATEGORIES)
        if unused := [name for name in table.columns if name not in {each.name for each in described}]:
            self.notes.append(
                f"Left out of the properties, as constant or different for each member: {listing(unused)}."
            )
        others = table.index.difference(seen)
        self.names += others.tolist()
        self.effects = Effects("property", described, covariates.design(described, table.reindex(seen.append(others))))

    def _bounds(
        self, training: Training, settings: Settings, response: Response
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The lowest and the highest value of each score. A pin is both."""
        outcome, pins = training.outcome, settings.pinned_scores
        bounds = settings.bounds if outcome.kind == "number" else None  # a probability keeps within its own
        if bounds is None and pins is None:
            return None
        ends = np.outer(bounds or (-np.inf, np.inf), np.ones(len(self.names)))
        if pins is not None:
            places = name_texts(pd.Index(self.names)).get_indexer(pins.index)
            if (places < 0).any():
                raise InputError(f"The pinned {listing(pins.index[places < 0])} is in none of the bags.")
            if len(outcome.levels) > 2:
                raise InputError(
                    "Scores cannot be pinned under ordered labels, only under an outcome that is taken as a number.",
                    advice='Add outcome="number".',
                )
            low, high = outcome.levels or bounds or (-np.inf, np.inf)
            outside = ~pins.between(low, high, inclusive="neither" if outcome.levels else "both")
            if outside.any():
                raise InputError(f"The pin of {listing(pins.index[outside])} is not between {low:g} and {high:g}.")
            ends[:, places] = logit((pins - low) / (high - low)) if outcome.levels else pins
        low, high = (ends - response.centre) / response.unit
        return low, high


class GivenMembers:
    """score = slope × the given number, which is centred and standardised."""

    has_level = False

    def __init__(self, training: Training) -> None:
        bags, given = training.bags, as_numbers(training.bags.names)
        self.names, self.notes = list[Any](), list[str]()
        self.effects = Effects("property", [], np.empty((0, 0)))
        self._centre, self._unit = given.mean(), given.std() or 1.0
        self._column = ((given - self._centre) / self._unit)[:, None]
        self.blocks = [Block("slope", VAGUE)]
        trend = np.cov(bags.matrix() @ self._column[:, 0] / bags.totals, training.y)[0, 1]
        self.start: Values = {"scores": np.zeros(len(given)), "slope": np.copysign([1.0], trend)}

    def heavy_tailed_blocks(self) -> list[Block]:
        return self.blocks

    def log_odds_of_heavy_tails(self, scores: np.ndarray) -> float:
        """Given scores have no prior."""
        return -np.inf

    def scored(self, aggregation: Aggregation) -> Aggregation:
        return replace(aggregation, explained=Linear("slope", self._column))

    def stored(self, posterior: Posterior, rng: np.random.Generator | None) -> Values:
        slope = posterior["slope"] / self._unit
        return {"slope": slope, "typical": np.zeros((1, 1)), "offset": -slope * self._centre}
