"""A table of matches as a problem for the solvers: the design of its sides as bags, and their difference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ltacore.bags.design import Design, Form
from ltacore.bags.diagnostics import connected_members
from ltacore.bags.fit import BagFit
from ltacore.bags.members import Members
from ltacore.bags.roles import ranker_for
from ltacore.bags.size import Sizes
from ltacore.bags.training import Settings
from ltacore.core.number import NumberLikelihood, Response
from ltacore.core.ordered import DrawLikelihood, OrderedLikelihood, half_gap
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.priors import Normal
from ltacore.core.problem import Block, Problem
from ltacore.core.terms import Linear, Term, Values
from ltacore.matches import diagnostics
from ltacore.matches.container import side_difference
from ltacore.matches.drift import Drift, most_periods
from ltacore.matches.fit import MatchFit
from ltacore.matches.terms import Contest, Scored, match_predictor
from ltacore.matches.timeline import Periods
from ltacore.matches.training import MatchTraining

_ADVANTAGE_PRIOR = Normal(1.0)  # log-odds, or typical margins; a home advantage is rarely half of that


class MatchDesign(Design):
    """`drift` is None to learn the rate at which form changes, or that rate in the scores' units."""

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
        self._further.append(Linear("advantage", np.ones((len(training.y), 1))))
        self.start["advantage"] = np.zeros(1)
        self.drift = self._drift(drift and drift / response.unit)
        self._sides = self.aggregation
        if self.drift:
            self._sides = replace(
                self.aggregation,
                ranker=ranker_for(self.drift.appearances, self.basis, self.role_index, self.drift.members),
            )
            self._blocks += self.drift.blocks
            self.start |= self.drift.start

    def problem(self, form: Form) -> Problem:
        contest: Term = Contest(replace(self._sides, log_size=self.log_size if form.sized else None))
        contest = Scored(contest, self.drift.scores) if self.drift else contest
        size_columns = self.sizes.columns(self.training.bags.sizes()) @ self.sizes.shapes() if form.sized else None
        return replace(super().problem(form), term=match_predictor(contest, size_columns, self._further))

    def stored(self, posterior: Posterior, form: Form, rng: np.random.Generator | None = None) -> Posterior:
        """As for bags, with the present scores, centred. The blocks that only matches have are listed at `MatchFit`."""
        blocks = super().stored(posterior, form, rng).blocks
        scores = self.drift.present(posterior, rng) if self.drift else posterior["scores"]
        centre = scores.mean(axis=1, keepdims=True)
        if form.sized:
            # A common shift cancels between equal sides. Between unequal ones, it is an effect of their sizes.
            blocks["size"] = blocks["size"] + centre * np.expm1(
                blocks["alpha"] * self.sizes.log_ratio(self.sizes.knots)
            )
        blocks |= {
            "scores": scores - centre,
            "typical": np.zeros((1, 1)),
            "advantage": np.array(posterior["advantage"]),
        }
        blocks["intercept"] = blocks["advantage"] + half_gap(blocks)
        # The fitted scores are shrunken, so a stranger's may lie further out than they do.
        blocks["score spread"] = np.array(posterior["scores spread"]) if "scores spread" in posterior else centre * 0
        blocks["newcomer"] = posterior["scores"].mean(axis=1, keepdims=True) - centre
        if self.drift:
            blocks |= {"drift": np.array(self.drift.rates(posterior))}
        if any(block.name == "newcomers" for block in self._blocks):
            blocks["newcomers"] = np.array(posterior["newcomers"])
            blocks["newcomer"] = blocks["newcomer"] + blocks["newcomers"]
        return Posterior(blocks)

    def completed(self, fit: BagFit, estimate: Posterior, draws: Posterior | None) -> MatchFit:
        training, y, everyone = self.training, self.training.y, self.training.matches.everyone
        report = fit.diagnostics | {"separate_groups": len(connected_members(everyone))}
        drift = fit.response.unit * fit.estimate.mean("drift").item() if self.drift else 0.0
        settings = {name: value for name, value in fit.settings.items() if name not in ("response", "synergy")}
        settings |= {"advantage": training.has_advantage, "drift": drift}
        return MatchFit(
            **vars(replace(fit, settings=settings, diagnostics=report, counts=np.bincount(everyone.members))),
            history=self.drift.history(estimate, draws) if self.drift else None,
            draw_band=np.abs(y[y != 0]).min() / 2 if training.outcome.kind == "number" and not y.all() else 0.0,
            uneven=bool(side_difference(training.matches.heads).any()),
        )

    def placed(self, scores: np.ndarray, values: Values) -> np.ndarray:
        return scores - scores.mean(axis=0)

    def with_learned_noise(self, form: Form, pilot: Solution) -> Form:
        """It follows nothing, so that swapping the sides mirrors the outcome."""
        return form.changed(learns_noise=True)

    def repeat_weights(self, residuals: np.ndarray, freedom: float) -> tuple[np.ndarray, float]:
        """Two sides that meet again repeat their match, whichever comes first."""
        pairings, signs = self.training.matches.pairings
        return self.outcome.repeat_weights(pairings, signs * residuals, freedom)

    def warnings(self, held: np.ndarray, report: Mapping[str, float]) -> Iterator[str]:
        return diagnostics.match_warnings(self.training.matches, report)

    def _sizes(self) -> Sizes:
        return Sizes.of(self.training.bags, self.training.weights.repeat(2), by_heads=True)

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
