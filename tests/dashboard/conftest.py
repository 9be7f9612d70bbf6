from functools import partial

import pytest

from dashboard import jobs
from dashboard.views import fitting, scene
from tests.dashboard.visit import OnRequest, Visit


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Wait for Auto however slow the machine is, keep checks short, and leave no job running."""
    visits, start = [], Visit.__init__

    def noted(visit, *arguments, **options):
        visits.append(visit)
        start(visit, *arguments, **options)

    monkeypatch.setattr(fitting, "_WAIT_FOR_AUTO", 120)
    monkeypatch.setattr(fitting, "_MOST_DRAFTED_ROWS", 0)
    monkeypatch.setattr(scene, "compare", partial(scene.compare, n_folds=3, n_repeats=1))
    monkeypatch.setitem(jobs._lanes, "check", OnRequest())
    monkeypatch.setattr(Visit, "__init__", noted)
    yield
    for job in (job for visit in visits for job in visit.jobs()):
        job.cancel()
