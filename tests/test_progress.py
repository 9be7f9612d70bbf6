import warnings

import numpy as np
import pytest

from ltacore import LatentOWA
from ltacore.core import compiling
from ltacore.progress import part, report, steps, watch


def test_nested_work_is_reported_as_shares_of_the_whole():
    shares = []
    with watch(shares.append), part(0.5, 1.0):
        for _ in steps(range(2)):
            list(steps("ab"))
    assert sorted(set(shares)) == [0.5, 0.625, 0.75, 0.875] and shares == sorted(shares)


def test_a_listener_can_cancel_and_is_forgotten_afterwards():
    def cancel(share):
        if share >= 0.3:
            raise TimeoutError

    done = []
    with pytest.raises(TimeoutError), watch(cancel):
        for step in steps(range(10)):
            done.append(step)
    assert done == [0, 1, 2]
    assert list(steps(range(10))) == list(range(10))


def test_the_bar_moves_on_after_the_first_compilation(monkeypatch):
    bags, shares = np.random.default_rng(0).integers(5, size=(30, 3)), []
    compiling.wait()
    monkeypatch.setattr(compiling, "is_ready", lambda: False)
    monkeypatch.setattr(compiling, "wait", lambda: report(1.0))
    with watch(shares.append), warnings.catch_warnings(action="ignore"):
        LatentOWA(draws=10).fit(bags, bags.min(axis=1))
    assert shares.count(shares[1]) < len(shares) / 4
