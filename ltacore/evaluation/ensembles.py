"""The best ensembles of a table of predictions, judged on the rows that had no part in choosing them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ltacore import display
from ltacore.bags.ensembles import forward_selection
from ltacore.bags.latent import LatentOWA
from ltacore.errors import InputError, listing
from ltacore.formatting import number
from ltacore.reading.dataset import Dataset
from ltacore.reading.predictions import Halves

CHOICE = "The choice"
_CLEAR = 1.96
_STANDINGS = {
    "worse": "That is clearly better than {}.",
    "better": "It is clearly beaten by {}.",
    "unclear": "These rows cannot tell it from {}.",
    "the same": "It is the same as {}.",
}


@dataclass(frozen=True, eq=False)
class Ensembles:
    """Both tables have each ensemble's `size`, its `members`, and its metric on the `choosing` and `held-out` rows."""

    best: list[str]
    by_size: pd.DataFrame = field(repr=False)  # also what the model `expected`
    rivals: pd.DataFrame = field(repr=False)  # by `method`, with its `standing` against the choice
    metric: str
    sentences: list[str] = field(repr=False)

    @property
    def beaten(self) -> bool:
        return bool((self.rivals["standing"] == "better").any())

    def __str__(self) -> str:
        return " ".join(self.sentences)

    def _repr_html_(self) -> str:
        tables = self.rivals.drop(columns="members"), self.by_size
        return display.in_cell(display.alert(str(self), self.beaten), *map(display.table, tables))


def best_ensembles(model: LatentOWA, data: Dataset) -> Ensembles:
    """`data` is a table of predictions from `read_data`, and `model` is fitted to it."""
    if not isinstance(data, Dataset) or data.predictions is None:
        raise InputError('best_ensembles needs a table of predictions: read_data(table, layout="predictions").')
    if not isinstance(model, LatentOWA) or set(model.counts_.index) != set(data.X.names):
        raise InputError("best_ensembles needs a LatentOWA that is fitted to this table: fit(data.X, data.y).")
    choosing, judging, _ = halves = data.predictions
    names, sizes = choosing.said.columns.tolist(), choosing.sizes

    def scored(ensembles: list[list[str]]) -> pd.DataFrame:
        scores = {"choosing": choosing.scores(ensembles), "held-out": judging.scores(ensembles)}
        return pd.DataFrame({"size": list(map(len, ensembles)), **scores, "members": ensembles})

    def best(ensembles: list[list[str]]) -> list[str]:
        return ensembles[choosing.mean_merits(ensembles).argmax()]

    expected = model.best_bags(sizes, lowest=not choosing.by_vote)["members"].tolist()
    tried = pd.Series(data.y if choosing.by_vote else -data.y).groupby(data.X.lengths).idxmax()
    # The model cannot express every quirk of a vote, so an ensemble that was seen to do better takes its pick's place.
    picks = [best([pick, list(data.X[tried[len(pick)]])]) for pick in expected]
    lone, predictions = best([[name] for name in names]), model.new_rows(picks).predictions()
    if sizes[0] > 1:  # the model has seen no lone member, and expects nothing of one
        picks, predictions = [lone, *picks], np.r_[np.nan, predictions]
    by_size = scored(picks)
    by_size.insert(1, "expected", predictions)
    methods = {
        CHOICE: best(picks),
        "All members": names,
        "The best member": lone,
        "Greedy forward selection": forward_selection(choosing.mean_merits, names, sizes[-1]),
    }
    rivals = scored(list(methods.values()))
    rivals.insert(0, "method", list(methods))
    rivals.insert(4, "standing", ["", *(_standing(halves, each, methods[CHOICE]) for each in rivals["members"][1:])])
    return Ensembles(methods[CHOICE], by_size, rivals, choosing.metric, _in_words(rivals, halves))


def _standing(halves: Halves, rival: list[str], choice: list[str]) -> str:
    """McNemar's test with its continuity correction, which on differences of any size is a test of flipped signs."""
    if set(rival) == set(choice):
        return "the same"
    rows = halves.judging
    leads = np.diff(rows.merits([choice, rival]).astype(float), axis=0)[0]
    leads = np.bincount(halves.groups, leads if rows.weights is None else leads * rows.weights)
    if abs(leads.sum()) - np.abs(leads).max() <= _CLEAR * np.linalg.norm(leads):
        return "unclear"
    return "better" if leads.sum() > 0 else "worse"


def _in_words(rivals: pd.DataFrame, halves: Halves) -> list[str]:
    choice, rest, rows = rivals.iloc[0], rivals.iloc[1:], halves.judging
    sentences = [
        f"The best ensemble that was found holds {choice['size']}: {listing(choice['members'], 7)}.",
        f"On the {len(rows):,} rows that had no part in the choice, its {rows.metric} is {number(choice['held-out'])}.",
    ]
    for standing, words in _STANDINGS.items():
        alike = rest[rest["standing"] == standing]
        named = [f"{method.lower()} ({number(score)})" for method, score in alike[["method", "held-out"]].to_numpy()]
        sentences += [words.format(listing(named, quoted=False))] if named else []
    return sentences
