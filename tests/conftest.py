import pytest

from ltacore.bags import learning

FULL_DRAWS = learning.EFFECTIVE_DRAWS


@pytest.fixture(scope="session", autouse=True)
def short_chains():
    """Most tests need a posterior, but not one whose intervals hold to the last digit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "EFFECTIVE_DRAWS", 30)
        yield


@pytest.fixture
def full_chains(monkeypatch):
    monkeypatch.setattr(learning, "EFFECTIVE_DRAWS", FULL_DRAWS)
