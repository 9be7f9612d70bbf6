"""Where coming first in a match is no advantage: on neutral ground, and where it only says who is the better seed."""

import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

from ltacore.core.covariates import level_name
from ltacore.matches.container import Matches, side_difference
from ltacore.words import YES, fold

_NEUTRAL = re.compile(r"(?<!non.)(?<!not.)(?<!non)(?<!not)neutr[aeo]")
_FLIPS, _CLEAR_SEEDING = 40, 3.0  # tables with the sides in random order, and standard deviations beyond them
_DAMPING = 0.1

Grounds = dict[str, list[str] | None]  # the columns of a context that tell a neutral ground, each with its levels


def names_neutral(text: str) -> bool:
    return bool(_NEUTRAL.search(fold(text)))


def find_grounds(context: pd.DataFrame) -> Grounds:
    """Those that are called "neutral" and say yes, and those with such a level."""
    found = {name: values.dropna() for name, values in context.items() if _is_neutral(str(name), values).any()}
    return {str(name): None if each.dtype == float else sorted(each.unique()) for name, each in found.items()}


def on_neutral_ground(context: pd.DataFrame, grounds: Grounds) -> tuple[np.ndarray, pd.DataFrame]:
    """Which matches are, and the context with no category for them. Its numbers may describe the sides, and stay."""
    neutral = np.zeros(len(context), bool)
    for name in context.columns.intersection(list(grounds)):
        neutral |= _is_neutral(name, context[name])
    blanked = [name for name, values in context.items() if values.dtype != float or name in grounds]
    return neutral, context.assign(**{str(name): context[name].mask(neutral) for name in blanked})


def _is_neutral(name: str, values: pd.Series) -> np.ndarray:
    words = {level: fold(level_name(level)) for level in values.dropna().unique()}
    ticks = (*YES, "1") if names_neutral(name) and len(words) <= 3 else ()
    return values.isin([level for level, word in words.items() if word in ticks or names_neutral(word)]).to_numpy()


def seeding(matches: Matches, hosted: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The scores that best explain who is listed first, and the share that they explain. None if chance would do.

    Shrunken scores leave a part of the better seed's lead unexplained, which would pass for an advantage. Once scores
    may follow these freely, an advantage rests only on what no scores could mimic (Mundlak, 1978).
    """
    sides, rng = matches.sides, np.random.default_rng(0)
    signed = side_difference(sparse.diags_array(1 / sides.totals) @ sides.matrix())
    lengths = signed.power(2).T @ hosted + 1e-12
    flips = (hosted * rng.choice([-1, 1], len(hosted)) for _ in range(_FLIPS))
    found, *by_chance = ((signed.T @ order) ** 2 @ (1 / lengths) for order in (hosted, *flips))
    if found <= np.mean(by_chance) + _CLEAR_SEEDING * np.std(by_chance):
        return None
    seeds = lsqr(signed, hosted, _DAMPING, iter_lim=200)[0]
    return (seeds - seeds.mean()) / seeds.std(), float(1 - np.sum((hosted - signed @ seeds) ** 2) / hosted.sum())
