"""What a fitted match model gives grounds to say: a lean, an advantage, an extra member, form, and who is best."""

import numpy as np

from ltacore.core.new_rows import outcomes_at
from ltacore.core.selection import SURE_OF_A_LEAN
from ltacore.evaluation.bag_claims import leader_claims, operator_claims
from ltacore.evaluation.findings import Aside, Caution, Evidence, Findings, Proviso
from ltacore.evaluation.role_claims import role_claims
from ltacore.formatting import number
from ltacore.matches.estimator import MatchOWA
from ltacore.matches.fit import MatchFit
from ltacore.matches.standing import STOPPED, TOO_FEW, why_unranked

_LEAST_SPREAD = 1.0  # in log-odds or typical margins. Where all are equal, any drift would be large beside the spread
_SLIGHT_DRIFT = 0.15  # of the scores' spread; less would hardly change the ranking
_MOSTLY_SEEDED = 0.4  # of the order of listing. Strict seeding of many members explains two thirds


def match_claims(model: MatchOWA) -> Findings:
    found, besides = operator_claims(model, "side") + role_claims(model), _effect_claims(model) + _form_claims(model)
    if (groups := model.diagnostics_["separate_groups"]) > 1:
        apart = Caution(f"The members form {groups:,} groups that never meet, so who is best is open.")
        return found + besides + Findings({}, [apart])
    leader = leader_claims(model)
    return found + leader + _unranked(model, Proviso if leader.sentences else Aside) + besides


def _unranked(model: MatchOWA, kind: type[str]) -> Findings:
    reasons = why_unranked(model.state.counts, model.state.activity)[model.state.counts > 0]
    stopped, few = (int((reasons == reason).sum()) for reason in (STOPPED, TOO_FEW))
    parts = [f"{stopped:,} who no longer play{'s' * (stopped == 1)}"] * bool(stopped)
    parts += [f"{few:,} with too few {'contests' if model.state.most_sides else 'matches'}"] * bool(few)
    return Findings({}, [kind(f"Not ranked: {' and '.join(parts)}.")] * bool(parts))


def _effect_claims(model: MatchOWA) -> Findings:
    fit, found = model.state, Findings({"advantage": False, "size": False})
    if not fit.draws:
        return found
    drawn = fit.effects(fit.draws)
    for effect, key in (("advantage", "advantage"), ("extra member", "size")):
        if effect not in drawn:
            continue
        values = drawn[effect].to_numpy()
        gains, chance = bool(values.mean() > 0), float(np.mean(values * values.mean() > 0))
        if effect == "advantage":
            claim = f"The {'first' if gains else 'second'} side has an advantage"
            detail = "between equal sides, it"
        else:
            claim = f"An extra member {'helps' if gains else 'hurts'}"
            detail = f"among average members, the side with one {'more' if gains else 'fewer'}"
        made = chance >= SURE_OF_A_LEAN and fit.supports(values if gains else -values, SURE_OF_A_LEAN)
        sentences = [f"{claim}: {detail} {_edge(fit, values if gains else -values)}."] if made else []
        if effect == "advantage" and not made and fit.diagnostics.get("seeding", 0.0) > _MOSTLY_SEEDED:
            sentences = ["Who is listed first follows who plays, as with seeds, so the data cannot tell an advantage."]
        found += Findings({key: made}, sentences, [Evidence(claim, chance, SURE_OF_A_LEAN, made)])
    return found


def _edge(fit: MatchFit, leads: np.ndarray) -> str:
    """What such a lead, in the scores' units, comes to in a match."""
    if fit.outcome.kind == "number":
        return f"wins by {number(leads.mean(), 2)} on average"
    results = outcomes_at(fit, fit.posterior, leads[:, None] - fit.posterior["advantage"])
    share = (results.mean() - fit.outcome.levels[0]) / np.ptp(fit.outcome.levels)
    return f"takes {share:.0%} of the points" if fit.can_draw else f"wins {share:.0%} of its matches"


def _form_claims(model: MatchOWA) -> Findings:
    fit = model.state
    if not (fit.history and fit.draws):
        return Findings({"form": False})
    if model.drift != "auto" or fit.point:
        return Findings({"form": False})  # a rate that was set, or estimated without its doubt, is no evidence
    relative = fit.draws["drift"] / np.maximum(fit.draws["scores"].std(axis=1, keepdims=True), _LEAST_SPREAD)
    chance = float(np.mean(relative > _SLIGHT_DRIFT))
    changes = chance >= SURE_OF_A_LEAN and fit.supports(relative[:, 0] - _SLIGHT_DRIFT, SURE_OF_A_LEAN)
    sentence: str = Aside("The data show no clear change of form over time.")
    if changes:
        moved = number(model.drift_, 2)
        sentence = f"Form changes: a score typically moves by {moved} over the whole time."
    return Findings({"form": changes}, [sentence], [Evidence("Form changes", chance, SURE_OF_A_LEAN, changes)])
