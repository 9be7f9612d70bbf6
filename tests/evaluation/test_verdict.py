from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, DataWarning, LatentOWA, compare, load_model, verdict
from ltacore.bags import diagnostics
from ltacore.evaluation.baselines import GUESS, LINEAR, MODEL
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.findings import Aside, Caution, Proviso, in_brief
from tests.bags.tables import simulate, spoiled


def judged(model, X, y):
    return verdict(model.fit(X, y), compare(model, X, y, n_folds=4, n_repeats=1))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (np.min, "as good as their weakest members"),
        (np.max, "as good as their strongest members"),
        (lambda held: (np.max(held) + 2 * np.mean(held)) / 3, "lean towards their stronger"),
        (np.median, "the middle ranks count for more"),
        (np.mean, "as good as their average member"),
        (np.sum, "Size matters too: the largest groups score higher"),
    ],
)
def test_the_operator_is_put_in_words(value, words):
    bags, y, _ = simulate(sizes=(4, 5, 6), noise=0.02, value=value)
    text = str(verdict(LatentOWA().fit(bags, y)))
    assert words in text and "90% interval" in text


@pytest.mark.parametrize(("rows", "names", "size", "noise"), [(200, 15, 4, 0.0), (300, 8, 3, 0.002)])
def test_an_exact_minimum_is_not_taken_for_a_curve_or_pairs_and_settles(rows, names, size, noise):
    bags, y, _ = simulate(rows=rows, names=names, sizes=(size,), noise=noise, value=np.min)
    model = LatentOWA().fit(bags, y)
    assert verdict(model).claims["lean"] == "weaker" and not verdict(model).claims["pairs"]
    assert not model.settings_["synergy"] and not model.settings_["response"]
    assert not noise or model.diagnostics_["repeat_correlation"] < 0.3


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_few_stars_under_a_mean_are_no_lean(seed):
    assert verdict(LatentOWA().fit(**spoiled("two tiers", seed)[0])).claims["lean"] is None


def test_a_real_gain_is_stated_and_pure_noise_is_called_so():
    bags, y, _ = simulate(rows=120, noise=0.02, value=np.min)
    sound, noise = judged(LatentOWA(), bags, y), judged(LatentOWA(), bags, np.random.default_rng(0).permutation(y))
    assert "better than a plain average" in str(sound) and not sound.doubtful
    assert "do not rely on it" in noise.sentences[0] and noise.doubtful


def test_a_better_baseline_is_named():
    X = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["cost", "arch"])
    found = judged(CalibratedMean(), X, np.sin(np.pi * X["arch"]) - X["cost"])
    assert "Random forest does better" in str(found) and "falls as “cost”" in str(found) and found.doubtful


def test_a_large_loss_is_stated_even_if_the_folds_disagree():
    errors = {MODEL: [0.5, 0.5, 1.4], LINEAR: [0.6, 0.6, 0.6], GUESS: [2.0, 2.0, 2.5]}
    scores = pd.DataFrame(errors).rename_axis("fold").reset_index().melt("fold", var_name="method", value_name="RMSE")
    model = CalibratedMean().fit(np.arange(9.0)[:, None], np.arange(9) ** 2)
    found = verdict(model, Comparison(scores, pd.DataFrame(), ""))
    assert "33% worse than linear regression, though not consistently" in str(found) and found.doubtful


def test_a_pinned_score_is_no_finding():
    bags = np.random.default_rng(0).integers(6, size=(120, 3))
    y = bags.mean(axis=1) + np.random.default_rng(1).normal(0, 0.2, 120)
    found = verdict(LatentOWA(pinned_scores={0: 50}).for_folds().fit(bags, y))
    assert found.sentences[0].startswith("Set by hand, and not learned: the score of “0” is 50.")
    assert "clearly the best" not in str(found) and "“0” leads, with a score that was set by hand" in str(found)
    assert found.claims["lean"] is None and "“0” is pinned far beyond every learned score" in str(found)
    assert not found.evidence.set_index("claim").loc["“0” is the best member", "made"]


def test_a_true_lean_is_still_claimed_beside_a_sound_pin():
    bags = np.random.default_rng(0).integers(6, size=(120, 3))
    y = bags.min(axis=1) + np.random.default_rng(1).normal(0, 0.2, 120)
    model = LatentOWA(pinned_scores={5: 5}, gamma=1e-3, shrinkage=0.01, intervals=True).fit(bags, y)
    assert verdict(model).claims["lean"] == "weaker"


@pytest.mark.filterwarnings("ignore:The fit did not converge")
def test_a_draft_says_so_until_it_is_fitted_again(tmp_path):
    bags = np.random.default_rng(0).integers(6, size=(60, 3))
    model = LatentOWA(draws=10).fit(bags, bags.min(axis=1))
    report = model.diagnostics_
    model._state = replace(model.state, converged=False, warnings=[*diagnostics.convergence(False, report)])
    model.as_draft().save(tmp_path / "draft.json")
    with pytest.warns(DataWarning, match="Still working"):
        draft = load_model(tmp_path / "draft.json")
    found = verdict(draft)
    assert draft.draft_ and not model.draft_ and found.doubtful
    assert found.sentences[0].startswith("Still working") and "still differ" not in str(found)
    assert draft.warnings_[0].startswith("Still working") and "still differ" not in " ".join(draft.warnings_)
    assert not draft.set_params(gamma=0.1).fit(bags, bags.min(axis=1)).draft_


def test_no_claim_shows_in_brief_without_every_caution_and_its_own_proviso():
    rng = np.random.default_rng(0)
    for _ in range(500):
        kinds = [str, *rng.choice([str, str, Caution, Proviso, Aside], rng.integers(7))]
        sentences = [kind(f"Sentence {place}.") for place, kind in enumerate(kinds)]
        cautions = [each for each in sentences if isinstance(each, Caution)]
        if any(kind is Proviso and before is Caution for before, kind in pairwise(kinds)):
            continue  # a proviso belongs to a claim
        brief = in_brief(sentences, sentences[-1:])
        assert len(brief) <= 3 and brief == [each for each in sentences if each in brief]
        assert set(cautions) <= set(brief) or set(brief) <= set(cautions)
        assert all((a in brief) == (b in brief) for a, b in pairwise(sentences) if isinstance(b, Proviso))
        assert len(sentences) > 3 or brief == sentences


def test_the_brief_has_the_first_claim_and_the_check_before_other_claims_and_asides():
    assert in_brief([Aside("aside"), "first", "second", "third", "check"], ["check"]) == ["first", "second", "check"]


def test_cautions_crowd_out_the_claims_but_nothing_leaves_the_whole_verdict():
    X = pd.DataFrame(np.random.default_rng(0).random((60, 2)), columns=["a", "b"])
    model = CalibratedMean(weight_bounds={"a": (0.2, 0.9)}).fit(X, X["a"] - X["b"])
    errors = {MODEL: [0.5] * 3, LINEAR: [0.6] * 3, "Random forest": [0.3] * 3, GUESS: [2.0] * 3}
    scores = pd.DataFrame(errors).rename_axis("fold").reset_index().melt("fold", var_name="method", value_name="RMSE")
    comparison = Comparison(scores, pd.DataFrame(), "")
    found, draft = verdict(model, comparison), verdict(model.as_draft(), comparison)
    assert [each[:11] for each in found.brief] == ["Set by hand", "The score r", "Random fore"]
    assert [each[:11] for each in draft.brief] == ["Still worki", "Set by hand", "Random fore"]
    assert "rests most" in str(draft) and "better than linear regression" in str(draft)
