import gc

import pytest

from ltacore.bags import learning
from ltacore.evaluation import baselines

FULL_DRAWS = learning.EFFECTIVE_DRAWS


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage walks through every imported library


@pytest.fixture(scope="session", autouse=True)
def short_chains():
    """Most tests need a posterior, but not one whose intervals hold to the last digit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "EFFECTIVE_DRAWS", 30)
        yield


@pytest.fixture(scope="session", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "FOREST_TREES", 25)
        yield


@pytest.fixture
def full_chains(monkeypatch):
    monkeypatch.setattr(learning, "EFFECTIVE_DRAWS", FULL_DRAWS)
