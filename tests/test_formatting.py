import re

import numpy as np
import pandas as pd
import pytest

from ltacore.charts import bags, matches
from ltacore.formatting import number, rounded_parts, summing_labels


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


def test_equal_shares_keep_equal_labels():
    assert summing_labels([1 / 3, 0, 1 / 3, 1 / 3]) == ["1/3", "0", "1/3", "1/3"]
    assert summing_labels([0.25] * 4) == ["0.25"] * 4 and summing_labels([0, -1e-12]) == ["0.00"] * 2


def test_the_weights_in_a_breakdown_sum_to_one_on_each_side():
    weights = [np.nan, 0.476, 0.238, 0.286, 0.555, 0.445]
    parts = pd.DataFrame(
        {"part": ["baseline", *["member"] * 5], "name": list(" abcde"), "amount": 1, "weight": weights}
    )
    sides = parts.assign(side=[None, *["first"] * 3, *["second"] * 2])
    for labels, total in ((bags.part_labels(parts[:4]), 1), (matches.part_labels(sides, ("A", "B")), 2)):
        assert sum(map(float, re.findall(r"weight ([\d.]+)", str(labels)))) == pytest.approx(total)
