"""Is one member typed in two ways?"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ltacore.errors import listing, quote
from ltacore.reading.checking.asking import Question, Reading
from ltacore.reading.spelling import nearest, same_but_for_form
from ltacore.roles import AMOUNT_LAYOUTS

_RARER = 4  # a slip is at least this much rarer than the name that was meant, and than the usual member


def alike_names(reading: Reading) -> Iterator[Question]:
    roles = reading.roles
    if roles.by_column or roles.given_scores or roles.layout in (*AMOUNT_LAYOUTS, "signs"):
        return
    counts, settled = reading.dataset.appearances, dict(roles.same)
    names = [name for name, _ in counts.most_common() if name not in settled]
    forms = {name: group[0] for group in same_but_for_form(names) for name in group[1:]}
    usual = np.median(list(counts.values()))
    rare = [name for name in names if counts[name] * _RARER <= usual and name not in forms]
    slips = nearest(rare, (name for name in names if counts[name] * _RARER > usual))
    slips = {slip: name for slip, name in slips.items() if counts[slip] * _RARER <= counts[name]}
    for pairs in (_never_together(reading, forms), _never_together(reading, slips)):
        if pairs:
            yield _question(pairs, counts, settled)


def _never_together(reading: Reading, pairs: dict[str, str]) -> dict[str, str]:
    """Two names in one bag or match are two members."""
    X = reading.dataset.X
    cases = (X[entry] for entry in reading.entries.tolist() if pairs)
    held = [set().union(*case) if reading.roles.family == "matches" else set(case) for case in cases]
    apart = {name for names in held for name in names & pairs.keys() if pairs[name] in names}
    return {name: other for name, other in pairs.items() if name not in apart}


def _question(pairs: dict[str, str], counts: Counter[str], settled: dict[str, str]) -> Question:
    name, other = next(iter(pairs.items()))
    merged = listing((f"{quote(each)} is {quote(meant)}" for each, meant in pairs.items()), 8, quoted=False)
    text = f"Is {quote(name)} ({counts[name]:,}×) the same member as {quote(other)} ({counts[other]:,}×)?"
    if len(pairs) > 1:
        text += f" {len(pairs) - 1:,} more {'names are' if len(pairs) > 2 else 'name is'} as close to another."
    apart = f"{quote(name)} and {quote(other)} are two members" + ", and so are the others" * (len(pairs) > 1)
    return Question(
        text, {apart: {"same": settled | {each: each for each in pairs}}, merged: {"same": settled | pairs}}
    )
