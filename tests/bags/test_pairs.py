from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, LatentOWA, verdict
from ltacore.bags import pair_screen
from ltacore.bags.container import as_bags
from ltacore.bags.pair_screen import seen_pairs
from ltacore.bags.pairs import Synergy
from ltacore.charts.pair_grid import pair_grid
from ltacore.evaluation.pair_claims import explained_shares
from ltacore.studies.stories import COMPANIONS
from tests.bags.tables import KINDS, bed, garden, mixed_bags, simulate, spoiled


def term_of(bags):
    bags = as_bags(bags)
    pairs = seen_pairs(bags)
    return bags, Synergy(pairs, pairs.columns(pairs.portions(bags)), np.log(bags.effective_sizes / 2.5))


@pytest.mark.parametrize("kind", KINDS)
def test_the_term_is_its_formula_and_has_its_derivatives(kind):
    rng = np.random.default_rng(0)
    bags, term = term_of(mixed_bags(kind, rng))
    pairs, values = term.pairs, {"pairs": rng.normal(size=len(term.pairs)), "pair power": np.array([0.3])}
    effects = dict(
        zip(zip(bags.names[pairs.first], bags.names[pairs.second], strict=True), values["pairs"], strict=True)
    )
    slow = [
        sum(effects[a, b] * bag[a] * bag[b] for a, b in combinations(bag, 2)) / sum(bag.values()) ** 2 for bag in bags
    ]
    at, by_row = term.at(values), rng.normal(size=len(bags))
    assert at.value == pytest.approx(pairs.places**2 * np.exp(pairs.power(values) * term.log_size) * slow)
    for name, value in values.items():
        nudge = 1e-6 * rng.normal(size=len(value))
        change = (term.at(values | {name: value + nudge}).value - term.at(values | {name: value - nudge}).value) / 2
        assert at.jacobian()[name] @ nudge == pytest.approx(change, abs=1e-12)
        assert at.gradient(by_row)[name] @ nudge == pytest.approx(by_row @ change)


def test_planted_pairs_are_named_with_their_effects_and_no_lean():
    model = garden()
    found, said = model.synergies().set_index(["first", "second"]), verdict(model)
    assert set(said.claims["pairs"]) == set(COMPANIONS) and said.claims["lean"] is None
    assert found["effect"].head(4).to_dict() == pytest.approx(COMPANIONS, abs=0.35)
    assert "Worse together than their scores suggest: “fennel” with “tomato”" in str(said)
    assert found["chance"].is_monotonic_decreasing and (found["low"] < found["high"]).all()


def test_a_pair_must_stand_out_among_all_that_were_looked_at():
    model = LatentOWA(synergy=True).for_folds().fit(*bed(0)[:2])
    said = verdict(model)
    assert said.claims["pairs"] == [] and "No single pair is clear, among the 1" in str(said)
    assert said.evidence.set_index("claim").filter(like=" pair", axis=0)["threshold"].min() > 0.9998


def test_the_shares_of_the_parts_add_up_to_what_is_explained():
    shares = explained_shares(garden())
    assert shares.index.tolist() == ["size", "members", "operator", "pairs"] and 0.88 < shares.sum() < 0.97
    assert shares["pairs"] > 0.2 and shares["operator"] < 0.02


@pytest.mark.parametrize(("case", "link"), [("as it is", "weak"), ("five copies", "mean"), ("Cauchy noise", "mean")])
def test_a_lean_repeats_and_odd_rows_do_not_ask_for_pairs(case, link):
    model = LatentOWA().for_folds().fit(**spoiled(case, 0, link)[0])
    assert not model.settings_["synergy"] and model.synergies().empty and verdict(model).claims["pairs"] == []


