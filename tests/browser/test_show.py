import psutil
import pytest

import ltacore
from tests.browser import driver
from tests.dashboard.visit import TEAMS

pytestmark = pytest.mark.browser


def test_show_fits_a_dataframe_for_one_browser_on_loopback_until_it_is_stopped(browser):
    with ltacore.show(TEAMS, open_browser=False) as dashboard:
        server = psutil.Process(dashboard._process.pid)
        assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        own, other = driver.new_page(browser), driver.new_page(browser)
        assert "m000" in driver.visit(own, dashboard.url) and "open=" not in own.url
        assert "m000" in driver.visit(own, own.url)
        other.goto(dashboard.url)
        other.get_by_text("used by another browser").wait_for()
        other.wait_for_selector(".js-plotly-plot")
        assert "m000" not in driver.chart_data(other)
        for page in (own, other):
            page.context.close()
    assert not server.is_running()
