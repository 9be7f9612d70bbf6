"""The manual's examples run, and what it points to exists."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import ltacore
from ltacore.command.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), names)
    assert names["model"].converged_


def test_the_commands_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = blocks(ROOT / "docs" / "command.md", "sh")[0].splitlines()
    assert [main(shlex.split(line)[1:]) for line in lines] == [0] * len(lines)
    assert "prediction,low,high" in capsys.readouterr().out


@pytest.mark.parametrize("module", ["ltacore.bags.latent", "ltacore.bags.given", "ltacore.matches.estimator"])
def test_docstring_examples_hold(module):
    outcome = doctest.testmod(import_module(module))
    assert outcome.attempted and not outcome.failed


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in [*PAGES, ROOT / "data" / "README.md"]:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    assert all(f"docs/{page.name}" in PAGES[0].read_text("utf-8") for page in PAGES[1:])


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    names = set(ltacore.__all__)
    for name in ltacore.__all__:
        for base in getattr(getattr(ltacore, name), "__mro__", ()):
            names |= set(vars(base)) if base.__module__.startswith("ltacore") else set()
    missing = [name for name in names if not name.startswith(("_", "set_")) and not re.search(rf"`{name}\b", manual)]
    assert missing == []
