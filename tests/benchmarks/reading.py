"""From a file to a dataset: ten times the rows may cost at most 13 times the time and the memory."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from ltacore.reading.reader import read_data
from ltacore.reading.templates import template
from tests.benchmarks.figure import Figure


def run(data: Path | None) -> Iterator[Figure]:
    cases = [
        ("10 measures, CSV", _measures, 1_000_000, ".csv"),
        ("10 measures, Parquet", _measures, 1_000_000, ".parquet"),
        ("bags of 10 in one cell", _lists, 2_000_000, ".csv"),
        ("one row a member", _long, 2_000_000, ".csv"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, make, rows, suffix in cases:
            path = Path(folder) / f"table{suffix}"
            costs = []
            for count in (rows // 10, rows):
                (csv.write_csv if suffix == ".csv" else parquet.write_table)(make(count), path)
                # A new process each time, as freed memory is kept and would hide the peak.
                runs = (subprocess.check_output([sys.executable, "-m", __name__, path]) for _ in range(2))
                costs.append(min(map(json.loads, runs)))
            (few_seconds, few_bytes), (seconds, size) = costs
            about = f"for {rows:,} rows"
            yield Figure(f"Reading, {name}: time", seconds / few_seconds, at_most=13, detail=f"{seconds:.1f} s {about}")
            yield Figure(
                f"Reading, {name}: memory", size / few_bytes, at_most=13, detail=f"{size / 1e6:.0f} MB {about}"
            )


def _measures(rows):
    values = np.random.default_rng(0).normal(size=(11, rows)).round(5)
    return pa.table(dict(zip([*"abcdefghij", "result"], values, strict=True)))


def _names(count):
    return pa.array([f"m{i}" for i in range(5_000)]).take(np.random.default_rng(0).integers(0, 5_000, count))


def _lists(rows):
    members = pc.binary_join(pa.ListArray.from_arrays(np.arange(0, 10 * rows + 1, 10), _names(10 * rows)), "|")
    return pa.table({"members": members, "result": np.random.default_rng(1).normal(size=rows).round(3)})


def _long(rows):
    teams = np.arange(rows) // 10
    results = np.random.default_rng(1).normal(size=rows).round(3)
    return pa.table({"team": teams, "member": _names(rows), "result": results[teams]})


def _cost(path):
    """The CPU seconds of reading, and the most memory that it adds."""
    first = path.with_name("first.csv")  # so that imports are not counted
    first.write_bytes(template("list"))
    read_data(first)
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def sample():
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    start = time.thread_time()
    read_data(path)
    seconds = time.thread_time() - start
    done.set()
    return seconds, max(sizes) - sizes[0]


if __name__ == "__main__":
    print(json.dumps(_cost(Path(sys.argv[1]))))
