"""The papers' experiments by name, and their stored results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import inf
from pathlib import Path
from typing import Any

import pandas as pd

from ltacore.errors import InputError, listing, quote
from ltacore.export.files import write_atomically
from ltacore.paths import DATA
from ltacore.progress import steps
from ltacore.studies import idempotization_trials as measures
from ltacore.studies import owa_trials as bags
from ltacore.studies.ensembles import SETS

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Study:
    """`trial` runs once for each combination of the arguments in `grid`, and returns rows with a `method`.

    `small` narrows the grid. A trial depends only on its arguments, so a small run repeats a slice of the full one.
    """

    title: str
    trial: Callable[..., list[dict[str, Any]]]
    grid: Grid
    small: Grid

    def run(self, narrowed: Grid | None = None, n_jobs: int = 1) -> pd.DataFrame:
        """Each trial's rows beside its arguments."""
        from joblib import Parallel, delayed

        grid = {**self.grid, **(narrowed or {})}
        cases = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        results = Parallel(n_jobs, return_as="generator")(delayed(self.trial)(**case) for case in cases)
        return pd.DataFrame([case | row for case in steps(cases) for row in next(results)])

    def drift(self, fresh: pd.DataFrame, full: pd.DataFrame) -> pd.Series:
        """For each method, how far a fresh slice lies from the same trials of a full run.

        It is the largest gap in any figure, as a share of that figure's largest value in the full run.
        """
        same = full.merge(fresh[list(self.grid)].drop_duplicates()).reindex(fresh.index)
        figures = fresh.select_dtypes("number").columns.difference(list(self.grid))
        gaps = (fresh[figures] - same[figures]).abs() / full[figures].abs().max()
        unlike = (fresh[figures].isna() != same[figures].isna()).any(axis=1) | (fresh["method"] != same["method"])
        return gaps.max(axis=1).mask(unlike, inf).groupby(fresh["method"]).max()


_SPLITS: Grid = {"data": measures.DATA_SETS, "split": range(10)}
_ONE_SPLIT = {"split": [0]}
_TWO_SETS: Grid = {"data": ["pendigits", "zoo"], "split": [0]}

STUDIES = {
    "noise": Study("OWA paper, Figure 2: noise", bags.noise, {"sigma": bags.NOISES, "seed": range(50)}, {"seed": [0]}),
    "order": Study(
        "OWA paper, Figure 3: order and knots", bags.order, {"sigma": bags.NOISES, "seed": range(20)}, {"seed": [0]}
    ),
    "ensembles": Study(
        "OWA paper, Table 1 and Figures 4 and 5: ensembles",
        bags.ensembles,
        {"data": SETS, "split": range(10)},
        _TWO_SETS,
    ),
    "pruning": Study("OWA paper's motive: pruning", bags.pruning, {"data": SETS, "split": range(5)}, _TWO_SETS),
    "curves": Study(
        "Idempotization paper, Figure 2: curves by degree", measures.curves, {**_SPLITS, **_ONE_SPLIT}, _ONE_SPLIT
    ),
    "penalty": Study(
        "Idempotization paper, Figure 3: the penalty on the weights", measures.penalty, _SPLITS, _ONE_SPLIT
    ),
    "grid": Study("Idempotization paper, Section 4: degree and knots", measures.grid, _SPLITS, _ONE_SPLIT),
    "baselines": Study("Idempotization paper, Table 1: baselines", measures.baselines, _SPLITS, _ONE_SPLIT),
    "ablation": Study("Idempotization paper, Table 2: ablation", measures.ablation, _SPLITS, _ONE_SPLIT),
}


def stored(name: str) -> pd.DataFrame:
    """The full-size results that `rerun` wrote."""
    return pd.read_csv(_stored_path(name))


def rerun(name: str, small: bool = False, output: Path | None = None) -> Path:
    """Run a study on all cores and write its results as CSV.

    Without `output`, a full run replaces the stored results, and a small one goes to the current folder.
    """
    if name not in STUDIES:
        raise InputError(f"There is no study {quote(name)}. The studies are {listing(STUDIES, len(STUDIES))}.")
    path = output or (Path(f"{name}-small.csv") if small else _stored_path(name))
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {quote(path, 200)}: it must be a file in a folder that exists.")
    study = STUDIES[name]
    results = study.run(study.small if small else None, n_jobs=-1)
    write_atomically(path, results.to_csv(index=False, float_format="%.6g", lineterminator="\n").encode())
    return path


def _stored_path(name: str) -> Path:
    return DATA / "studies" / f"{name}.csv"
