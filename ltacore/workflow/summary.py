"""A fitted model as tables, and those as plain text for the terminal."""

from typing import Any

import pandas as pd

from ltacore.evaluation.verdict import usual_size

_MOST_SCORES = 30
_MOST_WEIGHTS = 12


def fit_summary(model: Any, in_full: bool = False) -> list[str]:
    """What the model has learned, as lines. Intervals are at 90%."""
    lines = _measures(model) if model.kind == "measures" else _bags(model, in_full)
    settings = {name: value for name, value in model.settings_.items() if isinstance(value, int | float | str)}
    shown = (
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}" for name, value in settings.items()
    )
    return [*lines, "", f"Settings: {', '.join(shown)}"]


def measure_table(model: Any) -> pd.DataFrame:
    """Each measure's weight and direction, heaviest first."""
    table = _with_intervals(model.weights_, model.weight_intervals() if model.has_intervals_ else None)
    return table.join(model.directions_).rename_axis("measure").sort_values("weight", ascending=False, kind="stable")


def score_table(model: Any) -> pd.DataFrame:
    """Each member's score and number of bags, best first."""
    table = _with_intervals(model.scores_, model.score_intervals() if model.has_intervals_ else None)
    return table.assign(bags=model.counts_.to_numpy()).sort_values("score", ascending=False, kind="stable")


def weight_table(model: Any, n: int) -> pd.DataFrame:
    """The OWA weights in a bag of n, by rank from the lowest score."""
    table = _with_intervals(
        pd.Series(model.weights(n), name="weight"), model.weight_intervals(n) if model.has_intervals_ else None
    )
    return table.set_axis(pd.RangeIndex(1, n + 1, name="rank from the lowest"))


def _with_intervals(values: pd.Series, intervals: pd.DataFrame | None) -> pd.DataFrame:
    return values.to_frame() if intervals is None else values.to_frame().join(intervals)


def _measures(model: Any) -> list[str]:
    table = measure_table(model)
    moves = table.pop("direction").map({"rising": "rises", "falling": "falls"})
    table["as the measure grows, the prediction"] = moves.where(table["weight"] >= 1e-4, "does not change")
    lines = ["Weights:", *_aligned(table)]
    return lines if model.settings_["generator"] == "arithmetic" else [*lines, "", model.compensation_]


def _bags(model: Any, in_full: bool) -> list[str]:
    lines, size = [], usual_size(model)
    if model.kind == "bags":
        lines += ["Scores, best first:", *_aligned(score_table(model), None if in_full else _MOST_SCORES), ""]
    weights = weight_table(model, size).set_axis(["lowest", *(f"rank {rank}" for rank in range(2, size)), "highest"])
    span = ", 90% interval {:.2f} to {:.2f}".format(*model.orness_interval(size)) if model.has_intervals_ else ""
    return [
        *lines,
        f"Weights in a bag of {size}, from its lowest score to its highest:",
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
