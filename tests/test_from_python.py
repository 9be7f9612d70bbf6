"""Charts, displays, progress and the report, outside the dashboard."""

import sys
from functools import cache
from types import SimpleNamespace

import pandas as pd
import plotly.graph_objects as go
import pytest
import tqdm

import ltacore
from ltacore import InputError, LatentOWA, compare, plot, progress, read_data, verdict, write_report
from ltacore.command.cli import main
from ltacore.reading.reader import read_dataset
from ltacore.reading.tables import read_table
from ltacore.reading.templates import template
from ltacore.workflow.fitting import fit_dataset
from tests.bags.tables import simulate

MARKUP = "<img src=x>"


@cache
def teams():
    bags, y, _ = simulate(rows=40, names=5, sizes=(2, 3), noise=0.05)
    named = [[name.replace("m000", MARKUP) for name in bag] for bag in bags]
    data = read_data(pd.DataFrame({"team": named, f"result {MARKUP}": y}))
    rival = {MARKUP: LatentOWA(gamma=1.0)}
    return (
        data,
        fit_dataset(data),
        compare(LatentOWA(gamma=0.1), data.X, data.y, baselines=rival, n_folds=2, n_repeats=1),
    )


@pytest.mark.parametrize(
    ("layout", "main_chart"),
    [("list", "bum"), ("match-lists", "scores"), ("measures", "weights"), ("criteria", "importance")],
)
def test_every_family_has_valid_figures_and_a_report_also_from_its_file(layout, main_chart, tmp_path):
    data = read_dataset(read_table(template(layout), "table.csv"), layout=layout)
    fit_dataset(data).save(tmp_path / "model.json")
    model = ltacore.load_model(tmp_path / "model.json")
    figures = plot(model)
    assert plot(model, main_chart).to_json() == figures[main_chart].to_json()
    assert all(go.Figure(figure.to_dict()).update_layout(height=200).data for figure in figures.values())
    assert main(["export", str(tmp_path / "model.json"), "--to", "html", "--output", str(tmp_path / "r.html")]) == 0
    assert (tmp_path / "r.html").read_text("utf-8").count('class="plotly-graph-div"') == len(figures) > 1
    if layout == "measures":
        assert all(name in plot(model, name).layout.title.text for name in ("speed", "errors"))


def test_a_comparison_is_plotted_and_a_wrong_name_lists_the_right_ones():
    assert list(plot(teams()[2]))[:2] == ["held-out", "baselines"]
    with pytest.raises(InputError, match=r"no chart “pie”.*“bum”, “weights”"):
        plot(teams()[1], "pie")
    with pytest.raises(InputError, match="not a Dataset"):
        plot(teams()[0])


def test_displays_and_the_report_keep_a_users_text_as_text(tmp_path):
    data, model, comparison = teams()
    write_report(model, tmp_path / "report.html", data, comparison)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Against the baselines" in report and "Nothing was left out." in report
    explored = ltacore.explore(len, [MARKUP, "b"], 3)
    said = type(verdict(model))([MARKUP], False)
    for html in (report, *(each._repr_html_() for each in (data, comparison, said, explored))):
        assert "&lt;img src=x&gt;" in html and MARKUP not in html
    assert "threshold" in verdict(model)._repr_html_() and len(repr(data)) < 1000


def test_the_command_writes_a_report_but_never_over_its_table_or_its_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "teams.csv").write_bytes(template("list"))
    fit = ["fit", "teams.csv", "--gamma", "0.1", "--output", "model.json", "--report"]
    assert [main([*fit, name]) for name in ("teams.csv", "model.json", "report.html")] == [2, 2, 0]
    assert "Learning to Aggregate: teams.csv" in (tmp_path / "report.html").read_text("utf-8")


def test_only_jupyter_gets_a_bar_and_nested_work_shares_one(monkeypatch):
    labels, real = [], tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda desc, **options: labels.append(desc) or real(**options))
    data, quick = teams()[0], LatentOWA(gamma=0.1)
    quick.fit(data.X, data.y)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None)))
    with progress.watch(lambda share: None):
        quick.fit(data.X, data.y)
    assert not labels
    quick.fit(data.X, data.y)
    ltacore.validation_curve(quick, data.X, data.y, "gamma", [0.1])
    assert labels == ["Fitting", "Checking"]
