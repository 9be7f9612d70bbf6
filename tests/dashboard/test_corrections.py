"""The Data tab's controls."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.dashboard.visit import MEASURES, TEAMS, Visit

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def test_no_other_role_takes_the_target_or_changes_it():
    visit = Visit("measures").upload(MEASURES).run(tab="Data")
    for label in ("Sample weight", "Group"):
        assert "grade" not in visit.widget("selectbox", label).options
    assert visit.set("selectbox", "Sample weight", "errors").widget("selectbox", "Outcome").value == "grade"
    assert visit.set("selectbox", "Outcome", "errors").widget("selectbox", "Sample weight").value == ""
    assert not visit.app.error


def test_the_sheet_of_the_properties_can_be_chosen():
    names, book = [f"m{number:03}" for number in range(6)], io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"name": names, "age": [31, 24, 28, 40, 22, 35]}).to_excel(writer, sheet_name="A", index=False)
        pd.DataFrame({"name": names, "reach": [7, 5, 9, 6, 8, 5]}).to_excel(writer, sheet_name="B", index=False)
    visit = Visit("bags").upload(TEAMS).run(tab="Data").upload(book.getvalue(), "people.xlsx", box=1)
    titles = " ".join(visit.set("selectbox", "Sheet", "B").run(tab="Model").charts())
    assert "reach" in titles and "age" not in titles


def test_a_wild_cell_is_named_and_left_out_in_one_click():
    visit = Visit("bags").upload(TEAMS.assign(result=TEAMS["result"].mask(TEAMS.index == 3, 99999)))
    assert "line 5" in visit.widget("button", "Leave out the wild cell").label
    assert "39 bags" in visit.press("Leave out the wild cell").run(tab="Data").words("text")
    assert not any("wild" in button.label for button in visit.app.button)


def test_a_last_column_of_labels_can_be_made_the_outcome_under_a_question():
    table = MEASURES.assign(metal=pd.cut(MEASURES["grade"], 3, labels=["tin", "copper", "brass"])).drop(columns="grade")
    visit = Visit("measures").upload(table).set("selectbox", "Outcome", "metal")
    assert "The outcome is “metal”" in visit.press("“").words("markdown")


def test_replicates_and_context_are_offered():
    table = TEAMS[["team"]].assign(batch=["early", "late"] * 20, rep1=TEAMS["result"], rep2=TEAMS["result"] + 0.01)
    visit = Visit("bags").upload(table).press("Read “rep1”").run(tab="Data").press("Use “batch” as context")
    assert "80 bags" in visit.words("text") and "Context: “batch” (2 levels)" in visit.words("text")
    assert "40 bags" in visit.set("multiselect", "Repeats", []).words("text")


def test_a_column_moves_between_measures_and_context():
    visit = Visit("measures").upload(MEASURES).run(tab="Data").set("multiselect", "Measures", ["errors", "speed"])
    assert visit.set("multiselect", "Context", ["errors"]).widget("multiselect", "Measures").value == ["speed"]
    assert visit.set("multiselect", "Measures", ["speed", "errors"]).widget("multiselect", "Context").value == []
    assert not visit.app.error


def test_amounts_are_counts_or_shares_as_the_visitor_says():
    members = TEAMS.assign(member=TEAMS["team"].str.split("|"), team=range(40)).explode("member")
    visit = Visit("bags").upload(members.assign(amount=np.arange(len(members)) % 3 + 2)).run(tab="Data")
    assert "bags of 2 to 3" not in visit.set("selectbox", "Amounts are", "counts").words("text")
    assert "Amounts are: “shares”" in visit.set("selectbox", "Amounts are", "shares").words("text")


def test_codes_for_a_gap_hold_for_their_own_column():
    visit = Visit("measures").upload(MEASURES.assign(grade=MEASURES["grade"].mask(MEASURES.index < 3, 0)))
    visit.run(tab="Data").set("selectbox", "Codes for a gap in", "grade").set("multiselect", "Codes", ["0"])
    visit.set("selectbox", "Codes for a gap in", "errors").set("multiselect", "Codes", ["-1"])
    assert "37 rows" in visit.words("text") and "0 in grade, -1 in errors" in visit.words("text")
