import numpy as np
import pytest

from ltacore.formatting import number, rounded_parts


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (477412.3, "477,412"),
        (-1.2e9, "-1,200,000,000"),
        (9999.7, "10,000"),
        (1985, "1985"),
        (100.0, "100"),
        (0.99996, "1"),
        (np.float32(12.3456), "12.35"),
        (0.000012, "0.000012"),
        (-0.0, "0"),
        (3e-9, "3e-09"),
        (np.inf, "inf"),
        (np.nan, ""),
    ],
)
def test_a_number_reads_as_people_write_it(value, text):
    assert number(value) == text


def test_a_change_has_its_sign_and_no_size_loses_a_significant_digit():
    assert [number(value, 3, signed=True) for value in (0.12345, -25000, 0)] == ["+0.123", "-25,000", "0"]
    for value in 10 ** np.random.default_rng(0).uniform(-12, 20, 500):
        assert float(number(value).replace(",", "")) == pytest.approx(value, rel=5e-4, abs=0)


def test_rounded_parts_add_up_and_each_stays_beside_its_value():
    rng = np.random.default_rng(0)
    for size in range(1, 200):
        parts = rng.dirichlet(np.ones(size)) if size % 2 else rng.normal(size=size)
        shown = rounded_parts(parts)
        assert sum(shown) == pytest.approx(round(parts.sum(), 2)) and np.abs(shown - parts).max() < 0.01
    assert rounded_parts([0.29, 0.57, 0.14, 0.0]) == [0.29, 0.57, 0.14, 0.0]
