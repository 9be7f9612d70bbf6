"""What a fitted bag model gives grounds to say: a lean, uneven ranks, an effect of size, and who is best."""

import numpy as np
from scipy.special import ndtr

from ltacore.bags import owa, prediction
from ltacore.bags.fit import BagFit
from ltacore.bags.latent import LatentOWA
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.core import mixing
from ltacore.core.selection import SURE_OF_A_LEAN
from ltacore.errors import listing, quote
from ltacore.evaluation.findings import Aside, Caution, Evidence, Findings
from ltacore.evaluation.pair_claims import pair_claims
from ltacore.evaluation.rivals import rival_of_a_lean
from ltacore.evaluation.role_claims import role_claims

SURE_OF_ONE_OF_MANY = 0.995  # for the largest of several gaps, between ranks or between sizes
SURE_OF_A_LEAD = 0.95
SLIGHT_LEAN, _STRONG_LEAN = 0.03, 0.28  # distances of the orness from 0.5
_NARROW = 0.15  # an interval of the orness this short rules out any lean that would matter
_SLIGHT_BEND, _SLIGHT_WEIGHT = 0.05, 0.2  # weight moved to or from the middle, and a share of an equal weight
_SLIGHT_SIZE = 0.05  # of the outcome's standard deviation
_ADDING_UP = 0.5  # α
_MOST_RIVALS = 3


def bag_claims(model: BagModel) -> Findings:
    if not isinstance(model, LeaderboardModel):
        return operator_claims(model) + size_claims(model)
    found = (_forced_lean(model) or operator_claims(model)) + size_claims(model) + role_claims(model)
    return found + (pair_claims(model) if isinstance(model, LatentOWA) else Findings()) + leader_claims(model)


def _forced_lean(model: LeaderboardModel) -> Findings | None:
    """A score that is pinned far from all others fits only on ranks without weight, whatever the true operator."""
    if model.pinned_members.empty or model.pinned_weights is not None:
        return None
    orness = model.orness(usual_size(model))
    scores = model.scores_ * np.sign(0.5 - orness)
    pinned, learned = scores[model.pinned_members], scores.drop(model.pinned_members)
    if len(learned) < 2 or abs(orness - 0.5) <= SLIGHT_LEAN or pinned.max() <= learned.max() + np.ptp(learned):
        return None
    sentence = (
        f"{quote(pinned.idxmax())} is pinned far beyond every learned score, which alone can force a lean "
        f"(orness {orness:.2f}), so none is claimed."
    )
    return Findings({"lean": None, "ranks": None}, [sentence, Aside("A fit without the pin shows what the data say.")])


def usual_size(model: BagModel) -> int:
    """The bag size that the verdict speaks of."""
    return model.state.sizes.usual


