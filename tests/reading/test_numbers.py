import numpy as np
import pyarrow as pa
import pytest

from ltacore.reading.numbers import parse_numbers


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("12,34,567", ".", 1234567),
        ("76%", ".", 0.76),
        ("7,5 %", ",", 0.075),
        ("-$1,200", ".", -1200),
        ("3,50 €", ",", 3.5),
        ("−2", ".", -2),
        ("(2.5)", ".", -2.5),
        ("2.5-", ".", -2.5),
        ("+1E-3", ".", 0.001),
        ("１２．５", ".", 12.5),
    ],
)
def test_typed_numbers_are_read_alone_and_among_others(cell, decimal, value):
    assert parse_numbers(pa.array([cell]), decimal)[0] == pytest.approx(value)
    assert parse_numbers(pa.array(["word", cell, "", "4"]), decimal)[[1, 3]] == pytest.approx([value, 4])


@pytest.mark.parametrize("cell", ["", "inf", "nan", "1e999", "1,5", "1,2,3", "0,123", "10²", "½", "3 4", "1-2", "0x10"])
def test_what_is_no_number_is_not_made_into_one(cell):
    assert np.isnan(parse_numbers(pa.array([cell, "1"]))[0])


def test_formatted_numbers_come_back():
    values = (np.random.default_rng(0).normal(size=500) * 10.0 ** (np.arange(500) % 9)).round(2)
    english = [f"{value:,.2f}" for value in values]
    german = [text.translate(str.maketrans(",.", ".,")) for text in english]
    assert parse_numbers(pa.array(english)).tolist() == values.tolist()
    assert parse_numbers(pa.array(german), ",").tolist() == values.tolist()
