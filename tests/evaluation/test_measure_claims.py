import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ltacore import CalibratedMean, verdict
from ltacore.evaluation.measure_claims import measure_claims
from tests.measures.tables import half_useless, mixed

TABLE = half_useless(200, 0)
X, Y = TABLE.X, TABLE.y


def said(X, y, **settings):
    found = measure_claims(CalibratedMean(intervals=False, **settings).fit(X, y))
    return found.claims["measures"], " ".join(found.sentences)


def test_real_measures_are_claimed_with_their_evidence():
    found = measure_claims(CalibratedMean().fit(X, Y))
    assert found.claims == {"measures": ["a", "b"]}
    assert found.sentences[0].startswith("The score rests most on “a”")
    assert found.sentences[1] == "The score falls as “b” rises."
    made = [each.claim for each in found.evidence if each.made]
    assert made == ["“a” matters", "“b” matters", "“a” is rising", "“b” is falling"]


@pytest.mark.parametrize("shape", [(200, 4), (150, 60), (12, 20)])
def test_pure_noise_gets_no_claim(shape):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        claimed, text = said(rng.random(shape), rng.standard_normal(shape[0]))
        assert claimed == [] and text.startswith("No measure clearly matters") and "falls" not in text


def test_a_stand_in_for_a_bend_is_not_claimed():
    claimed = []
    for seed in range(8):
        table = half_useless(200, seed)
        square = table.X["b"] ** 2 + 0.05 * np.random.default_rng(seed + 99).standard_normal(200)
        claimed += said(table.X.assign(square=square), table.y)[0]
    assert claimed.count("a") == 8 and "square" not in claimed


def test_a_measure_that_only_makes_rows_noisier_is_not_claimed():
    claimed = []
    for seed in range(12):
        table, rng = half_useless(200, seed), np.random.default_rng(seed + 99)
        rough = np.arange(200) < 15
        claimed += said(table.X.assign(rough=rough), table.clean + rng.normal(0, np.where(rough, 1.0, 0.1)))[0]
    assert claimed.count("a") == 12 and "rough" not in claimed


def test_a_ceiling_is_a_scale_and_no_lean():
    text = said(X, np.minimum(Y, np.quantile(Y, 0.6)))[1]
    assert "scale bends" in text and "makes up" not in text
    assert "Effects multiply" in said(X, np.exp(2 * Y))[1]


def test_a_twin_is_turned_if_that_matters_greatly_and_is_named_if_it_is_not_turned():
    rng = np.random.default_rng(0)
    a, apart, noise = rng.uniform(0, 100, 200), rng.normal(0, 10, 200), rng.standard_normal(200)
    table, y = pd.DataFrame({"a": a, "b": apart - a}), 2 * a + apart
    claimed, text = said(table, y + noise)
    assert claimed == ["a", "b"] and "falls" not in text
    claimed, text = said(table, y + 15 * noise)
    assert claimed == ["a"] and "opposite direction of “b”" in text and "do not show" not in text


def test_twins_matter_together():
    twins = X.assign(twin=X["a"] + 0.002 * np.random.default_rng(1).standard_normal(200))
    claimed, text = said(twins, Y)
    assert claimed == ["b"] and "rests most on “a” and “twin” together" in text and "cannot tell which" in text


def test_an_effect_that_turns_gets_no_direction_until_it_has_its_shape():
    table = mixed(400, 0)
    text = said(table.X.assign(heat=-table.X["heat"]), table.y)[1]
    assert "both rises and falls with “heat”" in text and "The score falls" not in text
    assert "highest where “heat” is near 0." in said(table.X, table.y, shapes={"heat": "peak"})[1]


def test_a_weight_set_by_hand_is_no_evidence():
    claimed, text = said(X, Y, weight_bounds={"noise": 0.6})
    assert "noise" not in claimed and "rests most on “a”" in text


def test_the_sentence_on_compensation_agrees_with_its_numbers():
    model = CalibratedMean(generator="geometric", intervals=False).fit(X, pd.Series(Y) + 45)
    assert "next to an arithmetic mean" in measure_claims(model).sentences[-1]


def two_measures(seed, rows=300):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 2)), columns=["a", "b"])
    return table, table["a"] + table["b"] / 2 + rng.normal(0, 0.3, rows), rng


@pytest.mark.parametrize("rows_a_level", [1, 2])
def test_an_id_is_not_claimed_and_bends_nothing(rows_a_level):
    for seed in range(3):
        table, y, _ = two_measures(seed)
        claimed, text = said(table.assign(id=[f"row {i // rows_a_level}" for i in range(300)]), y)
        assert claimed == ["a", "b"] and "scale bends" not in text


def test_many_real_levels_are_claimed_and_bend_nothing():
    for seed in range(4):
        table, y, rng = two_measures(seed, 3000)
        shop = rng.integers(200, size=3000)
        claimed, text = said(table.assign(shop=[f"shop {i}" for i in shop]), y + rng.normal(0, 0.3, 200)[shop])
        assert "shop" in claimed and "scale bends" not in text


def test_of_a_measure_that_is_blank_where_the_outcome_is_low_only_the_absence_matters():
    table, y, rng = two_measures(0)
    blank = (y < y.median()) & (rng.random(300) < 0.85)
    found = measure_claims(CalibratedMean().fit(table.assign(c=np.where(blank, np.nan, rng.random(300))), y))
    assert found.claims == {"measures": ["a", "b"], "gaps": ["c"]}
    assert "and on whether “c” is missing" in found.sentences[0]
    assert not any(each.made and each.claim.startswith("“c”") for each in found.evidence)


def test_a_peak_in_the_chances_is_offered_and_a_step_is_no_peak():
    table, _, rng = two_measures(0, 500)
    y = rng.random(500) < expit(0.5 - 10 * (table["a"] - 0.45) ** 2 + table["b"])
    assert CalibratedMean(intervals=False).fit(table, y).diagnostics_["suggested_shapes"] == {"a": "peak"}
    for table, y, _ in map(two_measures, range(8)):
        assert "rises and falls" not in said(table, (table["a"] > 0.5) + (y - table["a"]) / 3)[1]


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"shapes": {"a": "rising"}}, "“a” is rising"),
        ({"directions": {"b": "falling"}}, "“b” is falling"),
        ({"fixed_weights": {"a": 3, "b": 1}}, "weight of “a” is 75%"),
    ],
)
def test_the_verdict_says_what_was_set_by_hand(settings, phrase):
    opening = verdict(CalibratedMean(intervals=False, **settings).fit(X, Y)).sentences[0]
    assert opening.startswith("Set by hand") and phrase in opening