def operator_claims(model: BagModel, noun: str = "group") -> Findings:
    """Where lower is better, the member with the lowest score is the strongest."""
    n, groups, nothing = usual_size(model), f"{noun.capitalize()}s", {"lean": None, "ranks": None}
    orness = model.orness(n)
    if model.size_range_[1] == 1:
        return Findings(nothing, [Aside(f"Every {noun} has one member, so the data cannot show how members combine.")])
    if model.state.basis.size == 1 or model.get_params().get("pinned_weights") is not None:
        return Findings(nothing, [f"The operator was set (orness {orness:.2f}), and not learned from the data."])
    end, distance = "weak" if (orness < 0.5) != model.lower_is_better else "strong", abs(orness - 0.5)
    lean = f"are about as good as their {end}est" if distance > _STRONG_LEAN else f"lean towards their {end}er"
    which = f", those with the {'lowest' if orness < 0.5 else 'highest'} scores" if model.lower_is_better else ""
    lean += f" members{which}"
    if not model.has_intervals_:
        shape = f"In this fit, {noun}s {lean}" if distance > SLIGHT_LEAN else "This fit leans neither way"
        return Findings(nothing, [f"{shape} (orness {orness:.2f}), but without intervals that may be chance."])

    low, high = model.orness_interval(n)
    shown = "{:.3f}".format if min(high - low, abs(low - 0.5) * 2, abs(high - 0.5) * 2) < 0.02 else "{:.2f}".format
    figure = f"orness {shown(orness)}, 90% interval {shown(low)} to {shown(high)}"
    drawn = owa.bum_weights(model.state.basis, model.state.posterior["increments"], n)
    fit, margins = model.state, (owa.orness(drawn) - 0.5) * np.sign(orness - 0.5)
    chance, excluded = float(np.mean(margins > 0)), not low <= 0.5 <= high
    is_sure = chance >= SURE_OF_A_LEAN and fit.supports(margins, SURE_OF_A_LEAN)
    leans = is_sure and distance > SLIGHT_LEAN and excluded
    evidence = [Evidence(f"{groups} lean towards their {end}er members", chance, SURE_OF_A_LEAN, leans)]
    is_rough = not fit.diagnostics.get("orness_settled", fit.converged or "chains" not in fit.diagnostics)
    if leans and is_rough:
        sentence = f"{groups} here lean towards their {end}er members{which}, but by how much is rough ({figure})."
        return Findings(nothing | {"lean": f"{end}er"}, [sentence], evidence)
    if leans:
        return Findings(nothing | {"lean": f"{end}er"}, [f"{groups} here {lean} ({figure})."], evidence)
    if is_rough and not is_sure and (rivals := _rivals(fit, margins, end)):
        return Findings(nothing, [Caution(f"There are two answers: {rivals} would fit ({figure}).")], evidence)
    figure += ", a rough figure" if is_rough else ""
    ranks, bend = _uneven_ranks(fit, drawn)
    if bend.made:
        sentence = f"{groups} here show no clear lean ({figure}), but {ranks} count for more than in a mean."
    elif excluded and distance > SLIGHT_LEAN:
        sentence = f"There is a hint of a lean towards the {end}er members, but too faint to claim ({figure})."
    elif excluded:
        sentence = f"{groups} here are about as good as their average member: any lean is slight ({figure})."
    elif high - low > _NARROW:
        sentence = f"The data cannot tell this operator from a plain mean ({figure})."
    else:
        sentence = (
            f"{groups} here are about as good as their average member: "
            f"the data cannot tell the operator from a plain mean ({figure})."
        )
    return Findings(nothing | {"ranks": ranks if bend.made else None}, [sentence], [*evidence, bend])


def _rivals(fit: BagFit, margins: np.ndarray, end: str) -> str | None:
    """The two explanations, if some chains are sure of a lean and others do not support it."""
    by_chain = fit.by_chain(margins)
    chances, supporting = (by_chain > 0).mean(axis=1), mixing.supporters(by_chain, SURE_OF_A_LEAN)
    if supporting.all() or not ((chances >= SURE_OF_A_LEAN) & (by_chain.mean(axis=1) > SLIGHT_LEAN)).any():
        return None
    other = "a lean the other way" if chances.min() <= 1 - SURE_OF_A_LEAN else rival_of_a_lean(fit, supporting)
    return f"either a lean towards the {end}er members, or {other},"


