"""The data that the two papers' experiments run on, simulated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

LABELS = ("totally dissimilar", "dissimilar", "hard to say", "similar", "very similar")


@dataclass(frozen=True)
class Simulation:
    """Bags with their outcomes `y`, the same outcomes without noise, and the truth behind them."""

    bags: list[list[str]]
    y: np.ndarray
    clean: np.ndarray
    scores: pd.Series
    weights: np.ndarray


def simulate_owa(
    noise: float,
    seed: int,
    weights: ArrayLike | None = None,
    n_bags: int = 1000,
    n_constituents: int = 100,
    size: int = 10,
) -> Simulation:
    """The OWA paper's simulation: uniform scores, bags without repeats, and noisy outcomes clamped to [0, 1].

    `weights` has one entry a member, lowest score first, and is rescaled to sum to 1. By default it is uniform at
    random. One seed gives the same scores and bags whatever the noise and the weights.
    """
    rng = np.random.default_rng(seed)
    names = np.array([f"c{i:0{len(str(n_constituents - 1))}}" for i in range(n_constituents)], dtype=object)
    scores, drawn = rng.random(n_constituents), rng.random(size)
    profile = drawn if weights is None else np.asarray(weights, dtype=float)
    profile = profile / profile.sum()
    members = np.array([rng.choice(n_constituents, size, replace=False) for _ in range(n_bags)])
    clean = np.sort(scores[members]) @ profile
    y = np.clip(clean + noise * rng.standard_normal(n_bags), 0.0, 1.0)
    return Simulation(names[members].tolist(), y, clean, pd.Series(scores, names), profile)


def simulate_plagiarism(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A stand-in for the idempotization paper's pairs of programs: four measures in [0, 1], and a label for each pair.

    A pair has one true similarity. Each measure sees it with noise and through a rising distortion of its own, and
    the label is it, with less noise, rounded to 0, 0.25, 0.5, 0.75 or 1. As the paper's tables imply, a little over
    1% of the labels are 0.5 or more, and the first and last measures are the more reliable.
    """
    rng = np.random.default_rng(seed)
    copied = rng.random(n_rows) < 0.012
    similarity = np.where(copied, 0.33 + 0.67 * rng.beta(1.3, 1.0, n_rows), 0.42 * rng.beta(1.3, 4.5, n_rows))
    y = np.round(4 * np.clip(similarity + 0.03 * rng.standard_normal(n_rows), 0.0, 1.0)) / 4
    seen = np.clip(similarity + np.c_[[0.07, 0.11, 0.12, 0.06]] * rng.standard_normal((4, n_rows)), 0.0, 1.0)
    measures = {
        "dependence graph": seen[0] ** 0.6,
        "edit distance": seen[1] ** 1.8,
        "token sequence": 1 - (1 - seen[2]) ** 2.5,
        "function calls": seen[3] ** 2 / (seen[3] ** 2 + 0.6 * (1 - seen[3]) ** 2),
    }
    return pd.DataFrame(measures), y
