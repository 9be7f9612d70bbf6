from itertools import product

import numpy as np
import pandas as pd
import pytest

from ltacore import InputError, LatentOWA

NAMES = list("abcd")


def truth(shares):
    """Scheffé's quadratic model. It peaks at 5/12 of a and 7/12 of b."""
    return shares @ [3.0, 4.0, 2.0, 1.0] + 6 * shares["a"] * shares["b"]


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    shares = pd.DataFrame(rng.multinomial(10, rng.dirichlet(np.full(4, 0.5), 90)) / 10, columns=NAMES)
    return LatentOWA().for_folds().fit(shares.to_dict("records"), truth(shares) + rng.normal(0, 0.05, 90))


def test_a_trace_of_a_member_moves_the_prediction_by_a_trace(model):
    pure, traces = model.predict([{"b": 1.0}, {"b": 1.0, "a": 0.001, "c": 0.001, "d": 0.001}])
    assert abs(traces - pure) < 0.02 and model.size_range_ == (1, 4)


def test_the_best_proportions_are_the_true_ones(model):
    best = model.best_shares().iloc[0]
    assert best["members"] == pytest.approx({"b": 7 / 12, "a": 5 / 12}, abs=0.06)
    assert best["low"] < best["prediction"] < best["high"]
    assert model.best_shares(lowest=True)["members"][0] == {"d": 1.0}


def test_within_bounds_no_mixture_on_a_grid_is_better(model):
    best = model.best_shares(bounds={"b": (0, 0.3), "d": (0.15, 1)}).iloc[0]
    steps = [each for each in product(range(21), repeat=4) if sum(each) == 20 and each[1] <= 6 and each[3] >= 3]
    assert best["prediction"] >= model.predict([dict(zip(NAMES, each, strict=True)) for each in steps]).max() - 1e-9
    shares = best["members"]
    assert sum(shares.values()) == pytest.approx(1) and shares["b"] <= 0.3 and shares["d"] >= 0.15


def test_the_curve_and_the_surface_are_predictions(model):
    curve = model.share_curve({"a": 0.2, "b": 0.6, "c": 0.2}, "a").set_index("share")["prediction"]
    assert curve[[0.0, 1.0]].tolist() == pytest.approx(model.predict([{"b": 0.75, "c": 0.25}, ["a"]]))
    surface = model.share_surface(["c", "a", "b"])
    assert surface.to_numpy() == pytest.approx(model.predict(surface.index.to_frame().to_dict("records")))


def test_suggested_mixtures_come_in_steps_that_can_be_measured_out(model):
    for bag in model.suggest(4, sizes=[2, 3], exclude=["d"])["members"]:
        assert sum(bag.values()) == pytest.approx(1) and len(bag) in (2, 3) and "d" not in bag
        assert np.array(list(bag.values())) * 20 == pytest.approx(np.round(np.array(list(bag.values())) * 20))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bounds": (0.3, 1)}, "lowest shares add up to 1.2"),
        ({"bounds": (0, 0.2)}, "add up to only 0.8"),
        ({"bounds": {"a": (0.5, 0.2)}}, "highest share of “a”"),
        ({"bounds": {"a": 0.5}}, "must be a pair"),
        ({"members": ["a", "b"], "bounds": {"c": (0, 1)}}, "bounds for “c”"),
        ({"members": []}, "at least one"),
    ],
)
def test_impossible_bounds_are_refused(model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        model.best_shares(**arguments)
