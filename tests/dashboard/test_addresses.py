"""The addresses that tests/public.toml pins still open what they name, and the manual still lists them."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import pytest

from dashboard import jobs
from dashboard.navigation import FAMILIES, PAGES
from dashboard.views import fitting
from dashboard.views.lessons import false_leans
from ltacore.studies.examples import EXAMPLES
from ltacore.studies.false_leans import leans
from tests.dashboard.visit import OnRequest, Visit
from tests.manual import PUBLIC, unlisted

ADDRESSES = PUBLIC["addresses"]
VIEWS = [f"/studies?paper={paper}&study={name}" for paper, names in ADDRESSES["studies"].items() for name in names]
NUMBERED = {"Figure 3": "Order and knots"}


def value(text):
    with suppress(ValueError):
        return json.loads(text)
    return text


def test_the_pages_and_examples_exist_and_are_listed():
    assert {page.strip("/") or "bags" for page in ADDRESSES["pages"]} <= set(PAGES) and PAGES[0] == "bags"
    for family, keys in ADDRESSES["examples"].items():
        assert {EXAMPLES[key].family for key in keys} == {family}
    assert unlisted([*ADDRESSES["pages"], *ADDRESSES["listed"]]) == []


@pytest.mark.parametrize("link", [*ADDRESSES["listed"], *ADDRESSES["implied"], *VIEWS])
def test_a_link_opens_what_it_names(link, monkeypatch):
    page, query = urlsplit(link).path.strip("/") or "bags", dict(parse_qsl(urlsplit(link).query))
    if page in FAMILIES:  # the quick fit is enough
        monkeypatch.setattr(fitting, "_WAIT_FOR_AUTO", 0)
        monkeypatch.setitem(jobs._lanes, "fit", OnRequest())
    else:  # a lesson waits for its slower charts
        monkeypatch.setitem(jobs._lanes, "check", jobs._lanes["fit"])
        monkeypatch.setattr(false_leans, "leans", lambda *case: leans(*case[:3], range(3, 4)))
    visit = Visit(page, query)
    assert visit.app.get("plotly_chart")
    if page in FAMILIES:
        settings = visit.source.settings
        shown = settings.hand_set | settings.choices | settings.roles
        shown |= {"example": visit.source.slot, "mode": settings.mode}
    else:
        shown = {widget.label.lower(): widget.value for widget in visit.app.get("button_group")}
        shown |= {name: visit.app.session_state[name] for name in query if name in visit.app.session_state}
        # Lesson 3 has no control for these. test_learn.py sees them move a point.
        shown |= {name: value(visit.address[name]) for name in ("near", "shift") if name in query}
    named = {name: NUMBERED.get(text, value(text)) for name, text in query.items()}
    assert {name: shown.get(name) for name in query} == named
