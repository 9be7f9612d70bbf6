"""Words in columns' names that hint at a part. They only propose: the cells decide, or the user does."""

import re

from ltacore.words import fold


def tokens(text: str) -> tuple[str, ...]:
    """The words and numbers of a name, in the singular.

    >>> tokens("Team1_Players"), tokens("homegoals")
    (('team', '1', 'player'), ('home', 'goal'))
    """
    parted = fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", text))
    words = re.findall(r"\d+|home|away|[^\W\d_]+", parted)
    return tuple(re.sub("(?<=..[^s])s$", "", word) for word in words)


def _words(text: str) -> frozenset[str]:
    return frozenset(tokens(text))


# An outcome is surely meant, or it may be.
OUTCOME_WORDS = _words("target outcome result label decision overall final mos grade")
LIKELY_OUTCOME_WORDS = _words(
    "rating score response points total price rent value sales revenue profit yield harvest strength quality accuracy "
    "performance satisfaction liking stars verdict status success passed pass approved accepted hired churn churned "
    "default defaulted survived failed failure won recommend recommended mpg fitness efficiency time place rank "
    "ergebnis gesamt gesamtnote punkte bewertung ertrag preis resultado nota puntos résultat globale rendement"
)
TOTAL_WORDS = _words("total sum average avg mean gesamt summe")
PLACE_WORDS = _words("place placing placed placement rank ranking position pos finish platz rang puesto plaats")
LOW_IS_GOOD = _words(
    "time seconds secs duration latency delay wait error errors err rmse mae mse wer loss logloss cost defects faults "
    "failures rejects scrap penalty penalties strokes complaints bugs conceded downtime waste zeit temps tiempo fehler"
)
