import numpy as np
import pytest

from ltacore.studies.simulate import simulate_owa, simulate_plagiarism


def test_owa_simulation_follows_the_paper():
    world = simulate_owa(0.5, seed=3)
    assert len(world.bags) == 1000 and len(world.scores) == 100
    assert {len(set(bag)) for bag in world.bags} == {10}
    assert world.weights.sum() == pytest.approx(1)
    assert (world.y.min(), world.y.max()) == (0, 1)
    assert np.std(simulate_owa(0.05, seed=3).y - world.clean) == pytest.approx(0.05, rel=0.1)


def test_the_first_weight_goes_to_the_lowest_score():
    world = simulate_owa(0, seed=0, weights=[2, 0, 0], n_bags=50, n_constituents=8, size=3)
    assert world.y.tolist() == [world.scores[bag].min() for bag in world.bags]


def test_a_seed_fixes_the_bags_whatever_the_noise_and_weights():
    assert simulate_owa(0, 1).bags == simulate_owa(0.3, 1, np.ones(10)).bags != simulate_owa(0, 2).bags


def test_plagiarism_has_five_labels_and_few_positives():
    measures, y = simulate_plagiarism(30_628, seed=0)
    assert set(y) == {0, 0.25, 0.5, 0.75, 1}
    assert 0.009 < np.mean(y >= 0.5) < 0.015
    assert measures.shape == (30_628, 4) and measures.stack().between(0, 1).all()
    assert (measures.groupby(y).mean().diff().dropna() > 0).all(axis=None)
