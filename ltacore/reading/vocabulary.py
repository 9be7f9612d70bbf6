"""Words in columns' names that hint at a part. They only propose: the cells decide, or the user does."""

import re

from ltacore.words import fold


def words_in(text: str) -> list[str]:
    """The words and numbers of a name, parted at signs and capitals."""
    return re.findall(r"\d+|home|away|[^\W\d_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", text)))


def tokens(text: str) -> tuple[str, ...]:
    """The same in the singular.

    >>> tokens("Team1_Players"), tokens("homegoals")
    (('team', '1', 'player'), ('home', 'goal'))
    """
    return tuple(re.sub("(?<=ss|ch)es$|(?<=..[^s])s$", "", word) for word in words_in(text))


def any_of(text: str) -> frozenset[str]:
    return frozenset(tokens(text))


ID_WORDS = any_of("id uuid rowname rowid unnamed")
MEMBER_WORDS = any_of("member player constituent ingredient component species slot person lineup")
REPEAT_WORDS = any_of("rep replicate repeat repetition run trial measurement result outcome")
REMARK_WORDS = any_of("note comment remark description text address title")
COUNT_WORDS = any_of("count copies")
SHARE_WORDS = any_of(
    "share proportion fraction percent dose gram g mg kg kgs ml mls weight mass volume abundance concentration"
)
AMOUNT_WORDS = COUNT_WORDS | SHARE_WORDS | any_of("amount quantity qty part unit")

# An outcome is surely meant, or it may be.
OUTCOME_WORDS = any_of("target outcome result label decision overall final mos grade")
LIKELY_OUTCOME_WORDS = any_of(
    "rating score response points total price rent value sales revenue profit yield harvest strength quality accuracy "
    "performance satisfaction liking stars verdict status success passed pass approved accepted hired churn churned "
    "default defaulted survived failed failure won win sold recommend recommended mpg fitness efficiency time place "
    "rank ergebnis gesamt gesamtnote punkte bewertung ertrag preis resultado nota puntos résultat globale rendement"
)
TOTAL_WORDS = any_of("total sum average avg mean gesamt summe")
PLACE_WORDS = any_of(
    "place placing placed placement rank ranking position pos finish platz rang puesto plaats miejsce placering "
    "classement posizione"
)
TIME_UNITS = any_of("s sec ms min minutes hours hrs days")
LOW_IS_GOOD = any_of(
    "time seconds secs duration latency delay wait error errors err rmse mae mse wer loss logloss cost defects faults "
    "failures rejects scrap penalty penalties strokes complaints bugs conceded downtime waste tiempo tempo tid tijd "
    "czas durée incidents accidents injuries churn attrition perplexity regret deviation wear corrosion shrinkage "
    "residue rebut coût coste errores defectos scarti"
)
# Stems, for inflected and compound words: faults, complaints, costs and times, and events that nobody wants.
LOW_IS_GOOD_PARTS = re.compile(
    r"zeit\b|dauer|fehl|ausschuss|ausfall|kosten|verlust|mängel|unfäll|\b(temps\b|err[oe]|defe[ck]t|défaut|błęd|chyb|fout"
    r"|virhe|re[kc]lam|complain|queja|klacht|retard|retras|pann|churn|default|fail|fraud|died|dead|death|mortal|crash"
    r"|cancel|drop.?out|late\b|overdue|sick|absen|injur|broke|leak|spoil|reject|return(s|ed)|refund|bounce|miss(es|ed)"
    r"|diseas|severit|infect|damag|toxic|pain\b)",
    re.IGNORECASE,
)

# In matches. A choice names one of the sides, by its name or by a code.
CHOICE_WORDS = any_of(
    "winner victor preferred preference prefer pref choice chosen selected pick picked vote verdict better best "
    "favourite favorite judgement judgment sieger gewinner gagnant vainqueur ganador vincitore winnaar vencedor"
)
LOSER_WORDS = any_of("loser lost verlierer perdant perdedor verliezer")
RESULT_WORDS = any_of(
    "result res outcome target winner won win margin diff difference label ftr ergebnis resultado résultat resultat "
    "risultato uitslag"
)
DRAW_WORDS = any_of("draw drawn drew tie tied remi unentschieden nul empate pareggio gelijk jigo") | {"remis"}
POINT_WORDS = any_of("score points pts pt goals tore punkte buts goles gol puntos punti punten doelpunten mål")
SET_WORDS = any_of("sets legs frames maps satz sätze manche")
SCORE_WORDS = POINT_WORDS | SET_WORDS | any_of("runs games kills gf ga pf pa hg ag fthg ftag strokes")
PERIOD_WORDS = any_of("period quarter q inning end drittel viertel")
NOT_SCORES = any_of("minutes min age rank rating elo seed id size odds half ht halftime hthg htag htr handicap hcp")
CONTEST_WORDS = any_of("race heat game match contest event regatta round tournament fixture bout lauf rennen spiel")
# Who began.
TURN_WORDS = any_of(
    "serve server toss first start starter break home host kickoff white shown venue side colour color h"
)
STATUS_WORDS = any_of("note comment remark status score result bemerkung")
NON_FINISHERS = (
    *("dnf", "nc", "dq", "dsq", "disq", "disqualified", "ret", "ret.", "retired", "r", "out", "crash", "fell", "f"),
    *("pu", "ur", "ocs", "bfd", "ufd", "raf", "dne", "otl", "lap", "nm", "cut", "mc", "did not finish", "unplaced"),
)
NON_STARTERS = ("dns", "dnc", "dnq", "dnp", "wd", "scr", "scratched", "withdrawn", "absent", "did not start")
BYES = ("bye", "(bye)", "-bye-", "freilos", "spielfrei", "exempt", "descansa", "walkover", "w/o", "no opponent")
WALKOVER = (
    r"^\W*(wo|ff|def\.?|default|bye)\W*$|^[+-][-/:][+-]$"
    r"|\b(w/o|w\.o\b|walk.?over|forfeit|forfait|kampflos|no.show)"
)
GROUP_WORDS = any_of("team crew squad lineup roster group ensemble panel mix blend recipe playlist deck shift staff")
