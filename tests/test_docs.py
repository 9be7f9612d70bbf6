"""The manual's examples run, and what it points to exists."""

import doctest
import re
import shlex
from importlib import import_module

import pytest

import ltacore
from ltacore.command.cli import main
from tests.manual import PAGES, ROOT, unlisted

GUIDE = ROOT / "docs" / "guide"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def links(page):
    """The files that a page leads to, each with its anchor or ""."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
        assert names["model"].converged_


def test_the_commands_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = blocks(GUIDE / "sharing.md", "sh")[0].splitlines()
    assert [main(shlex.split(line)[1:]) for line in lines] == [0] * len(lines)
    assert "prediction,low,high" in capsys.readouterr().out


@pytest.mark.parametrize("module", ["ltacore.bags.latent", "ltacore.bags.given", "ltacore.matches.estimator"])
def test_docstring_examples_hold(module):
    outcome = doctest.testmod(import_module(module))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", [*PAGES, ROOT / "data" / "README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_to_files_and_headings(page):
    for target, anchor in links(page):
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{target.name}#{anchor}"


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}
    assert set(GUIDE.glob("pictures/*")) <= {target for page in PAGES for target, _ in links(page)}


def test_the_source_names_only_pages_that_exist():
    for file in (file for folder in ("ltacore", "dashboard", "tests") for file in (ROOT / folder).rglob("*.py")):
        for path in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8")):
            assert (ROOT / path).exists(), f"{file.name}: {path}"


def test_the_controls_that_the_guide_sets_in_bold_are_in_the_dashboard():
    source = "".join(file.read_text("utf-8") for file in (ROOT / "dashboard").rglob("*.py"))
    guide = " ".join(word for page in GUIDE.glob("*.md") for word in page.read_text("utf-8").split())
    labels = set(re.findall(r"\*\*([^*`]+)\*\*", guide))
    assert len(labels) > 40 and {label for label in labels if label not in source} == set()


def test_every_public_name_is_in_the_manual():
    names = set(ltacore.__all__)
    for name in ltacore.__all__:
        for base in getattr(getattr(ltacore, name), "__mro__", ()):
            names |= set(vars(base)) if base.__module__.startswith("ltacore") else set()
    assert unlisted(name for name in names if not name.startswith(("_", "set_"))) == []
