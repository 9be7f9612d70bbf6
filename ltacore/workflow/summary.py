"""A fitted model as plain text for the terminal."""

from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd

from ltacore.bags.latent import LatentOWA
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.criteria.estimator import CriteriaRegressor
from ltacore.errors import listing, quote
from ltacore.evaluation.answer_checks import contradiction_in_words, contradictions, progress_in_words
from ltacore.evaluation.bag_claims import usual_size
from ltacore.evaluation.ensembles import Ensembles
from ltacore.evaluation.tables import (
    importance_table,
    measure_table,
    operator_table,
    rank_table,
    role_table,
    score_table,
    weight_table,
)
from ltacore.formatting import number
from ltacore.matches.estimator import MatchOWA
from ltacore.measures.estimator import CalibratedMean
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.reading.row_names import named_rows
from ltacore.reading.times import clock
from ltacore.table_model import TableModel

_MOST_SCORES = 30
_MOST_WEIGHTS = 12
_MOST_PAIRS = 8
_EFFECT_POINTS = 5
_MOVES = {
    "rising": "rises",
    "falling": "falls",
    "peak": "rises, then falls",
    "valley": "falls, then rises",
    "category": "depends on the level",
}


def fit_summary(model: Model, in_full: bool = False) -> list[str]:
    """What the model has learned, as lines. Intervals are at 90%."""
    if isinstance(model, BagModel):
        lines = _bags(model, in_full)
    else:
        lines = _measures(model) if isinstance(model, CalibratedMean) else _criteria(cast(CriteriaRegressor, model))
    for name, effects in model.context_effects().items():
        lines += [
            "",
            f"Effect of {quote(name)}, from the average:",
            *_effects(effects, model.context_levels_[name], in_full),
        ]
    if model.judged_:  # whose settings are those of its prior
        return lines
    settings = {name: value for name, value in model.settings_.items() if isinstance(value, int | float | str)}
    shown = (
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}" for name, value in settings.items()
    )
    return [*lines, "", f"Settings: {', '.join(shown)}"]


def ensemble_summary(found: Ensembles) -> list[str]:
    return _aligned(found.by_size.assign(members=found.by_size["members"].str.join(", ")).set_index("size"))


def ranking_summary(model: TableModel, dataset: Dataset, in_full: bool = False) -> list[str]:
    """After a fit to preferences: the rows in order, the answers that stand alone, and what to ask next."""
    rows = named_rows(dataset)
    table, names = model.ranking(rows).dropna(), rows.index
    shown = table[["score"]].round(1).assign(rank=table["rank"])
    if model.has_intervals_:
        shown["90% interval of the rank"] = table.apply(_rank_span, axis=1)
    lines = ["", "Ranking:", *_aligned(shown.astype(object), None if in_full else _MOST_SCORES), ""]
    if not model.has_intervals_:
        return lines[:-1]
    odd = contradictions(model, dataset.X, dataset.preferences)
    lines += [contradiction_in_words(row, names) for _, row in odd.head(None if in_full else _MOST_PAIRS).iterrows()]
    questions = [f"  {quote(names[a])} or {quote(names[b])}?" for a, b in model.next_questions(dataset.X, 5)]
    return [*lines, progress_in_words(model, dataset.X), *["The pairs to judge next:"] * bool(questions), *questions]


def _measures(model: CalibratedMean) -> list[str]:
    table = measure_table(model)
    table["influence"] = model.influence_.map("{:.0%}".format)
    moves = table.pop("direction").map(_MOVES)
    table["as the measure grows, the prediction"] = moves.where(table["weight"] >= 1e-4, "does not change")
    return ["Weights:", *_aligned(table), *(f"Pinned: {pin}" for pin in model.pins_)]


def _criteria(model: CriteriaRegressor) -> list[str]:
    lines = ["Operators on held-out rows:", *_aligned(operator_table(model)), ""]
    lines += ["Importance (Shapley values):", *_aligned(importance_table(model))]
    if model.operator_ != "mean":
        lines += ["", "Weights of a row's marks by rank:", *_aligned(rank_table(model))]
    if model.operator_ == "choquet":
        pairs = (
            model.interaction_intervals()
            if model.has_intervals_
            else model.interactions_.stack().to_frame("interaction")
        )
        pairs = pairs.loc[list(combinations(model.feature_names_in_, 2))].round(4)
        pairs = pairs.set_axis(list(map(listing, pairs.index))).sort_values("interaction", ascending=False)
        lines += [
            "",
            "Interactions. Above 0 the lower mark of a pair counts for more:",
            *_aligned(pairs, _MOST_WEIGHTS),
        ]
    return lines


