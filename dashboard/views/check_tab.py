"""The Check tab: held-out predictions, baselines, validation curves, the classifier and the warnings."""

from functools import partial

import numpy as np
import streamlit as st

from dashboard import jobs
from dashboard.views import evidence, sandbox
from dashboard.views.scene import Scene
from dashboard.widgets import show_chart, show_error, show_grid, show_table, show_warnings, switch
from ltacore.bags.model import BagModel
from ltacore.charts import check as charts
from ltacore.errors import InputError
from ltacore.evaluation.answer_claims import on_held_out_answers
from ltacore.evaluation.baselines import AVERAGE, MODEL
from ltacore.evaluation.compare import LOG_LOSS, Comparison, validation_curve
from ltacore.evaluation.families import FAMILIES
from ltacore.formatting import number
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.threshold import confusion, threshold_curve
from ltacore.reading.dataset import Dataset
from ltacore.workflow.fitting import check_dataset, row_arguments


def show(scene: Scene) -> None:
    dataset = scene.dataset
    if dataset is None:
        st.write("A saved model comes without its rows, so it cannot be checked here. This is what it holds.")
        evidence.show_claims(scene)
        _warnings(scene)
        return
    views = {"Baselines": _baselines} | ({"Validation curves": _validation} if scene.manual else {})
    views |= {"Classifier": _classifier} if dataset.kind == "measures" else {}
    views = {"Baselines": _held_out_answers} if dataset.roles.judged else views
    views |= {"Could these data tell?": sandbox.show} if isinstance(scene.model, BagModel) else {}
    views |= {"Evidence": evidence.show}
    view = switch("View", views, **scene.kept("check"))
    try:
        if scene.is_interim:
            st.write("The checks follow once the fit has finished.")
        else:
            views[view](scene, dataset)
    except InputError as error:
        show_error(error)
    _warnings(scene)


def _warnings(scene: Scene) -> None:
    st.markdown("**What the data cannot show**")
    show_warnings(sentences := scene.warnings())
    if not sentences:
        st.write("Nothing in this table calls for a warning.")
    for sentence in scene.model.identifiability_ if isinstance(scene.model, CalibratedMean) else ():
        st.caption(sentence)


def _scores_table(comparison: Comparison, key: str) -> None:
    nlm = " NLM is the OWA paper's normalized linear model." * (AVERAGE in comparison.held_out)
    ridge = " A ridge adds up ratings that are pulled to the average." * any(
        "ridge" in str(name).lower() for name in comparison.held_out
    )
    folds = "A fold is one held-out part. Auto learns anew for each, and sd is the spread over them."
    st.caption(f"By {comparison.design}. {folds}{nlm}{ridge}")
    table = comparison.summary().dropna(axis=1, how="all").reset_index()
    show_table(table, key)


def _baselines(scene: Scene, data: Dataset) -> None:
    job = scene.comparison()
    if job.ready("Testing the model and its baselines on held-out rows"):
        comparison = job.result()
        show_grid(charts.comparison_charts(scene, comparison), 2)
        _scores_table(comparison, "baselines")
        if not data.predictions and st.toggle("Show the held-out predictions", **scene.kept("held-out")):
            held_out = comparison.held_out
            show_table(held_out.set_index(data.lines[held_out.index]).reset_index(names="line"), "held-out")


def _held_out_answers(scene: Scene, data: Dataset) -> None:
    if (job := scene.comparison()).ready("Fitting the model and its baselines without some answers"):
        comparison = job.result()
        st.write(" ".join(on_held_out_answers(comparison)[0]))
        show_grid(charts.comparison_charts(scene, comparison), 2)
        _scores_table(comparison, "baselines")


def _validation(scene: Scene, data: Dataset) -> None:
    st.caption("The held-out error of Manual's fit along each slider, with the others held where they stand.")
    estimator = scene.manual
    assert estimator is not None
    controls = [each for each in scene.family.controls(data) if each.main and not isinstance(each.start, str)]
    present = estimator.get_params()
    rows = row_arguments(data)
    for first in range(0, len(controls), 2):
        for column, control in zip(st.columns(2), controls[first : first + 2], strict=False):
            name, value = control.parameter, present[control.parameter]
            work = partial(validation_curve, estimator, data.X, data.outcomes, name, control.samples(value), **rows)
            job = jobs.start(f"{scene.family.name}.fit.curve.{name}", repr(present), work, lane="check")
            with column:
                if job.ready(control.label):
                    errors = job.result()
                    metric = LOG_LOSS if LOG_LOSS in errors else FAMILIES[data.kind].metric
                    chart = charts.validation(errors, metric, control.label, value, scene.target)
                    show_chart(chart, f"validation-{name}")


def _cutoff(scene: Scene, data: Dataset) -> float:
    if scene.model.outcome_ == "binary":
        return float(data.y.max())
    label, options = "Count as positive from", scene.kept("cutoff", width=300)
    if places := {name: place for place, name in scene.labels.items()}:
        return places[st.selectbox(label, list(places)[1:], len(places) // 2 - 1, **options)]
    low, high, example = float(data.y.min()), float(data.y.max()), scene.source.example
    start = (example and example.cutoff) or float(f"{np.quantile(data.y, 0.75):.3g}")
    return st.number_input(label, low, high, start if low < start <= high else high, (high - low) / 20, "%g", **options)


def _classifier(scene: Scene, data: Dataset) -> None:
    model, cutoff = scene.model, _cutoff(scene, data)
    assert isinstance(model, CalibratedMean)
    job = jobs.start(
        "measures.fit.classifier",
        (scene.key, cutoff),
        lambda: (
            model.classifier(data.X, data.y, cutoff).threshold,
            check_dataset(data, model, cutoff=cutoff),
        ),
        lane="check",
    )
    if not job.ready("Finding each method's best threshold"):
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
