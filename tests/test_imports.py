"""Imports run one way, also those inside functions."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import ltacore

ROOT = Path(__file__).parents[1]
# The folders and single modules of the package. Each imports only those of the layers before its own.
LAYERS = [
    {"errors", "formatting", "paths", "progress", "roles", "threads", "words"},
    {"limits", "display"},
    {"checks"},
    {"core"},
    {"export", "targets"},
    {"model"},
    {"table_model"},
    {"bags", "measures", "criteria"},
    {"matches"},
    {"reading"},
    {"evaluation"},
    {"charts"},
    {"workflow"},
    {"studies"},
    {"command"},
    {"dashboard"},
]
LAYER_OF = {folder: number for number, layer in enumerate(LAYERS) for folder in layer}


def imported(path):
    """Each module that a file imports, and each name in it, which may be a module too."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names |= {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
    return names


def folder_of(module):
    return module.removeprefix("ltacore.").split(".")[0]


GRAPH = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): imported(path)
    for package in ("ltacore", "dashboard")
    for path in (ROOT / package).rglob("*.py")
}
FOLDERS = sorted(set(map(folder_of, GRAPH)) - {"__init__"})


def imports_of(folder):
    return {(module, name) for module, names in GRAPH.items() if folder_of(module) == folder for name in names}


def test_no_module_is_part_of_a_cycle():
    order = list(TopologicalSorter(GRAPH).static_order())  # a cycle raises
    assert order.index("ltacore.roles") < order.index("ltacore.model") < order.index("ltacore.bags.latent")


def test_every_folder_has_its_layer():
    assert set(FOLDERS) == set(LAYER_OF)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_those_before_it(folder):
    barred = {other for other in FOLDERS if other != folder and LAYER_OF[other] >= LAYER_OF[folder]}
    barred |= {"measures", "criteria"} if folder == "matches" else set()
    # The package's public names come from all layers, so only the last ones may use them.
    barred |= set() if LAYER_OF[folder] >= LAYER_OF["workflow"] else set(ltacore.__all__)
    ours = [(module, name) for module, name in imports_of(folder) if name.startswith(("ltacore.", "dashboard"))]
    assert not sorted(f"{module} imports {name}" for module, name in ours if folder_of(name) in barred)


@pytest.mark.parametrize(
    ("library", "users"), [("streamlit", {"command", "dashboard"}), ("plotly", {"charts", "dashboard"})]
)
def test_the_models_need_no_library_of_the_page(library, users):
    assert {
        folder for folder in FOLDERS if any(name.split(".")[0] == library for _, name in imports_of(folder))
    } <= users
