"""Could these data tell, in Check and in its lesson."""

import re
from functools import partial

import pytest

from dashboard import jobs
from dashboard.views import sandbox
from ltacore.evaluation import power
from tests.dashboard.visit import TEAMS, Visit, plain

VIEW = "Could these data tell?"


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setitem(sandbox._STAGES, "Repeating that with new noise", partial(power.repeated, count=3))
    monkeypatch.setattr(power, "_BATCH", 1)
    monkeypatch.setattr(power, "_MOST_BATCHES", 2)


def said(visit):
    return next(plain(each.value) for each in visit.app.markdown if "The planted truth" in each.value)


def test_a_truth_is_planted_in_the_visitors_own_rows():
    visit = Visit("bags").upload(TEAMS).run(tab="Check", check=VIEW)
    assert "With these" not in said(visit) and visit.app.get("progress")
    visit.set("slider", "Truth to plant", 1.0).finish()
    assert re.search(r"stronger members .* With these 40 rows, the verdict found it in (\d) of \1 ", said(visit))
    assert len(visit.charts()) == 4 and "rows would give an 80% chance" in said(visit)
    visit.set("slider", "Truth to plant", 0.5).finish()
    assert "no lean" in said(visit) and len(visit.charts()) == 3


def test_the_lesson_draws_the_papers_fit_at_once_and_the_same_sandbox_later(monkeypatch):
    monkeypatch.setitem(jobs._lanes, "fit", jobs._lanes["check"])
    visit = Visit("learn", {"lesson": "Disaggregation", "n_bags": "40", "members": "10", "size": "3"})

    def fits():
        return [trace["name"] for trace in visit.charts()["Do the weights come back?"] if trace["name"]]

    assert fits() == ["Planted", "Paper"]
    visit.finish()
    assert fits() == ["Planted", "Paper", "Auto"] and "With these 40 rows" in said(visit) and len(visit.charts()) == 4
