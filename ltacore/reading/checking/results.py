"""Is a match's result what the rest of the table says, and does the reading make sense?"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ltacore.errors import quote
from ltacore.reading.associations import share_explained
from ltacore.reading.checking.asking import FEWEST, Keywords, Question, Reading
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.results import result_statements
from ltacore.reading.guessing.statement import SCORES
from ltacore.reading.matches import second_listings
from ltacore.reading.vocabulary import CHOICE_WORDS, LOW_IS_GOOD, PLACE_WORDS, SCORE_WORDS

_OF_RESULT = ("target", "target_against", "sets", "periods", "labels")
_MOST_CONTRADICTED = 0.1  # of matches, as where penalties or a handicap decide
_UNRELATED = 0.4  # a share from which even a lesser column is about something else
_MOST_RIVALS = 6
_MOST_MIRRORED = 100_000  # rows that are searched for second listings
_CLEARLY = 0.2  # in R²
_FEWEST_BYES = 4


def _as_read(reading: Reading) -> Keywords:
    roles = reading.roles
    return {role: value for role in (*_OF_RESULT, "drawn", "result") if (value := getattr(roles, role))}


def other_result(reading: Reading) -> Iterator[Question]:
    """An unused column of as much authority names other winners, or the members explain its results far better."""
    roles = reading.roles
    if roles.family != "matches" or not roles.target or reading.settles(*_OF_RESULT):
        return
    found = result_statements(reading.table, roles, [*reading.unused, *map(reading.column, roles.targets)])
    own = next((each.authority for each in found if roles.target in each.columns), SCORES)
    winners, rivals = _winners(reading.dataset), []
    for each in [each for each in found if each.columns.isdisjoint(roles.targets)][:_MOST_RIVALS]:
        keywords = {role: value for role, value in each.roles.items() if role != "side_names"}
        other = reading.tried(keywords)
        if other is None or other.leads.min() >= 0:  # a score that is written from the winner's side
            continue
        agrees = [winners[row] == won for row, won in _winners(other).items() if won and winners.get(row)]
        differs = 1 - np.mean(agrees) if agrees else 0.0
        if differs <= _MOST_CONTRADICTED:
            continue
        is_peer = each.authority >= own or (each.authority >= SCORES and differs > _UNRELATED)
        if is_peer or (own <= SCORES and share_explained(other.X, other.y) > reading.fit + _CLEARLY):
            rivals.append(keywords)
    if rivals:
        yield Question("The columns disagree on who won. Which is right?", [_as_read(reading), *rivals[:3]])


def _winners(dataset: Dataset) -> dict[int, tuple[str, ...]]:
    """For the first rows of the table, the winning side. A draw has none."""
    cases = zip(dataset.rows[: len(dataset.table.head)].tolist(), dataset.X, dataset.leads, strict=False)
    return {row: tuple(sides[int(lead < 0)]) if lead else () for row, sides, lead in cases}


def which_way(reading: Reading) -> Iterator[Question]:
    """A code such as 1 may mean either side, and of two scores the lower may win."""
    roles = reading.roles
    if roles.family != "matches" or not roles.target or roles.winners_first:
        return
    target = reading.column(roles.target)
    if roles.result == "counts":
        totals = np.nansum([reading.column(name).values for name in roles.targets], axis=0)
        if reading.table.crossed and np.ptp(totals) and not reading.settles("result"):
            yield Question("Do the cells count wins, or are they scores?", [{"result": "counts"}, {"result": "margin"}])
    elif roles.target_against and not reading.settles("target_against"):
        if target.says(LOW_IS_GOOD | PLACE_WORDS) and not target.says({"full"}):
            turned = {"target": roles.target_against, "target_against": roles.target}
            yield Question(f"Does the higher {quote(roles.target)} win, or the lower?", [_as_read(reading), turned])
    elif not (roles.side_names or roles.target_against or reading.settles("labels")) and (orders := _orders(reading)):
        answers = [{"target": roles.target, "labels": order} for order in orders]
        yield Question(f"Which side do the numbers in {quote(roles.target)} stand for?", answers)


def _orders(reading: Reading) -> list[list[str]]:
    """The present order of the codes, from the first side's loss to its win, and those that are as likely."""
    roles, target = reading.roles, reading.column(reading.roles.targets[0])
    is_open = target.says(CHOICE_WORDS | {"label", "y", "index", "idx", "target", "rating"})
    names_side = target.says({"win", "won", *roles.sides}) or target.says(SCORE_WORDS)
    if not is_open or names_side or roles.layout in ("match-long", "signs") or not (target.is_whole and target.labels):
        return []
    cells = reading.table.columns[target.name].take(reading.rows).to_pylist()
    results = dict(zip(cells, reading.y, strict=True))
    order = list(roles.labels) or sorted(results, key=results.__getitem__)
    codes = sorted(target.numbers.tolist())
    if {*codes} <= {1, 2}:
        return []
    if {*codes} == {0, 1, 2} and len(order) == 3:  # either 0 or 2 is the draw, which is the rarest result
        return [] if codes.count(0) < codes.count(2) else [order, [order[2], order[0], order[1]]]
    return [order, order[::-1]]


