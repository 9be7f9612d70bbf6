"""The lessons' mathematics, and the claims that their answers make."""

import numpy as np
import pytest

from ltacore.bags.owa import orness, owa
from ltacore.studies import lesson_fits as fits
from ltacore.studies import lessons, regularization
from ltacore.studies.simulate import simulate_owa


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("Min", min),
        ("Median", np.median),
        ("Mean", np.mean),
        ("Max", max),
        ("Trimmed", lambda s: np.mean(sorted(s)[1:-1])),
    ],
)
def test_operators_are_what_their_names_say(name, reference):
    scores = [7, 2, 9, 4, 6.5]
    assert owa(scores, lessons.normalised(lessons.OPERATORS[name])) == pytest.approx(reference(scores))


def test_all_zero_weights_count_as_equal():
    assert lessons.normalised([0, 0]).tolist() == [0.5, 0.5]


def test_two_inputs_keep_the_operator():
    weights = lessons.for_two(lessons.normalised(lessons.OPERATORS["Min"]))
    ordered, plain = lessons.two_input_surfaces(weights, np.array([0.0, 1.0]))
    assert (ordered.tolist(), plain.tolist()) == ([[0, 0], [0, 1]], [[0, 1], [0, 1]])


@pytest.mark.parametrize("lean", [0.05, 0.3, 0.95])
@pytest.mark.parametrize("focus", [0.5, 4, 30])
def test_the_lean_is_the_orness_of_a_large_bag(lean, focus):
    weights = lessons.BetaBum(lean, focus).weights(2000)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert orness(weights) == pytest.approx(lean, abs=1e-3)


def test_a_drawn_curve_passes_through_its_points_and_has_the_lean_of_a_large_bag():
    q = lessons.DrawnBum(np.array([0.6, 0.6, 0.9]))
    assert q.weights(4) == pytest.approx([0.6, 0, 0.3, 0.1])
    assert orness(q.weights(2000)) == pytest.approx(q.lean, abs=1e-3)


@pytest.mark.parametrize("seed", regularization.TABLES)
def test_the_answer_on_regularization_holds_for_every_table(seed):
    def errors(knots, pulls, n_seen=15):
        return regularization.errors([regularization.Trial(m, pull, n_seen, seed) for m in knots for pull in pulls])

    by_pull, (two, few, free) = errors([21], regularization.PULLS), errors([2, 6, 21], [0.0])["unseen"]
    assert by_pull["seen"].diff().min() > -1e-7
    assert by_pull["unseen"].min() < 0.99 * by_pull["unseen"].iloc[[0, -1]].min()
    assert few < min(two, free)
    plenty = errors([21], [0.0], 200).iloc[0]
    assert plenty["truth"] == pytest.approx(0.02, rel=0.05) and plenty["unseen"] < 1.1 * plenty["truth"]


def test_bags_of_two_cannot_tell_the_mean_from_the_median():
    mean, median = lessons.BetaBum(0.5, 2), lessons.BetaBum(0.5, 30)
    assert mean.weights(3) == pytest.approx([1 / 3] * 3) and median.weights(3)[1] > 0.9
    assert mean.weights(2) == pytest.approx(median.weights(2))


@pytest.mark.parametrize("degree", range(6))
def test_bumps_and_ramps_give_one_curve_which_rises_with_its_control_points(degree):
    for n_knots, shift in [(2, 0), (7, 0), (7, -0.5), (12, 0.02)]:
        spline = lessons.traced_spline(degree, n_knots, "S-curve", 0.5, shift)
        assert spline.curve == pytest.approx(spline.control[0] + spline.basis.rising(lessons.UNIT) @ spline.steps)
        assert spline.curve_rises or not spline.control_rises


def test_a_cubic_hides_a_small_negative_step_and_a_line_does_not():
    line, cubic = (lessons.traced_spline(degree, 7, "S-curve", 0.5, -0.35) for degree in (1, 3))
    assert not line.control_rises and not cubic.control_rises
    assert cubic.curve_rises and not line.curve_rises


def test_the_papers_false_shape_goes_with_more_bags_or_less_noise():
    def shape(noise, n_bags):
        worlds = (fits.hand_made_world("Mean", noise, seed, n_bags, 20, 5) for seed in range(5))
        return np.mean([np.abs(fits.paper_fit(world).weights(5) - 0.2).mean() for world in worlds])

    assert shape(0.1, 40) > 2 * max(shape(0.1, 1000), shape(0.0, 100))


def test_a_hand_made_world_is_the_papers_simulation():
    world, simulation = (
        fits.hand_made_world("Min-like", 0.04, 3, 1000, 20, 5),
        simulate_owa(0, 3, [16, 8, 4, 2, 1], 1000, 20, 5),
    )
    trial = world.trial(0, 1000)
    assert trial.planted.weights(5) == pytest.approx(simulation.weights)
    assert np.std(trial.outcomes - simulation.clean) == pytest.approx(0.04, rel=0.1)


def test_calibration_repairs_what_no_weighted_mean_can():
    bent, cancelling, one_true = (fits.repair(bends, 0.04, 2, 5) for bends in [(1.5, b, 1.25) for b in (0.75, -1.5, 0)])
    assert bent.error(bent.calibrated) < 0.35 * bent.error(bent.plain)
    assert max(cancelling.error(cancelling.plain), one_true.error(one_true.plain)) < 0.5 * bent.error(bent.plain)
    assert one_true.weights["plain"]["B"] > 0.6 > one_true.weights["calibrated"]["B"]
    undone = [np.interp(bent.distortions[name], lessons.UNIT, bent.curves[name]) for name in "ABC"]
    assert np.abs(undone - lessons.UNIT).mean() < 0.025
