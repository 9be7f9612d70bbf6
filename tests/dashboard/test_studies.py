import re

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from dashboard import jobs
from dashboard.charts.idempotization_studies import methods
from dashboard.views.studies import PAPERS
from ltacore.studies.catalogue import STUDIES, stored

EXHIBITS = {name: exhibit for exhibits in PAPERS.values() for name, exhibit in exhibits.items()}


def opened(**address):
    app = AppTest.from_string("from dashboard.views import studies; studies.show()", default_timeout=60)
    app.query_params.update(address)
    assert not app.run().exception
    return app


def test_every_study_is_on_the_page():
    assert {exhibit.study for exhibit in EXHIBITS.values() if not callable(exhibit.study)} == set(STUDIES)


@pytest.mark.parametrize("name", [name for name, exhibit in EXHIBITS.items() if exhibit.study in STUDIES])
def test_full_and_small_results_give_whole_sentences_and_charts(name):
    exhibit = EXHIBITS[name]
    full = small = stored(exhibit.study)
    for column, values in STUDIES[exhibit.study].small.items():
        small = small[small[column].isin(values)]
    papers = set()
    for results in (full, small):
        for part in [part for _, part in results.groupby(exhibit.by)] if exhibit.by else [results]:
            findings = exhibit.findings(part)
            words = " ".join([findings.paper, findings.ours, findings.default, findings.why])
            assert not re.search(r"\b(nan|inf|all sets)\b|\w_\w", words)
            assert all(chart.data for row in exhibit.charts(part) for chart in row)
            assert findings.table.notna().any().all()
            papers.add(findings.paper)
    assert len(papers) == 1, "What the paper says does not depend on what we ran."


def test_the_diagram_adds_up_and_the_page_opens_on_a_result():
    app = opened(study="Model")
    bag = app.dataframe[0].value
    assert f"Sum: {np.sort(bag['score']) @ [0.4, 0.3, 0.2, 0.1]:.3f}" in app.get("plotly_chart")[0].proto.spec
    assert opened().subheader[0].value.startswith("Figure 2")


def test_the_stand_in_is_called_simulated_and_bad_addresses_are_ignored():
    app = opened(paper="Idempotization paper", study="Pruning", data="nan")
    assert app.subheader[0].value.startswith("Table 1")
    assert any("**simulated**" in text.value for text in app.markdown)


@pytest.mark.parametrize(
    ("paper", "number", "topic"),
    [("OWA paper", "Figure 5", "members' quality"), ("Idempotization paper", "Figure 3", "a penalty")],
)
def test_a_study_is_found_by_its_number_in_the_paper(paper, number, topic):
    app = opened(paper=paper, study=number)
    assert app.subheader[0].value.startswith(number) and topic in app.subheader[0].value
    assert any(option.startswith(number) for option in app.get("button_group")[1].options)
    assert not app.dataframe[0].value.columns.str.contains("_").any()


def test_a_small_version_runs_live():
    app = opened(paper="Idempotization paper", study="Ablation")
    before = app.dataframe[0].value
    app.toggle[0].set_value(True).run()
    assert app.dataframe[0].value.equals(before) and app.get("progress")
    jobs._lanes["check"].run()
    app.run()
    assert "0.0% for the rest" in app.info[0].value
    assert not app.dataframe[0].value.equals(before)


@pytest.mark.parametrize("study", ["baselines", "ablation"])
def test_the_default_is_drawn_on_both_charts_of_methods(study):
    results = stored(study)
    for chart in methods(results[results["data"] == "plagiarism"])[0]:
        assert np.isfinite(next(trace.x for trace in chart.data if trace.name == "Default")).sum() == 1
