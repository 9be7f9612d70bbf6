"""All that tests/public.toml pins still works, and the manual still lists it."""

import builtins
import inspect
import re
from dataclasses import fields
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import ltacore
from ltacore.command.cli import main
from ltacore.paths import DATA
from ltacore.reading.reader import FILE_OPTIONS
from ltacore.roles import Roles
from tests.manual import PUBLIC, unlisted


def breaks(pinned, function):
    """The arguments of a pinned signature that a caller could not give as before, and new ones that it must give."""
    before = inspect.signature(eval(f"lambda {pinned}: None")).parameters
    now = {name: each for name, each in inspect.signature(function).parameters.items() if name != "self"}
    by_position = [name for name, each in now.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    broken = [
        name
        for place, (name, old) in enumerate(before.items())
        if name not in now
        or (old.default is not old.empty and now[name].default != old.default)
        or (old.kind is old.POSITIONAL_OR_KEYWORD and by_position[place : place + 1] != [name])
    ]
    needed = [name for name, new in now.items() if new.default is new.empty and new.kind is not new.VAR_KEYWORD]
    return broken + [name for name in needed if name not in before]


def keywords(pinned):
    return re.findall(r"(\w+)=", pinned)


@pytest.mark.parametrize(
    ("changed", "broken"),
    [
        (lambda a, b=1, d=0, *, c=2, e=3: None, []),
        (lambda b, a=1, *, c=2: None, ["a", "b"]),
        (lambda a, *, b=1, c=2: None, ["b"]),
        (lambda a, b=1, *, c=3: None, ["c"]),
        (lambda a, b=1, *, d: None, ["c", "d"]),
    ],
)
def test_a_break_is_told_from_an_addition(changed, broken):
    assert breaks("a, b=1, *, c=2", changed) == broken


def test_all_that_is_exported_is_pinned():
    assert set(ltacore.__all__) == {*PUBLIC["calls"], *PUBLIC["errors"]}


def test_the_errors():
    assert all(issubclass(getattr(ltacore, name), getattr(builtins, base)) for name, base in PUBLIC["errors"].items())
    assert unlisted(PUBLIC["errors"]) == []


@pytest.mark.parametrize(("name", "pinned"), PUBLIC["calls"].items(), ids=list(PUBLIC["calls"]))
def test_a_function_or_class(name, pinned):
    assert breaks(pinned, getattr(ltacore, name)) == []
    assert unlisted([name, *keywords(pinned)]) == []


@pytest.mark.parametrize("estimator", PUBLIC["members"])
def test_an_estimators_members(estimator):
    for member in PUBLIC["members"][estimator]:
        name, is_method, pinned = member.removesuffix(")").partition("(")
        found = getattr(getattr(ltacore, estimator), name)
        assert breaks(pinned, found) == [] if is_method else not callable(found), member
        assert unlisted([name, *keywords(pinned)]) == [], member


@pytest.fixture(scope="module")
def fitted():
    """The names that the pinned expressions use, on small simulated tables."""
    rng = np.random.default_rng(0)
    teams = [rng.choice(list("abcd"), rng.integers(1, 4), replace=False).tolist() for _ in range(40)]
    points = [ord(min(team)) + rng.normal(0, 0.3) for team in teams]
    data = ltacore.read_data(pd.DataFrame({"team": teams, "points": points}))
    votes = ltacore.read_data(
        pd.DataFrame({"left": list("abc") * 2, "right": list("bca") * 2, "preferred": [0, 1] * 3})
    )
    bags = ltacore.LatentOWA(draws=20).fit(data.X, data.y)
    sides = [rng.permutation(list("abcd")).reshape(2, 2).tolist() for _ in range(30)]
    matches = ltacore.MatchOWA(draws=20).fit(sides, rng.integers(2, size=30))
    frame = pd.DataFrame(rng.random((40, 2)), columns=["a", "b"])
    y = frame.sum(axis=1) + rng.normal(0, 0.1, 40)
    measures, criteria = ltacore.CalibratedMean().fit(frame, y), ltacore.CriteriaRegressor().fit(frame, y)
    comparison = ltacore.compare(ltacore.NormalizedLinear(), data.X, data.y, n_folds=2, n_repeats=1)
    forecasts = ltacore.read_data(
        pd.DataFrame({f"model {n}": y + rng.normal(0, n / 9, 40) for n in (1, 2, 3)} | {"truth": y})
    )
    ensembles = ltacore.best_ensembles(ltacore.LatentOWA(gamma=1).fit(forecasts.X, forecasts.y), forecasts)
    search = ltacore.explore(len, list("abc"), 7)
    return {name: getattr(ltacore, name) for name in ltacore.__all__} | locals()


@pytest.mark.parametrize(("expression", "names"), PUBLIC["results"].items(), ids=list(PUBLIC["results"]))
def test_what_a_result_holds(expression, names, fitted):
    result = eval(expression, fitted)
    assert set(names) <= set(result if isinstance(result, dict | pd.DataFrame) else dir(result))
    assert unlisted(names) == []


def test_the_keywords_of_reading():
    assert set(PUBLIC["reading_keywords"]) <= {"family", *FILE_OPTIONS, *(field.name for field in fields(Roles))}
    assert unlisted(PUBLIC["reading_keywords"]) == []


def test_the_dialects(fitted):
    assert all("SELECT" in fitted["measures"].to_sql(dialect) for dialect in PUBLIC["dialects"])
    assert unlisted(PUBLIC["dialects"]) == []


@pytest.mark.parametrize(("commands", "flags"), PUBLIC["commands"].items(), ids=list(PUBLIC["commands"]))
def test_a_commands_flags(commands, flags, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10000")
    for command in commands.split():
        with pytest.raises(SystemExit):
            main([command, "--help"])
        usage = capsys.readouterr().out
        for flag, *words in map(str.split, flags):
            offered = re.search(rf" {flag}(?![\w-])(?: {{(.*?)}})?", usage)
            assert offered and set(words) <= set((offered[1] or "").split(",")), flag
        assert unlisted([f"lta {command}", *" ".join(flags).split()]) == []


def test_the_layouts_studies_and_modules(capsys):
    assert [layout for layout in PUBLIC["layouts"] if main(["template", layout])] == []
    capsys.readouterr()
    assert main(["study"]) == 0
    assert set(PUBLIC["studies"]) <= set(capsys.readouterr().out.split())
    assert all(map(find_spec, PUBLIC["modules"])) and (DATA / "teams.csv").exists()
    assert unlisted([*PUBLIC["layouts"], *PUBLIC["studies"], *PUBLIC["modules"]]) == []
