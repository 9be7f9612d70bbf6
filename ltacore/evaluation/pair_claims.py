"""What a model with pair effects gives grounds to say: how much each part explains, and which pairs are clear."""

import pandas as pd

from ltacore.bags.explained import EXPLAINED, PARTS
from ltacore.bags.latent import LatentOWA
from ltacore.bags.mixtures import sure_of_a_pair
from ltacore.errors import listing, quote
from ltacore.evaluation.findings import Aside, Evidence, Findings, Proviso

_NAMED, _WEIGHED = 3, 5  # pairs in a sentence, and unclear ones in the evidence
_SLIGHT_SHARE = 0.005


def pair_claims(model: LatentOWA) -> Findings:
    """`pairs` lists the clear pairs, the clearest first."""
    table, pairs = model.synergies(), model.state.pairs
    if pairs is None:
        return Findings({"pairs": []})
    sentences: list[str] = [Aside(_in_words(explained_shares(model)))]
    if not model.has_intervals_:
        return Findings({"pairs": []}, [*sentences, "This fit has no intervals, so it names no pair."])
    table["helps"] = (table["effect"] > 0) != model.lower_is_better
    table["both"] = [f"{quote(a)} with {quote(b)}" for a, b in zip(table["first"], table["second"], strict=True)]
    clear, looked_at = table[table["clear"]], pairs.looked_at
    evidence = [
        Evidence(
            f"{row.both} is a {'good' if row.helps else 'poor'} pair", row.chance, sure_of_a_pair(pairs), row.clear
        )
        for row in table.head(len(clear) + _WEIGHED).itertuples()
    ]
    for helps, named in clear.groupby("helps", sort=False):
        how = "Better" if helps else "Worse"
        sentences.append(f"{how} together than their scores suggest: {listing(named['both'], _NAMED, quoted=False)}.")
        sentences += _outdone(model, named.head(_NAMED)) if helps else []
    if clear.empty:
        sentences.append(Aside(f"No single pair is clear, among the {looked_at:,} that were looked at."))
    return Findings({"pairs": list(zip(clear["first"], clear["second"], strict=True))}, sentences, evidence)


def _outdone(model: LatentOWA, pairs: pd.DataFrame) -> list[str]:
    """A pair can beat its members' scores and still lose to one of them. Only data with lone members can tell."""
    fit, clauses = model.state, []
    if fit.role_index or fit.sizes.knots[0] > 1:
        return []
    how = "with" if fit.sizes.whole else "half and half with"
    for pair in zip(pairs["first"], pairs["second"], strict=True):
        mixed = [dict.fromkeys(bag, 1 if fit.sizes.whole else 1 / len(bag)) for bag in (pair, pair[:1], pair[1:])]
        together, *alone = model.merit(model.new_rows(mixed).predictions())
        if max(alone) > together:
            better, other = pair if alone[0] >= alone[1] else pair[::-1]
            clauses.append(f"{quote(better)} alone than {how} {quote(other)}")
    return [Proviso(f"Even so, a better outcome is expected of {listing(clauses, quoted=False)}.")] if clauses else []


def explained_shares(model: LatentOWA) -> pd.Series:
    """By part, in the order in which they entered."""
    found = {
        name.removeprefix(EXPLAINED): share for name, share in model.diagnostics_.items() if name.startswith(EXPLAINED)
    }
    return pd.Series(found, dtype=float).reindex(PARTS).dropna()


def _in_words(shares: pd.Series) -> str:
    shown = {part: f"{share:.0%}" if share >= _SLIGHT_SHARE else "under 1%" for part, share in shares.items()}
    members = shown.pop("members")
    rest = listing([f"the {part} {share}" for part, share in shown.items()], quoted=False)
    return f"In these rows, the members explain {members} of the outcome's variance, {rest}."
