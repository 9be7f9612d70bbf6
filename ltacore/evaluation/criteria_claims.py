"""What a fitted operator gives grounds to say about its criteria.

Nothing is said of ranks or pairs unless the operator has beaten the weighted mean on held-out rows.
"""

from functools import partial

import numpy as np

from ltacore.core.columns import Name
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.criteria.operators import TITLES, rank_weights
from ltacore.errors import listing, quote
from ltacore.evaluation.findings import Aside, Caution, Evidence, Findings
from ltacore.evaluation.importance import DOUBT, chance_positive, leaders_by_importance

_LEAST_LEAN = 0.03  # of the orness
_STRONG_LEAN = 0.28
_LEAST_BULGE = 0.05  # of the weight that has moved between the middle ranks and the extremes
_LEAST_INTERACTION = 0.03
_NO_SAY = 0.1  # of the leader's importance
_ADDED = {"owa": "the ranks of the marks", "wowa": "the ranks of the marks too", "choquet": "pairs of criteria too"}


def criteria_claims(model: CriteriaRegressor) -> Findings:
    found = Findings({"operator": model.operator_, "criteria": [], "lean": None, "ranks": None, "pairs": []})
    found += Findings(sentences=[_operator_sentence(model)])
    if not model.has_intervals_:
        leader = model.importance_.idxmax()
        heaviest = [f"In this fit {quote(leader)} has the most importance ({model.importance_[leader]:.0%})."]
        caution = Caution("Without intervals, nothing is claimed.")
        return found + Findings(sentences=[*heaviest * (model.operator_ != "owa"), caution])
    found += _leaders(model)
    if not _beats_the_mean(model):
        return found
    counting = _counting(model)
    # Between two criteria, a lean and an interaction are one thing, and the second says it better.
    of_a_pair = len(counting) == 2 < model.n_features_in_
    pairs = _pairs(model) if model.operator_ == "choquet" or of_a_pair else Findings()
    ranks = _ranks(model, counting)
    if len(counting) == 1 or (of_a_pair and pairs.claims["pairs"]):
        return found + pairs
    return found + pairs + ranks if pairs.claims.get("pairs") else found + ranks + pairs


def _counting(model: CriteriaRegressor) -> list[Name]:
    """The criteria that have a say. The ranks of a row's marks are theirs alone."""
    importance = model.importance_
    return importance.index[importance >= _NO_SAY * importance.max()].tolist()


def _beats_the_mean(model: CriteriaRegressor) -> bool:
    return model.operator_ != "mean" and bool(model.operators_.loc["mean", "passed_over"])


def _operator_sentence(model: CriteriaRegressor) -> str:
    operator, errors = model.operator_, model.operators_["error"]
    title = TITLES[model.state.operator]
    if len(errors) == 1:
        return "This is a weighted mean, and no other operator was tried."
    if model.judged_ and not model.operators_["behind"].any():
        return f"This is a{'n' * (operator == 'owa')} {title}, but the answers are too few to tell operators apart."
    held_out = f"held-out {'answers' if model.judged_ else 'rows'}"
    if operator == "mean":
        return f"On {held_out}, no rule that looks at low marks, high marks or pairs clearly beats a weighted mean."
    if not _beats_the_mean(model):
        return Caution(f"On {held_out} this {title} does not clearly beat a weighted mean, so its shape is no finding.")
    gain = min(1 - errors[operator] / errors["mean"], 0.99)
    less = (
        f"{gain:.0%} less error than"
        if gain >= 0.005
        else "slightly less error than"
        if gain > 0
        else "as much error as"
    )
    return Aside(f"The {title}, which weighs {_ADDED[operator]}, has {less} a weighted mean on {held_out}.")


def _leaders(model: CriteriaRegressor) -> Findings:
    if model.operator_ == "owa":
        even = "No criterion is shown to count more than another." if len(model.operators_) > 2 else ""
        return Findings(sentences=[even or "An OWA gives all criteria the same importance."])
    drawn = model.state.drawn(lambda each: each.importance())
    leaders, sentence, evidence = leaders_by_importance(model.importance_, drawn)
    return Findings({"criteria": leaders}, [sentence or "No criterion is shown to count more than another."], evidence)


