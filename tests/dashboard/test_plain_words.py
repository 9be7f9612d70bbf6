"""A page speaks its visitor's language, and shows only the controls that do something."""

import json
import re

import pandas as pd
import pytest

from dashboard.glossary import TERMS
from dashboard.views.learn import LESSONS
from dashboard.views.settings import Control
from ltacore.studies.examples import EXAMPLES
from tests.dashboard.visit import MEASURES, TEAMS, Visit, plain

OURS = re.compile(r"\b[a-z]+_\w*|\w=\S|\b(?:True|False|None|nan|[Cc]hains?|sampler|settled?|posterior)\b|\w\(\)")
_WORDS = ("markdown", "caption", "info", "warning", "error", "text")
_WIDGETS = ("button", "selectbox", "multiselect", "slider", "select_slider", "toggle", "number_input", "button_group")


def private_words(visit):
    """Those in the page's sentences, labels, options, tables' headers and cells, and charts' titles."""
    app = visit.app
    texts = [re.sub(r"\]\(learn.*?\)", "", visit.words(kind)) for kind in _WORDS]
    for widget in (widget for kind in _WIDGETS for widget in app.get(kind)):
        texts += [plain(widget.label), widget.help, *map(str, getattr(widget, "options", ()))]
    for table in app.dataframe:
        shown = json.loads(table.proto.columns or "{}")
        texts += [shown.get(name, {}).get("label") or name for name in map(str, table.value.columns)]
        texts += [cell for cell in table.value.head(40).to_numpy().ravel() if isinstance(cell, str)]
    for layout in (json.loads(chart.proto.spec)["layout"] for chart in app.get("plotly_chart")):
        titles = layout["title"], layout["title"]["subtitle"], layout["xaxis"]["title"], layout["yaxis"]["title"]
        texts += [re.sub("<.*?>", "", title["text"]) for title in titles]
    return set(OURS.findall(" ".join(texts)))


@pytest.mark.parametrize("example", ["teams", "doubles", "harvests", "hotels"])
def test_no_view_shows_python_or_the_samplers_words(example):
    visit = Visit(EXAMPLES[example].family, {"example": example}).run(more=True, pins=True, numbers=True)
    found = private_words(visit.keep("first"))
    for tab, bar in (("Use", "Task"), ("Data", None)):
        found |= private_words(visit.run(tab=tab))
        for view in visit.widget("button_group", bar).options if bar else ():
            found |= private_words(visit.run(use=view))
    found |= private_words(visit.run(tab="Check", check="Evidence"))
    found |= private_words(visit.run(tab="Compare", mode="Manual"))
    assert sorted(found) == []


@pytest.mark.parametrize(
    ("family", "address", "words"),
    [
        ("bags", {"example": "menus", "order": "1"}, "A staircase cannot weigh roles"),
        ("measures", {"example": "auto-mpg", "lambda_w": "-1", "weight_bounds": '{"cylinders":[10,20]}'}, "Pins and"),
    ],
)
def test_an_error_leaves_off_its_advice_for_python(family, address, words):
    visit = Visit(family, address | {"mode": "Manual"})
    assert words in visit.words("error") and private_words(visit) == set()


def test_a_pin_is_compared_in_words():
    visit = Visit("measures").upload(MEASURES).keep("free")
    visit.source.choose("weight_bounds", {"speed": (10.0, 40.0)})
    assert "weight bounds" in visit.run(tab="Compare").app.dataframe[-1].value["setting"].tolist()
    assert private_words(visit) == set()


def test_every_link_names_a_lesson():
    assert {lesson for _, lesson in TERMS.values() if lesson} | {Control.lesson} <= LESSONS.keys()


def sliders(visit):
    return {each.label: each.value for each in (*visit.app.slider, *visit.app.select_slider)}


def test_a_slider_hides_where_it_changes_nothing_and_keeps_its_value():
    visit = Visit("bags").upload(TEAMS).set("slider", "Knots", 7)
    assert sliders(visit.run(tab="Data")) == {} and sliders(visit.run(tab="Model"))["Knots"] == 7
    assert "Knots" not in sliders(visit.run(pins=True, more=True).set("selectbox", "Operator", "max"))
    assert sliders(visit.set("selectbox", "Operator", ""))["Knots"] == 7


def test_one_against_one_has_no_slider_for_the_operator():
    pairs = [(a, b) for a in "ABCDE" for b in "ABCDE" if a < b] * 3
    visit = Visit("matches").upload(pd.DataFrame(pairs, columns=["winner", "loser"])).run(more=True)
    assert list(sliders(visit)) == ["Shrinkage of scores"]


def test_the_ensembles_are_one_example_with_a_choice_of_data_set(monkeypatch):
    monkeypatch.setattr("dashboard.views.fitting._WAIT_FOR_AUTO", 0)
    visit = Visit("bags", {"example": "glass", "mode": "Paper"})
    sets = visit.widget("selectbox", "Data set")
    assert visit.widget("selectbox", "Data").options.count("Ensembles") == 1
    assert sets.value == "glass" and len(sets.options) == 18
    assert visit.set("selectbox", "Data set", "zoo").address["example"] == "zoo"
