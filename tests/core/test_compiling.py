"""The cache of the compiled sampler, and who waits for it."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ltacore import progress
from ltacore.core import compiling

CORE = Path(compiling.__file__).parent


def test_the_caches_name_changes_with_any_file_that_is_compiled_into_it(tmp_path, monkeypatch):
    shutil.copytree(CORE, tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(compiling, "__file__", str(tmp_path / "core" / "compiling.py"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    folders = {compiling.cache_folder.__wrapped__()}
    for name in ("compiled/student.py", "flat.py"):
        (tmp_path / "core" / name).write_text("", "utf-8")
        folders.add(compiling.cache_folder.__wrapped__())
    assert len(folders) == 3 and all(folder.is_relative_to(tmp_path / "cache") for folder in folders)


def test_compiled_code_reads_no_file_that_the_caches_name_ignores():
    nodes = [node for file in (CORE / "compiled").glob("*.py") for node in ast.walk(ast.parse(file.read_text("utf-8")))]
    names = {f"{node.module}.{name.name}" for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names}
    assert {name.split(".")[2] for name in names if name.startswith("ltacore")} == {"compiled", "compiling", "flat"}


def test_there_is_no_cache_where_none_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    assert compiling.cache_folder.__wrapped__() is None


def test_a_wait_for_the_compiler_can_be_cancelled(monkeypatch):
    def listen(share):
        raise KeyboardInterrupt

    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as slow:
        monkeypatch.setattr(compiling, "start", lambda: slow)
        with pytest.raises(KeyboardInterrupt), progress.watch(listen):
            compiling.wait()


def test_sliders_predictions_and_saved_models_never_import_the_compiler(tmp_path):
    script = """
import sys, ltacore
bags = [["a", "b"], ["b", "c", "d"], ["a", "d"], ["c"]] * 5
model = ltacore.LatentOWA(gamma=0.01, intervals=True).fit(bags, range(20))
model.save(sys.argv[1])
ltacore.verdict(ltacore.load_model(sys.argv[1])), model.predict_intervals(bags)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script, tmp_path / "model.json"], check=True)
