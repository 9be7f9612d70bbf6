"""From a table and its roles to data that an estimator can fit."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import display, limits
from ltacore.bags.container import as_bags
from ltacore.bags.ensembles import formed
from ltacore.checks import FEWEST_ROWS
from ltacore.core.wild import wild
from ltacore.errors import Doubt, InputError, MostRowsLeftOut, listing, quote
from ltacore.formatting import number
from ltacore.matches.contests import Places
from ltacore.reading.cells import Table
from ltacore.reading.columns import Column, columns_of
from ltacore.reading.contest_rows import read_contests
from ltacore.reading.description import describe
from ltacore.reading.faults import Faults
from ltacore.reading.matches import check_sides, read_matches, read_time, second_listings
from ltacore.reading.members import read_bags
from ltacore.reading.notes import contest_notes, reading_notes
from ltacore.reading.numbers import is_empty
from ltacore.reading.predictions import Halves, halved, read_predictions
from ltacore.reading.results import read_results
from ltacore.reading.target import as_stated, read_outcomes
from ltacore.reading.variables import (
    gap_codes,
    is_levelled,
    one_per_bag,
    read_context,
    read_levels,
    read_marks,
    read_numbers,
)
from ltacore.roles import ALL_LAYOUTS, Roles

_WEIGHTLESS = "its sample weight is 0"
_SECOND_LISTING = "it is the same match from the other side"


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """What to fit, with one entry for each bag or row that is used, and an account of all that is not."""

    kind: Literal["bags", "scores", "measures", "criteria", "matches"]
    X: Any  # Bags; a list of (first, second) sides; or a DataFrame of floats, with NaN for gaps, and Categoricals
    # Contests have, as `y` and `outcomes`, a list of each one's points or `Places`, and a `context` for each side.
    y: Any  # labels are evenly spaced from 0 to 1; a match has its first side's 1, 0.5 or 0, or margin
    outcomes: Any  # as `y`, but labels and yes and no are an ordered Categorical
    sample_weight: np.ndarray | None = None
    groups: np.ndarray | None = None
    context: pd.DataFrame | None = None
    rows: np.ndarray  # each entry's row of the table, or its first row
    roles: Roles
    left_out: pd.DataFrame  # place, reason: columns first
    # The wild cells, whether their rows are used or left out.
    wild: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["place", "column", "cell"]))
    notes: list[str]
    table: Table
    time: np.ndarray | None = None  # when each match was played, as datetime64 or as numbers
    doubts: list[Doubt] = field(default_factory=list)  # what the table leaves open, the most important first
    predictions: Halves | None = None  # if `X` holds ensembles that were formed from them, and so stand on no line
    # Without an outcome, `y` is NaN, and these are rankings of positions in X, as `fit_preferences` takes them.
    preferences: list[list[set[int]]] = field(default_factory=list)

    @property
    def lines(self) -> np.ndarray:
        """Where each entry stands in the file."""
        return self.table.lines[self.rows]

    @property
    def lower_is_better(self) -> bool:
        return self.roles.lower_is_better

    @cached_property
    def leads(self) -> np.ndarray:
        """For matches: positive where the first side won, and 0 for a draw."""
        return self.y if self.roles.result == "margin" else self.y - 0.5

    @property
    def places(self) -> Places | None:
        """Each contest's, unless the outcome is points."""
        return self.y if isinstance(self.y, Places) else None

    @property
    def names(self) -> pd.Index:
        """Of the members."""
        return pd.Index(sorted(self.appearances))

    @cached_property
    def appearances(self) -> Counter[str]:
        """In how many bags or sides each member stands."""
        if self.kind == "matches":
            return Counter(chain.from_iterable(chain.from_iterable(self.X)))
        return Counter(dict(zip(self.X.names, np.bincount(self.X.members).tolist(), strict=True)))

    def describe(self) -> list[str]:
        """How the file was read, in a few plain lines."""
        return describe(self.table, self.roles, self.X, self.outcomes, self.context, self.predictions)

    def __repr__(self) -> str:
        return "\n".join([*self.describe(), *self.notes, *(doubt.question for doubt in self.doubts)])

    def _repr_html_(self) -> str:
        parts = [display.paragraphs(*self.describe(), *self.notes)]
        for doubt in self.doubts:
            answers = pd.DataFrame({"answer": list(doubt.answers), "keywords": list(map(str, doubt.answers.values()))})
            parts += [display.alert(doubt.question, doubtful=True), display.table(answers)]
        return display.in_cell(*parts, display.table(self.table.head.cells.iloc[:5, :12]))

    def missing_codes(self) -> dict[str, list[float | str]]:
        """For each measure, the numbers and words that were read as gaps."""
        kinds = self.X.dtypes.items() if self.roles.by_column else ()
        codes = {name: gap_codes(self.table, self.roles, name, kind == "category") for name, kind in kinds}
        return {name: each for name, each in codes.items() if each}


