import io
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from ltacore import load_model
from ltacore.command import cli
from ltacore.roles import ALL_LAYOUTS

QUICK = ("--gamma", "0.001", "--shrinkage", "0.01")


@pytest.fixture
def lta(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds each template, and returns its status and its two outputs."""
    monkeypatch.chdir(tmp_path)
    for layout in ALL_LAYOUTS:
        assert cli.main(["template", layout, "--output", f"{layout}.csv"]) == 0

    def run(*words):
        return cli.main(words), *capsys.readouterr()

    return run


def test_alone_it_serves_the_dashboard(monkeypatch):
    calls = []
    monkeypatch.setattr(cli, "serve", lambda *arguments: calls.append(arguments))
    assert cli.main([]) == cli.main(["--port", "8600", "--no-browser"]) == 0
    assert calls == [(None, "127.0.0.1", True, None), (8600, "127.0.0.1", False, None)]


def test_help_is_light_and_offers_every_layout():
    code = "import sys, ltacore.command.cli as c; c._parser().format_help(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(cli._parser().parse_args(["template", layout]) for layout in ALL_LAYOUTS)


def test_fit_and_predict_bags(lta, tmp_path):
    status, out, _ = lta("fit", "list.csv", "--target", "result", "--output", "model.json")
    assert status == 0 and "20 bags of 2 to 3 members from 5 constituents" in out and "Orness: 0.2" in out
    assert out.index("  Eli") < out.index("  Cy") < out.index("  Ana")
    (tmp_path / "new.csv").write_text("members\nAna|Di\n=Zed\n")
    status, out, err = lta("predict", "model.json", "new.csv")
    frame = pd.read_csv(io.StringIO(out))
    assert status == 0 and list(frame) == ["members", "prediction"] and "“=Zed”" in err
    assert frame["members"].tolist() == ["Ana|Di", "'=Zed"] and frame["prediction"][0] == pytest.approx(3.2, abs=0.1)
    assert lta("predict", "model.json", "new.csv", "--intervals")[1].startswith("members,prediction,low,high,note\n")


def test_the_four_layouts_give_one_model(lta):
    models = []
    for layout in ("list", "long", "slots", "indicators"):
        assert lta("fit", f"{layout}.csv", "--output", "model.json", *QUICK)[0] == 0
        models.append(load_model("model.json"))
    assert all(model.scores_.equals(models[0].scores_) for model in models)


@pytest.mark.parametrize("layout", ["counts", "shares"])
def test_amounts_can_be_fitted(lta, layout):
    assert lta("fit", f"{layout}.csv", "--layout", layout, "--output", "model.json", *QUICK)[0] == 0
    assert load_model("model.json").scores_.is_monotonic_increasing


def test_fit_check_and_export_measures(lta):
    status, out, _ = lta("fit", "measures.csv", "--output", "model.json", "--check")
    words = {line.split()[0]: line.split()[-1] for line in out.splitlines() if line.endswith(("rises", "falls"))}
    assert status == 0 and words == {"speed": "rises", "errors": "falls"} and "Cross-validation" in out
    predicted = pd.read_csv(io.StringIO(lta("predict", "model.json", "measures.csv")[1]))
    database = sqlite3.connect(":memory:")
    pd.read_csv("measures.csv").to_sql("data", database)
    queried = pd.read_sql(lta("export", "model.json", "--to", "sql")[1], database)
    database.close()
    assert queried["prediction"].tolist() == pytest.approx(predicted["prediction"].tolist())
    assert lta("export", "model.json", "--to", "xlsx", "--output", "model.xlsx")[0] == 0
    assert len(pd.read_excel("model.xlsx", sheet_name=None, engine="openpyxl")) > 1


def test_flags_reach_the_reader_and_the_model(lta, tmp_path):
    flags = ["--exclude", "Speed", "--rising", "ERRORS", "--degree", "1", "--knots", "2", "--no-intervals"]
    assert lta("fit", "measures.csv", "--output", "model.json", *flags)[0] == 0
    model = load_model("model.json")
    assert model.directions_.to_dict() == {"errors": "rising"}
    assert (model.degree, model.n_knots, model.has_intervals_) == (1, 2, False)
    (tmp_path / "people.csv").write_text("who,years\nAna,2\nBo,4\nCy,5\nDi,7\nEli,9\nNew,8\n")
    assert lta("fit", "list.csv", "--output", "model.json", "--properties", "people.csv", *QUICK)[0] == 0
    assert load_model("model.json").predict([["New", "New"]])[0] > 7
    (tmp_path / "marks.txt").write_text("marks:final\n" + "".join(f"{i} {9 - i} 5:{max(i, 9 - i)}\n" for i in range(9)))
    status, out, _ = lta("fit", "marks.txt", "--separator", ":", "--member-separator", "space", "--given-scores")
    assert status == 0 and "given scores" in out and "Not saved" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit nothing.csv", "Cannot read “nothing.csv”"),
        ("fit .", "Cannot read"),
        ("fit list.csv --target mark", "no column named “mark”"),
        ("fit list.csv --output list.csv", "also an input"),
        ("fit list.csv --output no/model.json", "folder that exists"),
        ("fit list.csv --degree 2", "--degree does not apply"),
        ("fit list.csv --knots many", "knots"),
        ("fit list.csv --paper", "0"),
        ("fit list.csv --seed -1", "--seed"),
        ("fit measures.csv --rising speed --falling speed", "both rising and falling"),
        ("fit", "FILE"),
        pytest.param(f"fit {'n' * 300}", "too long", id="long input"),
        pytest.param(f"fit list.csv --output {'n' * 300}", "too long", id="long output"),
        ("fit measures.csv --ordered low,high", "must name the column"),
        ("fit measures.csv --missing errors=0,1,2,3,4,5 --no-gaps --columns errors", "--allow-drops"),
        ("predict list.csv list.csv", "model"),
        ("export model.json --to xlsx", "--output"),
        ("template list --output long.csv", "exists"),
        ("study nothing", "no study"),
        ("frobnicate", "invalid choice"),
    ],
)
def test_bad_input_gives_status_2_and_one_line(lta, tmp_path, words, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = lta(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_control_characters_do_not_reach_the_terminal(lta, tmp_path):
    (tmp_path / "list.csv").write_bytes((tmp_path / "list.csv").read_bytes().replace(b"Ana", b"\x1b[2JAna"))
    out = lta("fit", "list.csv", *QUICK)[1]
    assert "\x1b" not in out and "\\x1b[2JAna" in out


def test_a_closed_pipe_and_a_plain_locale_lose_nothing(lta):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-c", "import sys, ltacore.command.cli as c; sys.exit(c.main())"]
    done = subprocess.run(
        [*command, "fit", "measures.csv", "--output", "model.json"],
        stdout=writing,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONUNBUFFERED": "1"},
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    assert list(load_model("model.json").weights_.index) == ["speed", "errors"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_output_is_a_message():
    command = [sys.executable, "-c", "import sys, ltacore.command.cli as c; sys.exit(c.main())", "template", "list"]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1) and b"No space left" in done.stderr


def test_studies_are_listed(lta):
    from ltacore.studies.catalogue import STUDIES

    assert [line.split()[0] for line in lta("study")[1].splitlines()] == list(STUDIES)


def test_an_export_says_where_it_cannot_follow_the_reading(lta):
    table = pd.read_csv("measures.csv").assign(lap=[f"7:{10 + row * 7 % 40}" for row in range(20)])
    Path("laps.csv").write_text("Laps\n\n" + table.to_csv(index=False))
    assert lta("fit", "laps.csv", "--columns", "speed,errors,lap", "--output", "model.json")[0] == 0
    _, query, warnings = lta("export", "model.json", "--to", "sql")
    assert "A database may take 7:44 in “lap”" in warnings and "Warning" not in query and "line 3" not in warnings
    assert "names are on line 3" in lta("export", "model.json", "--to", "sql", "--try-on", "laps.csv")[2]
    assert "which lacks “lap”" in lta("export", "model.json", "--to", "sql", "--try-on", "measures.csv")[2]
    assert "A spreadsheet may take 7:44" in lta("export", "model.json", "--to", "xlsx", "--output", "laps.xlsx")[2]
