"""The words that people type in cells: for a gap, for yes and no, and on scales whose order is known."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

# What people and spreadsheets write where there is no value. As the name of a member, each is just a name.
GAPS = ("", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none")
YES = (
    "yes",
    "y",
    "true",
    "x",
    "✓",
    "✔",
    "✔️",
    "✅",
    "☑",
    "●",
    "+",
    "ja",
    "oui",
    "sí",
    "sì",
    "sim",
    "tak",
    "wahr",
    "vrai",
)
NO = ("no", "n", "false", "nein", "non", "nee", "nej", "não", "nie", "falsch", "faux")
# In place of an outcome that is not known yet, or never will be.
UNDECIDED: tuple[str, ...] = (
    "pending",
    "tbc",
    "tbd",
    "open",
    "in progress",
    "awaiting",
    "unknown",
    "not tested",
    "withdrew",
    "withdrawn",
)
UNDECIDED += ("cancelled", "canceled", "postponed", "abandoned", "not played", "absent", "no show", "void", "skipped")
UNDECIDED += ("don't know", "not applicable", "prefer not to say", "no answer", "offen", "pendiente", "en attente")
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
    "abgelehnt/absage/refusé/rechazado/respinto, warteliste/liste d'attente, angenommen/zusage/retenu/admis/aceptado",
    "muy baja/muy bajo/muy mala/muy malo, baja/bajo/mala/malo, media/medio/regular, alta/alto/buena/bueno, "
    "muy alta/muy alto/muy buena/muy bueno, excelente",
    "ungenügend/sehr schlecht, mangelhaft/schlecht, ausreichend, befriedigend/mittel, gut, sehr gut",
    "très mauvais/très faible, mauvais/faible/insuffisant, passable, moyen, assez bien, bon/bien, très bon/très bien",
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
_DEGREES = {"not at all ": -9.0, "not very ": -2.0, "not so ": -2.0, "slightly ": 1.0, "somewhat ": 2.0, "fairly ": 2.0}
_DEGREES |= {"moderately ": 2.5, "mostly ": 2.5, "quite ": 3.5, "very ": 4.0, "strongly ": 4.0, "highly ": 4.0}
_DEGREES |= {"extremely ": 5.0, "completely ": 5.0, "": 3.0}


def fold(name: object) -> str:
    """A name without its letter case and spacing, for matching."""
    return " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())


def _by_degree(words: Iterable[str]) -> dict[str, float]:
    """The steps of any one adjective: very unhappy, not at all happy, neither happy nor unhappy, fairly happy."""
    steps, stems = {}, set()
    for word in words:
        if word in ("neutral", "undecided", "unsure") or word.startswith("neither"):
            steps[word] = 0.0
            continue
        degree = next(each for each in _DEGREES if word.startswith(each))
        stem = word.removeprefix(degree)
        steps[word] = _DEGREES[degree]
        stems.add(stem)
    stem = min(stems, key=len, default="")
    negated = {f"{prefix}{stem}" for prefix in ("un", "dis", "in", "im", "not ", "nicht ")}
    if not stem or not stems <= {stem, *negated}:
        return {}
    return {word: -step if word.endswith(tuple(negated)) else step for word, step in steps.items()}


def known_order(labels: Sequence[str]) -> tuple[str, ...]:
    """The labels from lowest to highest if all lie on one known scale, or start with numbers. Otherwise nothing."""
    ranks: list[Mapping[str, float]] = [
        {word: rank for rank, step in enumerate(scale.split(", ")) for word in step.split("/")} for scale in _SCALES
    ]
    words = {label: fold(re.sub("[_-]", " ", label)) for label in labels}
    words = {label: word.removeprefix("closed ") for label, word in words.items()}  # as in "closed won"
    numbered = {word: int(start[0]) for word in words.values() if (start := re.match(r"\d{1,6}(?=\W+[^\W\d])", word))}
    for scale in (*ranks, numbered, _by_degree(words.values())):
        if len({scale[word] for word in words.values() if word in scale}) == len(labels):  # each on its own step
            return tuple(sorted(labels, key=lambda label: scale[words[label]]))
    return ()
