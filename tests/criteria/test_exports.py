import io

import numpy as np
import pandas as pd
import pytest
import sqlglot

from ltacore import CriteriaRegressor
from ltacore.command.cli import main
from ltacore.export.sql import DIALECTS
from ltacore.paths import DATA
from ltacore.workflow.loading import model_from_bytes
from tests.criteria.tables import EXPORTS, exported, low_marks_blank
from tests.export.databases import run
from tests.export.libreoffice import calculated, sheets
from tests.export.test_sql import in_each_database

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def assert_scored(result, model, new):
    expected = model.predict(new, context=new)
    np.testing.assert_allclose(result["prediction"].astype(float), expected, rtol=0, atol=1e-6)
    if model.outcome_ != "number":
        labels = model.classes_[model.predict_proba(new, context=new).argmax(axis=1)]
        assert result["label"].fillna("").tolist() == np.where(np.isnan(expected), "", labels).tolist()


@in_each_database
@pytest.mark.parametrize("case", EXPORTS)
def test_the_query_matches_predict(case, engine, dialect):
    model, new = exported(*case)
    assert_scored(run(engine, model.to_sql(dialect), new), model, new)
    assert run(engine, model.to_sql(dialect), new.assign(e="4?"))["prediction"].isna().all()


@pytest.mark.parametrize("operator", ["wowa", "choquet"])
def test_the_marks_that_gaps_stand_for_are_saved_and_exported(operator):
    seen, marks, noise = low_marks_blank(0)
    fitted = CriteriaRegressor(operator, intervals=False).fit(seen, marks.mean(axis=1) + noise)
    model, new = model_from_bytes(fitted.file_bytes()), pd.concat([seen.head(20), seen.head(1) * np.nan])
    assert len(model.state.gap_marks) == 4
    assert_scored(run("sqlite", model.to_sql(), new), fitted, new)


def test_each_dialect_parses():
    for dialect in set(DIALECTS) - {"mariadb"}:
        assert sqlglot.parse_one(exported(*EXPORTS[0])[0].to_sql(dialect), read=dialect).named_selects == ["prediction"]


def test_the_workbooks_formulas_match_predict(tmp_path):
    cases = [exported(*case) for case in EXPORTS]
    pasted = [(model, pd.concat([new, new.head(1).assign(e="4?")])) for model, new in cases]
    for (model, new), sheet in zip(cases, calculated(pasted, tmp_path), strict=True):
        assert_scored(sheet.head(len(new)), model, new)
        assert sheet["prediction"][len(new) :].isna().all() and sheet["note"][len(new)] == "text in place of a number"
        stored = sheets(model.workbook(n_rows=3))
        assert_scored(stored["Score"], model, stored["Score"][list(new)])
        assert stored["Möbius"]["coefficient"].sum() == pytest.approx(1)


@pytest.mark.parametrize("case", EXPORTS)
def test_a_saved_model_is_whole(case):
    model, new = exported(*case)
    loaded = model_from_bytes(model.file_bytes())
    assert loaded.to_sql() == model.to_sql() and loaded.operators_.equals(model.operators_)
    assert loaded.predict_intervals(new, context=new).equals(model.predict_intervals(new, context=new))


def test_the_command_offers_fits_scores_and_exports_criteria(tmp_path, capsys):
    table, saved = tmp_path / "hotels.csv", str(tmp_path / "model.json")
    hotels = pd.read_csv(DATA / "hotels.csv").head(150)
    hotels.insert(0, "price", 80 + 7 * (hotels.index * 13 % 31))
    hotels.to_csv(table, index=False)

    def output(*words):
        assert main(list(words)) == 0
        return capsys.readouterr().out

    assert "--layout criteria" in output("fit", str(table), "--no-intervals")
    fitted = output("fit", str(table), "--layout", "criteria", "--operator", "choquet", "--output", saved)
    assert "“room” and “cleanliness” must both be good" in fitted and "column “price”" in fitted
    scored = pd.read_csv(io.StringIO(output("predict", saved, str(table), "--intervals")))
    assert scored["overall"].between(scored["low"], scored["high"]).mean() > 0.85
    assert "room & cleanliness,2,0.3" in output("export", saved, "--to", "mobius")
    assert "Choquet integral" in output("export", saved, "--to", "sql")
