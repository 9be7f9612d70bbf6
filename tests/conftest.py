import gc

import pytest

from ltacore.core import compiling
from ltacore.evaluation import baselines


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage walks through every imported library


@pytest.fixture(scope="session", autouse=True)
def compiled_sampler():
    """Tests that wait for a page or a command must not wait for the compiler too."""
    if process := compiling.start():
        process.wait()


@pytest.fixture(scope="session", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "FOREST_TREES", 25)
        yield
