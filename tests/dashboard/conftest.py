from functools import partial

import joblib
import pytest
from streamlit.components.v2.component_manager import BidiComponentManager

import ltacore
from dashboard import jobs
from dashboard.views import fitting
from ltacore import compare
from ltacore.measures import intervals
from ltacore.workflow.fitting import row_arguments
from tests.dashboard.visit import OnRequest, Visit

FITTED = {}


@pytest.fixture(autouse=True)
def shared_fits(monkeypatch):
    """Many visits open the same table, and one seed gives one fit."""
    fit = fitting.fit_for_page

    def fit_once(dataset, model):
        key = joblib.hash(
            [dataset.X, dataset.outcomes, row_arguments(dataset), dataset.roles, dataset.preferences, model]
        )
        if key not in FITTED:
            FITTED[key] = fit(dataset, model)
        return FITTED[key]

    monkeypatch.setattr(fitting, "fit_for_page", fit_once)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    """The pages' tests read charts and words. How well the intervals hold is tested with the models."""
    monkeypatch.setattr(intervals, "DRAWS", 40)


@pytest.fixture(autouse=True)
def no_search_for_components(monkeypatch):
    """Each AppTest would read the metadata of every installed package, and the pages use none of their components."""
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Wait for Auto however slow the machine is, keep checks short, and leave no job running."""
    visits, start = [], Visit.__init__

    def noted(visit, *arguments, **options):
        visits.append(visit)
        start(visit, *arguments, **options)

    monkeypatch.setattr(fitting, "_WAIT_FOR_AUTO", 120)
    monkeypatch.setattr(ltacore, "compare", partial(compare, n_folds=3, n_repeats=1))
    monkeypatch.setitem(jobs._lanes, "check", OnRequest())
    monkeypatch.setitem(jobs._lanes, "trials", jobs._lanes["check"])
    monkeypatch.setattr(Visit, "__init__", noted)
    yield
    for job in (job for visit in visits for job in visit.jobs()):
        job.cancel()
