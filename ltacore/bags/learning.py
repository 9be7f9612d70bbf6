"""From a design to a `BagFit`, by the automatic or the penalised fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ltacore import checks, progress
from ltacore.bags import diagnostics, heavy_ball
from ltacore.bags.design import Design, Form
from ltacore.bags.explained import explained_shares
from ltacore.bags.fit import BagFit
from ltacore.bags.form import choose_form, first_step
from ltacore.bags.members import Members
from ltacore.core import compiling, penalised, scale
from ltacore.core.newton import Penalties
from ltacore.core.number import Noise
from ltacore.core.penalised import Request, Solution
from ltacore.core.posterior import Posterior
from ltacore.core.selection import SURE_OF_A_LEAN
from ltacore.core.stopping import Plan, Watch
from ltacore.core.terms import Values
from ltacore.threads import one_thread

EFFECTIVE_DRAWS = 250  # the ends of a 90% interval then move by about a tenth of its width from seed to seed
_FEWEST_EFFECTIVE, _MOST_EFFECTIVE = 30, 10_000
_ROUNDS_A_DRAW = 20  # the budget, over all chains
_FULL_BUDGET_ENTRIES = 20_000  # members in all bags. A larger table's budget falls so that the work stays level
_FEWEST_ROUNDS = 100
_MOST_STORED_SCORES = 3_000_000  # over all draws
_FOLDS = Plan(chains=2, warm_up=32, most_rounds=24, effective_draws=40, most_kept=48)
_RESOLUTION = 0.015  # of the orness, and of scores in the outcome's standard deviations
_LEADERS = 5  # the scores that must settle, besides the orness
_ENOUGH_WEIGHT = 0.5  # of what a plain mean would give
_SUMMARY_DRAWS = 8  # enough for what is averaged over all rows too


class _Found(NamedTuple):
    """What either fit found."""

    form: Form
    point: Posterior | None
    draws: Posterior | None
    gamma: float
    shrinkage: float
    converged: bool
    diagnostics: dict[str, bool | int | float]


@progress.in_notebooks("Fitting")
def learn(design: Design, rng: np.random.Generator, previous: BagFit | None = None) -> BagFit:
    """A penalised fit starts from the `previous` one, if that was to the same names."""
    with one_thread():
        found = _automatic(design, rng) if design.settings.automatic else _penalised(design, previous, rng)
    form, bags, estimate = found.form, design.training.bags, found.point or found.draws
    assert estimate is not None
    some = estimate.thinned(_SUMMARY_DRAWS)
    held = some.map(lambda values: design.aggregation.at(values).member_weights())
    term = design.problem(form).term
    drawn = [(term.at(values).value, values) for values in some]
    eta = np.mean([each for each, _ in drawn], axis=0)
    settings = {"order": int(design.settings.order), "n_knots": max(len(design.basis.knots), 2), "gamma": found.gamma}
    if design.members.names:
        settings |= {"shrinkage": found.shrinkage, "size_terms": form.sized}
        settings |= {"synergy": form.synergy is not None}
    if design.training.bags.seats and design.members.names:
        settings |= {"role_importance": design.role_index is not None, "role_effects": "role effects" in estimate}
    fit = BagFit(
        basis=design.basis,
        names=design.members.names,
        counts=np.bincount(bags.members, minlength=len(design.members.names))[: len(design.members.names)],
        sizes=design.sizes,
        point=found.point and design.stored(found.point, form),
        draws=found.draws and design.stored(found.draws, form, rng),
        settings={**settings, "response": not form.response.straight},
        warnings=[
            *diagnostics.convergence(found.converged, found.diagnostics),
            *design.warnings(held.mean(axis=0), found.diagnostics),
            *design.notes,
            *design.misfits(form, drawn),
        ],
        converged=found.converged,
        outcome=design.training.outcome,
        response=form.response,
        properties=design.members.effects.covariates,
        context=design.context.covariates,
        diagnostics=found.diagnostics | (explained_shares(design, form, estimate) if form.synergy else {}),
        role_index=design.role_index,
        eta_range=(float(eta.min()), float(eta.max())),
        pairs=form.synergy.pairs if form.synergy else None,
    )
    return design.completed(fit, estimate, found.draws)


def checked_draws(draws: object) -> int | None:
    return None if draws == "auto" else checks.whole_number(draws, 'draws, unless "auto",', 10, _MOST_EFFECTIVE)


def more_draws(diagnostics: Mapping[str, Any]) -> int:
    """The `draws` that give four times the effective draws of this fit, or four times its budget if that ran out."""
    spent = diagnostics["chains"] * diagnostics["rounds"] / _ROUNDS_A_DRAW
    wanted = 4 * max(min(diagnostics["effective_draws"], diagnostics["chains"] * diagnostics["rounds"]), spent)
    return min(int(float(f"{wanted:.2g}")), _MOST_EFFECTIVE)


def plan(design: Design) -> Plan:
    """How long the chains may run. On a large table they aim at fewer draws, unless the user asks for more."""
    if design.settings.for_folds:
        return _FOLDS
    share = min(_FULL_BUDGET_ENTRIES / len(design.aggregation.ranker.members), 1.0)
    wanted = design.settings.draws or int(np.clip(10 * share * EFFECTIVE_DRAWS, _FEWEST_EFFECTIVE, EFFECTIVE_DRAWS))
    rounds = _ROUNDS_A_DRAW * (design.settings.draws or share * EFFECTIVE_DRAWS)
    chains = 4 if design.settings.draws or wanted >= 100 else 2
    kept = min(max(8 * wanted // 5, 100), _MOST_STORED_SCORES // max(len(design.members.names), 1))
    return Plan(chains, 24 if chains == 4 else 12, round(max(rounds, _FEWEST_ROUNDS) / chains), wanted, kept)


def _automatic(design: Design, rng: np.random.Generator) -> _Found:
    start = 0.0 if compiling.is_ready() else 0.6
    with progress.part(0.0, start):
        compiling.wait()
    from ltacore.core.sampling import sample  # only now, since it imports the compiler

    with progress.part(start, start + 0.1):
        choice = choose_form(design)
    pilot, planned = choice.fits[0], plan(design)
    form = design.with_learned_noise(choice.form, pilot) if design.has_noise else choice.form
    with progress.part(start + 0.1, 1.0):
        sampled = sample(design.problem(form), choice.fits, _watch(design, form, pilot.at.values), planned, rng)
    standing, for_folds = sampled.standing, design.settings.for_folds
    report: dict[str, bool | int | float] = {
        "chains": planned.chains,
        "rounds": sampled.rounds,
        "r_hat": float(standing.r_hat[0]),
        "effective_draws": float(standing.effective_draws[0]),
        "orness_settled": bool(standing.settled[0] or for_folds),
        "score_r_hat": float(standing.r_hat[1:].max()),
        "score_effective_draws": float(standing.effective_draws[1:].min()),
        "repeat_correlation": choice.repeat_correlation,
    }
    draws = _with_skew(design, form, sampled.posterior) if design.has_noise else sampled.posterior
    converged = bool(standing.settled.all() or for_folds)
    return _Found(form, None, draws, *_implied_penalties(design, draws, pilot), converged, report)


def _watch(design: Design, form: Form, pilot: Values) -> Watch:
    """The orness, any watched blocks, the leading scores and the roles' importance."""
    leaders = _leaders(design, pilot)

    def quantities(values: Values) -> np.ndarray:
        scores = design.aggregation.scores(values)[0]
        placed = design.placed(scores, values)[leaders]
        if form.response.curved:
            # Scores and a curve can undo each other's scale, so only the scores' standing among themselves settles.
            placed = (scores[leaders] - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-12)
        roles = softmax(values["roles"], axis=0) if design.role_index else []
        return np.array([design.orness(values), *(values[name][0] for name in design.watched), *placed, *roles])

    claims = [(0, 0.5, SURE_OF_A_LEAN)] * design.learns_operator
    learned = {block.name for block in design.problem(form).blocks}
    claims += [(place, 0.0, SURE_OF_A_LEAN) for place, name in enumerate(design.watched, 1) if name in learned]
    return Watch(quantities, _RESOLUTION, claims)


