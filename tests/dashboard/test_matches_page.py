import re

import pandas as pd
import pytest

from ltacore.studies import stories
from tests.dashboard.visit import Visit

LEAGUE = stories.league().head(120)
DOUBLES = stories.doubles().head(60)


@pytest.fixture(scope="module")
def league():
    return Visit("matches").upload(LEAGUE).run("Manual")


def test_the_model_tab_has_a_leaderboard_a_history_and_no_paper(league):
    assert {"Who is good", "Who counts in a side of 3", "Scores over time"} <= league.run(tab="Model").charts().keys()
    assert league.widget("selectbox", "Settings").options == ["Auto", "Manual"]
    assert "Scores over time" not in league.run(more=True).set("select_slider", "Change of form", 0.0).charts()


def test_a_match_from_the_table_is_broken_down(league):
    league.run(tab="Use", use="Try one match")
    assert "How the prediction comes about" in league.charts() and "draw" in league.words("markdown")


def test_fair_sides_keep_the_wishes(league):
    league.run(tab="Use", use="Fair sides").set("multiselect", "Today", ["Ada", "Ben", "Cleo", "Dev"])
    league.set("multiselect", "Keep together", ["Ada", "Cleo"])
    assert "“Ada” and “Cleo” against “Ben” and “Dev”" in league.words("markdown")
    assert "contradict" in league.set("multiselect", "Keep apart", ["Ada", "Cleo"]).words("error")


def test_the_best_lineup_leaves_out_who_cannot_play(league):
    league.run(tab="Use", use="Best line-up").set("multiselect", "The opponent", ["Ada", "Ben"])
    best = league.app.table[0].value["Members"].iloc[0].replace("\\", "").split(", ")
    assert len(best) == 2 and not {"Ada", "Ben"} & set(best)
    assert best[0] not in league.set("multiselect", "Cannot play", best[:1]).app.table[0].value["Members"].iloc[0]


def test_the_check_is_by_time_and_by_log_loss(league):
    charts = league.run(tab="Check").finish().charts()
    assert "Reliability" in charts and len(charts["Predictions by outcome"]) == 3
    assert "frozen at the split" in league.words("caption")
    assert set(league.app.dataframe[0].value["method"]) == {"This model", "Logistic ridge", "Elo", "Base rate"}


def test_the_reading_can_be_corrected_and_new_matches_scored():
    visit = Visit("matches").upload(DOUBLES).run("Manual", tab="Data")
    assert "The first side won" in visit.set("selectbox", "Learn from", "wins").words("text")
    visit.run(tab="Use", use="Score a file").upload(DOUBLES.iloc[:5, :4], box=1)
    assert visit.app.dataframe[0].value["label"].isin(["win", "loss"]).all()


@pytest.mark.parametrize("names", [("Team 1", "Team 2"), ("Pair A", "Pair B")])
def test_the_chances_are_a_sentence_that_names_the_sides(names):
    sides = [DOUBLES.iloc[:, at] + "|" + DOUBLES.iloc[:, at + 1] for at in (0, 2)]
    table = pd.DataFrame(dict(zip(names, sides, strict=True))).assign(margin=DOUBLES.iloc[:, 4] - DOUBLES.iloc[:, 5])
    words = Visit("matches").upload(table).run("Manual", tab="Use", use="Try one match").words("markdown")
    assert re.search(f"The chance to win is .*% for {names[0]}, and .*% for {names[1]}", words)


def test_a_regatta_goes_through_every_tab():
    visit = Visit("matches").upload(stories.regatta().head(160)).run("Manual")
    assert "Who is good" in visit.charts() and "the lowest wins" in visit.words("markdown")
    assert "Context: “lane”" in visit.run(tab="Data").set("multiselect", "Context", ["lane"]).words("text")
    assert "Chance of each place" in visit.run(tab="Use", use="Try one contest").charts()
    visit.set("button_group", "Case", "Compose one").set("number_input", "Sides", 3).set("selectbox", "lane", "lane 1")
    assert visit.app.dataframe[0].value.shape == (3, 4) and "is the favourite" in visit.words("markdown")
    assert "The fairest split" in visit.run(use="Fair sides").words("markdown")
    visit.run(use="Score a file").upload(stories.regatta().tail(8).drop(columns="place"), box=1)
    assert visit.app.dataframe[0].value.iloc[:, 0].sum() == pytest.approx(2, abs=0.01)
    assert not visit.run(use="Download").app.exception
    assert "Plackett–Luce" in set(visit.run(tab="Check").finish().app.dataframe[0].value["method"])
