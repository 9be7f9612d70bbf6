"""Imports run one way, also those inside functions."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ESTIMATORS = ("ltacore.model", "ltacore.bags.latent", "ltacore.bags.model", "ltacore.measures.estimator")


def imported(path):
    nodes = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
    return {name for node in nodes for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))}


GRAPH = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): imported(path)
    for package in ("ltacore", "dashboard")
    for path in (ROOT / package).rglob("*.py")
}


def test_no_module_is_part_of_a_cycle():
    order = list(TopologicalSorter(GRAPH).static_order())  # a cycle raises
    assert order.index("ltacore.roles") < order.index("ltacore.model") < order.index("ltacore.bags.latent")


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("core", tuple(f"ltacore.{name}." for name in ("bags", "measures", "reading", "export", "evaluation"))),
        ("reading", ("ltacore.workflow", "ltacore.export", "ltacore.evaluation", *ESTIMATORS)),
        ("export", ("ltacore.workflow", "ltacore.evaluation", *ESTIMATORS)),
    ],
)
def test_a_lower_layer_knows_no_higher_one(package, barred):
    used = {name for module, names in GRAPH.items() if module.startswith(f"ltacore.{package}.") for name in names}
    assert used and not [name for name in used if name.startswith(barred)]
