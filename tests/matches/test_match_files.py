"""From a file of matches to a model file, predictions and a workbook."""

import numpy as np
import pandas as pd
import pytest

from ltacore import load_model
from ltacore.command.cli import main
from ltacore.roles import MATCH_LAYOUTS
from ltacore.studies import stories


@pytest.mark.parametrize("layout", MATCH_LAYOUTS)
def test_each_template_is_fitted_and_scored_with_no_option(layout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["template", layout, "--output", "in.csv"]) == 0
    assert main(["fit", "in.csv", "--output", "model.json"]) == 0
    assert main(["predict", "model.json", "in.csv", "--intervals", "--output", "out.csv"]) == 0
    scored = pd.read_csv("out.csv")
    assert (
        load_model("model.json").kind == "matches" and scored["prediction"].between(scored["low"], scored["high"]).all()
    )


def test_the_command_predicts_as_python_does_and_exports_the_history(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (table := stories.league().head(200)).to_csv("in.csv", index=False)
    assert main(["fit", "in.csv", "--gamma", "0.01", "--drift", "0.5", "--check", "--output", "model.json"]) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("advantage", "drift=0.5", "Elo", "Base rate", "log-loss"))
    main(["predict", "model.json", "in.csv", "--output", "out.csv"])
    matches = list(zip(table["home"].str.split(", "), table["away"].str.split(", "), strict=True))
    chances = load_model("model.json").win_chances(matches, table["date"])
    np.testing.assert_allclose(pd.read_csv("out.csv")[["chance of win", "chance of draw", "chance of loss"]], chances)
    main(["export", "model.json", "--to", "xlsx", "--output", "model.xlsx"])
    sheets = pd.read_excel("model.xlsx", None, engine="calamine")
    assert sheets["Scores over time (summary)"]["matches"].sum() == sheets["Scores (summary)"]["matches"].sum()
