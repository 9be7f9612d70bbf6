"""The Studies page: each figure and table of both papers, beside our run of its method and our default."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import jobs
from dashboard.charts import idempotization_studies as measure_charts
from dashboard.charts import owa_studies as bag_charts
from dashboard.charts.studies import Rows
from dashboard.internals import Place
from dashboard.views.linked import choice, place
from dashboard.widgets import as_text, show_rows, show_table
from ltacore.studies import idempotization_findings as measures
from ltacore.studies import owa_findings as bags
from ltacore.studies.catalogue import STUDIES, stored
from ltacore.studies.findings import Findings


@dataclass(frozen=True)
class Exhibit:
    """One view of a study's results. With `by`, the visitor picks one value of that column.

    `study` is the name of a stored study or, for a figure that needs no trials, the function that makes its table.
    """

    number: str  # in the paper, if it is there
    question: str
    study: str | Callable[[], pd.DataFrame]
    findings: Callable[[pd.DataFrame], Findings]
    charts: Callable[[pd.DataFrame], Rows]
    by: str | None = None


_OWA = {
    "Model": Exhibit(
        "Figure 1", "What is learned? (a simulated bag)", bags.one_bag, bags.structure, bag_charts.structure
    ),
    "Noise": Exhibit(
        "Figure 2", "How much noise can the fit take? (simulated bags)", "noise", bags.noise, bag_charts.noise
    ),
    "Order and knots": Exhibit(
        "Figure 3", "Which spline should q be? (simulated bags)", "order", bags.order, bag_charts.order, "sigma"
    ),
    "Ensembles": Exhibit(
        "Table 1", "Can an OWA predict an ensemble's accuracy?", "ensembles", bags.ensembles, bag_charts.ensembles
    ),
    "Weights": Exhibit("Figure 4", "Which members decide a vote?", "ensembles", bags.weights, bag_charts.weights),
    "Members": Exhibit(
        "Figure 5", "Do the weights follow the members' quality?", "ensembles", bags.members, bag_charts.members
    ),
    "Pruning": Exhibit("", "Is the recommended ensemble a good one?", "pruning", bags.pruning, bag_charts.pruning),
}
_IDEMPOTIZATION = {
    "Baselines": Exhibit(
        "Table 1",
        "Does the calibrated mean beat the usual models?",
        "baselines",
        measures.baselines,
        measure_charts.methods,
        "data",
    ),
    "Ablation": Exhibit(
        "Table 2", "Are both curves and weights needed?", "ablation", measures.ablation, measure_charts.methods, "data"
    ),
    "Basis": Exhibit(
        "Figure 1",
        "What are the curves made of?",
        measures.basis_functions,
        measures.basis,
        measure_charts.basis,
        "knots",
    ),
    "Curves": Exhibit(
        "Figure 2", "Does the degree change the curves?", "curves", measures.curves, measure_charts.curves, "data"
    ),
    "Penalty": Exhibit(
        "Figure 3", "Does a penalty on the weights help?", "penalty", measures.penalty, measure_charts.penalty, "data"
    ),
    "Degree and knots": Exhibit(
        "Section 4", "How much do degree and knots matter?", "grid", measures.grid, measure_charts.grid, "data"
    ),
}
PAPERS = {"OWA paper": _OWA, "Idempotization paper": _IDEMPOTIZATION}

_CITATIONS = {
    "OWA paper": "Melnikov and Hüllermeier, “Learning to Aggregate: Tackling the Aggregation/Disaggregation Problem "
    "for OWA”.",
    "Idempotization paper": "Bartoszuk, Beliakov, Gagolewski and James, “Fitting Aggregation Functions to Data: "
    "Part II – Idempotization”.",
}
# The position of the view that each paper opens on.
_FIRST = {"OWA paper": 1, "Idempotization paper": 0}
_LEFT_OUT = {
    "OWA paper": "We leave out the values in its plots, which it does not print, its Algorithm 1, and the OpenML "
    "numbers of its data sets.",
    "Idempotization paper": "We leave out the values in its plots, which it does not print, and its eight sample rows.",
}
# A control's label, and the position of the value that it opens on.
_CONTROLS = {"sigma": ("Noise σ", 1), "knots": ("Inner knots", 2), "data": ("Data", 0)}
_HEADINGS = {"sigma": "noise σ", "lambda_w": "penalty", "f": "F", "sse": "squared error"}
_DATA_NOTES = {
    "plagiarism": "The paper's data are not available. These 30,628 pairs are **simulated**, so compare patterns "
    "with the paper, not numbers.",
    "auto-mpg": "392 real cars (UCI Auto MPG, Quinlan 1993), positive from 30 mpg up, with the penalty scaled to the "
    "number of rows. The paper's figures are for other data.",
}


def show() -> None:
    with st.container(horizontal=True):
        paper = place("Paper", PAPERS, "paper")
        numbers = {name: exhibit.number for name, exhibit in PAPERS[paper].items()}
        name = place("Study", numbers, "study", _FIRST[paper], {"paper": paper}, numbers)
    exhibit = PAPERS[paper][name]
    top = st.container(gap="xsmall")
    with top.container(horizontal=True, vertical_alignment="center"):
        st.subheader(": ".join(filter(None, [exhibit.number, exhibit.question])), anchor=False, width="stretch")
        controls = st.container(horizontal=True, vertical_alignment="center", width="content")
    study = exhibit.study if isinstance(exhibit.study, str) else ""
    results = stored(exhibit.study) if isinstance(exhibit.study, str) else exhibit.study()
    with controls:
        picked = _pick(results, exhibit.by) if exhibit.by else None
        # The switch outlasts a visit to another page, as the run does.
        if study and st.toggle("Rerun a small version", key=f"rerun_{study}", persist_state="session"):
            results = _small_run(study, results, top)
    if exhibit.by:
        results = results[results[exhibit.by] == picked]
    if picked in _DATA_NOTES:
        top.markdown(_DATA_NOTES[picked])
    findings = exhibit.findings(results)
    sides = {
        "The paper": findings.paper,
        ":orange[Our run of its method]": findings.ours,
        ":blue[Our default]": findings.default,
    }
    for column, (heading, words) in zip(st.columns(3, border=True), sides.items(), strict=True):
        column.markdown(f"**{heading}.** {as_text(words)}")
    show_rows(st.container(gap="xsmall"), name, *exhibit.charts(results))
    st.markdown(f"**Where and why they differ.** {as_text(findings.why)}")
    show_table(findings.table.round(4).rename(columns=_heading), study or name.lower())
    command = f" `lta study {study}` reruns this study at full size." if study else ""
    st.caption(f"{_CITATIONS[paper]} {_LEFT_OUT[paper]}{command}")


def _heading(column: str) -> str:
    figure, space, rest = column.partition(" ")
    return _HEADINGS.get(figure, figure) + space + rest


def _pick(results: pd.DataFrame, column: str) -> Any:
    values, (label, start) = {str(value): value for value in results[column].unique()}, _CONTROLS[column]
    st.markdown(label, width="content")
    return values[choice(label, values, column, start, bar=True)]


def _small_run(name: str, full: pd.DataFrame, top: Place) -> pd.DataFrame:
    """Run a slice of the study once for this visitor. Until it is done, the `full` results stay on screen."""
    study = STUDIES[name]
    job = jobs.start("study", name, lambda: study.run(study.small), len(STUDIES), "check")
    with top:
        if not job.ready("Running a small version. The stored results show until it is done."):
            return full
    results = job.result()
    gaps = study.drift(results, full)
    top.info(
        "Computed here, on a slice of the study. The largest gap to the same slice of the stored results is "
        f"{gaps['Default']:.1%} of a figure's scale for the default, and {gaps.drop('Default').max():.1%} for the rest."
    )
    return results
