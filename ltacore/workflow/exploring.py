"""The search for the best subset under a costly function: choose bags, call it, refit, and choose again."""

import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ltacore import checks, display, progress
from ltacore.bags.container import name_texts
from ltacore.bags.latent import LatentOWA
from ltacore.bags.search import Constraints
from ltacore.bags.suggest import MOST_SUGGESTIONS, member_names
from ltacore.errors import DataWarning, InputError, listing, quote
from ltacore.export.files import write_atomically
from ltacore.export.spreadsheet import csv_bytes
from ltacore.formatting import number

_COLUMNS = ["members", "outcome", "error"]
_PLANNED, _MOST_PLANNED = 0.3, 0.7  # of the budget, spent before the first fit: usually, and to meet every member
_ROUNDS = 6
_MOST_FAILURES = 10  # in a row, after which the fault lies with the function and not with the bags
# One member of a list that was saved as text.
_LISTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,\[\]]+""")


@dataclass(frozen=True, eq=False)
class Exploration:
    """`table` has a row for each call: the `members`, and their `outcome` or the call's `error`."""

    table: pd.DataFrame = field(repr=False)
    best: list[Any] | None  # the allowed bag with the best outcome; None if no call has given one
    outcome: float
    finished: bool
    lower_is_better: bool = field(repr=False)

    @cached_property
    def model(self) -> LatentOWA:
        """The default fit to all outcomes, made when it is first asked for."""
        return _fitted(LatentOWA(lower_is_better=self.lower_is_better), self.table)

    def __str__(self) -> str:
        failed = int(self.table["outcome"].isna().sum())
        calls = f"{len(self.table):,} calls{f', of which {failed:,} failed' * bool(failed)}"
        best = f"the best is {listing(self.best, 20)}, with {number(self.outcome)}" if self.best else "there is no best"
        return f"After {calls}, {best}.{' The search did not finish.' * (not self.finished)}"

    def _repr_html_(self) -> str:
        top = self.table.sort_values("outcome", ascending=self.lower_is_better).head(5)
        return display.in_cell(display.alert(str(self), not self.finished), display.table(top[_COLUMNS[:2]]))


def explore(
    function: Callable[[list[Any]], float],
    members: Iterable[Any],
    budget: int,
    sizes: Iterable[int] | None = None,
    *,
    lower_is_better: bool = False,
    table: pd.DataFrame | str | Path | None = None,
    random_state: int | None = 0,
) -> Exploration:
    """Find the list of `members` for which `function` is highest, in at most `budget` calls and none twice.

    `sizes` are the numbers of members allowed, by default any. A call that raises or gives no number is recorded, and
    an interrupt returns what there is. The run goes on from an earlier `table`, whose rows count towards the budget.
    If that is the path of a CSV file, the file is also written after each call.

    >>> run = explore(lambda bag: sum(bag) - 2 * len(bag), [1, 3, 5], budget=10)
    >>> run.best, run.outcome, len(run.table)
    ([3, 5], 4.0, 7)
    """
    if not callable(function):
        raise InputError("The first argument must be a function that takes a list of members and returns a number.")
    names, budget = member_names(members), checks.whole_number(budget, "The budget", 1, 100_000)
    sizes = range(1, len(names) + 1) if sizes is None else [sizes] if isinstance(sizes, int) else sizes
    lowest = checks.true_or_false(lower_is_better, "lower_is_better")
    path = Path(table) if isinstance(table, str | Path) else None
    run = _Run(names, Constraints.of(names, sizes), _earlier_calls(path or table, names), path, lowest, random_state)
    run.save()  # so that a file that cannot be written costs no call
    try:
        with progress.in_notebooks("Exploring"):
            stopped = run.spend(function, budget)
    except KeyboardInterrupt:
        stopped = "The search was interrupted."
    except InputError as error:  # the table's file can no longer be written
        stopped = f"The search stopped. {error}"
    if stopped:
        warnings.warn(f"{stopped} To go on, pass the result's table as `table`.", DataWarning, stacklevel=2)
    elif caveats := run.caveats():
        warnings.warn(" ".join(caveats), DataWarning, stacklevel=2)
    return run.result(finished=not stopped)


