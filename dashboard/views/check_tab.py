"""The Check tab: held-out predictions, baselines, validation curves, the classifier and the warnings."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dashboard import jobs
from dashboard.charts import check as charts
from dashboard.views.scene import Charts, Scene
from dashboard.widgets import show_chart, show_error, show_grid, show_table, show_warnings, switch
from ltacore.errors import InputError
from ltacore.evaluation.baselines import AVERAGE, LINEAR, MODEL
from ltacore.evaluation.compare import Comparison, compare, validation_curve
from ltacore.formatting import number
from ltacore.measures.threshold import confusion, threshold_curve
from ltacore.reading.dataset import Dataset


def show(scene: Scene) -> None:
    dataset = scene.dataset
    if dataset is None:
        st.write("A saved model comes without its rows, so it cannot be checked here. These are its warnings.")
        _warnings(scene)
        return
    views = {"Baselines": _baselines, "Validation curves": _validation}
    views |= {"Classifier": _classifier} if dataset.kind == "measures" else {}
    try:
        views[switch("View", views, f"{scene.family.name}.check")](scene, dataset)
    except InputError as error:
        show_error(error)
    _warnings(scene)


def check_charts(scene: Scene, comparison: Comparison) -> Charts:
    held_out, bags = comparison.held_out, scene.family.name == "bags"
    return {
        "held-out": charts.predicted_against_observed(held_out, AVERAGE if bags else LINEAR, scene.target),
        "baselines": charts.baselines(comparison.summary(), _metric(scene), scene.target),
        "residuals": charts.residuals(held_out, scene.target),
        "reliability": charts.reliability(comparison.reliability(), scene.target),
    }


def _metric(scene: Scene) -> str:
    return "MAE" if scene.family.name == "bags" else "RMSE"


def _warnings(scene: Scene) -> None:
    st.markdown("**What the data cannot show**")
    show_warnings(sentences := scene.model.warnings_)
    if not sentences:
        st.write("Nothing in this table calls for a warning.")
    for sentence in getattr(scene.model, "identifiability_", ()):
        st.caption(sentence)


def _scores_table(comparison: Comparison, key: str) -> None:
    nlm = " NLM is the OWA paper's normalized linear model." * (AVERAGE in comparison.held_out)
    st.caption(f"By {comparison.design}. Automatic settings are learned inside each fold; sd is over the folds.{nlm}")
    table = comparison.summary().dropna(axis=1, how="all").reset_index()
    show_table(table, key)


def _baselines(scene: Scene, data: Dataset) -> None:
    job = scene.comparison()
    if job.ready("Fitting the model and its baselines to each fold"):
        comparison = job.result()
        show_grid(check_charts(scene, comparison), 2)
        _scores_table(comparison, "baselines")
        if st.toggle("Show the held-out predictions", **scene.kept("held-out")):
            held_out = comparison.held_out
            show_table(held_out.set_index(data.lines[held_out.index]).reset_index(names="line"), "held-out")


def _validation(scene: Scene, data: Dataset) -> None:
    st.caption("The held-out error of the penalised fit along each slider, with the others held where they stand.")
    estimator, controls = scene.manual, [control for control in scene.family.controls(data) if control.main]
    present = estimator.get_params()
    rows: dict[str, Any] = {"sample_weight": data.sample_weight, "groups": data.groups}
    for first in range(0, len(controls), 2):
        for column, control in zip(st.columns(2), controls[first : first + 2], strict=False):
            name, value = control.parameter, present[control.parameter]
            work = partial(validation_curve, estimator, data.X, data.y, name, control.samples(value), **rows)
            job = jobs.start(f"{scene.family.name}.fit.curve.{name}", repr(present), work, lane="check")
            with column:
                if job.ready(control.label):
                    chart = charts.validation(job.result(), _metric(scene), control.label, value, scene.target)
                    show_chart(chart, f"validation-{name}")


def _cutoff(scene: Scene, data: Dataset) -> float:
    label, options = "Count as positive from", scene.kept("cutoff", width=300)
    if places := {name: place for place, name in scene.labels.items()}:
        return places[st.selectbox(label, list(places)[1:], len(places) // 2 - 1, **options)]
    low, high, example = float(data.y.min()), float(data.y.max()), scene.source.example
    start = (example and example.cutoff) or float(f"{np.quantile(data.y, 0.75):.3g}")
    return st.number_input(label, low, high, start if low < start <= high else high, (high - low) / 20, "%g", **options)


def _classifier(scene: Scene, data: Dataset) -> None:
    model, cutoff = scene.model, _cutoff(scene, data)
    job = jobs.start(
        "measures.fit.classifier",
        (scene.key, cutoff),
        lambda: (
            model.classifier(data.X, data.y, cutoff).threshold,
            compare(model, data.X, data.y, sample_weight=data.sample_weight, groups=data.groups, cutoff=cutoff),
        ),
        lane="check",
    )
    if not job.ready("Finding each method's best threshold in each fold"):
        return
    threshold, comparison = job.result()
    predicted, positive = comparison.held_out[MODEL], comparison.held_out["observed"] >= cutoff
    counts = confusion(predicted, positive, threshold)
    st.write(
        f"A score of {number(threshold)} or more has the best F on the training rows. On all held-out rows together, "
        f"that gives precision {counts.precision:.2f}, recall {counts.recall:.2f} and F {counts.f:.2f}. Against the "
        "baselines, F is a mean over folds that each set their own threshold, so it differs a little."
    )
    figures = {
        "thresholds": charts.thresholds(threshold_curve(predicted, positive), threshold, scene.target),
        "confusion": charts.confusion(counts.table),
    }
    if "F" in (summary := comparison.summary()):
        figures["f-measures"] = charts.baselines(summary, "F", "")
    show_grid(figures, 3)
    _scores_table(comparison, "classifiers")