def build_dataset(table: Table, roles: Roles) -> Dataset:
    """The rows that can be used. A table that cannot be fitted is refused with the cause."""
    with table.naming_the_sheet():
        if roles.are_contests:
            return _of_contests(table, roles)
        _check_roles(table, roles)
        return _of_predictions(table, roles) if roles.layout == "predictions" else _build(table, roles)


def _of_predictions(table: Table, roles: Roles) -> Dataset:
    faults, owners = Faults(table), np.arange(len(table))
    faults.add_totals(exempt=())
    values = read_predictions(faults, roles)
    per_row = _read_weights(faults, roles, owners), _read_groups(faults, roles, owners)
    used = np.flatnonzero(~faults.found)
    _check_enough(faults, roles, used)
    halves = halved(values[used], roles, *(None if each is None else each[used] for each in per_row))
    ensembles = formed(roles.columns, halves.choosing.sizes, np.random.default_rng(0))
    y = halves.choosing.scores(ensembles)
    if np.ptp(y) <= 1e-12 * y.max():
        raise InputError(f"Every ensemble has the same {halves.choosing.metric}, so there is nothing to choose.")
    return Dataset(
        kind="bags",
        X=as_bags(ensembles),
        y=y,
        outcomes=y,
        rows=np.full(len(y), used[0]),
        roles=roles,
        left_out=_left_out(faults, _unused(table, roles)),
        notes=[*table.notes, *filter(None, [faults.summary("Left out")])],
        table=table,
        predictions=halves,
    )


def _left_out(faults: Faults, unused: dict[str, str]) -> pd.DataFrame:
    table = faults.table
    columns = [(f"column {quote(name)}", reason) for name, reason in unused.items()]
    rows = [(table.place(row), faults.reasons[row]) for row in np.flatnonzero(faults.found).tolist()]
    return pd.DataFrame([*columns, *table.skipped, *rows], columns=["place", "reason"])


