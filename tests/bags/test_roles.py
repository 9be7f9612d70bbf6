from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from ltacore import DataWarning, InputError, LatentOWA, MatchOWA, compare, verdict
from ltacore.bags.container import as_bags
from ltacore.bags.roles import RoleIndex, ranker_for
from ltacore.bags.terms import Aggregation
from ltacore.core.splines import Basis
from ltacore.reading.dataset import build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.tables import read_table
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.loading import model_from_bytes
from ltacore.workflow.scoring import predict_table
from tests.bags.tables import IMPORTANCE, in_roles, weighted_owa

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

QUICK = {"gamma": 1e-4, "shrinkage": 0.01}
MIXED = [{"main": {"a": 2, "b": 1}, "side": ["a"]}, {"side": "c", "main": "d", "drink": ["b", "a"]}, {"main": "c"}]


def table_of(frame):
    return read_table(frame.to_csv(index=False).encode(), "table.csv")


def read(frame, **given):
    return build_dataset(table := table_of(frame), guess_roles(table, **given))


@pytest.fixture(scope="module")
def fitted():
    bags, y, scores = in_roles(0, rows=150, names=8, noise=0.1)
    return LatentOWA().fit(bags, y), bags, y, scores


def test_the_container_keeps_roles_beside_its_plain_form():
    bags = as_bags(MIXED)
    assert bags[0] == {"a": 3, "b": 1} and sorted(bags[0].seats) == [
        ("a", "main", 2),
        ("a", "side", 1),
        ("b", "main", 1),
    ]
    assert bags.take([2, 1])[1].seats == bags[1].seats == as_bags(list(bags))[1].seats
    assert len(set(as_bags([{"x": "a", "y": "b"}, {"x": "b", "y": "a"}, {"y": "b", "x": "a"}]).identities)) == 2
    assert as_bags([{"a": "2"}]).seats is None


@pytest.mark.parametrize("degree", [1, 2])
def test_the_value_is_the_weighted_owa_and_its_derivatives_hold(degree):
    rng, bags, basis = np.random.default_rng(0), as_bags(MIXED), Basis.even(degree, 5)
    role_index = RoleIndex.of(bags)
    values = {name: rng.normal(size=len(start)) for name, start in role_index.blocks(True)[1].items()}
    values |= {"scores": rng.normal(size=4), "increments": rng.dirichlet(np.ones(basis.size)), "alpha": np.ones(1) / 2}
    term = Aggregation(ranker_for(bags, basis, role_index), np.array([0.0, 0.3, -0.2]))
    local, by_row = term.at(values), rng.normal(size=3)
    seats = [("abcd".index(name), role_index.roles.index(role), amount) for name, role, amount in bags[0].seats]
    scores = [
        values["scores"][m] + values["role effects"][list(role_index.pairs).index(3 * m + r)] for m, r, _ in seats
    ]
    shares = [amount * np.exp(values["roles"][role]) for _, role, amount in seats]
    assert local.value[0] == pytest.approx(weighted_owa(scores, shares, lambda x: basis.curve(values["increments"], x)))
    for block, columns in local.jacobian().items():
        nudged = [term.at(values | {block: values[block] + 1e-7 * unit}).value for unit in np.eye(columns.shape[1])]
        slopes = (np.array(nudged) - local.value) / 1e-7
        np.testing.assert_allclose(columns.T @ np.eye(3), slopes, atol=1e-5)
        np.testing.assert_allclose(local.gradient(by_row)[block], slopes @ by_row, atol=1e-5)


def test_importances_come_back_and_no_lean_is_claimed(fitted):
    model, bags, y, _ = fitted
    assert model.role_importance_.to_dict() == pytest.approx(IMPORTANCE, abs=0.03)
    assert (np.diff(model.role_intervals()) < 0.08).all()
    found = verdict(model)
    assert (found.claims["lean"], found.claims["roles"]) == (None, ["main"]) and "“main” counts most" in str(found)
    blind = LatentOWA(**QUICK, role_importance=False).fit(bags, y)
    assert blind.role_importance_.empty and blind.score(bags, y) < model.score(bags, y) - 0.05


def test_a_lean_is_found_beside_the_roles_and_the_check_has_a_rival_that_sees_them():
    bags, y, _ = in_roles(1, rows=200, names=8, noise=0.05, q=lambda x: 1 - (1 - x) ** 2)
    model = LatentOWA(**QUICK).fit(bags, y)
    assert model.role_importance_.to_dict() == pytest.approx(IMPORTANCE, abs=0.03)
    assert model.bum(0.5) == pytest.approx(0.75, abs=0.05)
    errors = compare(model, bags, y, n_folds=2, n_repeats=1).summary()["MAE"].sort_values()
    assert list(errors.index[:2]) == ["This model", "Ridge on members in roles"]


def test_the_best_bag_fills_each_role_once_and_swaps_keep_the_role(fitted):
    model, _, _, scores = fitted
    every = [dict(zip(IMPORTANCE, cast, strict=True)) for cast in permutations(scores.index, 3)]
    best, predicted = model.best_bags([3]).iloc[0], model.predict(every)
    assert dict(zip(best["roles"], best["members"], strict=True)) == every[predicted.argmax()]
    worst, top = scores.idxmin(), scores.idxmax()
    forced = model.best_bags([3], include=[worst], exclude=[top])["members"][0]
    assert (worst, "side", 1) in forced.seats and top not in forced
    swap = model.swaps(forced).iloc[0]
    assert (swap["out"], swap["in"]) == (worst, top)
    assert swap["gain"] == pytest.approx(np.diff(model.predict([forced, forced.swapped(worst, top)])).item())
    with pytest.raises(InputError, match="3 roles takes one member"):
        model.best_bags([3], include=scores.index[:4])


