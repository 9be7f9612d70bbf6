"""Print each measured figure beside its target: `python -m tests.benchmarks [TOPIC ...] [--data FOLDER]`."""

import argparse
import time
from importlib import import_module
from pathlib import Path

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "\ndef run(" in path.read_text("utf-8")
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)}; all by default")
    parser.add_argument("--data", type=Path, help="the real tables, as docs/reference/benchmarks.md lists them")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    for topic in arguments.topics or [topic for topic in TOPICS if topic != "headline"]:  # which only repeats others
        print(f"\n{topic}", flush=True)
        start = time.monotonic()
        for figure in import_module(f"tests.benchmarks.{topic}").run(arguments.data):
            print(f"  {figure}", flush=True)
        print(f"  That took {(time.monotonic() - start) / 60:.1f} minutes.")
