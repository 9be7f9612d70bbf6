"""The `lta` command."""

import argparse
from collections.abc import Sequence

from ltacore.serve import LOOPBACK, serve


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="lta", description="Learn how parts combine into a whole.")
    parser.add_argument("command", nargs="?", choices=["serve"])
    parser.add_argument("--port", type=int)
    parser.add_argument("--address", default=LOOPBACK[0])
    parser.add_argument("--no-browser", action="store_true")
    arguments = parser.parse_args(argv)
    serve(arguments.port, arguments.address, not arguments.no_browser)
    return 0
