"""Progress of long work, without an argument threaded through every function.

Work loops over `steps(...)`; loops may nest. A caller who wants to know wraps the call in `watch(...)`, and may
cancel the work by raising from its listener.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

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
