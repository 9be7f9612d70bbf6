import numpy as np
import pytest

from ltacore.core.design_matrix import Computed, DesignMatrix, Lookup


@pytest.mark.parametrize("rows", [7, 9000])
def test_every_product_is_that_of_the_matrix_written_out(rows):
    rng = np.random.default_rng(0)
    plain, computed = rng.standard_normal((2, rows, 3))
    lookups = [Lookup(rng.integers(k + 1, size=rows), rng.standard_normal((k + 1, k))) for k in (30, 2, 40)]
    parts = [lookups[0], plain, lookups[1], Computed((rows, 3), lambda some: computed[some].T), lookups[2]]
    first, second, third = (table[codes] for codes, table in lookups)
    matrix, whole = DesignMatrix(rows, parts), np.hstack([first, plain, second, computed, third])
    weights, units, middle = rng.random(rows), rng.integers(5, size=rows), np.cov(rng.standard_normal((78, 9)))
    np.testing.assert_allclose(matrix.toarray(), whole)
    np.testing.assert_allclose(matrix.dot(middle), whole @ middle)
    np.testing.assert_allclose(weights @ matrix, weights @ whole)
    np.testing.assert_allclose(matrix.gram(weights), whole.T * weights @ whole)
    np.testing.assert_allclose(matrix.sums(weights, units, 5), (np.arange(5)[:, None] == units) * weights @ whole)
    np.testing.assert_allclose(matrix.quadratic_forms(middle), ((whole @ middle) * whole).sum(axis=1))
    np.testing.assert_allclose(matrix[[5, 2], 30:].toarray(), whole[[5, 2], 30:])