def size_claims(model: BagModel) -> Findings:
    """The gap between the best and the worst size for typical members, and whether members' effects add up."""
    fit = model.state
    if "size" not in fit.estimate or not fit.draws:
        return Findings({"size": False})
    sizes = fit.sizes.knots
    drawn = prediction.by_size(fit, fit.draws, sizes)["outcome"]
    # The ends speak for the rest, unless a size between them stands clearly beyond both.
    means, ends = drawn.mean(axis=0), np.array([0, len(sizes) - 1])
    worst, best = means.argmin(), means.argmax()
    if np.ptp(means[ends]) > np.ptp(means) / 2:
        worst, best = ends[means[ends].argsort()]
    gap = drawn[:, best] - drawn[:, worst]
    chance = _chance_positive(gap)
    unit = fit.response.unit if fit.outcome.kind == "number" else np.ptp(fit.outcome.levels) / 2
    differs = bool(chance >= SURE_OF_ONE_OF_MANY and gap.mean() > _SLIGHT_SIZE * unit)
    differs = differs and fit.supports(gap, SURE_OF_ONE_OF_MANY)
    adding = float(np.mean(fit.draws["alpha"] > _ADDING_UP))
    adds_up = adding >= SURE_OF_A_LEAN and fit.supports(fit.draws["alpha"][:, 0] - _ADDING_UP, SURE_OF_A_LEAN)
    evidence = [
        Evidence("The outcome depends on the size", chance, SURE_OF_ONE_OF_MANY, differs),
        Evidence("The members' effects add up", adding, SURE_OF_A_LEAN, adds_up),
    ]
    trend = f"groups of {sizes[best]:.3g} score higher than groups of {sizes[worst]:.3g}"
    if {worst, best} == set(ends):
        trend = f"the largest groups score {'higher' if best > worst else 'lower'} than the smallest"
    wordings = trend, "the members' effects add up more than they average"
    said = [words for words, each in zip(wordings, evidence, strict=True) if each.made]
    return Findings({"size": bool(said)}, [f"Size matters too: {', and '.join(said)}."] if said else [], evidence)


def leader_claims(model: LeaderboardModel) -> Findings:
    """`best` lists the leader, and then those whom the data cannot place below."""
    if not model.has_intervals_ or len(model.state.names) < 2:
        return Findings()
    ranking = model.rank_intervals().head(model.ranked_.sum())
    drawn = model.merit(model.state.posterior["scores"])[:, model.state.index.get_indexer(ranking.index)]
    ahead = (drawn[:, :1] > drawn[:, 1:]).mean(axis=0)
    leader, rivals = ranking.index[0], ranking.index[1:][ahead < SURE_OF_A_LEAD].tolist()
    chance = float(ranking["chance_best"].iloc[0])
    pinned = leader in model.pinned_members
    clear = chance >= SURE_OF_A_LEAD and not rivals and not pinned
    clear = clear and model.state.supports(drawn[:, 0] - drawn[:, 1:].max(axis=1), SURE_OF_A_LEAD)
    if pinned and not rivals:
        sentence = f"{quote(leader)} leads, with a score that was set by hand."
    elif clear:
        sentence = f"{quote(leader)} is clearly the best member."
    elif len(rivals) > max(_MOST_RIVALS, len(ahead) / 2):
        sentence = f"Who is best is open: {quote(leader)} leads, but cannot be told from {len(rivals):,} others."
    elif rivals:
        sentence = f"{quote(leader)} leads, but cannot be told from {listing(rivals, _MOST_RIVALS)}."
    else:
        sentence = f"{quote(leader)} leads, with a chance of {chance:.0%} of being the best."
    evidence = Evidence(f"{quote(leader)} is the best member", chance, SURE_OF_A_LEAD, clear)
    return Findings({"best": [leader, *rivals]}, [sentence], [evidence])


def _uneven_ranks(fit: BagFit, drawn: np.ndarray) -> tuple[str, Evidence]:
    """Which ranks count for more than in a mean, from draws of the weights."""
    n = drawn.shape[1]
    inner = 1 - abs(2 * np.linspace(0, 1, n) - 1)
    middle = drawn @ inner - inner.mean()
    if abs(middle.mean()) > _SLIGHT_BEND:
        ranks = "the middle ranks" if middle.mean() > 0 else "both extremes"
        margins = middle * np.sign(middle.mean())
    else:
        ranks, excess = "some ranks", n * drawn - 1
        margins = max((each * np.sign(each.mean()) - _SLIGHT_WEIGHT for each in excess.T), key=_chance_positive)
    chance = _chance_positive(margins)
    sure = chance >= SURE_OF_ONE_OF_MANY and fit.supports(margins, SURE_OF_ONE_OF_MANY)
    return ranks, Evidence(f"{ranks.capitalize()} count for more", chance, SURE_OF_ONE_OF_MANY, sure)


def _chance_positive(drawn: np.ndarray) -> float:
    """By the normal approximation, since a few hundred draws cannot count so far into the tail."""
    return float(ndtr(drawn.mean() / max(drawn.std(), 1e-300)))