def _build(table: Table, roles: Roles) -> Dataset:
    faults = Faults(table)
    faults.add_totals(exempt=[*roles.labels, *(word for _, words in roles.orders for word in words)])
    X, owners, outcomes, stated = _read_cases(faults, roles)
    time = read_time(faults, roles, owners)
    places = read_numbers(faults, roles, roles.ranks, gaps=True) if roles.ranks else np.full(len(table), np.nan)
    weights = _read_weights(faults, roles, owners)
    groups = _read_groups(faults, roles, owners)
    context = read_context(faults, roles, owners)
    faults.spread(owners)
    wild_cells = _wild_cells(faults, roles, owners, X, stated)
    faults.spread(owners)

    bags, first_rows = np.unique(owners[~faults.found], return_index=True)
    entries, y = _each_win(stated[bags]) if roles.result == "counts" else _each_repeat(outcomes[bags])
    kept = bags[entries]
    _check_enough(faults, roles, y)
    y = y * np.nan if roles.judged else y
    if groups is None and roles.repeats and roles.by_column:
        groups = owners  # bag models see for themselves which rows repeat a bag
    constant: dict[str, str] = {}
    X = _varying(X, kept, constant) if roles.by_column else X.take(kept)
    X = X.tolist() if roles.family == "matches" else X
    if roles.by_column and not X.shape[1]:
        raise InputError(f"Every measure is constant ({listing(constant)}), so there is nothing to learn from.")
    context = _varying(context, kept, constant) if roles.context else context

    rows = np.flatnonzero(~faults.found)[first_rows][entries]
    return Dataset(
        kind="scores" if roles.given_scores else roles.family,
        X=X,
        y=y,
        outcomes=y if roles.family == "matches" or roles.judged else as_stated(table, roles, y),
        sample_weight=None if weights is None else weights[kept],
        groups=None if groups is None else groups[kept].astype(np.int64),
        context=context if context.shape[1] else None,
        rows=rows,
        roles=roles,
        left_out=_left_out(faults, _unused(table, roles) | constant),
        wild=wild_cells,
        notes=reading_notes(faults, roles, X, rows, list(constant), wild_cells),
        table=table,
        time=None if time is None else time[kept],
        preferences=[ranking_by(places[rows])] if np.isfinite(places[rows]).sum() > 1 else [],
    )


def _of_contests(table: Table, roles: Roles) -> Dataset:
    """A side that cannot be used is left out alone, since the others' order still holds."""
    read = read_contests(table, roles)
    faults, used = read.faults, read.positions >= 0
    apart = Faults(read.table)
    weights, groups = _read_weights(apart, roles, read.owners), _read_groups(apart, roles, read.owners)
    if (faulty := used & apart.found & (apart.reasons != _WEIGHTLESS)).any():
        raise InputError(f"On {read.table.place(int(faulty.argmax()))}, {apart.reasons[faulty.argmax()]}.")
    if len(read.X) < FEWEST_ROWS:
        cause = f"Too few contests to fit: {len(read.X)} can be used, and at least {FEWEST_ROWS} are needed."
        raise InputError(f"{cause} {faults.summary('Left out')}".strip())
    if (faults.found & ~read.table.empty).sum() > used.sum() and not roles.allow_drops:
        raise MostRowsLeftOut(
            f"Most sides cannot be used. {faults.summary('Left out')} Correct the reading, or allow the drops."
        )
    values = -read.values if roles.finish == "points" and roles.lower_is_better else read.values
    by_points = roles.finish == "points" and roles.result != "wins" and not np.isnan(values).any()
    values = -values if roles.finish == "points" and not by_points else values
    y = np.split(values, np.cumsum([len(contest) for contest in read.X])[:-1])
    y = y if by_points else Places(y)
    rows = read.origins[used][np.unique(read.owners[used], return_index=True)[1]]
    ignored = tuple(name for name in roles.ignored if Column(table, name).stem not in read.context.columns)
    return Dataset(
        kind="matches",
        X=read.X,
        y=y,
        outcomes=y,
        sample_weight=None if weights is None else weights[read.kept],
        groups=None if groups is None else groups[read.kept].astype(np.int64),
        context=read.context if roles.context else None,
        rows=rows,
        roles=replace(roles, ignored=ignored),
        left_out=_left_out(faults, dict.fromkeys(ignored, "no part of the contests")),
        notes=contest_notes(table, faults, roles, read.X, rows),
        table=table,
        time=read.time,
    )


def ranking_by(places: ArrayLike) -> list[set[int]]:
    """The positions that have a place, from the lowest place. Equal ones tie."""
    known = pd.Series(np.asarray(places)).dropna()
    return [set(rows.index.tolist()) for _, rows in known.groupby(known)]


