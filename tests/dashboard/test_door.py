"""From an upload to a verdict: its page, the question in place of the verdict, and the reading said back."""

import gzip

import numpy as np
import pandas as pd
import pytest

from tests.dashboard.test_matches_page import DOUBLES
from tests.dashboard.test_use import downloaded
from tests.dashboard.visit import MEASURES, TEAMS, Visit, plain

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

TREES = ["Alder", "Birch", "Cedar", "Dahlia", "Elm", "Fern"]  # from the strongest
MARKS = pd.DataFrame(np.random.default_rng(0).integers(1, 11, (60, 3)), columns=["food", "room", "staff"])
MARKS["overall"] = MARKS.mean(axis=1).round(1)


def singles(rows=90):
    """Simulated. `winner` is the place of the winner among the two, counted from 0."""
    rng = np.random.default_rng(0)
    first, second = np.array([rng.choice(len(TREES), 2, replace=False) for _ in range(rows)]).T
    winner = (rng.logistic(size=rows) < 1.5 * (first - second)).astype(int)
    return pd.DataFrame({"player_a": np.take(TREES, first), "player_b": np.take(TREES, second), "winner": winner})


def dated_singles():
    table = singles()
    dates = pd.date_range("2026-01-01", periods=len(table)).strftime("%Y-%m-%d")
    return table.assign(winner=table["player_a"].where(table["winner"] == 0, table["player_b"]), date=dates)


def answers(visit):
    return [plain(button.label) for button in visit.app.button if str(button.key).startswith("answer")]


@pytest.mark.parametrize(
    ("start", "table", "page"),
    [
        ("bags", DOUBLES, "matches"),
        ("matches", TEAMS, "bags"),
        ("criteria", MEASURES, "measures"),
        ("bags", MARKS, "criteria"),
        ("measures", MARKS, "measures"),
        ("criteria", MARKS.drop(columns="room"), "criteria"),
    ],
)
def test_an_upload_opens_on_the_page_that_suits_it(start, table, page):
    visit = Visit(start).upload(table)
    assert visit.family == page and "The outcome is" in visit.words("markdown") and visit.charts()


def test_a_table_that_moves_on_or_cannot_be_opened_displaces_nothing():
    visit = Visit("bags").upload(TEAMS, "mine.csv").upload(b"{", "broken.json").upload(MEASURES, "other.csv")
    assert visit.family == "measures" and Visit("bags", after=visit).source.name == "mine.csv"


@pytest.mark.parametrize("start", ["bags", "criteria"])
def test_shares_that_look_like_marks_are_not_taken_for_criteria_unasked(start):
    rng = np.random.default_rng(0)
    blends = pd.DataFrame(10 + rng.multinomial(60, rng.dirichlet([3] * 4, 50)), columns=["sand", "lime", "clay", "ash"])
    visit = Visit(start).upload(blends.assign(strength=(blends @ [3, 1, 2, 0] + rng.normal(0, 3, 50)).round(1)))
    assert not visit.verdict()
    assert visit.press(next(answer for answer in answers(visit) if "blend" in answer)).family == "bags"


def test_contests_go_to_matches():
    rng = np.random.default_rng(0)
    races = pd.DataFrame([rng.permutation(TREES)[:4] for _ in range(30)], columns=["1st", "2nd", "3rd", "4th"])
    visit = Visit("bags").upload(TEAMS, "mine.csv").upload(races)
    assert visit.family == "matches" and "the order of finish" in visit.words("markdown")
    assert Visit("bags", after=visit).source.name == "mine.csv"


def test_the_visitor_can_overrule_the_page_and_undo_that():
    visit = Visit("measures").upload(MARKS).run(tab="Data").set("selectbox", "Read as", "criteria")
    assert visit.family == "criteria" and not visit.app.error
    assert visit.press("Undo").family == "measures"


def test_pasted_and_packed_rows_give_what_the_file_gives():
    visit = Visit("bags").upload(TEAMS)
    charts = visit.charts()
    assert visit.upload(gzip.compress(TEAMS.to_csv(index=False).encode()), "teams.csv.gz").charts() == charts
    visit.submit("paste", "text_area", "Rows copied", TEAMS.to_csv(index=False, sep="\t"), "Use these rows")
    assert visit.source.name == "pasted rows" and visit.charts() == charts