def _effects(effects: pd.DataFrame, levels: list[str] | None, in_full: bool) -> list[str]:
    """Each level of a category, or a few points from one end of a number's range to the other."""
    points = effects.iloc[np.unique(np.linspace(0, len(effects) - 1, _EFFECT_POINTS).round().astype(int))]
    shown = effects if levels else points.assign(value=points["value"].map(number))
    return _aligned(shown.set_index("value").filter(["effect", "low", "high"]), None if in_full else _MOST_WEIGHTS)


def _scores(model: LeaderboardModel, in_full: bool) -> list[str]:
    table = score_table(model)
    if model.roles and model.roles.target in model.roles.times:
        table["as a time"] = table["score"].map(clock)
    if model.has_intervals_:
        ranks = model.rank_intervals()
        table["rank"] = ranks.apply(_rank_span, axis=1).where(model.ranked_, "none")
        table["chance of being best"] = ranks["chance_best"].map("{:.0%}".format)
    way = "lower" if model.lower_is_better else "higher"
    return [f"Scores, best first: {way} counts as better.", *_aligned(table, None if in_full else _MOST_SCORES), ""]


def _pairs(model: LatentOWA, in_full: bool) -> list[str]:
    if not model.settings_.get("synergy"):
        return []
    table = model.synergies().drop(columns="chance", errors="ignore")
    table.index = table.pop("first").astype(str) + " + " + table.pop("second").astype(str)
    if model.has_intervals_:
        table["clear"] = table["clear"].map({True: "yes", False: "no"})
    shown = table if in_full else table.head(_MOST_PAIRS)
    order = "clearest" if model.has_intervals_ else "largest"
    return [f"Pair effects, the {order} first ({len(shown):,} of {len(table):,}):", *_aligned(shown), ""]


def _rank_span(ranks: pd.Series) -> str:
    return f"{ranks['low']:.0f}" + f" to {ranks['high']:.0f}" * int(ranks["high"] > ranks["low"])


def _bags(model: BagModel, in_full: bool) -> list[str]:
    lines, size = [], usual_size(model)
    if isinstance(model, LeaderboardModel):
        lines += _scores(model, in_full)
        lines += _pairs(model, in_full) if isinstance(model, LatentOWA) else []
        lines += ["Roles:", *_aligned(role_table(model)), ""] if len(model.role_importance_) else []
    if isinstance(model, MatchOWA) and len(effects := model.match_effects()):
        unit = "points of margin" if model.outcome_ == "number" else "log-odds"
        lines += [f"Effects, in {unit} like the scores:", *_aligned(effects), ""]
    if model.kind == "matches" and model.size_range_[1] == 1:
        return lines[:-1]
    weights = weight_table(model, size).set_axis(["lowest", *(f"rank {rank}" for rank in range(2, size)), "highest"])
    span = ", 90% interval {:.2f} to {:.2f}".format(*model.orness_interval(size)) if model.has_intervals_ else ""
    return [
        *lines,
        f"Weights in a {'side' if model.kind == 'matches' else 'bag'} of {size}, from its lowest score to its highest:",
        *_aligned(weights, None if in_full else _MOST_WEIGHTS),
        f"Orness: {model.orness(size):.2f}{span} (0 is the minimum, 0.5 the mean and 1 the maximum)",
    ]


def _aligned(table: pd.DataFrame, most: int | None = None) -> list[str]:
    """The table in columns. A long one shows its two ends."""
    if "low" in table:
        spans = [f"{low:.4g} to {high:.4g}" for low, high in table[["low", "high"]].round(6).to_numpy()]
        table = table.assign(low=spans).drop(columns="high").rename(columns={"low": "90% interval"})
    hidden = len(table) - (most or len(table))
    half = (len(table) - max(hidden, 0)) // 2
    shown = table.drop(table.index[half : half + hidden]) if hidden > 0 else table
    cells = [["", *shown.columns]]
    for name, *values in shown.itertuples():
        cells.append(
            [
                " ".join(str(name).splitlines()),
                *(f"{round(v, 6):.4g}" if isinstance(v, float) else str(v) for v in values),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return lines if hidden <= 0 else [*lines[: half + 1], f"  … {hidden:,} more", *lines[half + 1 :]]