def _leaders(design: Design, values: Values) -> np.ndarray:
    """The top scorers among those who hold ranks with weight. The data only bound the scores of the others."""
    aggregation = design.aggregation
    held, even = (
        aggregation.at(each).member_weights() for each in (values, values | {"increments": design.basis.diagonal})
    )
    ranked = np.argsort(-aggregation.scores(values)[0], kind="stable")
    return ranked[held[ranked] >= _ENOUGH_WEIGHT * even[ranked]][:_LEADERS]


def _with_skew(design: Design, form: Form, draws: Posterior) -> Posterior:
    """With the blocks "noise" at its median and, where the mean of ε is not 0, "skew"."""
    likelihood: Any = form.likelihood
    noise = likelihood.of_outcomes(Noise(*np.median(draws["noise"], axis=0)))
    noise = noise._replace(by_level=noise.by_level * likelihood.follows_level)
    draws = Posterior(draws.blocks | {"noise": np.array([noise])})
    if not design.may_shift:
        return draws
    term = design.problem(form).term
    some = [(term.at(values).value, values) for values in draws.thinned(2 * _SUMMARY_DRAWS)]
    skew = scale.skew(design.training.y, likelihood, some)
    return Posterior(draws.blocks | {"skew": np.array([[skew]])}) if skew else draws


