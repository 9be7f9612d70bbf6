"""Starting the dashboard."""

import os
import sys
from importlib import import_module

from ltacore.paths import APP_ROOT

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def serve(port: int | None = None, address: str = LOOPBACK[0], open_browser: bool = True) -> None:
    """Run the dashboard until it is interrupted. Without a port, it takes the first free one from 8501."""
    # Idle BLAS threads spin, and would take a core from the browser or from other visitors.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path.insert(0, str(APP_ROOT))
    flags = [f"--server.address={address}"]
    if port is not None:
        flags.append(f"--server.port={port}")
    if not open_browser:
        flags.append("--server.headless=true")
    if address in LOOPBACK:
        flags += [f"--server.allowedHosts={host}" for host in LOOPBACK]
    import_module("dashboard.internals").run_server(str(APP_ROOT / "dashboard" / "app.py"), flags)
