"""The OWA paper's case study: 61 classifiers, and the accuracy of majority votes among them."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ltacore.bags.ensembles import Predictions
from ltacore.paths import DATA

SIZES = tuple(range(3, 22, 2))
# The data sets of the paper's Table 1, in its order.
SETS = (
    "LED", "ecoli", "glass", "kr-vs-k", "letter", "mfeat-factors", "mfeat-fourier", "mfeat-karhunen",
    "mfeat-morphological", "mfeat-pixel", "mfeat-zernike", "optdigits", "page-blocks", "pendigits", "satimage",
    "segment", "zoo",
)  # fmt: skip


def classifiers(seed: int = 0) -> dict[str, Any]:
    """Naive Bayes, and 15 each of four other learners with random settings. The paper does not give the ranges."""
    from sklearn.linear_model import SGDClassifier
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    rng = np.random.default_rng(seed)
    pool = {"bayes": GaussianNB()}
    for i in range(1, 16):
        pool[f"tree{i:02}"] = DecisionTreeClassifier(
            criterion=str(rng.choice(["gini", "entropy"])),
            max_depth=rng.integers(1, 21),
            min_samples_leaf=rng.integers(1, 11),
            max_features=rng.uniform(0.2, 1.0),
            random_state=i,
        )
        pool[f"knn{i:02}"] = KNeighborsClassifier(rng.integers(1, 41), weights=str(rng.choice(["uniform", "distance"])))
        for name, loss in (("svm", "hinge"), ("logit", "log_loss")):
            pool[f"{name}{i:02}"] = SGDClassifier(
                loss,
                penalty=str(rng.choice(["l1", "l2"])),
                alpha=10 ** rng.uniform(-6, 0),
                max_iter=rng.integers(2, 11),
                tol=None,
                random_state=rng.integers(2**31),
            )
    return dict(sorted(pool.items()))


def cast_votes(X: np.ndarray, labels: np.ndarray, splits: Sequence[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    """Each classifier's vote on the second rows of each split, once trained on the first. `label` is the truth."""
    with warnings.catch_warnings():
        # Naive Bayes divides by zero on a class of one row, and still votes.
        warnings.simplefilter("ignore", RuntimeWarning)
        votes = {
            name: np.concatenate([model.fit(X[train], labels[train]).predict(X[test]) for train, test in splits])
            for name, model in classifiers().items()
        }
    return pd.DataFrame({"label": np.concatenate([labels[test] for _, test in splits]), **votes})


def as_predictions(votes: pd.DataFrame) -> Predictions:
    return Predictions(votes.drop(columns="label"), votes["label"].to_numpy())


def majority_accuracy(votes: pd.DataFrame, ensembles: Sequence[Sequence[str]]) -> np.ndarray:
    """The share of rows on which each ensemble's most common vote is the label."""
    return as_predictions(votes).scores(ensembles)


def build_tables(X: np.ndarray, labels: np.ndarray, seed: int = 0) -> dict[str, pd.DataFrame]:
    """The three tables of one data set, whose labels count from 0.

    `ensembles` (1,000 random ones) and `members` have accuracies from a five-fold cross-validation, as in the paper.
    In `votes` the classifiers are trained once, on half of the rows, and vote on up to 4,000 of the others. So any
    part of those rows can judge an ensemble that was chosen on the rest.
    """
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))
    folds = np.array_split(rows, 5)
    crossed = cast_votes(X, labels, [(rows[~np.isin(rows, fold)], fold) for fold in folds])
    names = crossed.columns.drop("label").tolist()
    ensembles = [sorted(rng.choice(names, size, replace=False)) for size in rng.choice(SIZES, 1000)]
    accuracy, alone = majority_accuracy(crossed, ensembles), majority_accuracy(crossed, [[name] for name in names])
    train, test = np.array_split(rows, 2)
    return {
        "ensembles": pd.DataFrame({"members": map(", ".join, ensembles), "accuracy": accuracy.round(5)}),
        "members": pd.DataFrame({"member": names, "accuracy": alone.round(5)}),
        "votes": cast_votes(X, labels, [(train, test[:4000])]),
    }


def table_path(name: str, kind: str) -> Path:
    """Where one of the tables that `build_tables` makes is shipped."""
    return DATA / "ensembles" / name / f"{kind}.csv.gz"


def load_table(name: str, kind: str) -> pd.DataFrame:
    return pd.read_csv(table_path(name, kind))


def load_ensembles(name: str) -> tuple[list[list[str]], np.ndarray]:
    table = load_table(name, "ensembles")
    return table["members"].str.split(", ").tolist(), table["accuracy"].to_numpy()
