"""The best ensemble of each size, beside its rivals."""

from ltacore.charts.figure import BLUE, GREY, diamonds, dots, faint, figure, line, named_rows
from ltacore.charts.subject import Charts
from ltacore.evaluation.ensembles import Ensembles
from ltacore.formatting import number


def ensemble_charts(found: Ensembles) -> Charts:
    sizes, rivals = found.by_size, found.rivals
    metric = "Accuracy" if found.metric == "accuracy" else f"{found.metric}, lower is better"
    choice = rivals.iloc[0]
    traces = [
        line(sizes["size"], sizes["expected"], "Expected", GREY, "dot", 1.5),
        line(sizes["size"], sizes["choosing"], "Choosing rows", faint(BLUE, 0.4), width=1.5, mode="lines+markers"),
        line(sizes["size"], sizes["held-out"], "Held-out rows", mode="lines+markers"),
        diamonds([choice["size"]], [choice["held-out"]], BLUE, 14, hoverinfo="skip"),
    ]
    axis = {"title": "Members", "tickvals": sizes["size"].tolist()}
    labels = {"mode": "markers+text", "text": list(map(number, rivals["held-out"])), "textposition": "top center"}
    points = dots(rivals["held-out"], range(len(rivals)), cliponaxis=False, hoverinfo="x") | labels
    points["marker"] = {"size": 11, "color": [BLUE, *[GREY] * (len(rivals) - 1)]}
    rows = named_rows((f"{method} ({size})" for method, size in rivals[["method", "size"]].to_numpy()), longest=32)
    return {
        "ensembles": figure(traces, "The best ensemble of each size", axis, metric, note="The diamond is the choice"),
        "rivals": figure([points], "Against its rivals", metric, rows, note="On held-out rows, with their sizes"),
    }