def _each_repeat(outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the value of each filled cell."""
    entries, repeats = np.nonzero(~np.isnan(outcomes))
    return entries, outcomes[entries, repeats]


def _each_win(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the result of each match that the wins, the losses and the draws count."""
    entries, kinds = np.nonzero(counts)
    times = counts[entries, kinds].astype(int)
    return entries.repeat(times), np.array([1, 0, 0.5])[kinds].repeat(times)


def _read_cases(faults: Faults, roles: Roles) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
    """The bags, matches or measures; the one of each row; their outcomes; and the values of the target's columns."""
    table = faults.table
    if roles.family == "matches":
        matches, owners, sides = read_matches(table, roles, faults)
        results, stated = read_results(faults, roles, owners, sides)
        if roles.mirrored and roles.opponents:
            faults.add(second_listings(table, roles, results) & ~faults.found, _SECOND_LISTING)
        return matches, owners, results[:, None], stated
    if roles.by_column:
        owners, X = np.arange(len(table)), _read_measures(faults, roles)
    else:
        X, owners = read_bags(table, roles, faults)
        _check_totals(X)
    outcomes = np.zeros((len(table), 1)) if roles.judged else read_outcomes(faults, roles, owners)
    return X, owners, outcomes, outcomes


def _check_roles(table: Table, roles: Roles) -> None:
    """Make sure that there is a target, something to learn it from, and no column with two roles."""
    if roles.family == "matches":
        check_sides(table, roles)
        if roles.lower_is_better:
            raise InputError("Lower is better does not apply to matches. If the lower score wins, swap the two scores.")
        if not roles.target and not roles.winners_first:
            raise InputError(
                f"No column holds the result, such as W and L, 3-2 or a margin. The columns are "
                f"{listing(table.names, 12)}. Choose it as the target. If the first side always won, choose the layout "
                "“winners”."
            )
    elif roles.judged and roles.columns:
        if roles.context or roles.group or roles.sample_weight:
            raise InputError("A context, groups and sample weights need an outcome. Choose one, or do without them.")
    elif not roles.target:
        cause = "one column only" if len(table.names) == 1 else f"no column of numbers or labels{_ids(table, roles)}"
        hint = " If it should have more, name the separator." * (table.separator == "")
        raise InputError(f"There is no target to learn: the table has {cause} ({listing(table.names)}).{hint}")
    for name in roles.used:
        table.require(name)
    side = None if roles.side in roles.columns else roles.side  # with one row a side, its name may tell it apart
    single = filter(None, (roles.bag_id, roles.amount, roles.role, roles.sample_weight, side))
    used = pd.Index([*roles.targets, *roles.columns, *roles.amounts, *roles.opponents, *roles.context, *single])
    if used.has_duplicates:
        raise InputError(f"The column {quote(used[used.duplicated()][0])} has two roles. Give it only one.")
    if not roles.columns:
        others = [name for name in table.names if name not in roles.targets]
        needed = "numbers" if roles.by_column else "predictions" if roles.layout == "predictions" else "members"
        misfit = f"read with {ALL_LAYOUTS[roles.layout]}, none of {listing(others)} holds {needed}{_ids(table, roles)}"
        cause = misfit if others else "it is the only column"
        raise InputError(f"There is nothing to learn {quote(roles.target)} from: {cause}.")
    if roles.layout in ("list", "long") and len(roles.columns) > 1:
        raise InputError(
            f"With {ALL_LAYOUTS[roles.layout]}, one column holds the members, not {listing(roles.columns)}."
        )
    if roles.given_scores and roles.by_column:
        raise InputError("Given scores need a layout of bags, not of measures.")
    limits.refuse_above(len(roles.context), limits.MEASURES, "context columns")


def _ids(table: Table, roles: Roles) -> str:
    """For a refusal that misses numbers: those that it has passed over."""
    ids = [column.name for column in columns_of(table, roles, roles.ignored) if column.is_numeric and column.is_id]
    return f", other than the ids in {listing(ids)}" if ids else ""


def _read_measures(faults: Faults, roles: Roles) -> pd.DataFrame:
    limits.refuse_above(len(roles.columns), limits.MEASURES, "measures")
    table, measures = faults.table, {}
    for name in roles.columns:
        column = Column.of(table, name, roles)
        levelled = is_levelled(table, roles, name)
        if roles.family == "criteria" and name in dict(roles.orders):
            measures[name] = read_marks(faults, roles, name, gaps=roles.gaps)
            continue
        if levelled and roles.family == "criteria" and not table.broken:
            raise InputError(
                f"The criterion {quote(name)} {column.what_it_holds()}, and marks must be numbers, "
                "or words of one scale in all criteria."
            )
        is_asked = name in roles.as_category or name in dict(roles.orders)
        if levelled and (is_asked or (roles.categories and column.recurs)):
            measures[name] = read_levels(faults, roles, name, gaps=roles.gaps)
        elif (levelled or column.why_no_measure() == "empty") and not table.broken:
            allowed = "numbers, or categories that recur" if roles.categories else "numbers unless categories are on"
            raise InputError(f"The measure {quote(name)} {column.what_it_holds()}, and measures must be {allowed}.")
        else:
            measures[name] = read_numbers(faults, roles, name, gaps=roles.gaps)
    frame = pd.DataFrame(measures, copy=False)
    if roles.gaps:
        faults.add(frame.isna().all(axis=1).to_numpy(), "none of its measures has a value")
    return frame


def _check_totals(bags: Any) -> None:
    if bags.whole and bags.totals.max(initial=0) > limits.BAG_MEMBERS:
        raise InputError(
            f"The amounts of one bag add up to {number(bags.totals.max())}, and as counts the limit is "
            f"{limits.BAG_MEMBERS:,} members. If they are grams or the like, read them as shares."
        )


def _read_weights(faults: Faults, roles: Roles, owners: np.ndarray) -> np.ndarray | None:
    if not (name := roles.sample_weight):
        return None
    wanted = "a weight of 0 or more"
    stated = faults.table.numbers(name, roles.decimal)
    faults.add_cells(~(stated >= 0) & ~is_empty(faults.table.columns[name]), name, wanted)
    weights = one_per_bag(faults, owners, name, stated)
    faults.add_cells(np.isnan(np.append(weights, 1))[owners], name, wanted)
    faults.add(np.append(weights, 1)[owners] == 0, _WEIGHTLESS)
    return weights


def _read_groups(faults: Faults, roles: Roles, owners: np.ndarray) -> np.ndarray | None:
    if not (name := roles.group):
        return None
    cells = faults.table.columns[name]
    groups = one_per_bag(faults, owners, name, np.where(is_empty(cells), np.nan, cells.dictionary_encode().indices))
    faults.add_cells(np.isnan(np.append(groups, 0))[owners], name, "a group")
    return groups


def _wild_cells(faults: Faults, roles: Roles, owners: np.ndarray, X: Any, outcomes: np.ndarray) -> pd.DataFrame:
    """The wild cells of the target and the measures, in the order of the file. On request their rows are marked."""
    table = faults.table
    usable = np.bincount(owners[~faults.found], minlength=len(outcomes)) > 0
    in_target = np.zeros(outcomes.shape, bool)
    if roles.targets and roles.result not in ("wins", "counts"):
        in_target[usable] = wild(outcomes[usable].ravel()).reshape(-1, outcomes.shape[1])
    bags = {name: np.flatnonzero(mask) for name, mask in zip(roles.targets, in_target.T, strict=False)}
    if roles.by_column:
        numbers = X.select_dtypes(float).items()
        bags |= {name: np.flatnonzero(usable)[wild(values.to_numpy()[usable])] for name, values in numbers}
    found = []
    for name, cells in ((name, table.columns[name]) for name in bags if len(bags[name])):
        stating = np.flatnonzero(np.isin(owners, bags[name]) & ~is_empty(cells))
        rows = stating[np.unique(owners[stating], return_index=True)[1]]
        found += [(row, name, cell) for row, cell in zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True)]
        if roles.drop_wild:
            faults.add_cells(rows, name, "anywhere near the other values")
    places = [(table.place(row), name, cell) for row, name, cell in sorted(found)]
    return pd.DataFrame(places, columns=["place", "column", "cell"])