def _ranks(model: CriteriaRegressor, counting: list[Name]) -> Findings:
    weights, threshold = model.rank_weights_, 1 - DOUBT / 2
    drawn = model.state.drawn(partial(rank_weights, count=len(weights)))
    lean, (low, high) = model.orness_ - 0.5, model.orness_interval()
    chance = float(chance_positive(abs(lean), drawn @ np.linspace(0, 1, len(weights))))
    leans, end = bool(chance >= threshold and abs(lean) > _LEAST_LEAN), "low" if lean < 0 else "high"
    subject = "score" if model.judged_ else "outcome"
    evidence = [Evidence(f"The {subject} leans towards the {end}er marks", chance, threshold, leans)]
    opening = "The" if len(counting) == len(weights) else f"Among {listing(counting)}, the"
    if leans:
        shown = "{:.3f}".format if high - low < 0.02 else "{:.2f}".format
        figure = f"orness {shown(model.orness_)}, 90% interval {shown(low)} to {shown(high)}"
        how = f"follows the {end}est mark closely" if abs(lean) > _STRONG_LEAN else f"leans towards the {end}er marks"
        claim = {"lean": "weaker" if (lean < 0) == _high_is_good(model) else "stronger"}
        return Findings(claim, [f"{opening} {subject} {how} ({figure})."], evidence)
    if model.operator_ == "choquet":
        return Findings(evidence=evidence)  # its rank weights lie on a straight line
    inner = 1 - np.abs(np.linspace(-1, 1, len(weights)))
    bulge = weights @ inner - inner.mean()
    chance, where = float(chance_positive(abs(bulge), drawn @ inner)), "middle" if bulge > 0 else "extreme"
    uneven = bool(chance >= threshold and abs(bulge) > _LEAST_BULGE)
    evidence.append(Evidence(f"The {where} marks count for more", chance, threshold, uneven))
    sentences = [f"{opening} {where} marks of a row count for more than in a mean."] * uneven
    return Findings({"ranks": where if uneven else None}, sentences, evidence)


def _pairs(model: CriteriaRegressor) -> Findings:
    names, places = model.importance_.index.tolist(), np.triu_indices(model.n_features_in_, 1)
    # Above 0 the weaker mark of a pair counts for more.
    indices = model.interactions_.to_numpy()[places] * (1 if _high_is_good(model) else -1)
    chances = chance_positive(np.abs(indices), model.state.drawn(lambda operator: operator.interactions()[places]))
    threshold, evidence, claimed = 1 - DOUBT / (2 * len(indices)), [], []
    phrases: dict[bool, list[str]] = {True: [], False: []}
    for k in np.argsort(-np.abs(indices), kind="stable"):
        pair, together = (names[places[0][k]], names[places[1][k]]), bool(indices[k] > 0)
        made = bool(chances[k] >= threshold and abs(indices[k]) >= _LEAST_INTERACTION)
        phrase = f"{listing(pair)} {'must both be good' if together else 'stand in for each other'}"
        evidence.append(Evidence(phrase, chances[k], threshold, made))
        if made:
            claimed.append(pair)
            phrases[together].append(listing(pair))
    sentences = [
        *_of_pairs(phrases[True], "must both be good", "must"),
        *_of_pairs(phrases[False], "can stand in for each other", "can"),
    ]
    return Findings({"pairs": claimed}, sentences or [Aside("No single pair of criteria clearly interacts.")], evidence)


def _of_pairs(pairs: list[str], phrase: str, verb: str) -> list[str]:
    if len(pairs) < 2:
        return [f"{pair} {phrase}." for pair in pairs]
    more = {0: "", 1: ", and one more pair"}.get(len(pairs) - 2, f", and {len(pairs) - 2} more pairs")
    return [f"{pairs[0]} {phrase}, and so {verb} {pairs[1]}{more}."]


def _high_is_good(model: CriteriaRegressor) -> bool:
    return (model.state.step > 0) != model.lower_is_better
