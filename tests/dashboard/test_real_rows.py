"""Outcome kinds, context, gaps, categories and which way is good."""

import time

import numpy as np
import pandas as pd
import pytest

from dashboard.views import fitting
from ltacore.core import compiling
from ltacore.progress import steps
from ltacore.workflow.loading import model_from_bytes
from tests.dashboard.test_use import downloaded
from tests.dashboard.visit import MEASURES, TEAMS, Visit

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def loans():
    rng, rows = np.random.default_rng(0), 240
    table = pd.DataFrame({"income": rng.random(rows).round(3), "home": rng.choice(["own", "rent", "other"], rows)})
    table["record"] = rng.choice(["poor", "fair", "good"], rows)
    odds = 5 * table["income"] + 2 * (table["home"] == "own") + 2 * (table["record"] == "good") - 4
    table["outcome"] = np.where(rng.logistic(size=rows) < odds, "yes", "no")
    return table.assign(income=table["income"].mask(table.index % 8 == 0))


def test_gaps_categories_and_a_yes_or_no_go_through_every_tab(monkeypatch):
    visit = Visit("measures").upload(loans()).finish()
    assert "“yes” counts as better" in visit.words("markdown") and "taken as yes or no" in visit.words("caption")
    assert visit.charts()["income"][-1]["text"] == ["gap"]
    assert visit.charts()["record"][-1]["hovertext"] == ["poor", "fair", "good"]
    assert "log-loss" in visit.run(tab="Check").app.dataframe[0].value and "Reliability" in visit.charts()
    visit.run(tab="Use").set("button_group", "Case", "Set by hand").set("selectbox", "home", "own")
    shown = visit.set("selectbox", "record", "good").set("multiselect", "Not known", ["income"]).app.metric[0].value
    parts, model = visit.app.dataframe[0].value, model_from_bytes(downloaded(visit, "Model file", monkeypatch))
    (chance,) = model.predict(pd.DataFrame({"income": [np.nan], "home": ["own"], "record": ["good"]}))
    assert shown.replace("\\", "") == f"{chance:.0%}" and parts["contribution"].sum() == pytest.approx(chance)
    assert "a gap" in parts["value"].tolist() and "gap" in downloaded(visit, "Report", monkeypatch)
    for mode in ("Manual", "Paper"):
        assert "home" in visit.run(tab="Model", mode=mode).charts() and not visit.app.error
    assert "210 rows" in visit.run(tab="Data").set("toggle", "Use rows with gaps", False).words("text")


def test_a_measures_words_take_the_visitors_order():
    visit = Visit("measures").upload(loans()).run(tab="Data").set("selectbox", "Put in order", "home")
    assert "“other” < “rent” < “own”" in visit.set("multiselect", "The words of", ["other", "rent", "own"]).words(
        "text"
    )
    assert "Ordered" not in visit.set("multiselect", "Read as categories", ["home", "record"]).words("text")


@pytest.mark.parametrize(("family", "table", "target"), [("bags", TEAMS, "result"), ("measures", MEASURES, "grade")])
def test_context_has_its_chart_and_its_inputs(family, table, target):
    shift = 3 * table[target].std()
    table = table.assign(batch=["early", "late"] * 20, **{target: table[target] + shift * (table.index % 2)})
    visit = Visit(family).upload(table).run(tab="Data").set("multiselect", "Context", ["batch"])
    assert np.diff(visit.run(tab="Model").charts()["Effect of batch"][0]["x"]) == pytest.approx(shift, rel=0.2)
    visit.run(tab="Use").widget("button_group", "Case").set_value("Compose one" if family == "bags" else "Set by hand")
    early, late = (float(visit.run().set("selectbox", "batch", name).words("metric")) for name in ("early", "late"))
    assert late - early == pytest.approx(shift, rel=0.2)
    assert visit.run(tab="Check").finish().charts() and not visit.app.error


def test_one_switch_turns_the_ranking_and_the_best_bag():
    visit = Visit("bags").upload(TEAMS).finish()
    scores = visit.charts()["Who is good"][0]["x"]
    assert "higher counts as better" in visit.words("markdown")
    assert visit.set("toggle", "Lower is better", True).charts()["Who is good"][0]["x"] == scores[::-1]
    assert "Who is best" in visit.set("button_group", "Members", "Ranks").charts()
    assert "the lowest of all" in visit.run(tab="Use", use="Best bag").words("markdown")


