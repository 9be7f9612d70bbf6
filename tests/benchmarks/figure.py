"""A measured figure beside its target, and the gauges behind the ratios."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def __str__(self):
        bounds = [
            f"{sign} {bound:g}" for sign, bound in (("≥", self.at_least), ("≤", self.at_most)) if bound is not None
        ]
        met = (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )
        mark = "" if not bounds else "met" if met else "MISSED"
        return f"{self.name:<72} {self.value:>9.4g}  {', '.join(bounds):<16} {mark:<6} {self.detail}".rstrip()


def timed(work: Callable, repeats: int = 1):
    """The shortest wall time of `work` in seconds, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
