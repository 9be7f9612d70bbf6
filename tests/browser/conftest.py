import os

import pytest

from tests.browser import driver


@pytest.fixture(scope="session")
def browser():
    if not driver.CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with driver.chromium() as instance:
        yield instance


@pytest.fixture(scope="session")
def address(browser, tmp_path_factory):
    with driver.server(cwd=tmp_path_factory.mktemp("elsewhere")) as (url, _):
        yield url


@pytest.fixture
def page(browser, address):
    """A new visitor's page. The test fails if it shows a traceback or asks anything of another host."""
    visitor = driver.new_page(browser, base_url=address)
    requested = []
    visitor.on("request", lambda request: requested.append(request.url))
    yield visitor
    assert visitor.get_by_test_id("stException").count() == 0
    assert [url for url in requested if not url.startswith((address, "data:", "blob:", "file:"))] == []
    visitor.context.close()
