import pandas as pd
import pytest

from ltacore.studies import stories
from tests.browser.driver import after, download, option, send_file, settled, tab, visit

pytestmark = pytest.mark.browser


def test_a_table_without_an_outcome_is_ranked_by_ten_answers(page):
    projects = stories.projects().drop(columns="rank")
    visit(page, "/measures?example=projects")
    send_file(page, "proposals.csv", projects.to_csv(index=False))
    page.get_by_role("button", name="No: there is no outcome").click()
    page.get_by_text("There are no answers yet").wait_for()
    settled(page)
    for _ in range(10):
        jobs = page.get_by_test_id("stTable").get_by_role("row").filter(has_text="jobs").inner_text()
        choice = (
            "About equal" if "▲" not in jobs else "A is better" if jobs.find("▲") < jobs.find("▼") else "B is better"
        )
        after(page, page.get_by_role("button", name=choice).click)
    page.reload()
    page.get_by_text("Learned from 10 answers").wait_for()
    settled(page)
    assert len(pd.read_csv(download(page, "Answers"))) == 10
    tab(page, "Use")
    ranking = pd.read_csv(download(page, "Download CSV")).set_index("name")
    assert len(ranking) == 25 and ranking["score"].corr(projects.set_index("project")["jobs"]) > 0.7
    option(page, "Download").click()
    report = download(page, "Report").read_text("utf-8")
    assert all(words in report for words in ("The ranking", "How firm is it?", "is ahead of", "Answers"))