def test_a_member_can_be_better_in_one_role_and_the_breakdown_adds_up():
    bags, y, _ = in_roles(2, rows=200, names=6, noise=0.05)
    model = LatentOWA(**QUICK, role_effects=True).fit(bags, y + 0.5 * np.array([bag["main"] == "m0" for bag in bags]))
    largest = model.effects_in_roles().nlargest(1, "effect").iloc[0]
    assert (largest["name"], largest["role"]) == ("m0", "main")
    bag = {"main": "m0", "starter": ["m1", "m0"], "side": "m2"}
    parts = model.contributions(bag)
    assert parts["contribution"].sum() == pytest.approx(model.predict([bag])[0])
    assert parts.set_index("name")["role"]["m0"] == "main, starter"
    assert model_from_bytes(model.file_bytes()).predict([bag]) == model.predict([bag])


def test_a_missing_or_unseen_role_is_flagged(fitted):
    model, new = fitted[0], [{"Main": "m0", "side": "m1"}, {"wine": "m0", "side": "m1"}, ["m0", "m1"]]
    assert [("role is missing" in flag) for flag in model.flags(new)] == [False, True, True]
    with pytest.warns(DataWarning, match="none of the roles"):
        assert model.predict(new)[2] == pytest.approx(model.predict(new[2:])[0])


def test_members_who_keep_to_one_role_get_a_warning_and_stay_in_it():
    bags, y, _ = in_roles(3, rows=100, names=4)
    model = LatentOWA(**QUICK).fit([{role: f"{role} {name}" for role, name in bag.items()} for bag in bags], y)
    assert any("also holds another role" in warning for warning in model.warnings_)
    assert all(name.startswith(role) for name, role, _ in model.best_bags([3])["members"][0].seats)


@pytest.mark.parametrize(
    ("slots", "given", "roles"),
    [
        (["main", "starter", "side"], {}, ["main", "side", "starter"]),
        (["keeper", "back 1", "back 2"], {}, ["back", "keeper"]),
        (["main", "starter", "side"], {"slot_roles": False}, None),
        (["player 1", "player 2", "player 3"], {}, None),
        (["A", "B", "C"], {}, None),
        (["first_pick", "second_pick", "third_pick"], {}, None),
        (["p1", "p2", "p3"], {"slot_roles": True}, ["p1", "p2", "p3"]),
    ],
)
def test_named_slots_are_roles_and_numbered_ones_only_on_request(fitted, slots, given, roles):
    seats = read(pd.DataFrame(fitted[1]).set_axis(slots, axis=1).assign(rating=fitted[2]), **given).X.seats
    assert (seats and seats.roles.tolist()) == roles


def test_slots_and_the_long_layout_give_one_model_and_new_tables_keep_their_roles(fitted):
    wide = pd.DataFrame(fitted[1]).assign(rating=fitted[2].round(3))
    long = (
        wide.reset_index(names="menu").melt(["menu", "rating"], var_name="role", value_name="dish").sort_values("menu")
    )
    by_slot, by_row = (fit_dataset(read(each, target="rating"), LatentOWA(**QUICK)) for each in (wide, long))
    expected = by_slot.predict(fitted[1])
    for model in (by_slot, by_row):
        np.testing.assert_allclose(predict_table(model, table_of(wide.iloc[:, ::-1]))[0]["prediction"], expected)
        np.testing.assert_allclose(predict_table(model, table_of(long))[0]["prediction"][::3], expected)


@pytest.mark.parametrize("timed", [False, True])
def test_matches_learn_roles_from_named_slots_and_line_ups_fill_them(timed):
    bags, worth, scores = in_roles(4, rows=300, names=10, noise=0.05)
    sides = [pd.DataFrame(bags[start::2]).add_prefix(side) for start, side in enumerate(("home ", "away "))]
    frame = pd.concat(sides, axis=1).assign(margin=(worth[::2] - worth[1::2]).round(3))
    data = read(frame.assign(date=pd.date_range("2024-01-01", periods=150)) if timed else frame)
    model = fit_dataset(data, MatchOWA(**QUICK, role_effects=timed))
    assert model.role_importance_.to_dict() == pytest.approx(IMPORTANCE, abs=0.04)
    parts = model.contributions(data.X[0])
    assert parts["contribution"].sum() == pytest.approx(model.predict(data.X[:1])[0]) and set(IMPORTANCE) < set(
        parts["role"]
    )
    order = scores.sort_values().index
    best = model.best_lineups(dict(zip(IMPORTANCE, order, strict=False)))["members"][0]
    assert {role: name for name, role, _ in best.seats} == dict(zip(IMPORTANCE, order[::-1], strict=False))
    scored = predict_table(model_from_bytes(model.file_bytes()), table_of(frame))[0]
    np.testing.assert_allclose(scored["prediction"], model.predict(data.X))
