import numpy as np
import pytest

from ltacore import LatentOWA
from tests.bags.tables import simulate

BAGS, Y, _ = simulate(rows=120, names=8, sizes=(2, 3, 4), noise=0.02)


def warnings_of(bags, y=Y):
    return " ".join(LatentOWA().fit(bags, y).warnings_)


def test_a_sound_table_gets_no_warning():
    assert warnings_of(BAGS) == ""


@pytest.mark.parametrize(
    ("bags", "sentence"),
    [
        ([bag + ["twin"] * ("m001" in bag) for bag in BAGS], "“m001” and “twin” always occur together"),
        ([["rare", "m001"], *BAGS[1:]], "one bag only, so scored on one outcome: “rare”"),
        ([bag[:1] for bag in BAGS], "Every bag has one member"),
        ([bag[:2] for bag in BAGS], "only at multiples of 1/2"),
        ([[name + "b" * (row % 2) for name in bag] for row, bag in enumerate(BAGS)], "2 groups that never meet"),
        ([[f"{name}-{row}" for name in bag] for row, bag in enumerate(BAGS)], "more members"),
    ],
)
def test_what_the_data_cannot_identify_is_named(bags, sentence):
    assert sentence in warnings_of(bags)


def test_a_member_that_never_holds_a_rank_with_weight_is_named():
    bags, y, scores = simulate(rows=300, names=8, sizes=(3,), noise=0.002, value=np.min)
    sentence = warnings_of(bags, y).partition("Hardly ever")[2]
    named = {name for name in scores if name in sentence}
    # The best three meet in one bag only, so the data cannot say which of them is its minimum.
    assert len(named) >= 2 and named <= set(sorted(scores, key=scores.get)[-3:])
