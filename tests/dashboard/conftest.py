import pytest

from dashboard.views import fitting
from tests.dashboard.visit import Visit


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Wait for Auto however slow the machine is, and leave no job running."""
    visits, start = [], Visit.__init__

    def noted(visit, *arguments, **options):
        visits.append(visit)
        start(visit, *arguments, **options)

    monkeypatch.setattr(fitting, "_WAIT_FOR_AUTO", 120)
    monkeypatch.setattr(Visit, "__init__", noted)
    yield
    for job in (job for visit in visits for job in visit.jobs()):
        job.cancel()
