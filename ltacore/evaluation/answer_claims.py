"""What a fit to preferences gives grounds to say."""

from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.errors import listing, quote
from ltacore.evaluation.answer_checks import COIN
from ltacore.evaluation.baselines import LOGISTIC
from ltacore.evaluation.compare import LOG_LOSS, Comparison
from ltacore.evaluation.criteria_claims import criteria_claims
from ltacore.evaluation.findings import Aside, Caution, Evidence, Findings
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.inclusion import SURE
from ltacore.measures.settings import DIRECTIONS

_MOST_NAMED = 4


def answer_claims(model: CalibratedMean | CriteriaRegressor) -> Findings:
    assert model.state.judged
    count = model.state.judged.answers
    found = _measures(model, count) if isinstance(model, CalibratedMean) else criteria_claims(model)
    if count:
        return Findings(sentences=[Caution(f"Learned from {count:,} answer{'s' * (count > 1)}.")]) + found
    start = "the weights follow no judgement" if model.pins_ else "the rows are ranked under equal weights"
    sentences = found.sentences if model.kind == "measures" else []
    return Findings(found.claims, [Caution(f"There are no answers yet, so {start}."), *sentences], found.evidence)


def on_held_out_answers(comparison: Comparison) -> tuple[list[str], bool]:
    """The sentences, and whether they speak against the model."""
    gain, clear = comparison.advantage(COIN, LOG_LOSS)
    if gain <= 0 or not clear:
        close_calls = "That is to be expected of a few answers, and of chosen questions, which are close calls."
        return [Caution("On held-out answers this does not clearly beat a coin."), Aside(close_calls)], False
    gain, clear = comparison.advantage(LOGISTIC, LOG_LOSS)
    lead = f"{abs(gain):.0%} {'better' if gain > 0 else 'worse'} than" if clear else "about as well as"
    kind = str if clear and gain > 0 else Caution
    return [kind(f"It predicts held-out answers {lead} logistic regression on the differences.")], clear and gain < 0


def _measures(model: CalibratedMean, answers: int) -> Findings:
    table = model.inclusion_.assign(weight=model.weights_, way=model.directions_, open=model.state.turnable)
    table = table[[not each.constant for each in model.state.mean.measures]].sort_values("weight", ascending=False)
    matters, has_way = table["matters"] >= SURE, table["way"].isin(DIRECTIONS)
    is_contrary = has_way & matters & (table["direction"] <= 1 - SURE)
    clear, sentences = table[matters & ~is_contrary & (table["weight"] >= 0.005)], []
    if len(clear):
        first, *others = (f"{quote(name)} ({weight:.0%}" for name, weight in clear["weight"].items())
        shares = [f"{first} of the weight)", *(f"{each})" for each in others)]
        sentences.append(f"{listing(shares, _MOST_NAMED, quoted=False)} clearly count{'s' * (not others)}.")
    if len(rest := table.index[~matters]) and answers:
        unproven = f"that {listing(rest, _MOST_NAMED)} count{'s' * (len(rest) == 1)}"
        sentences.append(f"The answers do not show {unproven if len(clear) else 'yet which measures count'}.")
    is_sure = has_way & (table["direction"] >= SURE)
    if len(falling := table.index[table["open"] & is_sure & (table["way"] == "falling")]):
        sentences.append(f"The score falls with {listing(falling, _MOST_NAMED)}.")
    if is_contrary.any():
        sentences.append(f"The answers ask for the opposite direction of {listing(table.index[is_contrary])}.")
    if len(unsure := table.index[table["open"] & has_way & ~is_sure]):
        sentences.append(f"Which way is good is only a guess for {listing(unsure, _MOST_NAMED)}.")
    evidence = [Evidence(f"{quote(name)} counts", p, SURE, name in clear.index) for name, p in table["matters"].items()]
    return Findings({"measures": clear.index.tolist()}, sentences, evidence)