def test_stars_can_be_taken_as_ordered_labels():
    visit = Visit("bags").upload(TEAMS.assign(result=pd.qcut(TEAMS["result"], 4, labels=False) + 1)).run(tab="Use")
    assert "Chances" not in visit.words("markdown")
    assert "Chances: “1”" in visit.run(more=True).set("selectbox", "Kind of outcome", "ordered").words("markdown")


@pytest.mark.parametrize("family", ["bags", "measures"])
def test_manual_keeps_the_response_curve_that_auto_found(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((200, 2)), columns=["a", "b"])
    level = table.sum(axis=1)
    if family == "bags":
        members = rng.permuted(np.tile(np.arange(12), (200, 1)), axis=1)[:, :3]
        table, level = pd.DataFrame({"team": map("|".join, np.char.add("m", members.astype(str)))}), members.mean(1) / 5
    visit = Visit(family).upload(table.assign(result=np.exp(2 * level + rng.normal(0, 0.05, 200))))
    assert "From score to outcome" in visit.charts() and "From score to outcome" in visit.run(mode="Manual").charts()
    assert "From score to outcome" not in visit.run(mode="Paper").charts()


def test_a_fit_that_stands_in_for_auto_is_a_draft_on_the_page_and_in_its_file(monkeypatch):
    visit, fit, held = Visit("bags"), fitting.fit_for_page, [True]

    def slow(dataset, model):
        while held and model.gamma == model.draws == "auto":
            list(steps(range(10)))
            time.sleep(0.01)
        return fit(dataset, model)

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "_WAIT_FOR_AUTO", 0)
        patch.setattr(fitting, "fit_for_page", slow)
        (job,) = visit.upload(TEAMS).app.session_state["jobs"]["bags.fit.auto"].values()
        assert visit.words("info").startswith("Still working") and "converge" not in visit.words("info")
        draft = downloaded(visit, "Model file (draft)", monkeypatch)
        assert "Still working" not in visit.run(mode="Manual").words("info") + visit.words("warning")
        held.clear()
    assert job.wait(120) and "Still working" not in visit.run(mode="Auto").words("info") + visit.words("warning")
    assert not model_from_bytes(downloaded(visit, "Model file", monkeypatch)).draft_
    assert "draft" in Visit("bags").upload(draft, "model.json").words("warning")


def test_more_draws_can_be_had():
    visit = Visit("bags").upload(TEAMS)

    def draws():
        return visit.app.dataframe[-1].value["independent samples"][0]

    before = visit.run(tab="Check", check="Evidence") and draws()
    assert visit.press("Run longer") and draws() > 2 * before


def test_given_scores_with_a_yes_or_no_have_a_quick_fit_too():
    marks = np.random.default_rng(0).integers(1, 10, (60, 3))
    table = pd.DataFrame({"marks": map("|".join, marks.astype(str)), "result": (marks.min(axis=1) > 2).astype(int)})
    visit = Visit("bags").upload(table).run(tab="Data", mode="Manual").set("toggle", "The members are scores", True)
    assert "How the weight adds up" in visit.run(tab="Model").charts() and "Who is good" not in visit.charts()


def test_a_ceiling_gets_its_chart_and_a_plain_table_does_not():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((120, 2)), columns=["a", "b"]).eval("grade = a + b") + rng.normal(5, 0.02, (120, 3))
    assert set(Visit("measures").upload(table).charts()) == {"What counts most", "a", "b"}
    assert "From score to outcome" in Visit("measures").upload(table.clip(upper=6.2)).charts()


def test_at_a_first_start_the_page_says_why_auto_waits_and_the_sliders_work(monkeypatch):
    def compile_for_ever():
        while True:
            list(steps(range(10)))
            time.sleep(0.01)

    monkeypatch.setattr(compiling, "start", object)
    monkeypatch.setattr(compiling, "wait", compile_for_ever)
    visit = Visit("bags").upload(TEAMS[:37])
    assert "needed only once" in visit.app.get("progress")[0].proto.text and "Still working" in visit.verdict()
    first = visit.charts()
    assert visit.set("slider", "Spline", 4).charts() != first and visit.run(tab="Use").app.metric
    assert not Visit("measures").upload(MEASURES).verdict().startswith("Still working")
