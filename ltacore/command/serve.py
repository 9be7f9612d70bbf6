"""Starting the dashboard, perhaps on a file that only one browser may open."""

import json
import os
import secrets
import socket
import sys
import time
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from ltacore.errors import InputError, quote
from ltacore.export.files import read_file
from ltacore.paths import APP_ROOT

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PORTS = range(8501, 8601)


@dataclass(frozen=True)
class Opening:
    """A table or a model to open on. A table may come with keywords of `read_data`, and with a `model` fitted to it."""

    name: str
    content: bytes
    roles: dict[str, Any] = field(default_factory=dict)
    model: bytes = b""

    @classmethod
    def of_file(cls, path: Path) -> "Opening":
        return cls(path.name, read_file(path))

    def piped(self) -> bytes:
        """What `serve_parent` reads."""
        header = json.dumps([self.name, self.roles, len(self.content), len(self.model)])
        return f"{header}\n".encode() + self.content + self.model


_openings: dict[str, Opening] = {}  # by the secret in its link
_owners: dict[str, str] = {}


def claim(secret: str, browser: str) -> Opening | None:
    """The first browser to follow the link owns it. To any other it is worth nothing."""
    return _openings[secret] if secret in _openings and _owners.setdefault(secret, browser) == browser else None


def serve(
    port: int | None = None, address: str = LOOPBACK[0], open_browser: bool = True, opening: Opening | None = None
) -> None:
    """Run the dashboard until it is interrupted. Without a port, it takes the first free one from 8501."""
    # Idle BLAS threads spin, and would take a core from the browser or from other visitors.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path.insert(0, str(APP_ROOT))
    flags = [f"--server.address={address}"]
    if opening:
        port, secret = _free_port(address, port), secrets.token_hex(16)
        _openings[secret] = opening
        Thread(target=_announce, args=(address, port, secret, open_browser), daemon=True).start()
        flags.append("--logger.hideWelcomeMessage=true")
    if port is not None:
        flags.append(f"--server.port={port}")
    if opening or not open_browser:
        flags.append("--server.headless=true")
    if address in LOOPBACK:
        flags += [f"--server.allowedHosts={host}" for host in LOOPBACK]
    import_module("dashboard.internals").run_server(str(APP_ROOT / "dashboard" / "app.py"), flags)


def serve_parent() -> None:
    """Serve what `show` pipes in, so that no file holds it. The pipe closes when that program ends, however it does."""
    pipe = sys.stdin.buffer
    name, roles, content_bytes, model_bytes = json.loads(pipe.readline())
    opening = Opening(name, pipe.read(content_bytes), roles, pipe.read(model_bytes))

    def end_with_parent() -> None:
        os.read(pipe.fileno(), 1)
        os._exit(0)

    Thread(target=end_with_parent, daemon=True).start()
    serve(open_browser=False, opening=opening)


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else _PORTS:
        with suppress(OSError), socket.create_server((address, port), family=family):
            return port
    raise InputError(f"Cannot listen on {quote(address)}, on {f'port {wanted}' if wanted else 'any port from 8501'}.")


def _announce(address: str, port: int, secret: str, open_browser: bool) -> None:
    """Give the link once it leads somewhere."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    while True:
        with suppress(OSError), socket.create_connection((host, port)):
            break
        time.sleep(0.05)
    link = f"http://{f'[{host}]' if ':' in host else host}:{port}/?open={secret}"
    print(f"The first browser to follow this link gets your file: {link}", flush=True)
    if open_browser:
        webbrowser.open(link)
