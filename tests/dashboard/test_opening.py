"""What `lta serve FILE` and `show` open, the page of a table of predictions, and the plan of a first batch."""

import io

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, InputError, LatentOWA, read_data
from ltacore.command import serve
from ltacore.command.cli import main
from ltacore.command.showing import _opening
from ltacore.reading.reader import read_dataset
from ltacore.reading.tables import read_table
from ltacore.reading.templates import template
from tests.dashboard.visit import BAGS, MEASURES, TEAMS, Visit, Y
from tests.reading.files import dataset


@pytest.fixture
def link(monkeypatch):
    monkeypatch.setattr(serve, "_owners", {})

    def offer(what, rows=None, **reading):
        monkeypatch.setattr(serve, "_openings", {"secret": _opening(what, rows, reading)})
        return {"open": "secret"}

    return offer


def test_a_link_opens_its_table_for_the_first_browser_alone(link):
    address = link(TEAMS.assign(other=range(40, 0, -1)), target="result")
    own = Visit("bags", address)
    assert own.source.name == "DataFrame" and "Who is good" in own.charts() and own.address == {}
    assert serve.claim("secret", "another browser") is None and serve.claim("guess", "another browser") is None
    assert Visit("bags", address, after=own).source.name == "DataFrame"


def test_a_model_is_shown_as_it_was_fitted_with_its_rows_until_they_are_fitted_anew(link):
    model = LatentOWA(gamma=0.1, pinned_weights="max").fit(BAGS, Y)
    visit = Visit("bags", link(model))
    assert "Set by hand" in visit.verdict() and visit.source.shows_brought
    assert [switch.options for switch in visit.run(tab="Use").app.get("button_group")][1][0] == "From the table"
    assert visit.run(use="Download").run(tab="Check").run(tab="Data").app.dataframe
    assert "Set by hand" not in visit.run(tab="Model").press("Fit these rows here").verdict()


def test_what_is_shown_is_read_as_python_holds_it():
    def read(*arguments, **reading):
        opening = _opening(*arguments, reading)
        return read_dataset(read_table(opening.content, opening.name), **opening.roles)

    marks = pd.Categorical.from_codes(np.digitize(Y, np.quantile(Y, [0.3, 0.7])), ["meh", "ok", "wow"], ordered=True)
    mixtures, context = (
        [dict(zip(bag, [0.5, 0.3, 0.2], strict=False)) for bag in BAGS],
        pd.DataFrame({"day": ["a", "b"] * 20}),
    )
    data = read(LatentOWA(gamma=0.1).fit(mixtures, marks, context=context), None)
    assert list(data.outcomes) == list(marks) and data.context["day"].tolist() == ["a", "b"] * 20
    assert [set(bag) for bag in data.X] == list(map(set, BAGS)) and not data.X.whole
    german = dataset(MEASURES.to_csv(sep=";", decimal=",", index=False), target="speed")
    assert (read(german, None).y == german.y).all()
    model = CalibratedMean(smoothness=1.0, lambda_w=0.0).fit(MEASURES[["speed"]], MEASURES["grade"])
    assert read(model, MEASURES).roles.columns == ("speed",)
    mixed = TEAMS.assign(remark=[1, "one"] * 20).set_axis([f"team {n}" for n in range(40)])
    assert read(mixed, None).roles == read_data(mixed).roles


def test_slips_are_told_before_a_server_starts(tmp_path, capsys):
    for arguments, cause in [((TEAMS, None, {"target": "x"}), "no column named"), (([1], None, {}), "not this list")]:
        with pytest.raises(InputError, match=cause):
            _opening(*arguments)
    assert main(["serve", str(tmp_path / "absent.csv")]) == 2 and "absent.csv" in capsys.readouterr().err


def test_a_table_of_predictions_gets_its_ensemble_and_every_tab():
    visit = Visit("bags").upload(template("predictions"))
    assert "The best ensemble that was found holds" in visit.words("markdown")
    assert list(visit.run(tab="Use").charts()) == ["The best ensemble of each size", "Against its rivals"]
    assert "It was measured once" in visit.run(use="Best bag").words("markdown")
    assert not visit.run(use="Try one bag").run(use="Download").run(tab="Data").app.error
    assert visit.widget("selectbox", "Ensembles decide by").value == "vote"


def test_a_first_batch_is_planned_filled_in_and_followed_within_its_shares(capsys):
    assert main(["suggest", "--members", "oil,wax,resin", "--shares", "0.1:0.7", "-n", "24"]) == 0
    sheet = pd.read_csv(io.StringIO(capsys.readouterr().out))
    planned = sheet["members"].str.extract(r"oil: (.*)\|resin: (.*)\|wax: (.*)").astype(float)
    assert sheet["outcome"].isna().all() and planned.stack().between(0.1, 0.7).sum() == 72
    outcomes = planned @ [1, 2, 6] + np.random.default_rng(0).normal(0, 0.2, 24)
    visit = Visit("bags").upload(sheet.assign(outcome=outcomes)).run(tab="Use", use="What to test next")
    assert visit.widget("slider", "Each member's share").value == (10, 70)
    shares = visit.app.dataframe[-1].value["members"].str.findall(r"(\d+)%")
    assert all(len(bag) == 3 and all(10 <= int(share) <= 70 for share in bag) for bag in shares)
    visit.app.session_state["planning"], visit.app.session_state["plan.members"] = True, "ann, bo, cy"
    assert sorted(visit.run().app.dataframe[-1].value["members"]) == ["ann, bo", "ann, bo, cy", "ann, cy", "bo, cy"]
