import ast
from graphlib import TopologicalSorter
from pathlib import Path

import ltacore

ROOT = Path(ltacore.__file__).parent


def imported(path):
    """All that a file imports by name, also inside its functions."""
    nodes = (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom))
    return {name for node in nodes for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))}


def test_the_readers_imports_run_one_way():
    graph = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): imported(path)
        for path in (ROOT / "reading").rglob("*.py")
    }
    order = list(TopologicalSorter(graph).static_order())  # a cycle raises
    assert order.index("ltacore.reading.tables") < order.index("ltacore.reading.dataset")
    assert not [name for name in order if name.startswith(("ltacore.workflow", "ltacore.export", "ltacore.model"))]
