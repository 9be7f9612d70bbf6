import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, LatentOWA, MatchOWA, OWARegressor, verdict
from ltacore.reading.dataset import build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.properties import read_properties
from ltacore.reading.tables import open_table, read_table
from ltacore.studies import rebuild, stories
from ltacore.studies.examples import EXAMPLES


def dataset(key):
    table = read_table(EXAMPLES[key].content(), f"{key}.csv")
    return build_dataset(table, guess_roles(table, **EXAMPLES[key].roles))


def fitted(key, model, **around):
    data = dataset(key)
    return model.fit(data.X, data.y, **around)


@pytest.mark.parametrize("key", EXAMPLES)
def test_every_example_is_read_as_its_family(key):
    data = dataset(key)
    assert data.roles.family == EXAMPLES[key].family
    assert len(data.y) > (20 if data.roles.judged else 200) and all(
        note.startswith("Exact duplicates") for note in data.notes
    )


def test_the_shipped_simulations_are_what_the_code_builds():
    for path, table in rebuild.simulated_tables():
        pd.testing.assert_frame_equal(pd.read_csv(path), table)
        assert all("simulated" in example.description for example in EXAMPLES.values() if example.file == path)


def test_listing_examples_and_studies_does_not_load_scikit_learn():
    code = "import sys, ltacore.studies.examples, ltacore.studies.catalogue; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_teams_lean_to_their_weakest():
    model = fitted("teams", LatentOWA())
    assert model.bum(0.5) == pytest.approx(0.875, abs=0.06)
    assert (model.scores_ - stories.players().set_index("player")["true score"]).abs().mean() < 3


def test_reviews_discount_both_extremes():
    assert fitted("reviews", OWARegressor()).weights(3) == pytest.approx(np.array([1, 7, 1]) / 9, abs=0.08)


def test_blends_lean_to_their_best():
    assert fitted("blends", LatentOWA()).bum(0.5) == pytest.approx(0.25, abs=0.06)


@pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
def test_playlists_tell_of_songs_that_are_in_none():
    songs = read_properties(open_table(EXAMPLES["playlists"].properties))
    unheard = songs.tail(20)
    predicted = fitted("playlists", LatentOWA(properties=songs)).predict([[name] for name in unheard.index])
    genre = unheard["genre"].map({"folk": -0.4, "jazz": 0.1, "pop": 0.5, "rock": -0.1}).astype(float)
    truth = 0.015 * unheard["tempo (bpm)"] - 0.2 * unheard["length (min)"] + genre
    assert np.corrcoef(predicted, truth)[0, 1] > 0.95


def test_harvests_are_a_geometric_mean():
    model = fitted("harvests", CalibratedMean(**EXAMPLES["harvests"].settings))
    assert model.power_ == pytest.approx(0, abs=0.25)
    assert model.directions_.nunique() == 2


def test_the_league_shows_its_truth():
    data = dataset("league")
    model = MatchOWA().fit(data.X, data.y, time=data.time)
    claims, change = verdict(model).claims, model.score_history().groupby("name")["score"].agg(np.ptp)
    assert claims["lean"] == "weaker" and claims["advantage"] and claims["size"] and claims["form"]
    assert set(change.nlargest(2).index) == {"Ada", "Max"}


def test_the_regatta_leans_to_the_weaker_rower_and_has_a_sheltered_lane():
    model = fitted("regatta", MatchOWA(), context=dataset("regatta").context)
    lanes = model.context_effects()["lane"].set_index("value")["effect"]
    assert verdict(model).claims["lean"] == "weaker" and lanes.idxmax() == "lane 1"


def test_doubles_are_a_plain_mean():
    model = fitted("doubles", MatchOWA())
    assert verdict(model).claims["lean"] is None and np.ptp(model.scores_) == pytest.approx(12, abs=2.5)