def test_a_question_stands_in_place_of_the_verdict_and_its_answer_carries_over():
    table = TEAMS.rename(columns={"result": "place"})
    visit = Visit("bags").upload(table, "first.csv")
    assert "Which way is “place” good?" in visit.words("markdown") and not visit.verdict() and not visit.charts()
    assert not any(".fit" in slot for slot in visit.app.session_state["jobs"])
    assert "“place”, and lower counts as better" in visit.press("Lower is better").words("markdown") and visit.charts()
    assert "lower counts as better" in visit.upload(table[:35], "second.csv").words("markdown")
    assert "corrections to “first.csv”" in visit.words("markdown")
    assert answers(visit.run(tab="Data").press("Undo my corrections"))
    assert "higher counts as better" in visit.upload(TEAMS).words("markdown")


def test_a_refusal_asks_too_and_agreeing_to_lose_rows_does_not_carry_over():
    table = TEAMS.assign(result=TEAMS["result"].mask(TEAMS.index > 14))
    visit = Visit("bags").upload(table)
    assert "only 15 of 40" in visit.words("error") and not visit.charts()
    assert "How the weight adds up" in visit.press("Line 2").charts() and "Left out: 25 rows" in visit.words("markdown")
    assert "only 15 of 40" in visit.upload(table).words("error")


def test_the_data_tab_starts_with_the_rows_and_each_columns_part():
    visit = Visit("bags").upload(TEAMS.assign(id=[f"t{row}" for row in range(40)])).run(tab="Data")
    assert list(visit.app.dataframe[0].value) == [("Members", "team"), ("Outcome", "result"), ("Not used", "id")]
    assert f"together gave “result” = {TEAMS['result'][0]}" in visit.words(
        "markdown"
    ) and "the column “id”" in visit.words("markdown")


def test_an_unused_column_that_explains_the_rest_is_named_under_the_verdict():
    late = TEAMS.index % 2
    table = TEAMS.assign(season=np.where(late, "late", "early"), result=TEAMS["result"] + 0.3 * late)
    visit = Visit("bags").upload(table)
    assert visit.verdict() and "“season” was not used" in visit.words("markdown")
    assert "Effect of season" in visit.press("Use “season” as context").charts()
    assert "was not used" not in visit.words("markdown")


def test_no_part_of_the_outcome_is_offered_as_context():
    table = dated_singles().drop(columns="date").assign(court=["in", "out", "out"] * 30)
    won = table["winner"] == table["player_a"]
    table["games_a"], table["games_b"] = np.where(won, 6, table.index % 5), np.where(won, table.index % 4, 6)
    visit = Visit("matches").upload(table).run(tab="Data")
    assert visit.widget("multiselect", "Context").options == ["court"]


def test_names_are_merged_by_an_answer_or_by_hand():
    table = TEAMS.replace({f"m00{place}": tree for place, tree in enumerate(TREES)}, regex=True)
    table.loc[:5, "team"] = table["team"][:6].str.replace("Fern", "fern")
    visit = Visit("bags").upload(table)
    assert len(visit.press(answers(visit)[1]).charts()["Who is good"][0]["x"]) == 6
    visit.run(tab="Data").set("multiselect", "Choose the right", ["Elm", "Fern"]).press("Merge them as “Elm”")
    assert len(visit.run(tab="Model").charts()["Who is good"][0]["x"]) == 5


def test_fixtures_get_a_question_on_their_dates_and_on_a_misspelt_name():
    visit = Visit("matches").upload(dated_singles()).run("Manual", tab="Use", use="Score a file")
    visit.upload(b"date,player_a,player_b\n02/07/2026,Alder,Dahlya\nTBC,Elm,Birch\n", box=1)
    assert not visit.app.dataframe and len(answers(visit)) == 2
    assert "Did you mean “Dahlia”" in visit.press(answers(visit)[0]).words("markdown")
    scored = visit.press("“Dahlya” is “Dahlia”").app.dataframe[0].value
    assert not answers(visit) and scored["label"].tolist() == ["win", "loss"]


def test_the_sheet_from_a_saved_model_has_the_tables_columns_and_separator(monkeypatch):
    table = TEAMS.assign(id=[f"t{row}" for row in range(40)])[["result", "id", "team"]]
    saved = downloaded(Visit("bags").upload(table.to_csv(index=False, sep=";").encode()), "Model file", monkeypatch)
    files = {}
    monkeypatch.setattr("dashboard.views.next_tests.download", lambda label, _, make, **__: files.update({label: make}))
    visit = Visit("measures").upload(saved, "model.json").run(tab="Use", use="What to test next")
    assert visit.family == "bags" and files["Download the sheet"]().decode("utf-8-sig").startswith("result;id;team")
