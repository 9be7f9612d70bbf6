import numpy as np
import pytest

from ltacore.core.wild import wild


@pytest.mark.parametrize("cells", [[99_999], [-999] * 15, [999_999_999, -999], [4000, 52_000]])
def test_typos_and_codes_are_found(cells):
    values = np.r_[cells, np.random.default_rng(0).uniform(0, 100, 100), np.nan]
    assert np.flatnonzero(wild(values)).tolist() == list(range(len(cells)))


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.lognormal(0, 1, 200),
        lambda rng: rng.random(200) < 0.02,
        lambda rng: np.r_[np.zeros(180), 0.001, 0.002, rng.lognormal(0, 1, 18)],
        lambda rng: rng.integers(1, 6, 12),
    ],
    ids=["skewed", "rare yes", "mostly zero", "few stars"],
)
def test_real_values_are_left_alone(make):
    assert not any(wild(make(np.random.default_rng(seed)).astype(float)).any() for seed in range(20))
