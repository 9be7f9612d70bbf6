from math import prod

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from ltacore import InputError
from ltacore.progress import watch
from ltacore.studies import catalogue, owa_trials
from ltacore.studies.catalogue import STUDIES, Study, rerun, stored

_CARS = {"data": ["auto-mpg"], "split": [0]}
_NOISY = {"sigma": [0.1], "seed": [0]}
SLICES = {
    "noise": _NOISY,
    "order": _NOISY,
    "ensembles": {"data": ["pendigits"], "split": [0]},
    "pruning": {"data": ["pendigits"], "split": [0]},
    "curves": _CARS,
    "penalty": _CARS,
    "grid": _CARS,
    "baselines": _CARS,
    "ablation": {"data": ["plagiarism"], "split": [0]},
}
# The default bag model is a Markov chain, which another machine's rounding sends along another path. Its weights at
# single ranks and the size of its best ensemble then wander, so its errors and its accuracy are compared instead.
WANDERING = [*owa_trials.WEIGHTS, "size"]


@pytest.mark.parametrize("name", STUDIES)
def test_stored_results_are_not_stale(name):
    study, full = STUDIES[name], stored(name)
    fresh, advice = study.run(SLICES[name]), f"Run `lta study {name}`."
    assert len(full[list(study.grid)].drop_duplicates()) == prod(map(len, study.grid.values())), advice
    same_table = full.merge(fresh[list(study.grid)].drop_duplicates()).dropna(axis=1, how="all")
    assert set(fresh) == set(same_table), advice
    gaps = study.drift(fresh, full)
    if study.trial.__module__ == owa_trials.__name__:
        assert study.drift(fresh.drop(columns=WANDERING, errors="ignore"), full)["Default"] < 0.08, advice
        gaps = gaps.drop("Default")
    assert gaps.max() < 1e-3, advice


def toy(power):
    return [{"method": "square", "value": 2.0**power}, {"method": "zero", "value": 0.0}]


TOY = Study("Toy", toy, {"power": range(4)}, {"power": [1]})


def test_drift_sees_a_changed_or_lost_figure():
    full, fresh = TOY.run(), TOY.run(TOY.small)
    assert TOY.drift(fresh, full).tolist() == [0, 0]
    assert TOY.drift(fresh.assign(value=[4.0, np.nan]), full).tolist() == [0.25, np.inf]
    assert TOY.drift(fresh.assign(method=["other", "zero"]), full).tolist() == [np.inf, 0]


def test_a_run_reports_progress():
    shares = []
    with watch(shares.append):
        TOY.run()
    assert shares == [0, 0.25, 0.5, 0.75]


def test_a_small_run_leaves_the_stored_results_alone(tmp_path, monkeypatch):
    (tmp_path / "studies").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(catalogue, "DATA", tmp_path)
    monkeypatch.setitem(STUDIES, "toy", TOY)
    with parallel_config(backend="threading"):
        rerun("toy")
        small = rerun("toy", small=True)
    assert pd.read_csv(small)["value"].tolist() == [2, 0]
    assert stored("toy")["value"].tolist() == [1, 0, 2, 0, 4, 0, 8, 0]


def test_a_bad_name_or_place_is_refused_before_the_work(tmp_path):
    with pytest.raises(InputError, match=r"no study “nois”.*“noise”"):
        rerun("nois")
    for output in (tmp_path, tmp_path / "missing" / "noise.csv"):
        with pytest.raises(InputError, match="Cannot write"):
            rerun("noise", output=output)
