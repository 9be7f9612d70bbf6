"""The default fit beside the release before the compiled sampler, and the time that compiling takes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import gmean

from ltacore.studies.ensembles import SETS
from tests.benchmarks.figure import Figure, timed

RELEASE = "216b078"
ROOT = Path(__file__).resolve().parents[2]
SIMULATED = ("teams", "league", "doubles", "blends", "gardens", "playlists", "menus")
ENSEMBLES = ("digits", *SETS)


def seconds(root, names):
    command = [sys.executable, "-P", Path(__file__).with_name("release_peer.py"), *names]
    printed = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(root)}, check=True, stdout=subprocess.PIPE)
    return np.loadtxt(printed.stdout.splitlines(), ndmin=2)


def run(data):
    with TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        before, now = (np.median([seconds(root, SIMULATED) for _ in range(3)], axis=0) for root in (folder, ROOT))
        yield from ratios("Simulated examples", before, now, 6)
        # The release uses one core, so two of its fits run side by side.
        with ThreadPoolExecutor(2) as threads:
            before = np.vstack(list(threads.map(lambda name: seconds(folder, [name]), ENSEMBLES)))
        yield from ratios("The 18 ensembles", before, seconds(ROOT, ENSEMBLES), 8)
        command, fresh = [sys.executable, "-m", "ltacore.core.compiling"], os.environ | {"NUMBA_CACHE_DIR": folder}
        took, glass = (
            timed(lambda: subprocess.run(command, env=fresh, check=True))[0],
            before[ENSEMBLES.index("glass"), 0],
        )
        yield Figure("Compiling / the release's fit of glass", took / glass, at_most=0.5, detail=f"{took:.0f} s")


def ratios(tables, before, now, target):
    for column, (fit, least) in enumerate([("the default fit", target), ("a fit within Check", 4)]):
        old, new = gmean(before[:, column]), gmean(now[:, column])
        yield Figure(f"{tables}, {fit}: times faster", old / new, least, detail=f"{new:.2f} s against {old:.2f} s")
