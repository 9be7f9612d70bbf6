"""A fitted model as plain text, for the terminal."""

from typing import Any

import pandas as pd

_MOST_SCORES = 30
_MOST_WEIGHTS = 12


def fit_summary(model: Any, in_full: bool = False) -> list[str]:
    """What the model has learned, as lines. Intervals are at 90%."""
    lines = _measures(model) if hasattr(model, "feature_names_in_") else _bags(model, in_full)
    settings = {name: value for name, value in model.settings_.items() if isinstance(value, int | float | str)}
    shown = (
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}" for name, value in settings.items()
    )
    return [*lines, "", f"Settings: {', '.join(shown)}"]


def _measures(model: Any) -> list[str]:
    table = _with_intervals(model.weights_, model.weight_intervals() if model.has_intervals_ else None)
    table["as the measure grows, the prediction"] = model.directions_.map({"rising": "rises", "falling": "falls"})
    table.loc[model.weights_ < 1e-4, table.columns[-1]] = "does not change"
    lines = ["Weights:", *_aligned(table.sort_values("weight", ascending=False, kind="stable"))]
    return lines if model.settings_["generator"] == "arithmetic" else [*lines, "", model.compensation_]


def _bags(model: Any, in_full: bool) -> list[str]:
    lines, intervals = [], model.has_intervals_
    if hasattr(model, "scores_"):
        scores = _with_intervals(model.scores_.rename("score"), model.score_intervals() if intervals else None)
        scores["bags"] = model.counts_
        scores = scores.sort_values("score", ascending=False, kind="stable")
        lines += ["Scores, best first:", *_aligned(scores, None if in_full else _MOST_SCORES), ""]
    size = max(round(model.typical_size_), 2)
    weights = _with_intervals(
        pd.Series(model.weights(size), name="weight"), model.weight_intervals(size) if intervals else None
    )
    weights.index = ["lowest", *(f"rank {rank}" for rank in range(2, size)), "highest"]
    span = ", 90% interval {:.2f} to {:.2f}".format(*model.orness_interval(size)) if intervals else ""
    return [
        *lines,
        f"Weights in a bag of {size}, from its lowest score to its highest:",
        *_aligned(weights, None if in_full else _MOST_WEIGHTS),
        f"Orness: {model.orness(size):.2f}{span} (0 is the minimum, 0.5 the mean and 1 the maximum)",
    ]


def _with_intervals(values: pd.Series, intervals: pd.DataFrame | None) -> pd.DataFrame:
    table = values.to_frame()
    if intervals is not None:
        table["90% interval"] = [f"{low:.4g} to {high:.4g}" for low, high in intervals.round(6).to_numpy()]
    return table


def _aligned(table: pd.DataFrame, most: int | None = None) -> list[str]:
    """The table in columns. A long one shows its two ends."""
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
