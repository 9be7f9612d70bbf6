"""What a fit and its cross-validation amount to, in plain words."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from ltacore import display
from ltacore.errors import listing
from ltacore.evaluation.answer_claims import answer_claims, on_held_out_answers
from ltacore.evaluation.baselines import MODEL
from ltacore.evaluation.compare import LOG_LOSS, Comparison
from ltacore.evaluation.families import FAMILIES
from ltacore.evaluation.findings import Aside, Caution, evidence_table, in_brief
from ltacore.formatting import percent
from ltacore.model import DRAFT, Model

_MOST_PINS = 3  # that the sentence lists
_LARGE_GAP = 0.1  # worth stating even where the folds leave it in doubt


@dataclass(frozen=True)
class Verdict:
    """`evidence` has a row for each claim that was weighed: its `chance`, the `threshold`, and whether it is `made`."""

    sentences: list[str]
    doubtful: bool  # whether the model is a draft or did not converge, or held-out rows speak against it
    claims: dict[str, Any] = field(default_factory=dict)
    evidence: pd.DataFrame = field(default_factory=evidence_table, compare=False, repr=False)
    brief: list[str] = field(default_factory=list, compare=False, repr=False)  # no claim in it lacks its cautions

    def __str__(self) -> str:
        return " ".join(self.sentences)

    def _repr_html_(self) -> str:
        claims = (
            f"<details><summary>The claims that were weighed</summary>{display.table(claims_table(self))}</details>"
        )
        return display.in_cell(display.alert(str(self), self.doubtful), claims * (not self.evidence.empty))


def claims_table(found: Verdict) -> pd.DataFrame:
    evidence = found.evidence
    shown = {
        "chance": evidence["chance"].map(partial(percent, decimals=1)),
        "threshold": evidence["threshold"].map("{:.1%}".format),
    }
    return evidence.assign(**shown, made=evidence["made"].map({True: "yes", False: "no"}))


def verdict(model: Model, comparison: Comparison | None = None) -> Verdict:
    """What the model found and, given its `comparison`, how well that holds on held-out rows."""
    found = (answer_claims if model.judged_ else FAMILIES[model.kind].findings)(model)  # type: ignore[arg-type]
    before, doubtful = [Caution(DRAFT)] * model.draft_, model.draft_ or not model.converged_
    after: list[str] = []
    if model.pins_:
        pins = listing([pin[0].lower() + pin[1:] for pin in model.pins_], _MOST_PINS, quoted=False)
        before.append(Caution(f"Set by hand, and not learned: {pins}."))
        after.append(Aside("The rest was fitted around what was set."))
    if doubtful and not model.draft_:
        after.append(Caution(_unfinished(model.diagnostics_)))
    held_out: list[str] = []
    if comparison is not None and model.judged_:
        held_out, beaten = on_held_out_answers(comparison)
        doubtful = doubtful or beaten
    elif comparison is not None:
        # By absolute error, any guess near the median of a skewed outcome would beat its mean.
        gain, clear = comparison.advantage(
            FAMILIES[model.kind].guess, LOG_LOSS if comparison.metric == LOG_LOSS else "RMSE"
        )
        if gain <= 0 or not clear:
            caution = "On held-out rows this does not clearly beat guessing the mean outcome, so do not rely on it."
            before, doubtful = [Caution(caution), *before], True
        else:
            held_out, beaten = _against_rivals(model, comparison)
            doubtful = doubtful or beaten
    sentences = [*before, *found.sentences, *after, *held_out]
    brief = in_brief(sentences, held_out[:1])
    return Verdict(list(map(str, sentences)), doubtful, found.claims, evidence_table(found.evidence), brief)


def _unfinished(diagnostics: dict[str, Any]) -> str:
    if "chains" not in diagnostics:
        return "The fit stopped early, so it may be off."
    rough = "the scores' intervals" if diagnostics.get("orness_settled") else "the figures"
    return f"Repeated runs of the fit still differ, so {rough} are rough."


def _against_rivals(model: Model, comparison: Comparison) -> tuple[list[str], bool]:
    """The sentences, and whether a rival does better."""
    metric, peer = comparison.metric, comparison.peer
    plain = FAMILIES[model.kind].peers[peer]
    gain, clear = comparison.advantage(peer, metric)
    lead = f"{abs(gain):.0%} {'better' if gain > 0 else 'worse'} than {plain}"
    if not clear:
        lead = f"{lead}, though not consistently" if abs(gain) >= _LARGE_GAP else f"about as well as {plain}"
    elif gain > 0 and model.family == "bags" and model.settings_.get("response"):
        lead += ", which has no response curve"  # so the gain is no evidence of a lean
    kind = str if clear and gain > 0 else Caution
    sentence, beaten = f"This predicts {lead}.", gain < 0 and (clear or gain <= -_LARGE_GAP)
    best = comparison.summary()[metric].drop(MODEL).idxmin()
    gain, clear = comparison.advantage(best, metric)
    if clear and gain < 0 and best != peer:
        return [kind(sentence), Caution(f"{best} does better, with {-gain / (1 - gain):.0%} less error.")], True
    return [kind(sentence)], bool(beaten)
