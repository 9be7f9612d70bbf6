"""The words that people type in cells: for a gap, for yes and no, and on scales whose order is known."""

import re
import unicodedata
from collections.abc import Sequence

# What people and spreadsheets write where there is no value. As the name of a member, each is just a name.
GAPS = ("", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none")
YES = ("yes", "y", "true", "x", "✓", "✔", "ja", "oui", "sí", "wahr", "vrai")
NO = ("no", "n", "false", "nein", "non", "falsch", "faux")
MOST_LABELS = 12
NO_LABEL = frozenset(GAPS) - {"none"}  # among words, "none" is an answer

# Lowest first. A slash parts the words for one step.
_SCALES = (
    f"{'/'.join(NO)}, maybe/partly/unsure, {'/'.join(YES)}",
    "f, t",
    "cut/reject/rejected/decline/declined/denied/refused/unsuccessful/no hire/not selected/not funded/not hired/no go, "
    "waitlist/waitlisted/reserve/hold/on hold/maybe/deferred, "
    "select/selected/approve/approved/hire/hired/offer/fund/funded/admit/admitted/accept/accepted/shortlist/"
    "shortlisted/invite/interview/successful/go",
    "nok/not ok/ng/scrap/reject/fail, rework, ok/pass",
    "unsatisfactory/fail, pass, merit/credit, distinction",
    "none/no medal/no award, commended, bronze, silver, gold",
    "fail/failed/failure, pass/passed/success",
    "loss/lose/lost/l, draw/drawn/tie/tied/d/t, win/won/w",
    "negative, neutral, positive",
    "strong reject, reject/rejected, weak reject/major revision, borderline, weak accept/minor revision, "
    "accept/accepted, strong accept",
    "totally dissimilar/completely dissimilar, very dissimilar, dissimilar/different/not similar, "
    "somewhat dissimilar/slightly dissimilar, "
    "hard to say/hard to tell/unsure/neutral, slightly similar, somewhat similar, similar, very similar, identical",
    "none, very low, low, medium/mid/middle/moderate/normal/average, high, very high",
    "very small, small, medium, large/big, very large",
    "none, mild, moderate, severe",
    "very weak, weak, medium/moderate, strong, very strong",
    "strongly disagree, disagree, somewhat disagree, neutral/undecided/neither/neither agree nor disagree, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied/unsatisfied, neutral, satisfied, very satisfied",
    "very unlikely, unlikely, neutral, likely, very likely",
    "terrible/awful, very bad/very poor, bad, poor, fair/ok/okay/average/acceptable/medium/neutral, good, "
    "very good/great, excellent, outstanding",
    "never, rarely/seldom, sometimes, often, usually, always",
)


def fold(name: object) -> str:
    """A name without its letter case and spacing, for matching."""
    return " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())


def known_order(labels: Sequence[str]) -> tuple[str, ...]:
    """The labels from lowest to highest if all lie on one known scale, or start with numbers. Otherwise nothing."""
    ranks = [
        {word: rank for rank, step in enumerate(scale.split(", ")) for word in step.split("/")} for scale in _SCALES
    ]
    words = {label: fold(re.sub("[_-]", " ", label)) for label in labels}
    numbered = {word: int(start[0]) for word in words.values() if (start := re.match(r"\d{1,6}(?=\W+[^\W\d])", word))}
    for scale in (*ranks, numbered):
        if len({scale[word] for word in words.values() if word in scale}) == len(labels):  # each on its own step
            return tuple(sorted(labels, key=lambda label: scale[words[label]]))
    return ()
