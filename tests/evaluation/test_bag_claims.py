"""Plant a plain truth, spoil it as real data would, and try to make the verdict lie."""

from dataclasses import replace

import numpy as np
import pytest

from ltacore import LatentOWA, verdict
from ltacore.core.posterior import Posterior
from tests.bags.tables import SPOILERS, bed, spoiled

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


@pytest.fixture(scope="module")
def weak():
    bags, y, scores, _ = bed(1, "weak")
    return bags, y, scores, LatentOWA().fit(bags, y)


@pytest.mark.parametrize("case", [*SPOILERS, "five copies", "season shift"])
def test_a_spoiled_mean_shows_no_lean_and_no_size(case):
    claims = verdict(LatentOWA().fit(**spoiled(case, 1)[0])).claims
    assert claims["lean"] is None and claims["size"] is False


def test_without_the_response_curve_a_scale_passes_for_a_lean():
    assert verdict(LatentOWA(response=False).fit(**spoiled("exp", 1)[0])).claims["lean"] is not None


@pytest.mark.parametrize("case", ["exp", "ceiling", "stars"])
def test_a_weak_link_is_found_behind_a_scale(case):
    assert verdict(LatentOWA().fit(**spoiled(case, 1, "weak")[0])).claims["lean"] == "weaker"


def test_each_claim_has_its_evidence(weak):
    found = verdict(weak[3])
    made = found.evidence[found.evidence["made"]]
    assert "weaker" in made["claim"].iloc[0] and (made["chance"] >= made["threshold"]).all()
    assert found.claims["lean"] == "weaker" and max(weak[2], key=weak[2].get) in found.claims["best"]


def with_a_stray_chain(model, **blocks):
    """The fit as if its last chain had stayed elsewhere: each block's function gives that chain's draws."""
    drawn, stray = model.state.posterior, LatentOWA()
    last = slice(len(drawn) * 3 // 4, None)
    changed = {name: np.array(drawn[name]) for name in blocks}
    for name, moved in blocks.items():
        changed[name][last] = moved(changed[name][last])
    report = model.diagnostics_ | {"orness_settled": False}
    stray._state = replace(model.state, draws=Posterior(drawn.blocks | changed), converged=False, diagnostics=report)
    return verdict(stray)


def around_the_mean(increments):
    return increments - increments.mean(axis=0) + 1 / increments.shape[1]


def test_chains_that_disagree_claim_no_lean_and_name_the_rivals():
    model = LatentOWA(synergy=True, response=True).fit(*bed(1, "weak")[:2])
    for rival, blocks in {
        "pairs": {"increments": around_the_mean, "pairs": lambda pairs: pairs + 0.5},
        "a curved scale of the outcome": {"increments": around_the_mean, "curve": lambda curve: curve + 3},
        "a plain mean of other scores": {"increments": around_the_mean},
        "a lean the other way": {"increments": lambda increments: increments[:, ::-1]},
    }.items():
        found = with_a_stray_chain(model, **blocks)
        assert found.claims["lean"] is None and found.doubtful
        assert f"either a lean towards the weaker members, or {rival}," in found.sentences[0]


def test_an_unsettled_fit_in_an_older_file_is_judged_by_its_chains_too(weak):
    model, report = LatentOWA(), {name: value for name, value in weak[3].diagnostics_.items() if "settled" not in name}
    model._state = replace(weak[3].state, converged=False, diagnostics=report)
    found = verdict(model)
    assert found.claims["lean"] == "weaker" and "rough" in found.sentences[0] and found.doubtful


def test_lower_is_better_turns_the_verdict_and_nothing_else(weak):
    bags, y, scores, plain = weak
    model = LatentOWA(lower_is_better=True).fit(bags, y)
    found = verdict(model)
    assert found.claims["lean"] == "stronger" and min(scores, key=scores.get) in found.claims["best"]
    assert model.scores_.equals(plain.scores_) and model.orness(3) == plain.orness(3)
    assert model.best_bags([2]).equals(plain.best_bags([2], lowest=True))
    assert model.best_bags([2], lowest=False).equals(plain.best_bags([2]))


def test_a_leader_is_named_with_those_who_tie():
    rng, scores = np.random.default_rng(0), np.array([0, 0.3, 0.6, 1.0, 2.0, 2.0])
    bags = rng.integers(6, size=(150, 3))
    tied = verdict(LatentOWA().fit(bags, scores[bags].mean(axis=1) + rng.normal(0, 0.2, 150)))
    assert sorted(tied.claims["best"]) == [4, 5] and "cannot be told from" in str(tied)
    alone = verdict(LatentOWA().fit(bags, (bags**2).mean(axis=1) + rng.normal(0, 0.2, 150)))
    assert alone.claims["best"] == [5] and "clearly the best" in str(alone)


@pytest.mark.parametrize(
    ("settings", "words"), [({"gamma": 0.001}, "may be chance"), ({"pinned_weights": "min"}, "was set")]
)
def test_what_has_no_evidence_is_no_claim(settings, words, weak):
    found = verdict(LatentOWA(**settings).fit(*weak[:2]))
    assert found.claims["lean"] is None and words in str(found)
