"""The Data tab's controls."""

import io

import pandas as pd
import pytest

from tests.dashboard.visit import MEASURES, TEAMS, Visit

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def test_no_other_role_takes_the_target_or_changes_it():
    visit = Visit("measures").upload(MEASURES).run(tab="Data")
    for label in ("Sample weight", "Group"):
        assert "grade" not in visit.widget("selectbox", label).options
    assert visit.set("selectbox", "Sample weight", "errors").widget("selectbox", "Target").value == "grade"
    assert visit.set("selectbox", "Target", "errors").widget("selectbox", "Sample weight").value == ""
    assert not visit.app.error


def test_the_sheet_of_the_properties_can_be_chosen():
    names, book = [f"m{number:03}" for number in range(6)], io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"name": names, "age": [31, 24, 28, 40, 22, 35]}).to_excel(writer, sheet_name="A", index=False)
        pd.DataFrame({"name": names, "reach": [7, 5, 9, 6, 8, 5]}).to_excel(writer, sheet_name="B", index=False)
    visit = Visit("bags").upload(TEAMS).run(tab="Data").upload(book.getvalue(), "people.xlsx", box=1)
    titles = " ".join(visit.set("selectbox", "Sheet", "B").run(tab="Model").charts())
    assert "reach" in titles and "age" not in titles
