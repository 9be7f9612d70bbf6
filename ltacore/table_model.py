"""What the estimators have in common that take a table with one column a measure or a criterion."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ltacore import checks, limits
from ltacore.core import questions, ranks
from ltacore.core.answers import Answers, Judged, checksums, row_position
from ltacore.core.columns import Name, as_frame, has_names, new_cells, position
from ltacore.core.pins import by_name, shares
from ltacore.errors import InputError, quote
from ltacore.export.sql import query
from ltacore.model import Fitted, Model
from ltacore.threads import one_thread

CONTEXT = "(context)"  # its column among the contributions


class FittedToColumns(Fitted, Protocol):
    @property
    def names(self) -> list[Name]: ...

    @property
    def judged(self) -> Judged | None: ...


class Scorer(NamedTuple):
    """Some rows in the average context, on a scale where rows beyond a floor or a ceiling are still in order."""

    eta: np.ndarray
    expected: Callable[[np.ndarray], np.ndarray]  # from there to the outcome's units
    drawn: Callable[[], Iterator[np.ndarray]]
    weights: np.ndarray
    reweighed: Callable[[np.ndarray], np.ndarray]  # under other weights, with all else as it is


State = TypeVar("State", bound=FittedToColumns)


class TableModel(Model[State]):
    has_sql = True

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self._names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self._names)

    @property
    def judged_(self) -> bool:
        return self.state.judged is not None

    def fit_preferences(self, X: Any, preferences: Iterable[Any] = ()) -> Self:
        """Learn a score from 0 to 100 from rankings of X's row labels, each with the best first. A set is a tie.

        >>> model.fit_preferences(frame, [["Dam", "Road"], ["Port", {"Dam", "School"}, "Road"]])
        """
        frame = as_frame(X)
        if len(frame) < 2:
            raise InputError(f"At least two rows are needed to rank them, but the table has {len(frame)}.")
        with one_thread():
            self._state = self._fit_answers(frame, Answers.of(preferences, frame.index), has_names(X))
        return self

    def next_questions(self, X: Any, n: int = 1, skip: Iterable[Any] = ()) -> list[tuple[Any, Any]]:
        """The `n` pairs of row labels whose answers would teach most. None has been answered, or is among `skip`."""
        n, (labels, worths, is_open) = checks.whole_number(n, "n", 1), self.open_questions(X, skip)
        with one_thread():
            return [(labels[a], labels[b]) for a, b, _ in islice(questions.best_pairs(worths, is_open), n)]

    def open_questions(
        self, X: Any, skip: Iterable[Any] = (), most: int = questions.CANDIDATES
    ) -> tuple[list[Any], np.ndarray, np.ndarray]:
        """Some rows' labels, the draws of their worths, and which of their pairs may be asked."""
        frame, judged = as_frame(X), self._judged()
        rows = np.random.default_rng(judged.answers).choice(len(frame), min(len(frame), most), replace=False)
        frame = frame.iloc[np.sort(rows)]
        worths = self.worths(frame if has_names(X) else frame.to_numpy())
        usable = ~np.isnan(worths[0]) & ~frame.index.duplicated(keep=False)
        labels, worths = frame.index[usable].tolist(), worths[:, usable]
        sums, skipped = checksums(labels), [np.bitwise_xor.reduce(checksums(pair)) for pair in skip]
        return labels, worths, ~np.isin(sums[:, None] ^ sums, [*judged.asked, *skipped])

    def worths(self, X: Any) -> np.ndarray:
        """One row a draw. The difference of two rows' worths is the log-odds that the first is preferred."""
        return self._judged().sharpness * (-1 if self.lower_is_better else 1) * self._drawn_scores(X)

    def ranking(self, X: Any, names: ArrayLike | None = None, level: float = 0.9) -> pd.DataFrame:
        """The rows by `score` in the average context, best first, with their `rank`, under `names` or X's index.

        With intervals come the `low` and `high` ends of each rank, and the `chance_best`.
        """
        rows = self.scorer(X)
        table = self._ranked(rows, rows.eta)
        if self.has_intervals_ and table["rank"].notna().any():
            limits.refuse_above(len(table), limits.RANKED_ROWS, "rows for rank intervals")
            ends, own = ranks.rank_band(rows.drawn(), self.lower_is_better, level), table["rank"].astype(float)
            table = table.join(ends.assign(low=np.minimum(ends["low"], own), high=np.maximum(ends["high"], own)))
        return _in_order(table, X, names)

    def what_if(self, X: Any, weights: Mapping[Any, float], names: ArrayLike | None = None) -> pd.DataFrame:
        """The `score` and `rank` under other weights, beside the rank `before`. Nothing is fitted again.

        Those that are not given keep their proportions, and fill what is left of 1. If all are, they are relative.
        """
        rows = self.scorer(X)
        table = self._ranked(rows, rows.reweighed(self._completed(rows.weights, weights)))
        return _in_order(table.assign(before=self._ranked(rows, rows.eta)["rank"]), X, names)

    def firmness(self, X: Any, amount: float = 0.2, names: ArrayLike | None = None) -> pd.DataFrame:
        """The ranking, with each row's `best` and `worst` rank as each weight varies by up to `amount` of itself."""
        rows, amount = self.scorer(X), checks.real_number(amount, "amount", 0, 1)
        best, worst = ranks.rank_ranges(rows.reweighed, rows.weights, amount, self.lower_is_better)
        table = self._ranked(rows, rows.eta)
        return _in_order(
            table.assign(best=np.minimum(best, table["rank"]), worst=np.maximum(worst, table["rank"])), X, names
        )

    def difference(self, X: Any, first: Any, second: Any) -> pd.DataFrame:
        """For two row labels: each column's values in the `first` and the `second`, and its `part` of the first's lead.

        The parts add up to the difference of the two scores.
        """
        frame = as_frame(X)
        pair = frame.iloc[[row_position(label, frame.index, "The question") for label in (second, first)]]
        cells = new_cells(pair if has_names(X) else pair.to_numpy(), self._names, has_names(X))

        def score(turned: np.ndarray) -> np.ndarray:
            mixed = zip(self._names, cells, turned.T.astype(int), strict=True)
            return self.new_rows(pd.DataFrame({name: own.array[rows] for name, own, rows in mixed})).predictions()

        for label, own in zip((second, first), score(np.array([[False], [True]]).repeat(len(cells), 1)), strict=True):
            if np.isnan(own):
                raise InputError(f"The row {quote(label)} has no score, as values are missing.")
        values = {name: [own.iloc[row] for own in cells] for name, row in (("first", 1), ("second", 0))}
        return pd.DataFrame(values | {"part": ranks.shares_of_a_lead(score, len(cells))}, self._names)

    def scorer(self, X: Any) -> Scorer:
        raise NotImplementedError

    def predict_intervals(self, X: Any, level: float = 0.9, noise: bool = True, *, context: Any = None) -> pd.DataFrame:
        """Where each row's next outcome should fall, or with `noise=False` its expected outcome."""
        table = self.new_rows(X, context).intervals(level, noise)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def to_sql(self, dialect: str | None = None, table: str = "data", keys: str | Sequence[str] = ()) -> str:
        """One SELECT that reads `table` and returns its columns `keys`, `prediction` and, for labels, `label`."""
        return query(self.formulas(), dialect, table, keys)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _names(self) -> list[Name]:
        return self.state.names

    def _out_of_context(self, X: Any) -> Any:
        """Rows in the average context, which is then no cause for a warning."""
        return self._rows_with_warnings(X, in_context=False)

    def _judged(self) -> Judged:
        if (judged := self.state.judged) is None:
            raise InputError(
                "This needs a model of preferences. Call fit_preferences first, if need be with no answers."
            )
        return judged

    def _fit_answers(self, frame: pd.DataFrame, answers: Answers, by_name: bool) -> State:
        raise NotImplementedError

    def _drawn_scores(self, X: Any) -> np.ndarray:
        """From 0 to 1, with all the doubt that a question could settle. One row a draw."""
        raise NotImplementedError

    def _completed(self, present: np.ndarray, given: Mapping[Any, float]) -> np.ndarray:
        weights, rest = np.zeros(len(present)), present + 1e-12
        for index, weight in by_name(given, "weights", lambda name: position(name, self._names)).items():
            weights[index], rest[index] = checks.real_number(weight, "A weight", 0), 0.0
        if rest.any() and weights.sum() > 1 + 1e-9:
            raise InputError(
                f"These weights add up to {weights.sum():.0%}. Keep them within 100%, or give every weight."
            )
        return shares(weights + rest * max(1 - weights.sum(), 0.0) / (rest.sum() or 1.0), "given")

    def _ranked(self, rows: Scorer, eta: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"score": rows.expected(eta), "rank": ranks.ranks_of(eta, self.lower_is_better)})

    def _table(self, values: np.ndarray, X: Any) -> pd.DataFrame:
        return pd.DataFrame(values, X.index if isinstance(X, pd.DataFrame) else None, self._names)


def _in_order(table: pd.DataFrame, X: Any, names: ArrayLike | None) -> pd.DataFrame:
    if names is not None and np.shape(names) != (len(table),):
        raise InputError(f"There must be one name for each of the {len(table):,} rows.")
    index = X.index if isinstance(X, pd.DataFrame) else table.index
    table = table.astype(dict.fromkeys(table.columns.difference(["score", "chance_best"]), "Int64"))
    return table.set_axis(index if names is None else pd.Index(names)).sort_values("rank", kind="stable")
