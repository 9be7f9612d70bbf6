"""The charts of a bag model. Another fit may be drawn behind, in orange."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ltacore.bags.latent import LatentOWA
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.model import BagModel
from ltacore.charts.effects import context_charts, effect_chart, response_chart
from ltacore.charts.figure import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    Trace,
    bars,
    curve,
    diamonds,
    dots,
    faint,
    figure,
    guide,
    line,
    named_rows,
    plain,
    whiskers_of,
)
from ltacore.charts.importance import importance_chart
from ltacore.charts.mixtures import pair_charts
from ltacore.charts.ranks import ranks_chart
from ltacore.charts.subject import Charts, Subject
from ltacore.evaluation.bag_claims import usual_size
from ltacore.evaluation.tables import role_table, score_table, weight_table
from ltacore.formatting import number, summing_labels

HEIGHT = 524  # what is left of a laptop's screen
MOST_NAMED = 26
LARGEST_SHOWN = 100
_MOST_DOTS = 300
# Axes that the charts of criteria have too.
SHARE: dict[str, Any] = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.25}
Q = SHARE | {"title": "Their weight"}
BUM_TITLE = "How the weight adds up"
WEIGHT = {"title": "Weight", "rangemode": "tozero"}


def bag_charts(subject: Subject[BagModel], n: int | None = None, found: Sequence[Any] = ()) -> Charts:
    """`n` is the size of the bag whose weights are drawn. Members who are `found` are named even among many."""
    model, target = subject.model, subject.target
    figures = {"bum": bum(subject), "weights": weights(subject, n or shown_size(model))}
    if isinstance(model, LeaderboardModel):
        members = cast("Subject[LeaderboardModel]", subject)
        figures |= member_charts(members, target, found) | role_charts(members) | pair_charts(subject)
    if isinstance(model, LatentOWA):
        if model.settings_.get("size_terms") and model.size_range_[0] < model.size_range_[1]:
            effect = model.size_effect()
            figures["size"] = size_outcome(effect, target)
            if model.alpha_ >= 0.05:
                figures["gain"] = size_gain(effect, model.alpha_)
        for place, (name, effect) in enumerate(model.property_effects().items(), start=1):
            figures[f"property-{place}"] = effect_chart(name, effect, f"Change in score ({target})")
    if model.settings_.get("response"):
        figures["response"] = response_chart(model.response_curve(), target)
    return figures | context_charts(model.context_effects(), target)


def shown_size(model: BagModel) -> int:
    return min(usual_size(model), LARGEST_SHOWN)


def member_charts(subject: Subject[LeaderboardModel], unit: str, found: Sequence[Any]) -> Charts:
    model, other = subject.model, subject.behind
    earlier = other.scores_ if other and subject.behind_name != "Auto" else None
    shown = model.state.index[model.ranked_ | model.state.index.isin(found)]
    table = score_table(model)
    figures = {"scores": scores(table[table.index.isin(shown)], unit, model.lower_is_better, found, earlier)}
    if model.has_intervals_:
        ranks = subject.once("ranks", model, model.rank_intervals)
        figures["ranks"] = ranks_chart(ranks[ranks.index.isin(shown)], "members", found, height=HEIGHT)
    return figures


def role_charts(subject: Subject[LeaderboardModel]) -> Charts:
    model, other = subject.model, subject.behind
    if model.role_importance_.empty:
        return {}
    behind = other.role_importance_ if other and len(other.role_importance_) else None
    axis = "Share, with one member a role"
    figures = {"roles": importance_chart(role_table(model), behind, "Which role counts most", axis, "Importance")}
    if model.settings_["role_effects"]:
        table = subject.once("in roles", model, model.effects_in_roles)
        table = table.assign(value=table["name"].astype(str) + " as " + table["role"]).sort_values("effect")
        figures["in-roles"] = effect_chart("a member's role", table, "Change in score")
    return figures


def bum(subject: Subject[BagModel], noun: str = "bag") -> go.Figure:
    model, other = subject.model, subject.behind
    behind = subject.once("behind", other, partial(_bum_table, other)) if other else None
    traces = [*bum_traces(_bum_table(model), behind), dots(model.knots_, model.bum(model.knots_), size=6)]
    note = f"Orange: {plain(subject.behind_name)}" if other else "Basic unit-interval monotone"
    x_axis = SHARE | {"title": f"Share of the {noun}, {'best' if model.lower_is_better else 'weakest'} first"}
    return figure(traces, BUM_TITLE, x_axis, Q, HEIGHT, note, quick=True, term="BUM function")


def _bum_table(model: BagModel) -> pd.DataFrame:
    x = np.union1d(np.linspace(0, 1, 121), model.knots_)
    table = pd.DataFrame({"x": x, "value": model.bum(x)})
    return table.join(model.bum_intervals(x)) if model.has_intervals_ else table


def bum_traces(table: pd.DataFrame, behind: pd.DataFrame | None) -> list[Trace]:
    return [guide([0, 1], [0, 1]), *([] if behind is None else curve(behind, behind=True)), *curve(table)]


def weights(subject: Subject[BagModel], n: int, noun: str = "bag") -> go.Figure:
    model, other = subject.model, subject.behind
    traces = weight_traces(weight_table(model, n), other.weights(n) if other else None)
    ranks = sorted({1, n, *(range(2, n) if n <= 7 else [(n + 1) // 2])})
    ends = {1: "best", n: "weakest"} if model.lower_is_better else {1: "weakest", n: "best"}
    words = [ends.get(rank, str(rank)) for rank in ranks]
    x_axis = {"tickvals": ranks, "ticktext": words}
    title, note = f"Who counts in a {noun} of {n}", "Ordered weighted average. Dotted: a mean"
    return figure(traces, title, x_axis, WEIGHT, HEIGHT, note, quick=True, term="OWA weights")


def weight_traces(table: pd.DataFrame, behind: np.ndarray | None) -> list[Trace]:
    n, ranks, error = len(table), np.arange(1, len(table) + 1), whiskers_of(table, "weight", BLUE)
    return [
        bars(ranks, table["weight"], "", faint(BLUE, 0.5), error_y=error, hovertemplate="%{y:.3f}<extra></extra>"),
        guide([0.5, n + 0.5], [1 / n] * 2),
        *([] if behind is None else [dots(ranks, behind, "", ORANGE)]),
    ]


def scores(
    table: pd.DataFrame,
    target: str,
    lower: bool = False,
    found: Sequence[Any] = (),
    other: pd.Series | None = None,
) -> go.Figure:
    """A few members each get a row. Of many, the best, the worst and those `found` do, and the rest run between."""
    counted = "matches" if "matches" in table else "bags"

    def marks(rows: pd.DataFrame, y: Any, colour: Any, size: float) -> Trace:
        hover = [f"{plain(name)}<br>in {count:,} {counted}" for name, count in rows[counted].items()]
        template = "%{hovertext}<br>%{x:,.4~r}<extra></extra>"
        return dots(rows["score"], y, "", colour, size, hovertext=hover, hovertemplate=template)

    ranks, is_found = np.arange(len(table)), table.index.isin(found)
    ends = len(table) if len(table) <= MOST_NAMED else (MOST_NAMED - 4 - 2 * len(found)) // 2
    is_named = is_found | (ranks < ends) | (ranks >= len(table) - ends)
    named, others = table[is_named], ranks[~is_named]
    # Those without a row of their own share the room of four rows.
    rows = np.cumsum(np.where(is_named, 1.0, 4 / max(len(others), 1))) - 1
    shown = others[:: len(others) // _MOST_DOTS + 1]
    colours = np.where(is_found[is_named], PINK, BLUE).tolist()
    traces = [marks(named, rows[is_named], colours, 7) | {"error_x": whiskers_of(named, "score")}]
    if other is not None:
        traces.insert(0, dots(other.reindex(named.index), rows[is_named], "", ORANGE, 6, hoverinfo="x"))
    note = f"In brackets: how many {counted}"
    if len(others):
        traces.insert(0, marks(table.iloc[shown], rows[shown] + 0.5, GREY, 4))
        note += f". Grey: {'some of ' * (len(shown) < len(others))}{len(others):,} more"
    y_axis = named_rows(_labels(named[counted]), rows[is_named])
    x_axis = f"Score ({target}){', lower is better' * lower}"
    return figure(traces, "Who is good", x_axis, y_axis, HEIGHT, note, quick=True, term="Latent scores")


def _labels(counts: pd.Series) -> list[str]:
    return [f"{name} ({count:,})" for name, count in counts.items()]


def _by_size(effect: pd.DataFrame, column: str) -> list[Trace]:
    names = {"size": "x", column: "value", f"{column}_low": "low", f"{column}_high": "high"}
    return curve(effect.rename(columns=names))


def size_outcome(effect: pd.DataFrame, target: str) -> go.Figure:
    return figure(
        _by_size(effect, "outcome"),
        "What size alone does",
        "Bag size",
        target,
        note="A bag of typical members",
        quick=True,
    )


def size_gain(effect: pd.DataFrame, alpha: float) -> go.Figure:
    traces = [guide(effect["size"].iloc[[0, -1]], [1, 1]), *_by_size(effect, "gain")]
    y_axis = {"title": "Factor on the scores", "rangemode": "tozero"}
    return figure(
        traces, "Mean or sum?", "Bag size", y_axis, note=f"α = {alpha:.2f}: 0 is a mean, and 1 a sum", quick=True
    )


def part_labels(parts: pd.DataFrame) -> list[str]:
    """A label for each row of a bag's contributions."""
    fixed = {"baseline": "Baseline", "size": "The bag's size"}
    times = ["" if amount == 1 else f" × {number(amount, 3)}" for amount in parts["amount"]]
    roles = " as " + parts["role"].fillna("") if "role" in parts else [""] * len(parts)
    rows = zip(parts.itertuples(), times, roles, summing_labels(parts["weight"].fillna(0)), strict=True)
    members = [f"{row.name}{amount}{role} (weight {weight})" for row, amount, role, weight in rows]
    return [
        f"{row.part.capitalize()}: {row.name}" if row.part in ("context", "pair") else fixed.get(row.part, member)
        for row, member in zip(parts.itertuples(), members, strict=True)
    ]


def best_by_size(best: pd.DataFrame, trained: tuple[int, int], target: str) -> go.Figure:
    inside = best["size"].between(*trained)
    traces = [
        line(best["size"], best["prediction"], colour=faint(BLUE, 0.4), hoverinfo="skip"),
        *(
            dots(rows["size"], rows["prediction"], name, colour, 9, error_y=whiskers_of(rows, "prediction"))
            for name, colour, rows in (("", BLUE, best[inside]), ("Outside the data", ORANGE, best[~inside]))
            if len(rows)
        ),
    ]
    if "measured" in best:
        traces.append(diamonds(best["size"], best["measured"], GREEN, 9, name="Measured"))
    note = "With the 90% interval of its expected outcome" if "low" in best else ""
    return figure(
        traces,
        "The best bag of each size",
        {"title": "Bag size", "tickformat": "d", "dtick": len(best) // 15 + 1},
        target,
        320,
        note,
    )