def _implied_penalties(design: Design, draws: Posterior, pilot: Solution) -> tuple[float, float]:
    """The γ and the shrinkage that the learned priors amount to, for a manual fit to start from."""
    variance = pilot.dispersion
    if "noise" in draws:
        noise = Noise(*draws.mean("noise"))
        variance = np.exp(2 * noise.log_scale) * noise.tail / max(noise.tail - 2, 1.0)
    unevenness = np.mean((draws["increments"] - design.start["increments"]) ** 2) * design.learns_operator
    gamma = variance / (len(design.training.y) * unevenness) if unevenness else 0.0
    return float(gamma), float(variance / np.mean(draws["scores spread"] ** 2)) if "scores spread" in draws else 0.0


def _penalised(design: Design, previous: BagFit | None, rng: np.random.Generator) -> _Found:
    settings, weights = design.settings, design.training.weights
    ridges = {"scores": settings.shrinkage, "increments": settings.gamma and settings.gamma * len(weights)}
    centres = {} if settings.published_penalty else {"increments": design.basis.diagonal}
    request = Request({name: ridge for name, ridge in ridges.items() if ridge is not None}, centres=centres)
    form, start, inflation, report = design.plain, None, np.ones(len(weights)), {}
    open_size = settings.size_terms is None and form.sized
    open_response = settings.response is not False and design.has_noise
    share = 0.1 if settings.intervals else 1.0
    with progress.part(0.0, share):
        if open_size or open_response or settings.intervals:
            choice = choose_form(design)
            inflation = weights / choice.form.likelihood.weights
            report = {"repeat_correlation": choice.repeat_correlation}
            form = choice.form.changed(weights=weights)
            form = replace(form, likelihood=form.likelihood.without_tails())
            start = choice.fits[0].at.values if form.response.curved else None
        if settings.synergy and not form.synergy:
            form = replace(form, synergy=design.synergy())
        problem = design.problem(form)
        start = start or (previous and _carried_over(design, form, previous)) or _cold_start(design, form, request)
        best = penalised.solve(problem, request, problem.start | start)
    draws = None
    if settings.intervals:
        with progress.part(share, 1.0):
            count = 80 if len(design.aggregation.ranker.members) < 100_000 else 30
            draws = Posterior.of([_completed(values, best) for values in penalised.refits(best, count, inflation, rng)])
    gamma = best.ridge("increments") / len(weights) if design.learns_operator else 0.0
    shrinkage = best.ridge("scores") if design.members.names else 0.0
    gamma = gamma if settings.gamma is None else settings.gamma
    shrinkage = shrinkage if settings.shrinkage is None else settings.shrinkage
    point = Posterior.of([_completed(best.at.values, best)])
    return _Found(form, point, draws, gamma, shrinkage, best.converged, report)


def _completed(values: Values, best: Solution) -> Values:
    """With what the sampler draws and the penalised fit does not: normal noise, and the spreads of random effects."""
    if "noise" in values:
        values = values | {"noise": np.array(Noise(values["noise"][0]))}
    learned = {b.name: best.penalties.precisions[b.name] for b in best.problem.blocks if b.prior.learned}
    return values | {f"{name} spread": np.array([precision**-0.5]) for name, precision in learned.items() if precision}


def _cold_start(design: Design, form: Form, request: Request) -> Values:
    values, problem = first_step(design, form)[0], design.problem(form)
    if not ("increments" in request.ridges and heavy_ball.suits(design)):
        return values
    start = Solution(problem, problem.at(values), Penalties({}), freedom=1.0)
    return heavy_ball.heavy_ball(penalised.estimated(start, request)[0])


def _carried_over(design: Design, form: Form, previous: BagFit) -> Values | None:
    """An earlier straight fit as a start in the present basis and units. None if it was to other members."""
    members, earlier, response = design.members, previous.estimate, design.plain.response
    effects = earlier.mean("effects") if "effects" in earlier else np.empty(0)
    same = previous.names == members.names and len(effects) == members.effects.columns.shape[1]
    if not (same and isinstance(members, Members) and previous.outcome == design.training.outcome):
        return None
    if previous.response.curved or design.plain.response.curved:
        return None
    ratio = previous.response.unit / response.unit
    level = (previous.response.centre - response.centre) / response.unit + ratio * earlier.mean("intercept")
    values = design.start | members.restored(
        ratio * earlier.mean("scores") + level * members.has_level, ratio * effects
    )
    values["intercept"] = level * (not members.has_level)
    if design.learns_operator:
        heights = previous.basis.curve(earlier.mean("increments"), np.r_[0, design.basis.diagonal.cumsum()])
        values["increments"] = np.maximum(np.diff(heights), 0.0)
    if form.synergy and previous.pairs and len(previous.pairs) == len(form.synergy.pairs):
        values |= {"pairs": ratio * earlier.mean("pairs"), "pair power": earlier.mean("pair power")}
    return values | {name: earlier.mean(name) for name in ("alpha", "gaps") if name in earlier}
