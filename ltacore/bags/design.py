"""From training rows and settings to the problems that the solvers work on, and back to what a fit keeps."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ltacore.bags import diagnostics, owa
from ltacore.bags.fit import BagFit
from ltacore.bags.members import VAGUE, GivenMembers, Members
from ltacore.bags.operator_prior import OperatorPrior
from ltacore.bags.pair_screen import seen_pairs
from ltacore.bags.pairs import PairPrior, Synergy
from ltacore.bags.roles import RoleIndex, ranker_for
from ltacore.bags.size import Sizes
from ltacore.bags.terms import Aggregation, bag_predictor
from ltacore.bags.training import Settings, Training
from ltacore.core.misfits import Drawn, worst_rows
from ltacore.core.number import Noise, NumberLikelihood, Response
from ltacore.core.ordered import OrderedLikelihood
from ltacore.core.orders import RankingLikelihood
from ltacore.core.outcome_model import Conventions, OutcomeModel
from ltacore.core.penalised import Solution
from ltacore.core.posterior import Posterior
from ltacore.core.priors import LogitNormal, Normal
from ltacore.core.problem import Block, Problem
from ltacore.core.selection import passes_bic
from ltacore.core.splines import Basis
from ltacore.core.terms import Term, Values
from ltacore.errors import InputError

_ALPHA_PRIOR = LogitNormal(2.5)  # most of it lies near a mean or near a sum
_PAIR_POWER_PRIOR = LogitNormal(1.8)  # about even from a diluted pair to one that adds up
_PAIR_DIGITS = 5  # of a stored effect. The draws of many pairs are most of a model file
_SIZE_PRIOR = Normal(2.0)  # c(n) may move the outcome by a few standard deviations
# The scale may be anything. It hardly follows the size or the level, and ν lies from 3 to 200.
_NOISE_PRIOR = Normal(np.array(Noise(5.0, 0.5, 0.5, 1.3)), np.array(Noise(-1.0, 0.0, 0.0, 3.0)))
_PILOT_NOISE = Noise(log_scale=-0.5, log_tail=1.0)  # ν is near 5: a few odd rows do not steer it


@dataclass(frozen=True)
class Form:
    """Which of the optional parts a model has."""

    likelihood: NumberLikelihood | OrderedLikelihood | RankingLikelihood
    sized: bool
    synergy: Synergy | None = None
    heavy_tailed_scores: bool = False

    @property
    def response(self) -> Response:
        return self.likelihood.response

    def changed(self, **fields: object) -> "Form":
        """With other fields of the likelihood."""
        return replace(self, likelihood=replace(self.likelihood, **fields))  # type: ignore[arg-type]


class Design:
    conventions = Conventions(gap_spread=1.5)  # neighbouring cutpoints lie from 0.1 to 10 apart
    rows_are_bags = True  # and not, say, differences of two
    watched: tuple[str, ...] = ()  # further blocks of one number, whose sign a verdict may claim

    def __init__(
        self, training: Training, settings: Settings, response: Response, members: Members | GivenMembers
    ) -> None:
        self.training, self.settings, self.members = training, settings, members
        bags = training.bags
        self.sizes = self._sizes()
        self.log_size = self.sizes.log_ratio(self.sizes.measure(bags))
        self.role_index = RoleIndex.of(bags) if settings.role_importance else None
        self.basis, increments = self._operator()
        self._to_orness = owa.orness(owa.bum_weights(self.basis, np.eye(self.basis.size), self.sizes.usual))
        self.aggregation = members.scored(Aggregation(ranker_for(bags, self.basis, self.role_index)))
        self.outcome = OutcomeModel(training, self.conventions)
        self.context = self.outcome.dense_context
        self.notes = [*training.notes, *members.notes, *self.outcome.notes()]

        self._blocks = [*self.context.blocks(1.0)]  # besides the members'
        self._further: list[Term] = self._context_terms()
        self.start: Values = {"increments": increments, "intercept": np.zeros(1), **members.start}
        self.start |= {"alpha": np.zeros(1), "size": np.zeros(len(self.sizes.knots)), **self.context.split()}
        if not members.has_level:
            self._blocks.append(Block("intercept", VAGUE))
        self.learns_operator = settings.pinned_weights is None and self.basis.size > 1
        if self.learns_operator:
            self._blocks.append(Block("increments", OperatorPrior(self.basis), simplex=True))
        self._add_groups()
        self._add_roles()
        self.plain = Form(self._likelihood(response), self.sizes.vary and settings.size_terms is not False)

    def orness(self, values: Values) -> float:
        """In a bag of the usual size."""
        return self._to_orness.dot(values["increments"])

    @property
    def has_noise(self) -> bool:
        """Whether the outcome is a number, with a scale of its own."""
        return "noise" in self.start

    @property
    def may_shift(self) -> bool:
        """Whether skewed noise may move all predictions. That would take scores off their bounds and pins."""
        return not self.members.has_level

    def placed(self, scores: np.ndarray, values: Values) -> np.ndarray:
        """The scores at the level where the data fix them."""
        return scores + values["intercept"]

    def with_learned_noise(self, form: Form, pilot: Solution) -> Form:
        """The form in which the noise's scale and tail are parameters. It may follow the size and the level."""
        eta, rows = pilot.at.local.value, pilot.problem.rows
        sizes = np.abs(form.likelihood.residuals(eta, pilot.at.values))
        with np.errstate(all="ignore"):
            follows = form.response.curved or passes_bic(rows * np.corrcoef(sizes, eta)[0, 1] ** 2, 1, rows)
        log_size = self.log_size if self.sizes.vary else None
        return form.changed(learns_noise=True, follows_level=bool(follows), log_size=log_size)

    def repeat_weights(self, residuals: np.ndarray, freedom: float) -> tuple[np.ndarray, float]:
        """Each row's weight in view of its repeats, and their correlation."""
        return self.outcome.repeat_weights(self.training.bags.identities, residuals, freedom)

    def synergy(self, residuals: np.ndarray | None = None) -> Synergy | None:
        """The term of the pairs that are seen, if any is."""
        if (pairs := seen_pairs(self.training.bags, residuals)) is None:
            return None
        return Synergy(pairs, pairs.columns(pairs.portions(self.training.bags)), self.log_size)

    def problem(self, form: Form) -> Problem:
        blocks = [
            *(self.members.heavy_tailed_blocks() if form.heavy_tailed_scores else self.members.blocks),
            *self._blocks,
        ]
        aggregation, size_columns, start = self.aggregation, None, self.start
        if form.sized:
            blocks += [Block("alpha", _ALPHA_PRIOR, box=(0.0, 1.0)), Block("size", _SIZE_PRIOR)]
            aggregation = replace(aggregation, log_size=self.log_size)
            size_columns = self.sizes.columns(self.sizes.measure(self.training.bags)) @ self.sizes.shapes()
        further = self._further
        if form.synergy:
            further = [*further, form.synergy]
            start = start | {"pairs": np.zeros(len(form.synergy.pairs)), "pair power": np.array([0.5])}
            blocks.append(Block("pairs", PairPrior(form.synergy.pairs), by_level=True))
            if self.sizes.vary:
                blocks.append(Block("pair power", _PAIR_POWER_PRIOR, box=(0.0, 1.0)))
        if form.response.curved:
            start = start | {"curve": np.zeros(form.response.shapes.shape[1])}
        blocks += self.outcome.own_blocks(form.likelihood, _NOISE_PRIOR)
        return Problem(blocks, bag_predictor(aggregation, size_columns, further), form.likelihood, start)

    def stored(self, posterior: Posterior, form: Form, rng: np.random.Generator | None = None) -> Posterior:
        """The blocks that predictions need, as `BagFit` lists them."""
        blocks = self.members.stored(posterior, rng)
        blocks["increments"] = posterior["increments"] / posterior["increments"].sum(axis=1, keepdims=True)
        blocks["intercept"] = posterior["intercept"] + blocks.pop("offset", 0.0)
        if form.sized:
            blocks |= {"alpha": posterior["alpha"], "size": posterior["size"] @ self.sizes.shapes().T}
        if form.synergy:
            blocks |= {"pairs": posterior["pairs"].round(_PAIR_DIGITS), "pair power": posterior["pair power"]}
        if form.response.curved:
            blocks["curve"] = posterior["curve"]
        blocks |= self.outcome.stored(posterior)
        blocks |= {name: posterior[name] for name in ("roles", "role effects") if name in posterior}
        if "noise" in posterior:
            blocks["noise"] = np.median(posterior["noise"], axis=0, keepdims=True)
        return Posterior({name: np.array(drawn) for name, drawn in blocks.items() if drawn.size})

    def completed(self, fit: BagFit, estimate: Posterior, draws: Posterior | None) -> BagFit:
        """The fit with what else a kind of row keeps. The posteriors are as the solver gave them."""
        return fit

    def warnings(self, held: np.ndarray, report: Mapping[str, float]) -> Iterator[str]:
        """What the rows cannot show. `held` is the total weight that the fitted operator gives each member."""
        bags = self.training.bags
        yield from diagnostics.operator_warnings(bags)
        yield from diagnostics.score_warnings(bags, held) if self.members.names else ()
        yield from diagnostics.repeats(bags, report)

    def misfits(self, form: Form, drawn: Drawn) -> Iterator[str]:
        return worst_rows(self.training, form.response, drawn, getattr(form.likelihood, "log_size", None))

    def _context_terms(self) -> list[Term]:
        return [*self.context.terms()]

    def _sizes(self) -> Sizes:
        return Sizes.of(self.training.bags, self.training.weights)

    def _operator(self) -> tuple[Basis, np.ndarray]:
        """The BUM function's basis, and its increments at the start: those of the mean, or the pinned ones."""
        pinned = self.settings.pinned_weights
        if pinned is None:
            basis = self.sizes.basis(self.settings.order, self.settings.n_knots, shared=self.role_index is not None)
            return basis, basis.diagonal
        if isinstance(pinned, str):
            # The first or the last piece is so short that no member of any bag has a smaller share.
            knots = {"min": [0.0, 1e-6, 1.0], "mean": [0.0, 0.5, 1.0], "max": [0.0, 1 - 1e-6, 1.0]}[pinned]
            return Basis(1, np.array(knots)), np.array([1 - knots[1], knots[1]]).round(5)
        return Basis.even(1, len(pinned) + 1), pinned

    def _add_groups(self) -> None:
        blocks, terms, start = self.outcome.group_effects()
        self._blocks, self._further, self.start = self._blocks + blocks, self._further + terms, self.start | start

    def _add_roles(self) -> None:
        if self.role_index is None:
            return
        if self.basis.degree == 0:
            raise InputError(
                "A staircase cannot weigh roles. Use an order of 2 or more.", advice="Or pass role_importance=False."
            )
        blocks, start = self.role_index.blocks(self.settings.role_effects)
        self._blocks, self.start = self._blocks + blocks, self.start | start
        self.notes += self.role_index.warnings()

    def _likelihood(self, response: Response) -> NumberLikelihood | OrderedLikelihood:
        if self.training.outcome.kind == "number":
            self.start["noise"] = np.array(_PILOT_NOISE)
            return self.outcome.as_numbers(response)
        likelihood = self.outcome.as_labels()
        level, self.start["gaps"] = likelihood.start()
        self.start["level" if self.members.has_level else "intercept"] = np.array([level])
        return likelihood
