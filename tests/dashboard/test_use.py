"""Scoring a file, breaking a case down, and the report."""

import re

import numpy as np
import pandas as pd
import pytest

from dashboard.views import downloads
from tests.dashboard.visit import MEASURES, TEAMS, Visit

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def scoring(family, table, new_rows):
    return Visit(family).upload(table).run(tab="Use", use="Score a file").upload(new_rows, "new.csv", box=1)


def downloaded(visit, label, monkeypatch):
    files = {}
    monkeypatch.setattr(downloads, "download", lambda label, name, make, **_: files.update({label: make}))
    visit.run(tab="Use", use="Download")
    return files[label]()


def report_of(visit, monkeypatch):
    """The report without Plotly's library."""
    return re.sub("<script>.*?</script>", "", downloaded(visit, "Report", monkeypatch), count=1, flags=re.DOTALL)


def test_the_query_follows_its_options(monkeypatch):
    visit = Visit("measures").upload(MEASURES).run(tab="Use", use="Download").set("selectbox", "Dialect", "mysql")
    query = downloaded(
        visit.set("text_input", "Table", "runs").set("multiselect", "Key", ["grade"]), "SQL query", monkeypatch
    )
    assert "`runs`" in query and "`grade`" in query


def test_new_rows_can_be_removed_and_go_with_their_model():
    visit = scoring("bags", TEAMS, TEAMS[:3])
    assert visit.app.dataframe and not visit.press("Remove this file").app.dataframe
    assert visit.upload(TEAMS[:3], box=1).app.dataframe and not visit.upload(TEAMS[:30]).app.dataframe


def test_the_column_of_members_in_new_rows_can_be_chosen():
    visit = scoring("bags", TEAMS, b"team,members\nRed,m001|m002\nBlue,m003|m004\n")
    for columns in (["team", "members"], [], ["members"]):
        visit.set("multiselect", "Columns that hold", columns)
    assert "“members”" in visit.words("text") and "Red" not in visit.words("warning")
    assert visit.app.dataframe[0].value["prediction"].nunique() == 2


def test_the_decimal_mark_of_new_rows_can_be_set():
    visit = scoring("measures", MEASURES, b"speed;errors\n0,5;1,250\n0,5;1,25\n")
    assert visit.app.dataframe[0].value["prediction"].nunique() == 1
    assert visit.set("selectbox", "Decimal mark", ".").words("error") or "Without a pred" in visit.words("warning")
    assert visit.press("Undo my").app.dataframe[0].value["prediction"].notna().all()


def test_the_counts_of_new_rows_agree():
    visit = scoring("bags", TEAMS, b"bag,member\na,m001\na,Zed\nb,m002\nb,Yul\nc,m001\nc,m003\n")
    assert "6 rows, as 3 bags" in visit.words("text")
    visit = scoring("measures", MEASURES, b"speed,errors\n0.5,90\n0.5,99\n0.5,9\nx,1\ny,2\nz,3\n")
    assert "6 rows, of which 3 can be scored" in visit.words("text") and "2 of 3" in visit.words("warning")


def test_a_price_is_written_out():
    visit = Visit("bags").upload(TEAMS.assign(result=TEAMS["result"] * 1e5 + 4e5)).run(tab="Use")
    assert re.fullmatch(r"4\d\d,\d{3}", visit.words("metric"))
    assert "e+0" not in str(visit.charts()) + visit.words("markdown") + visit.run(use="Best bag").words("markdown")


def test_a_geometric_means_breakdown_multiplies_out():
    visit = Visit("measures").upload(MEASURES.eval("grade = grade + 3"))
    parts = visit.run(more=True).set("selectbox", "Kind of mean", "geometric").run(tab="Use").app.dataframe[0].value
    np.testing.assert_allclose(parts["calibrated"] * parts["weight in this row"], parts["contribution"])
    assert parts["weight in this row"].sum() == pytest.approx(1)
    assert not np.allclose(parts["weight in this row"], parts["overall weight"])


def test_the_report_stands_alone(monkeypatch):
    rows = pd.DataFrame(np.random.default_rng(0).random((120, 13))).add_prefix("part ").round(3)
    rows["grade"] = rows.sum(axis=1).round(3).astype(object)
    rows.loc[4, "grade"] = "ask Ann"
    visit = Visit("measures").upload(rows).set("slider", "Inner knots", 1)
    page = report_of(visit.run(tab="Use").set("number_input", "Line", 9), monkeypatch)
    tables = re.findall("<table.*?</table>", page, re.DOTALL)
    assert "Mode: Manual" in page and re.search(r"<td>n_knots</td>\s*<td>1</td>", page)
    assert "“ask Ann”" in tables[-1] and "Auto, for comparison" in page
    assert "Line 9 of the file" in page and f"part 0 = {rows.loc[7, 'part 0']}" in page
    for name in rows.columns[:-1]:
        assert tables[1].count(f"<td>{name}</td>") > 50 and f'"text":"{name}"' in page


def test_a_slip_in_a_case_made_by_hand_does_not_cost_the_report(monkeypatch):
    visit = Visit("bags", {"example": "reviews"}).run(tab="Use").set("button_group", "Case", "Compose one")
    assert visit.set("text_input", "Scores", "3 four").app.error
    assert "Mode: Auto" in report_of(visit, monkeypatch)


def test_the_download_view_says_where_a_format_cannot_follow():
    plain = Visit("measures").upload(MEASURES).run(tab="Use", use="Download")
    assert "spreadsheet" not in plain.words("warning")
    banded = MEASURES.assign(band=["1-2", "3-4"] * 20)[["speed", "band", "errors", "grade"]]
    assert "may turn “1-2”" in Visit("measures").upload(banded).run(tab="Use", use="Download").words("warning")
