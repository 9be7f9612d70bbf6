"""A table without an outcome, and the defence of a ranking."""

import pandas as pd
import pytest

from ltacore.paths import DATA
from tests.dashboard.visit import Visit

PROJECTS = pd.read_csv(DATA / "projects.csv").drop(columns="rank")
MARKS = pd.read_csv(DATA / "hotels.csv").head(30).drop(columns="overall").rename(index="Hotel {}".format).reset_index()


def without_outcome(family, table):
    visit = Visit(family).upload(table)
    visit.source.change(roles=visit.source.settings.roles | {"target": ""})
    return visit.run(tab="Model")


def test_answers_move_the_ranking_and_can_be_taken_back_and_outlast_a_reload():
    visit = Visit("measures").upload(PROJECTS).press("No: there is no outcome")
    assert "no answers yet" in visit.verdict() and "only a guess" in visit.verdict()
    visit.set("button_group", "cost", "falling")
    assert "cost" not in visit.verdict()
    before, asked = visit.charts(), visit.app.table[0].value.columns.tolist()
    assert visit.press("Skip").app.table[0].value.columns.tolist() != asked and visit.charts() == before
    visit.press("A is better").press("About equal").press("B is better")
    assert "Learned from 3 answers" in visit.verdict() and visit.charts()["Who is best"] != before["Who is best"]
    assert "Learned from 2 answers" in visit.press("Take back the last").verdict()
    assert "Learned from 2 answers" in Visit("measures", after=visit).verdict()
    assert "needs 8 answers" in visit.run(tab="Check").finish().words("error")


@pytest.mark.parametrize(("family", "table"), [("measures", PROJECTS), ("criteria", MARKS)])
def test_uploaded_answers_are_checked_and_every_view_shows(family, table):
    visit, names = without_outcome(family, table), table.sort_values(table.columns[1]).iloc[:, 0].to_numpy()
    visit.keep("Before").upload(b"better,worse\nnobody," + names[0].encode(), box=1)
    assert "was not used" in visit.words("error")
    answers = pd.DataFrame(
        {"better": [*names[6:], *names[9:], names[0]], "worse": [*names[:-6], *names[:-9], names[-1]]}
    )
    assert not visit.upload(answers, box=1).words("error")
    assert "Learned" in visit.verdict()
    assert f"“{names[0]}” above “{names[-1]}”" in visit.words("markdown")
    assert f"Learned from {len(answers) - 1} answers" in visit.press("Remove it").verdict()
    assert "Against the baselines" in visit.run(tab="Check").finish().charts()
    assert "The ranks that move most" in visit.run(tab="Compare").finish().charts()
    for use in ("Ranking", "What if?", "How firm?", "Why A above B?", "Try one row", "Score a file", "Download"):
        assert not visit.run(tab="Use", use=use).app.error
    assert not visit.run(tab="Data").app.error


def test_weights_move_with_the_curves_still_or_become_pins():
    visit = Visit("measures", {"example": "projects"}).run(tab="Use", use="What if?")
    assert "No rank moves" in visit.words("markdown")
    visit.set("slider", "jobs", 100)
    assert f"“{PROJECTS.set_index('project')['jobs'].idxmax()}”" in visit.words("markdown")
    visit.state.clear()
    visit.set("slider", "jobs", 40).press("Pin them")
    assert "the weight of “jobs” is 40%" in visit.verdict()


def test_rows_are_chosen_by_name():
    visit = Visit("measures", {"example": "projects"}).run(tab="Use", use="Why A above B?")
    visit.set("selectbox", "Row A", "River park").set("selectbox", "Row B", "Market school")
    assert "“Market school” is ahead of “River park”" in visit.words("markdown")
    before = visit.run(use="Try one row").charts()
    assert visit.set("selectbox", "Row", "River park").charts() != before
