"""Simulated matches with a known truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit


@dataclass(frozen=True)
class League:
    """`lead` is each match's true log-odds for the first side, and `scores` are those at the end."""

    matches: list[tuple[list[str], list[str]]]
    y: np.ndarray
    lead: np.ndarray
    scores: pd.Series

    @property
    def time(self) -> np.ndarray:
        return np.arange(len(self.y))


def simulate_matches(
    seed: int,
    worth: Callable[[np.ndarray], float] = np.mean,
    n_matches: int = 2000,
    n_players: int = 40,
    sizes: Sequence[int] = (3,),
    advantage: float = 0.0,
    drift: float = 0.0,
    newcomers: int = 0,
) -> League:
    """Players with standard normal scores are dealt into two sides, each of one of the `sizes` and of some `worth`.

    Each score takes a random walk, with a standard deviation of `drift` over all matches. At even steps, one of the
    `newcomers` takes the place of a random player.
    """
    rng, everyone = np.random.default_rng(seed), n_players + newcomers
    names = np.array([f"p{number:0{len(str(everyone - 1))}}" for number in range(everyone)], dtype=object)
    scores, active, arrived = rng.standard_normal(everyone), np.arange(n_players), n_players
    matches, lead = [], np.empty(n_matches)
    for number in range(n_matches):
        while arrived < n_players + newcomers * (number + 1) // n_matches:
            active[rng.integers(n_players)], arrived = arrived, arrived + 1
        if drift:
            scores[active] += drift / n_matches**0.5 * rng.standard_normal(n_players)
        one, other = rng.choice(sizes, 2)
        first, second = np.split(rng.choice(active, one + other, replace=False), [one])
        matches.append((names[first].tolist(), names[second].tolist()))
        lead[number] = advantage + worth(scores[first]) - worth(scores[second])
    return League(matches, (rng.random(n_matches) < expit(lead)) * 1.0, lead, pd.Series(scores, names))


def simulate_heats(seed, worth=np.mean, heats=400, crews=4, size=3, players=40, noise=0.5):
    """The heats, what each crew showed in them, and the players' standard normal scores."""
    rng = np.random.default_rng(seed)
    scores = pd.Series(rng.standard_normal(players), [f"p{number:02}" for number in range(players)])
    drawn = np.array([rng.permutation(players)[: crews * size].reshape(crews, size) for _ in range(heats)])
    shown = worth(scores.to_numpy()[drawn], axis=2) + noise * rng.standard_normal((heats, crews))
    return scores.index.to_numpy()[drawn].tolist(), shown, scores


def simulate_seeded(seed, advantage=0.0, players=64, matches=300, doubt=0.0):
    """Singles in which the better seed is listed first. Seeds miss the true scores by `doubt`."""
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal(players)
    seeds = scores + doubt * rng.standard_normal(players)
    pairs = np.array([sorted(rng.permutation(players)[:2], key=lambda at: -seeds[at]) for _ in range(matches)])
    won = rng.random(matches) < expit(advantage + scores[pairs] @ [1, -1])
    return [(f"p{first}", f"p{second}") for first, second in pairs], won * 1.0
