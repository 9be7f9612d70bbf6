import io

import pandas as pd
import pytest

from ltacore import LatentOWA
from ltacore.command.cli import main
from ltacore.export.spreadsheet import csv_bytes
from ltacore.reading.dataset import build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.tables import read_table
from ltacore.reading.templates import template
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.loading import model_from_bytes
from ltacore.workflow.next_tests import recall_training, sheet_to_fill


def read(content, layout):
    table = read_table(content, "table.csv")
    return build_dataset(table, guess_roles(table, layout=layout, target="result"))


@pytest.mark.parametrize("layout", ["list", "long", "slots", "indicators", "counts", "shares"])
def test_a_filled_sheet_is_read_as_the_suggested_bags(layout):
    data = read(template(layout), layout)
    batch = fit_dataset(data, LatentOWA().for_folds()).suggest(3, sizes=[4])["members"]
    sheet = sheet_to_fill(batch, data.roles, data.table)
    assert sheet.columns[: len(data.table.names)].tolist() == data.table.names and (sheet["result"] == "").all()
    again = read(csv_bytes(pd.concat([data.table.cells, sheet.assign(result="5")])), layout)
    expected = [bag if isinstance(bag, dict) else dict.fromkeys(bag, 1) for bag in batch]
    assert len(again.X) == len(data.X) + 3 and list(again.X)[-3:] == [pytest.approx(bag) for bag in expected]


def test_shares_are_written_in_the_tables_own_unit():
    per_cent = pd.read_csv(io.BytesIO(template("shares"))) * 100
    data = read(csv_bytes(per_cent), "shares")
    assert sheet_to_fill([{"Ana": 0.35, "Di": 0.65}], data.roles, data.table).iloc[0].tolist() == [
        "35",
        "0",
        "0",
        "65",
        "0",
        "",
    ]


def test_a_loaded_model_that_gets_its_table_back_suggests_as_before():
    data = read(template("list"), "list")
    model = fit_dataset(data, LatentOWA().for_folds())
    loaded, other = (model_from_bytes(model.file_bytes()) for _ in range(2))
    recall_training(loaded, data.table)
    recall_training(other, read_table(csv_bytes(data.table.cells.head(12)), "part.csv"))
    pd.testing.assert_frame_equal(loaded.suggest(3, sizes=[1, 4]), model.suggest(3, sizes=[1, 4]))
    assert other.training is None


def test_the_command_suggests_untested_bags_and_overwrites_no_sheet(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "teams.csv").write_bytes(template("list"))
    assert main(["fit", "teams.csv", "--output", "model.json"]) == 0
    command = ["suggest", "model.json", "-n", "9", "--sizes", "2-4", "--include", "Ana", "--aim", "learn"]
    assert main([*command, "--tested", "teams.csv", "--output", "next.csv"]) == 0
    sheet = pd.read_csv("next.csv")
    assert len(sheet) == 4 and sheet["members"].str.count(r"\|").eq(3).all() and sheet["result"].isna().all()
    assert "Only 4 bags" in capsys.readouterr().err
    assert main([*command, "--output", "next.csv"]) == 2
    assert main([*command, "--candidates", "next.csv"]) == 0
    printed = capsys.readouterr()
    assert printed.out.count("Ana") == 4 and "add --tested" in printed.err
