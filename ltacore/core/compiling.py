"""Getting the sampler compiled. That happens once for each installation, in a process of its own, into a cache.

This module does not import numba, so whatever runs no chain never waits for it.
"""

import hashlib
import logging
import os
import subprocess
import sys
import time
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from threading import Lock

from platformdirs import user_cache_path

from ltacore import progress

_ROUNDS = "ltacore.core.compiled.rounds"  # importing it compiles it, or loads it from the cache
_USUAL_SECONDS = 20  # the progress bar is half full by then
_starting = Lock()


@cache
def cache_folder() -> Path | None:
    """It is named after all the compiled source, since numba misses edits outside the file of a cached function.

    None where it cannot be written. Each process then compiles for itself.
    """
    here = Path(__file__).parent
    files = [here / "flat.py", *sorted((here / "compiled").glob("*.py"))]
    stamps = [sys.version, version("numba"), *((str(file), file.stat().st_mtime, file.read_bytes()) for file in files)]
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path()) / "ltacore"
    folder = root / hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def is_ready() -> bool:
    """Whether a chain can start without waiting for the compiler."""
    folder = cache_folder()
    return hasattr(sys.modules.get(_ROUNDS), "advance") or bool(folder and any(folder.rglob("*.nbc")))


def start() -> subprocess.Popen | None:
    """The process that is compiling, if one is needed."""
    with _starting:
        return None if is_ready() or not cache_folder() else _compiler()


def wait() -> None:
    """Return once the sampler is loaded. Progress is reported meanwhile, so the wait can be cancelled."""
    if process := start():
        began = time.monotonic()
        while process.poll() is None:
            waited = time.monotonic() - began
            progress.report(waited / (waited + _USUAL_SECONDS))
            time.sleep(0.05)
    import_module(_ROUNDS)


@cache
def _compiler() -> subprocess.Popen:
    logging.getLogger("ltacore").warning("Compiling the sampler. This happens once, and takes up to a minute.")
    quiet, paths = subprocess.DEVNULL, {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=os.environ | paths)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # a slider goes first
    import_module(_ROUNDS)