def test_only_an_automatic_fit_takes_pairs_unasked():
    tested = garden().training.bags
    y = garden().predict(tested)
    assert not LatentOWA(gamma=0.1).fit(tested, y).settings_["synergy"] and LatentOWA.paper().synergy is False
    manual = LatentOWA(**garden().settings_).fit(tested, y)
    assert set(manual.synergies().set_index(["first", "second"]).index[:4]) == set(COMPANIONS)
    assert "names no pair" in str(verdict(manual))
    with pytest.raises(InputError, match="synergy must be"):
        LatentOWA(synergy="yes").fit(tested, y)


def test_pairs_work_with_context_and_yes_or_no():
    rng, tested = np.random.default_rng(0), garden().training.bags
    context = pd.DataFrame({"soil": rng.choice(["clay", "sand"], len(tested))})
    y = garden().predict(tested) + 2.0 * (context["soil"] == "clay") + rng.normal(0, 0.3, len(tested)) > 8
    model = LatentOWA(synergy=True).for_folds().fit(tested, y, context=context)
    parts = model.contributions(["beans", "maize", "leek"], context={"soil": "sand"}).set_index("name")
    (expected,) = model.predict([["beans", "maize", "leek"]], context=pd.DataFrame({"soil": ["sand"]}))
    assert parts["contribution"].sum() == pytest.approx(expected) and parts.loc["beans + maize", "contribution"] > 0
    assert model.synergies()["effect"].abs().max() < 1 and explained_shares(model)["context"] > 0.1


def test_a_breakdown_names_the_largest_pairs_and_sums_the_rest():
    bag = ["beans", "maize", "fennel", "tomato", "leek"]
    parts = garden().contributions(bag)
    pairs = parts[parts["part"] == "pair"]["name"].tolist()
    assert set(pairs[:2]) == {"beans + maize", "fennel + tomato"} and pairs[-1] == "4 other pairs"
    assert parts["contribution"].sum() == pytest.approx(garden().predict([bag])[0])


def test_a_pair_that_never_met_has_no_effect_and_a_wider_interval():
    tested = garden().training.bags
    bags = [bag for bag in tested if not {"dill", "leek"} <= set(bag)]
    y = garden().predict(bags) + np.random.default_rng(0).normal(0, 0.1, len(bags))
    model = LatentOWA().for_folds().fit(bags, y)
    assert "pair" not in set(model.contributions(["dill", "leek"])["part"])
    spans = model.predict_intervals([["dill", "leek"], ["dill", "squash"]], noise=False).eval("high - low")
    assert spans[0] > 2 * spans[1]


def test_many_members_cost_no_more_than_the_limit_and_a_clear_pair_is_kept(monkeypatch):
    monkeypatch.setattr(pair_screen, "MOST_PAIRS", 20)
    bags, y, _ = simulate(rows=500, names=40, sizes=(3,), noise=0.02, value=np.mean)
    bags += [["rare", "odd", name] for name in ("m001", "m002", "m003")] + [[a, "m004"] for a in ("rare", "odd")]
    bags += [[a, f"m{b:03}", "m030"] for a in ("rare", "odd") for b in range(5, 20)]
    plain = LatentOWA(gamma=1.0).fit(bags[:500], y)
    y = np.r_[y, plain.new_rows(bags[500:]).predictions() + 0.4 * (np.arange(35) < 3)]
    pairs = LatentOWA(synergy=True).for_folds().fit(bags, y).synergies()
    assert len(pairs) == 20 and ("odd", "rare") in set(zip(pairs["first"], pairs["second"], strict=True))


def test_very_large_bags_pair_only_their_commonest_members(monkeypatch):
    monkeypatch.setattr(pair_screen, "_MOST_MEETINGS", 200)
    pairs = seen_pairs(as_bags([["a", "b", *map(str, range(start, start + 50))] for start in (0, 50, 100)]))
    assert pairs.looked_at < 100 and pairs.counts.max() == 3


def test_the_grid_puts_good_partners_side_by_side():
    grid = pair_grid(garden().synergies(), 7)
    assert set(grid.index) == {name for pair in COMPANIONS for name in pair}
    assert abs(grid.index.get_loc("beans") - grid.index.get_loc("maize")) == 1