def listed_twice(reading: Reading) -> Iterator[Question]:
    """Each team keeps its own rows, so each match would count twice."""
    roles, dataset = reading.roles, reading.dataset
    if not roles.opponents or not roles.target or roles.result == "counts" or reading.settles("mirrored"):
        return
    if len(dataset.y) > _MOST_MIRRORED or len(dataset.y) < FEWEST:
        return
    results = np.full(len(reading.table), np.nan)
    results[dataset.rows] = dataset.y
    share = 2 * second_listings(reading.table, roles, results).sum() / len(dataset.y)
    is_dated = dataset.time is not None and dataset.time.dtype != float  # or a return match may look alike
    if share > (0.6 if is_dated else 0.95):
        once = round(len(dataset.y) * (1 - share / 2))
        answers = {
            f"Each row is a match of its own: {len(dataset.y):,} matches": {"mirrored": False},
            f"A match is listed from both sides: {once:,} matches": {"mirrored": True},
        }
        is_sure = is_dated and share > 0.97 and "home" not in roles.sides
        yield Question("Is each match listed twice?", answers, {"mirrored": True} if is_sure else None)


def placeholder(reading: Reading) -> Iterator[Question]:
    """A member who plays often, and always loses by the same score, may stand for no opponent."""
    roles, dataset = reading.roles, reading.dataset
    if roles.result != "margin" or reading.settles("byes") or len(np.unique(np.abs(reading.y))) < 3:
        return
    leads: dict[str, list[float]] = defaultdict(list)
    for entry, lead in zip(reading.entries.tolist(), reading.y.tolist(), strict=True):
        for side, own in zip(dataset.X[entry], (lead, -lead), strict=True):
            leads[next(iter(side))] += [own] if len(side) == 1 else [np.nan]
    for name, each in leads.items():
        chance = np.mean(np.abs(reading.y) == -each[0]) ** (len(each) - 1)
        if len(each) >= _FEWEST_BYES and np.ptp(each) == 0 and each[0] < 0 and chance * len(leads) < 0.01:
            answers = {
                f"{quote(name)} is a member like the others": {"byes": list(roles.byes)},
                f"{quote(name)} stands for no opponent: leave those rows out": {"byes": [*roles.byes, name]},
            }
            yield Question(f"{quote(name)} lost all {len(each)} matches by the same score. Who is it?", answers)
            return


def pairing(reading: Reading) -> Iterator[Question]:
    """Slots that are only numbered do not say who plays with whom."""
    roles = reading.roles
    if roles.layout != "match-slots" or roles.sides or reading.settles("opponents"):
        return
    slots = [*roles.columns, *roles.opponents]
    places = [reading.table.names.index(name) for name in slots]
    if len({reading.column(name).stem for name in slots}) == 1 and np.ptp(places) == len(slots) - 1:
        halves = {"columns": list(roles.columns), "opponents": list(roles.opponents)}
        in_turn = {"columns": slots[::2], "opponents": slots[1::2]}
        yield Question("Who plays with whom?", [halves, in_turn, {"family": "bags", "layout": "slots"}])
