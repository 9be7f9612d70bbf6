import numpy as np
import pytest

from ltacore.core.posterior import interval, row_interval


@pytest.mark.parametrize("count", [1, 2, 5, 30, 401])
@pytest.mark.parametrize("level", [0.01, 0.5, 0.9, 0.999])
def test_streamed_ends_are_the_quantiles_of_all_draws(count, level):
    drawn = np.random.default_rng(count).lognormal(size=(count, 7))
    drawn[:, 0] = np.nan  # a row without a prediction
    np.testing.assert_allclose(row_interval(drawn, count, level), interval(drawn, level, independent=True))