def _varying(frame: pd.DataFrame, kept: np.ndarray, constant: dict[str, str]) -> pd.DataFrame:
    """The kept rows of the columns that vary in them. `constant` gains the others, each with its reason."""
    is_whole = len(kept) == len(frame) and np.array_equal(kept, np.arange(len(frame)))
    frame, varying = frame if is_whole else frame.take(kept).reset_index(drop=True), {}
    for name, column in frame.items():
        column = column.cat.remove_unused_categories() if column.dtype == "category" else column
        values = column.cat.categories if column.dtype == "category" else column.agg(["min", "max"]).dropna().unique()
        if len(values) > 1:
            varying[name] = column
        elif len(values):
            constant[name] = (
                f"constant (always {quote(values[0]) if column.dtype == 'category' else number(values[0])})"
            )
        else:
            constant[name] = "empty in the rows that are used"
    return pd.DataFrame(varying, copy=False)


def _unused(table: Table, roles: Roles) -> dict[str, str]:
    used = {*roles.used, *roles.side_names, *table.unfolded_from}
    target = Column.of(table, roles.target, roles) if roles.target else None

    def reason(column: Column) -> str:
        if column.is_margin_of(target):
            return "the target's margin of error"
        if column.is_repeat_of(target):
            return "a repeat of the target"
        otherwise = "not chosen as a measure" if roles.family == "measures" else f"no part of the {roles.family}"
        return column.why_no_measure() or ("mostly gaps" if column.is_sparse else otherwise)

    return {name: reason(Column.of(table, name, roles)) for name in table.names if name not in used}


