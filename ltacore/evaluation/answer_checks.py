"""How a fit to preferences stands to its answers: held out, one by one, and with those still to come."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from ltacore import checks, progress
from ltacore.core import questions
from ltacore.core.answers import Answers
from ltacore.core.columns import as_frame
from ltacore.errors import InputError, quote
from ltacore.evaluation.baselines import LOGISTIC, MODEL
from ltacore.evaluation.compare import LOG_LOSS, Comparison
from ltacore.table_model import TableModel

EQUAL, COIN, RIGHT = "Equal weights", "A coin", "share right"
MORE_ANSWERS = 10
LITTLE = 0.015  # of the pairs of rows
_FEWEST_PAIRS = 8
_UNLIKELY = 0.05
_SAMPLED_ROWS = 150
_PENALTIES = np.logspace(-2, 2, 5)


def compare_preferences(model: TableModel, X: Any, preferences: Any, n_folds: int = 5) -> Comparison:
    """Cross-validate on held-out answers, beside a logistic regression on the differences and the model before any.

    `held_out` has a row for each pair, with each method's log-odds for the preferred row.
    """
    frame = as_frame(X)
    answers = Answers.of(preferences, frame.index)
    if (decided := np.count_nonzero(~answers.tied)) < _FEWEST_PAIRS:
        raise InputError(f"A check needs {_FEWEST_PAIRS} answers that prefer one row, and there are {decided}.")

    def worths(train: Answers) -> np.ndarray:
        fitted = clone(model).set_params(intervals=False).fit_preferences(frame, train)
        assert fitted.state.judged
        return fitted.state.judged.sharpness * fitted.new_rows(frame).eta * (-1 if model.lower_is_better else 1)

    design, unanswered = standardised(frame), worths(answers.take(np.zeros(0, int)))
    scores, held_out, folds = [], [], list(answers.folds(checks.whole_number(n_folds, "n_folds", 2)))
    for fold, (held, _) in enumerate(progress.steps(folds)):
        train, held = answers.take(np.setdiff1d(np.arange(len(answers.tied)), held)), held[~answers.tied[held]]
        if not len(held):
            continue
        methods = {MODEL: worths(train), LOGISTIC: design @ logistic_slopes(design, train), EQUAL: unanswered}
        leads = {name: own[answers.better[held]] - own[answers.other[held]] for name, own in methods.items()}
        held_out.append(pd.DataFrame(leads | {COIN: 0.0}, held))
        scores += [
            {"method": name, "fold": fold, LOG_LOSS: -log_expit(own).mean(), RIGHT: (1 + np.sign(own)).mean() / 2}
            for name, own in held_out[-1].items()
        ]
    words = f"{len(folds)}-fold cross-validation of the answers; of a long ranking, rows are held out"
    return Comparison(pd.DataFrame(scores), pd.concat(held_out).sort_index(), words, LOG_LOSS, LOGISTIC, model=model)


def standardised(frame: pd.DataFrame) -> np.ndarray:
    """Numbers, with a column for each level. A gap is the average."""
    columns = pd.get_dummies(frame).astype(float)
    return ((columns - columns.mean()) / columns.std()).fillna(0.0).to_numpy()


def logistic_slopes(design: np.ndarray, answers: Answers) -> np.ndarray:
    """Of a logistic regression on the differences, whose penalty is chosen on held-out answers."""

    def slopes(own: Answers, penalty: float) -> np.ndarray:
        if not len(own):
            return np.zeros(design.shape[1])
        differences, won = design[own.better] - design[own.other], 1 - own.tied / 2
        labels, weights = np.repeat([1, 0], len(won)), np.r_[won, 1 - won] * np.tile(own.weights, 2)
        regression = LogisticRegression(C=1 / penalty, fit_intercept=False, solver="newton-cholesky")
        return regression.fit(np.tile(differences, (2, 1)), labels, weights).coef_[0]

    def loss(penalty: float) -> float:
        total = 0.0
        for held, _ in answers.folds(4):
            worths = design @ slopes(answers.take(np.setdiff1d(np.arange(len(answers.tied)), held)), penalty)
            total -= ~answers.tied[held] @ log_expit(worths[answers.better[held]] - worths[answers.other[held]])
        return total

    return slopes(answers, min(_PENALTIES, key=loss) if len(answers) else 1.0)


def contradictions(model: TableModel, X: pd.DataFrame, preferences: Any) -> pd.DataFrame:
    """The answers that the rest speak against, the least likely first, by their position in `preferences`.

    Each has its `better` and its `other` row, the `chance` that the other answers give that, and whether it is part of
    a `circle`. Of a circle that is no more than a close call, only the weakest link is named.
    """
    answers = Answers.of(preferences, X.index)
    rows, among = answers.among_their_rows()
    chances = questions.chances_by_the_others(model.worths(X.iloc[rows]), among)[: len(answers.tied)]
    table = pd.DataFrame({"better": X.index[answers.better], "other": X.index[answers.other], "tie": answers.tied})
    table = table.assign(chance=chances, circle=answers.in_circles()).set_axis(pd.Index(answers.numbers, name="answer"))
    weakest = table["circle"] & (table["chance"] <= table["chance"][table["circle"]].min())
    # "About equal" is seldom meant exactly, so it must be much further off.
    is_named = (table["chance"] < np.where(answers.tied, _UNLIKELY**2, _UNLIKELY)) | weakest
    table = table[is_named].sort_values("chance", kind="stable")
    return table[~table.index.duplicated()]


def contradiction_in_words(row: pd.Series, names: pd.Index) -> str:
    """For one of the `contradictions` among rows that are labelled by their position."""
    said = f"{quote(names[row['better']])} {'about equal to' if row['tie'] else 'above'} {quote(names[row['other']])}"
    return f"The answer {said} {'is part of a circle' if row['circle'] else 'contradicts the others'}."


def expected_change(model: TableModel, X: Any) -> float:
    """The share of all pairs of rows whose order `MORE_ANSWERS` chosen answers are expected to turn."""
    _, worths, is_open = model.open_questions(X, most=_SAMPLED_ROWS)
    return questions.expected_change(worths, is_open, MORE_ANSWERS) if worths.shape[1] > 1 else 0.0


def progress_in_words(model: TableModel, X: Any) -> str:
    share = expected_change(model, X)
    turned = f"turn the order of {share:.{int(share < 0.1)}%} of all pairs of rows"
    opening = "More answers would change little: another" if share < LITTLE else "More answers will help: another"
    return f"{opening} {MORE_ANSWERS} are expected to {turned}."
