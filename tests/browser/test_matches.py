import pytest

from ltacore.studies import stories
from tests.browser.driver import download, option, send_file, settled, tab, visit

pytestmark = pytest.mark.browser


def test_a_table_of_matches_goes_from_the_wrong_page_to_fair_sides_and_a_report(page):
    visit(page, "/?example=teams&mode=Manual")
    send_file(page, "games.csv", stories.doubles().head(80).to_csv(index=False))
    page.get_by_text("Latent scores").wait_for()
    assert "Pia" in settled(page) and "/matches" in page.url
    tab(page, "Use")
    option(page, "Fair sides").click()
    page.get_by_text("The fairest split is").wait_for()
    option(page, "Download").click()
    report = download(page, "Report").read_text("utf-8")
    assert all(words in report for words in ("Who is good", "expected margin", "adjusted plus-minus"))


def test_a_table_of_races_goes_from_upload_to_a_leaderboard_to_send(page):
    visit(page, "/matches?example=doubles&mode=Manual")
    send_file(page, "races.csv", stories.regatta().head(200).to_csv(index=False))
    page.get_by_text("the lowest wins").wait_for()
    assert "Ada" in settled(page) and "Latent scores" in page.locator("body").inner_text()
    tab(page, "Use")
    page.get_by_text("is the favourite").wait_for()
    option(page, "Download").click()
    board = download(page, "Leaderboard").read_text("utf-8-sig").splitlines()
    assert board[0].startswith("rank,name,score,") and "matches,last date" in board[0] and len(board) == 17
