"""A table of matches as a problem for the solvers: the design of its sides as bags, and their difference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from ltacore.bags.design import Design, Form
from ltacore.bags.diagnostics import connected_members
from ltacore.bags.fit import BagFit
from ltacore.bags.members import Members
from ltacore.bags.roles import ranker_for
from ltacore.bags.size import Sizes
from ltacore.bags.terms import Aggregation
from ltacore.bags.training import Settings
from ltacore.core.number import NumberLikelihood, Response
from ltacore.core.ordered import DrawLikelihood, OrderedLikelihood, half_gap
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.priors import Normal
from ltacore.core.problem import Block, Problem
from ltacore.core.terms import Linear, Sum, Term, Values
from ltacore.matches import diagnostics
from ltacore.matches.container import Lineups, Matches
from ltacore.matches.drift import Drift, most_periods
from ltacore.matches.fit import MatchFit
from ltacore.matches.ground import seeding
from ltacore.matches.standing import Activity, why_unranked
from ltacore.matches.terms import Contest, Scored, match_predictor
from ltacore.matches.timeline import History, Periods
from ltacore.matches.training import MatchTraining

_ADVANTAGE_PRIOR = Normal(1.0)  # log-odds, or typical margins; a home advantage is rarely half of that
_SEEDING_PRIOR = 2.0  # of the scores' prior scale, so that seeds may explain all of them


class MatchDesign(Design):
    """`drift` is None to learn the rate at which form changes, or that rate in the scores' units."""

    rows_are_bags, watched = False, ("advantage",)
    may_shift = False  # that would favour one side
    # A few repeats often end alike by chance, since a match has so few results.
    conventions = replace(Design.conventions, clear_correlation=3.0)
    training: MatchTraining
    members: Members

    def __init__(self, training: MatchTraining, settings: Settings, drift: float | None) -> None:
        # A margin is not centred, since its 0 is where the sides change places.
        typical_margin = float(np.sqrt(np.average(training.y**2, weights=training.weights)))
        response = Response(0.0, typical_margin) if training.outcome.kind == "number" else Response()
        super().__init__(training, settings, response, Members(training, settings, response))
        self._blocks = [block for block in self._blocks if block.name != "intercept"]
        self._blocks += [Block("advantage", _ADVANTAGE_PRIOR)] * training.has_advantage
        hosted = training.hosted * np.ones(len(training.y))
        self._further.append(Linear("advantage", hosted[:, None]))
        self.start["advantage"] = np.zeros(1)
        self._explained, self._seeded = self.members.effects.terms(slice(self.members.seen)), 0.0
        if training.has_advantage and (found := seeding(cast(Matches, training.matches), hosted)):
            self._explained.append(Linear("seeding", found[0][:, None]))
            self._blocks.append(Block("seeding", Normal(_SEEDING_PRIOR * self.members.scale)))
            self.aggregation = replace(self.aggregation, explained=Sum(self._explained))
            self.start["seeding"], self._seeded = np.zeros(1), found[1]
        self.drift = self._drift(drift and drift / response.unit)
        self._sides = self.aggregation
        if self.drift:
            members = self.drift.members
            self._sides = Aggregation(ranker_for(self.drift.appearances, self.basis, self.role_index, members))
            self._scores = Sum([self.drift.scores, *(Linear(t.block, t.columns[members]) for t in self._explained)])
            self._blocks += self.drift.blocks
            self.start |= self.drift.start

    @property
    def played(self) -> tuple[Lineups, np.ndarray | None]:
        """The matches as the user gave them, and their times."""
        return self.training.matches, self.training.time

    def problem(self, form: Form) -> Problem:
        sides: Term = replace(self._sides, log_size=self.log_size if form.sized else None)
        sides = Scored(sides, self._scores) if self.drift else sides
        size_columns = self.sizes.columns(self.training.bags.sizes()) @ self.sizes.shapes() if form.sized else None
        return replace(super().problem(form), term=self._predictor(sides, size_columns))

    def stored(self, posterior: Posterior, form: Form, rng: np.random.Generator | None = None) -> Posterior:
        """As for bags, with the present scores, centred. The blocks that only matches have are listed at `MatchFit`."""
        blocks, own = super().stored(posterior, form, rng).blocks, posterior["scores"]
        posterior = self._with_whole_scores(posterior)
        scores = self.drift.present(posterior, rng) if self.drift else posterior["scores"]
        centre = scores.mean(axis=1, keepdims=True)
        if form.sized:
            # A common shift cancels between equal sides. Between unequal ones, it is an effect of their sizes.
            blocks["size"] = blocks["size"] + centre * np.expm1(
                blocks["alpha"] * self.sizes.log_ratio(self.sizes.knots)
            )
        # Those who are known only by their properties are newcomers too.
        unseen = blocks["scores"][:, self.members.seen :] + (posterior["newcomers"] if self.drift else 0.0)
        blocks |= {
            "scores": np.hstack([scores, unseen]) - centre,
            "typical": np.zeros((1, 1)),
            "advantage": np.array(posterior["advantage"]),
        }
        blocks["intercept"] = blocks["advantage"] + half_gap(blocks)
        # The fitted scores are shrunken, so a stranger's may lie further out than they do.
        spread = posterior.blocks.get("scores spread", 0.0)
        blocks["score spread"] = np.hypot(spread, (posterior["scores"] - own).std(axis=1, keepdims=True))
        blocks["newcomer"] = posterior["scores"].mean(axis=1, keepdims=True) - centre
        if self.drift:
            blocks |= {"drift": np.array(self.drift.rates(posterior))}
        if any(block.name == "newcomers" for block in self._blocks):
            blocks["newcomers"] = np.array(posterior["newcomers"])
            blocks["newcomer"] = blocks["newcomer"] + blocks["newcomers"]
        return Posterior(blocks)

    def completed(self, fit: BagFit, estimate: Posterior, draws: Posterior | None) -> MatchFit:
        training, y, (played, time) = self.training, self.training.y, self.played
        counts = np.bincount(played.everyone.members, minlength=len(fit.names))
        activity = None if time is None else Activity.of(played, time, training.dates, len(counts))
        ranked = why_unranked(counts, activity) == ""
        groups = sum(ranked[group].any() for group in connected_members(played.everyone))
        report = (
            fit.diagnostics | {"separate_groups": int(groups)} | ({"seeding": self._seeded} if self._seeded else {})
        )
        report |= {"neutral_share": float(1 - np.mean(training.hosted))} if training.grounds else {}
        drift = fit.response.unit * fit.estimate.mean("drift").item() if self.drift else 0.0
        settings = {name: value for name, value in fit.settings.items() if name not in ("response", "synergy")}
        settings |= {"advantage": training.has_advantage, "drift": drift}
        return MatchFit(
            **vars(replace(fit, settings=settings, diagnostics=report, counts=counts)),
            history=self._history(estimate, draws),
            draw_band=np.abs(y[y != 0]).min() / 2 if training.outcome.kind == "number" and not y.all() else 0.0,
            uneven=bool(np.diff(played.heads)[np.diff(played.owners) == 0].any()),
            activity=activity,
            grounds=training.grounds,
        )

    def placed(self, scores: np.ndarray, values: Values) -> np.ndarray:
        return scores - scores.mean(axis=0)

    def with_learned_noise(self, form: Form, pilot: Solution) -> Form:
        """It follows nothing, so that swapping the sides mirrors the outcome."""
        return form.changed(learns_noise=True)

    def repeat_weights(self, residuals: np.ndarray, freedom: float) -> tuple[np.ndarray, float]:
        """Two sides that meet again repeat their match, whichever comes first."""
        pairings, signs = cast(Matches, self.training.matches).pairings
        return self.outcome.repeat_weights(pairings, signs * residuals, freedom)

    def warnings(self, held: np.ndarray, report: Mapping[str, float]) -> Iterator[str]:
        return diagnostics.match_warnings(self.played[0], report)

    def _predictor(self, sides: Term, size_columns: np.ndarray | None) -> Term:
        return match_predictor(Contest(sides), size_columns, self._further)

    def _with_whole_scores(self, posterior: Posterior) -> Posterior:
        """With what properties and seeds explain of them."""
        explained = sum(posterior[term.block] @ term.columns.T for term in self._explained)
        return Posterior(posterior.blocks | {"scores": posterior["scores"] + explained})

    def _history(self, estimate: Posterior, draws: Posterior | None) -> History | None:
        """With a level line for those who are known only by their properties."""
        played, time = self.played
        if not self.drift or time is None:
            return None
        history = self.drift.history(self._with_whole_scores(estimate), draws and self._with_whole_scores(draws))
        more = ((0, 0), (0, len(self.members.names) - self.members.seen))
        counts = np.pad(np.zeros_like(history.counts), more)
        np.add.at(counts, (history.periods.number(time)[played.everyone.owners], played.everyone.members), 1)
        deviations = np.pad(history.deviations, more, constant_values=1.0)
        return History(history.periods, np.pad(history.scores, more), deviations, counts)

    def _sizes(self) -> Sizes:
        bags, weights = self.training.bags, self.training.weights
        return Sizes.of(bags, weights.repeat(len(bags) // len(weights)), by_heads=True)

    def _drift(self, given: float | None) -> Drift | None:
        training = self.training
        if training.time is None or given == 0:
            return None
        periods = Periods.of(training.time, training.dates, most_periods(len(training.bags.names)))
        if len(periods) < 2:
            return None
        drift = Drift(training.matches, training.time, periods, self.members.scale, given)
        return drift if len(drift.start["form"]) else None

    def _likelihood(self, response: Response) -> NumberLikelihood | OrderedLikelihood:
        likelihood = super()._likelihood(response)
        if self.training.outcome.kind == "ordered":
            return DrawLikelihood(self.outcome.as_labels().codes, likelihood.weights, 3)
        return likelihood
