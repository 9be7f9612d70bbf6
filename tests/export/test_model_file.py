"""Model files. `samples/` holds files of each released format version. They must open for good, so never edit them."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from ltacore import (
    CalibratedMean,
    CriteriaRegressor,
    InputError,
    LatentOWA,
    MatchOWA,
    NormalizedLinear,
    OWARegressor,
    load_model,
)
from ltacore.bags.model import BagModel
from ltacore.export import model_file
from ltacore.reading.dataset import build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.tables import read_table
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.loading import model_from_bytes
from tests.measures.tables import mixed

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

SAMPLES = Path(__file__).with_name("samples")
BAGS = [["a", "b"], ["c", "c", "007"], {"a": 1, "new": 2}]
ROWS = pd.DataFrame({"größe": [0.2, 0.9, 7.0], "cost": [0.5, 0.1, 0.3]})
NEW_INPUT = {
    "automatic": BAGS,
    "properties": [*BAGS, ["spare", "a"]],
    "paper": BAGS,
    "linear": BAGS,
    "given": [[1, 5], [2, 2, 4]],
    "measures": ROWS,
    "generator": ROWS,
    "whole": mixed(6, 1).X,
    "matches": list(zip(BAGS, [["c"], ["a", "b"], ["007", "b"]], strict=True)),
    "criteria": ROWS,
    "roles": [{"lead": "a", "help": ["b", "007"]}, {"lead": "c", "new": "a"}, ["a", "b"]],
    "pairs": [{"a": 0.7, "b": 0.3}, {"a": 0.2, "c": 0.3, "new": 0.5}, ["007"]],
}


@cache
def models():
    """One of each kind, fitted to simulated data, with input to try it on."""
    rng, scores = np.random.default_rng(0), {"a": 0.1, "b": 0.3, "c": 0.6, "007": 0.8}
    bags = [rng.choice(list(scores), rng.integers(1, 4)).tolist() for _ in range(40)]
    marks = [[scores[name] for name in bag] for bag in bags]
    y = np.array([min(held) + 0.04 * len(held) for held in marks]) + rng.normal(0, 0.02, 40)
    properties = pd.DataFrame({"age": [1, 2, np.nan, 5, 4], "kind": list("xxyyx")}, [*scores, "spare"])
    rows = pd.DataFrame(rng.random((40, 2)), columns=ROWS.columns)
    grade = np.sqrt(rows["größe"] * (1.1 - rows["cost"])) + rng.normal(0, 0.02, 40)
    table = read_table(rows.assign(grade=grade).to_csv(index=False, sep=";", decimal=",").encode(), "table.csv")
    fitted = {
        "automatic": LatentOWA(n_knots=3).fit(bags, y),
        "properties": LatentOWA(n_knots=3, gamma=0.01, properties=properties).fit(bags, y),
        "paper": LatentOWA.paper().fit(bags, y),
        "linear": NormalizedLinear().fit(bags, y),
        "given": OWARegressor(n_knots=3).fit(marks, 10 * y),
        "measures": fit_dataset(build_dataset(table, guess_roles(table)), CalibratedMean(n_knots=1)),
        "generator": CalibratedMean(n_knots=1, generator="power", directions={"cost": "falling"}).fit(rows, grade),
        "whole": whole_model(),
        "matches": MatchOWA(n_knots=3).fit(
            list(zip(bags[:20], bags[20:], strict=True)), np.sign((y[:20] - y[20:]).round(1)), time=np.arange(20) // 7
        ),
        "roles": LatentOWA(n_knots=3, role_effects=True).fit([{"lead": b[0], "help": b[1:]} for b in bags], y),
        "criteria": CriteriaRegressor("choquet").fit(rows, rows.min(axis=1) + 0.1 * grade),
        "pairs": mixture_model(),
    }
    return {name: (model, NEW_INPUT[name]) for name, model in fitted.items()}


def mixture_model():
    """Shares, with a pair that is better together."""
    rng = np.random.default_rng(1)
    shares = pd.DataFrame(rng.dirichlet(np.ones(4), 40).round(2), columns=["a", "b", "c", "007"])
    y = shares @ [1, 2, 3, 4] + 8 * shares["a"] * shares["b"] + rng.normal(0, 0.05, 40)
    return LatentOWA(n_knots=3, synergy=True).for_folds().fit(shares.to_dict("records"), y)


def whole_model():
    """With gaps, words, labels, context, groups and pins."""
    table = mixed(90, 0)
    opinions = {"shapes": {"heat": "peak"}, "weight_bounds": {"city": 0.2}, "curve_pins": {"income": {0.5: 0.5}}}
    context, labels = pd.DataFrame({"batch": list("abc") * 30}), pd.qcut(table.y, 3, labels=["low", "middle", "high"])
    model = CalibratedMean(n_knots=0, missing_codes=[-999], lower_is_better=True, **opinions)
    return model.fit(table.X, labels, context=context, groups=np.arange(90) // 3)


def results(model, X):
    spans = model.predict_intervals(X).to_numpy().ravel() if model.has_intervals_ else []
    return np.r_[model.predict(X), spans]


@pytest.mark.parametrize("name", NEW_INPUT)
def test_a_saved_model_comes_back_whole(name, tmp_path):
    model, X = models()[name]
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    np.testing.assert_allclose(results(loaded, X), results(model, X), rtol=1e-9)
    assert (loaded.settings_, loaded.warnings_, loaded.roles) == (model.settings_, model.warnings_, model.roles)
    assert type(clone(loaded)) is type(model) and loaded.file_bytes() == model.file_bytes()


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_samples_of_every_format_version_predict_as_they_did(path):
    folder, name, X = path.parent, path.stem, NEW_INPUT[path.stem]
    lines = {words[0]: words[1:] for words in map(str.split, (folder / "expected.txt").read_text().splitlines())}
    found, expected = results(load_model(folder / f"{name}.json"), X), np.array(lines[name], float)
    np.testing.assert_allclose(found[: len(X)], expected[: len(X)], atol=1e-7)
    # Some intervals are drawn when they are asked for, and another machine's rounding gives other draws.
    # The samples hold symmetric intervals for bags and matches, which quantiles of skewed draws need not be.
    widths = np.diff(expected[len(X) :].reshape(-1, 2)).repeat(2) * isinstance(load_model(path), BagModel)
    assert (np.abs(found - expected)[len(X) :] <= 0.02 + widths / 2).all()


def test_every_format_version_has_samples_and_the_newest_has_one_of_each_kind():
    assert {path.name for path in SAMPLES.iterdir()} == {f"v{number + 1}" for number in range(model_file.VERSION)}
    assert {path.stem for path in SAMPLES.glob(f"v{model_file.VERSION}/*.json")} == set(NEW_INPUT)


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("v[12]/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_an_older_file_that_is_saved_again_loses_nothing(path):
    old, X = load_model(path), NEW_INPUT[path.stem]
    content = old.file_bytes()
    new = model_from_bytes(content)
    assert json.loads(content)["version"] == model_file.VERSION and (new.roles, new.warnings_) == (
        old.roles,
        old.warnings_,
    )
    np.testing.assert_allclose(results(new, X), results(old, X), rtol=1e-9)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob(f"v{model_file.VERSION}/*.json")), ids=lambda path: path.stem)
def test_no_field_of_the_format_is_renamed_with_its_class(path):
    def fields(content):
        if isinstance(content, dict):
            return set(content) | {(name, inner) for name, part in content.items() for inner in fields(part)}
        return fields(content[0]) if isinstance(content, list) and content else set()

    model = load_model(path)
    unused = model.file_bytes()
    assert fields(json.loads(path.read_bytes())["model"]["state"]) <= fields(json.loads(unused)["model"]["state"])
    results(model, NEW_INPUT[path.stem])  # which fills caches
    assert model.file_bytes() == unused


def test_a_refit_forgets_how_the_old_table_was_read():
    model = load_model(SAMPLES / "v1" / "measures.json")
    assert model.roles.target == "grade"
    assert model.fit(np.arange(9.0)[:, None], np.arange(9)).roles is None


def test_a_file_does_not_grow_with_the_rows():
    rng = np.random.default_rng(0)
    for model, X in (
        (LatentOWA.paper(), rng.integers(9, size=(5000, 3))),
        (CalibratedMean(n_knots=2), rng.random((5000, 3))),
    ):
        y = rng.random(5000)
        small, large = (len(model.fit(X[:rows], y[:rows]).file_bytes()) for rows in (500, 5000))
        assert large < 1.1 * small


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_file_that_another_program_wrote_anew_still_opens(path):
    """As jq does, it writes 1.0 as 1. As Notepad does, it adds a byte-order mark."""
    file = json.loads(path.read_bytes(), parse_float=lambda text: float(text) if float(text) % 1 else int(float(text)))
    rewritten, X = model_from_bytes(json.dumps(file, indent=2).encode("utf-8-sig")), NEW_INPUT[path.stem]
    np.testing.assert_allclose(results(rewritten, X), results(load_model(path), X), rtol=1e-12)
    if file["version"] > 1:
        file["model"]["settings"]["order"] = 3
        with pytest.raises(InputError, match="changed since"):
            model_from_bytes(json.dumps(file).encode())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"b"', '"z"'), "changed since it was saved"),
        (lambda text: text.replace('"version":1', '"version":99'), "version 99.*Upgrade"),
        (lambda text: '{"format": "other", "version": 1}', "not a model file"),
        (lambda text: "[" * 100_000, "not a model file"),
        (lambda text: "team,result\na|b,1\n", "not a model file"),
        (lambda text: "", "not a model file"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        model_from_bytes(change((SAMPLES / "v1" / "paper.json").read_text("utf-8")).encode())


@pytest.mark.parametrize("edit", [{"estimator": "load_model"}, {"state": {}}, {"settings": {"colour": 1}}])
def test_a_right_checksum_does_not_excuse_wrong_content(edit):
    file = json.loads((SAMPLES / "v1" / "paper.json").read_bytes())
    file["model"] |= edit
    file["checksum"] = model_file.checksum(json.dumps(file["model"]).encode(), 1)
    with pytest.raises(InputError, match="damaged"):
        model_from_bytes(json.dumps(file).encode())


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def disk_full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.json").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(InputError, match="No space left"):
        models()["paper"][0].save(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="Cannot read"):
        load_model(tmp_path / "missing.json")
