"""Starting the dashboard."""

import os
import sys

from ltacore.paths import APP_ROOT

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def serve(port: int | None = None, address: str = LOOPBACK[0], open_browser: bool = True) -> None:
    """Run the dashboard until it is interrupted. Without a port, it takes the first free one from 8501."""
    from streamlit import net_util
    from streamlit.web import cli

    # Streamlit would ask an outside service for this machine's address, for its welcome message and whenever a page
    # of another origin connects. No option turns off both.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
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
    cli.main(["run", str(APP_ROOT / "dashboard" / "app.py"), *flags], prog_name="lta")