@dataclass
class _Run:
    names: pd.Index
    constraints: Constraints
    calls: list[list[Any]]  # with the `_COLUMNS`
    path: Path | None
    lowest: bool
    seed: int | None

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.calls, columns=_COLUMNS).astype({"outcome": float})

    @property
    def sizes(self) -> list[int]:
        return sorted(set(self.constraints.sizes))

    def spend(self, function: Callable[[list[Any]], float], budget: int) -> str:
        """Returns why it stopped early, or ""."""
        failures = 0
        while len(self.calls) < budget and (batch := self._next_batch(budget)):
            for bag in batch:
                with progress.part(len(self.calls) / budget, (len(self.calls) + 1) / budget):
                    error = self._call(function, self._as_given(bag))
                if (failures := failures + 1 if error else 0) == _MOST_FAILURES:
                    return f"The search stopped after {failures} failures in a row, the last with {quote(error, 200)}."
        return ""

    def _as_given(self, bag: list[Any]) -> list[Any]:
        """In the user's order, and with numbers as numbers: a model knows its members by their text."""
        return self.names[name_texts(self.names).isin(name_texts(pd.Index(bag, dtype=object)))].tolist()

    def _call(self, function: Callable[[list[Any]], float], bag: list[Any]) -> str:
        """The row comes first, so that a call which never returns is not made again either."""
        self.calls.append(row := [bag, np.nan, "interrupted"])
        self.save()
        try:
            outcome = float(function(list(bag)))
            row[1:] = (outcome, "") if np.isfinite(outcome) else (np.nan, f"returned {outcome}")
        except Exception as error:
            row[2] = f"{type(error).__name__}: {error}"
        self.save()
        return str(row[2])

    def _next_batch(self, budget: int) -> list[list[Any]]:
        """First a plan that meets every member, then rounds of suggestions, and last the model's own winner."""
        done, tested = len(self.calls), [bag for bag, *_ in self.calls]
        untested = sum(map(self.constraints.count, self.sizes)) - len(
            {frozenset(b) for b in tested if len(b) in self.sizes}
        )
        if not (left := min(budget - done, untested)):
            return []
        to_meet_all = min(ceil(len(self.names) / np.mean(self.sizes)) + 1, int(_MOST_PLANNED * budget))
        planned = max(round(_PLANNED * budget), to_meet_all, 1)
        count = min(ceil((budget - planned) / _ROUNDS), max(left - 1, 1), MOST_SUGGESTIONS)
        wishes: dict[str, Any] = {"tested": tested or None, "sizes": self.sizes, "warn": False}
        if done >= planned and left < untested:
            # A small table can neither show pairs and size terms nor rule them out, so the search allows for both.
            model = LatentOWA(synergy=True, size_terms=True, lower_is_better=self.lowest, random_state=self.seed)
            # The outcomes may be too few or all alike, or the members that gave any may be used up.
            with suppress(InputError), progress.part(done / budget, done / budget):
                model = _fitted(model.for_folds(), self.table)
                wishes["sizes"] = [size for size in self.sizes if size <= len(model.counts_)]
                return self._last(model, wishes) if left == 1 else model.suggest(count, **wishes)["members"].tolist()
        count = left if left == untested else planned - done if done < planned else count
        wishes |= {"members": self.names, "sizes": self.sizes}
        return LatentOWA(random_state=self.seed).suggest(min(count, MOST_SUGGESTIONS), **wishes)["members"].tolist()

    def _last(self, model: LatentOWA, wishes: dict[str, Any]) -> list[list[Any]]:
        """The bag of which the model expects most or, if that has been called, the next one that it would test."""
        sizes = np.unique(np.quantile(wishes["sizes"], np.linspace(0, 1, 12), method="nearest")).tolist()
        best = model.best_bags(sizes)
        winner = best["members"][model.merit(best["prediction"].to_numpy()).argmax()]
        is_new = set(self._as_given(winner)) not in [set(bag) for bag in wishes["tested"]]
        return [winner] if is_new else model.suggest(1, **wishes)["members"].tolist()

    def save(self) -> None:
        if self.path:
            write_atomically(self.path, csv_bytes(self.table.astype({"members": str})))

    def caveats(self) -> list[str]:
        errors = [error for *_, error in self.calls if error]
        unmet = self.names[~self.names.isin({name for bag, _, error in self.calls if not error for name in bag})]
        caveats = [f"{len(errors):,} of the calls failed, the last with {quote(errors[-1], 200)}."] if errors else []
        return caveats + [f"No outcome says anything of {listing(unmet)}."] * bool(len(unmet))

    def result(self, finished: bool) -> Exploration:
        allowed = [(bag, outcome) for bag, outcome, error in self.calls if not error and len(bag) in self.sizes]
        # Of bags that tie, the smallest wins.
        sign = 1 if self.lowest else -1
        best, outcome = min(allowed, key=lambda call: (sign * call[1], len(call[0])), default=(None, np.nan))
        return Exploration(self.table, best, outcome, finished, self.lowest)


def _fitted(model: LatentOWA, table: pd.DataFrame) -> LatentOWA:
    known = table[table["outcome"].notna()]
    return model.fit(known["members"].tolist(), known["outcome"].to_numpy())


def _earlier_calls(table: Any, names: pd.Index) -> list[list[Any]]:
    if table is None or (isinstance(table, Path) and not table.exists()):
        return []
    try:
        frame = pd.read_csv(table, dtype=object) if isinstance(table, Path) else table
        bags, outcomes = frame["members"], frame["outcome"].to_numpy(float)
    except (KeyError, TypeError, ValueError, OSError):
        raise InputError("table must be the table of an earlier run, with the columns members and outcome.") from None
    if isinstance(table, Path) and set(frame) - set(_COLUMNS):
        raise InputError(f"{quote(table, 200)} has columns of its own, which would be lost. Pass it as a DataFrame.")
    by_text, calls = {repr(name): name for name in names}, []
    for bag, outcome, error in zip(bags, outcomes, frame.get("error", [""] * len(frame)), strict=True):
        bag = list(bag) if np.ndim(bag) else [by_text.get(text, text) for text in _LISTED.findall(str(bag))]
        if strangers := [name for name in bag if name not in names]:
            raise InputError(f"The table holds {listing(strangers)}, which is not among the members.")
        why = error if isinstance(error, str) and error else "no outcome"
        calls.append([bag, float(outcome), ""] if np.isfinite(outcome) else [bag, np.nan, why])
    return calls
