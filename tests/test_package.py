"""What an installed copy holds, and how its layers depend on each other."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **options).stdout


def test_the_computation_imports_neither_streamlit_nor_plotly():
    code = """
import pkgutil, sys, ltacore
for module in pkgutil.walk_packages(ltacore.__path__, "ltacore."):
    if not module.name.startswith("ltacore.charts."):
        __import__(module.name)
print(sorted({"streamlit", "plotly", "dashboard"} & set(sys.modules)))"""
    assert python(code).strip() == "[]"


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the wheel")
def test_the_wheel_shows_a_fitted_example_from_any_folder(tmp_path):
    subprocess.run(["uv", "build", "--wheel", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.partition("/")[0].partition("-")[0] for name in wheel.namelist()} == {"ltacore"}
        assert "ltacore/_app/dashboard/.streamlit/config.toml" in wheel.namelist()
        assert {f"ltacore/_app/dashboard/drag/drag.{kind}" for kind in ("js", "css")} <= set(wheel.namelist())
        wheel.extractall(tmp_path / "installed")
    code = """
import sys
from streamlit.testing.v1 import AppTest
from ltacore.paths import APP_ROOT
sys.path.insert(0, str(APP_ROOT))
app = AppTest.from_file(str(APP_ROOT / "dashboard" / "app.py"), default_timeout=60).run()
print(APP_ROOT.name, len(app.exception), len(app.get("plotly_chart")))"""
    assert (
        python(code, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")}).strip() == "_app 0 3"
    )