def _check_enough(faults: Faults, roles: Roles, y: np.ndarray) -> None:
    has_gaps = roles.by_column and not roles.gaps
    has_gaps = has_gaps and any(reason.endswith("” is empty") for reason in faults.reasons[faults.found][:100])
    account = f"{faults.summary('Left out')}{' To use rows that lack a measure, turn gaps on.' * has_gaps}"
    if len(y) < (fewest := 2 if roles.judged else FEWEST_ROWS):
        rows = roles.family if roles.bag_id else "rows"
        cause = f"Too few {rows} to fit: {len(y)} can be used, and at least {fewest} are needed."
        raise InputError(f"{cause} {account}".strip())
    used = int((~faults.found).sum())
    lost = int((~np.isin(faults.reasons[faults.found & ~faults.table.empty], (_WEIGHTLESS, _SECOND_LISTING))).sum())
    if lost > used and not roles.allow_drops:
        target = f" and the target {quote(roles.target)}" * bool(roles.target)
        raise MostRowsLeftOut(
            f"Read with {ALL_LAYOUTS[roles.layout]}{target}, only {used:,} of "
            f"{used + lost:,} rows can be used. {account} Correct the reading, or allow the drops."
        )
    if np.ptp(y) == 0 and roles.family == "matches" and y[0] == (0 if roles.result == "margin" else 0.5):
        raise InputError("Every match is a draw, so there is nothing to learn.")
    if np.ptp(y) == 0 and roles.result == "margin":
        raise InputError(
            f"Every match has the same margin, {number(y[0])}, so margins tell nothing. "
            "If the winners always stand first, learn from who won."
        )
    if np.ptp(y) == 0 and not roles.judged and not (roles.result == "wins" and y[0] == 1):  # winners may stand first
        if roles.family == "matches":
            raise InputError(f"Every match has the same result in {quote(roles.target)}, so there is nothing to learn.")
        value = quote(roles.labels[round(y[0] * (len(roles.labels) - 1))]) if roles.labels else number(y[0])
        raise InputError(
            f"The target {quote(roles.target)} is constant (always {value}), so there is nothing to learn."
        )
