"""Progress of long work, without an argument threaded through every function.

Work loops over `steps(...)`; loops may nest. A caller who wants to know wraps the call in `watch(...)`, and may
cancel the work by raising from its listener.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TextIO, TypeVar

T = TypeVar("T")
Listener = Callable[[float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def watch(listener: Listener) -> Iterator[None]:
    """Call `listener` with the share of the enclosed work that is done. The share never falls."""
    furthest = 0.0

    def listen(share: float) -> None:
        nonlocal furthest
        furthest = max(furthest, share)
        listener(furthest)

    token = _listener.set(listen)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part(start: float, end: float) -> Iterator[None]:
    """Count the enclosed work as the stretch from `start` to `end` of the work around it."""
    outer = _listener.get()
    if outer is None:
        yield
        return
    outer(start)
    inner = lambda share: outer(start + share * (end - start))  # noqa: E731
    _listener.set(inner)
    try:
        yield
    finally:
        # An abandoned loop is closed late, when its listener may no longer be the current one.
        if _listener.get() is inner:
            _listener.set(outer)


def report(share: float) -> None:
    """Say how much is done of work that has no steps."""
    if listener := _listener.get():
        listener(share)


def steps(items: Iterable[T], total: int | None = None) -> Iterator[T]:
    """Yield the items, each as an equal part of the work. `total` is needed only if they have no length."""
    count = len(items) if isinstance(items, Sized) else total or 1
    for done, item in enumerate(items):
        with part(done / count, (done + 1) / count):
            yield item


@contextmanager
def bar(label: str, file: TextIO) -> Iterator[None]:
    """A bar, once the enclosed work has taken a while. A log gets few updates, and a screen many."""
    from tqdm import tqdm

    pace = 0.2 if file.isatty() or _in_notebook() else 5
    options = {"delay": max(pace, 1), "mininterval": pace, "miniters": 0, "leave": False, "file": file}
    with (
        tqdm(desc=label, total=1, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}", **options) as drawn,
        watch(lambda share: drawn.update(min(share, 1) - drawn.n)),
    ):
        yield


@contextmanager
def in_notebooks(label: str) -> Iterator[None]:
    """A `bar` in Jupyter, unless the work is part of other work that is being watched. Also a decorator."""
    with bar(label, sys.stdout) if _in_notebook() and _listener.get() is None else nullcontext():
        yield


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")
