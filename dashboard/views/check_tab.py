"""The Check tab: held-out predictions, baselines, validation curves, the classifier and the warnings."""

import numpy as np
import streamlit as st

from dashboard import jobs
from dashboard.charts import check as charts
from dashboard.views.scene import Charts, Scene
from dashboard.widgets import show_chart, show_grid, show_table, show_warnings
from ltacore.evaluation.baselines import AVERAGE, LINEAR, MODEL
from ltacore.evaluation.compare import Comparison, compare, validation_curve
from ltacore.evaluation.residuals import reliability
from ltacore.io.dataset import Dataset
from ltacore.measures.threshold import confusion, threshold_curve


def show(scene: Scene) -> None:
    dataset = scene.dataset
    if dataset is None:
        st.write("A saved model comes without its rows, so it cannot be checked here. These are its warnings.")
        _warnings(scene)
        return
    views = {"Baselines": _baselines, "Validation curves": _validation}
    views |= {"Classifier": _classifier} if dataset.kind == "measures" else {}
    key = f"{scene.family.name}.check"
    st.session_state.setdefault(key, "Baselines")
    chosen = st.segmented_control(
        "View", views, key=key, required=True, persist_state="session", label_visibility="collapsed"
    )
    try:
        views[chosen](scene, dataset)
    finally:
        _warnings(scene)


def check_charts(scene: Scene, comparison: Comparison) -> Charts:
    held_out, bags = comparison.held_out, scene.family.name == "bags"
    return {
        "held-out": charts.predicted_against_observed(held_out, AVERAGE if bags else LINEAR, scene.target),
        "baselines": charts.baselines(comparison.summary(), _metric(scene), scene.target),
        "residuals": charts.residuals(held_out, scene.target),
        "reliability": charts.reliability(reliability(held_out[MODEL], held_out["observed"]), scene.target),
    }


def _metric(scene: Scene) -> str:
    return "MAE" if scene.family.name == "bags" else "RMSE"


def _warnings(scene: Scene) -> None:
    st.markdown("**What the data cannot show**")
    show_warnings(scene.model.warnings_)
    if not scene.model.warnings_:
        st.write("Nothing in this table calls for a warning.")
    for sentence in getattr(scene.model, "identifiability_", ()):
        st.caption(sentence)


def _scores_table(comparison: Comparison, key: str) -> None:
    st.caption(f"By {comparison.design}. Every automatic setting is learned inside the fold; sd is over the folds.")
    table = comparison.summary().dropna(axis=1, how="all").reset_index()
    show_table(table, key)


def _baselines(scene: Scene, _: Dataset) -> None:
    job = scene.comparison()
    if job.ready("Fitting the model and its baselines to each fold"):
        comparison = job.result()
        show_grid(check_charts(scene, comparison), 2)
        _scores_table(comparison, "baselines")
        if scene.dataset and st.toggle("Show the held-out predictions"):
            held_out = comparison.held_out
            show_table(held_out.set_index(scene.dataset.lines[held_out.index]).reset_index(names="line"), "held-out")


def _validation(scene: Scene, data: Dataset) -> None:
    st.caption("The held-out error of the penalised fit along each slider, with the others held where they stand.")
    estimator, controls = scene.manual, [control for control in scene.family.controls(data) if control.main]
    present = estimator.get_params()
    for first in range(0, len(controls), 2):
        for column, control in zip(st.columns(2), controls[first : first + 2], strict=False):
            name, value = control.parameter, present[control.parameter]
            job = jobs.start(
                f"{scene.family.name}.fit.curve.{name}",
                repr(estimator.get_params()),
                lambda name=name, values=control.samples(value): validation_curve(  # type: ignore[misc]  # noqa: B008
                    estimator, data.X, data.y, name, values, sample_weight=data.sample_weight, groups=data.groups
                ),
            )
            with column:
                if job.ready(control.label):
                    chart = charts.validation(job.result(), _metric(scene), control.label, value, scene.target)
                    show_chart(chart, f"validation-{name}")


def _classifier(scene: Scene, data: Dataset) -> None:
    labels, model = data.roles.labels, scene.model
    usual = scene.source.example and scene.source.example.cutoff
    key = scene.widget_key("cutoff")
    if labels:
        ranks = dict(zip(labels, np.linspace(0, 1, len(labels)).tolist(), strict=True))
        label = st.selectbox(
            "Count as positive from",
            labels[1:],
            (len(labels) - 1) // 2 - len(labels) % 2,
            key=key,
            persist_state="session",
            width=300,
        )
        cutoff = ranks[label] - 1e-9
    else:
        low, high, start = (
            float(data.y.min()),
            float(data.y.max()),
            usual or float(np.quantile(data.y, 0.75, method="higher")),
        )
        cutoff = st.number_input(
            "Count as positive from",
            low,
            high,
            start if start > low else high,
            (high - low) / 20,
            "%g",
            key=key,
            persist_state="session",
            width=300,
        )
    job = jobs.start(
        "measures.fit.classifier",
        (scene.key, cutoff),
        lambda: (
            model.classifier(data.X, data.y, cutoff).threshold,
            compare(model, data.X, data.y, sample_weight=data.sample_weight, groups=data.groups, cutoff=cutoff),
        ),
    )
    if not job.ready("Finding each method's best threshold in each fold"):
        return
    threshold, comparison = job.result()
    predicted, positive = comparison.held_out[MODEL], comparison.held_out["observed"] >= cutoff
    counts = confusion(predicted, positive, threshold)
    st.write(
        f"A score of {threshold:.4g} or more has the best F on the training rows. On held-out rows that gives "
        f"precision {counts.precision:.2f}, recall {counts.recall:.2f} and F {counts.f:.2f}."
    )
    figures = {
        "thresholds": charts.thresholds(threshold_curve(predicted, positive), threshold, scene.target),
        "confusion": charts.confusion(counts.table),
    }
    if "F" in (summary := comparison.summary()):
        figures["f-measures"] = charts.baselines(summary, "F", "")
    show_grid(figures, 3)
    _scores_table(comparison, "classifiers")
