"""Work that may take long runs in a thread, so that a slider never waits for it.

Jobs live in the visitor's own session, never in a shared cache. Each slot runs one job at a time: asking for other
work there cancels it. Finished jobs are remembered for a while, so going back to earlier settings costs nothing.
"""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, wait
from threading import Thread
from typing import Generic, TypeVar

import streamlit as st

from ltacore import progress

T = TypeVar("T")
_QUIET_SECONDS = 0.4
_quiet_until = 0.0


class Job(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.share, self.awaited, self.cancelled = 0.0, False, False
        self.future: Future[T] = Future()
        Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def done(self) -> bool:
        return self.future.done()

    def result(self, label: str = "") -> T:
        """Wait for the result, with a progress bar if it takes a moment. A moved control ends the wait."""
        self.awaited, place = True, st.empty()
        while not wait([self.future], timeout=0.5).done:
            place.progress(min(self.share, 1.0), label)
        place.empty()
        return self.future.result()

    def ready(self, label: str) -> bool:
        """Whether it is done. If not, it is followed."""
        if not (done := self.done):
            self.follow(label)
        return done

    def follow(self, label: str) -> None:
        """Show its progress without holding up the page, and draw the page again once it is done."""
        _follow(self, label)

    def _run(self, work: Callable[[], T]) -> None:
        try:
            with progress.watch(self._listen):
                self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)

    def _listen(self, share: float) -> None:
        self.share = share
        # Python runs one thread at a time, so background work stands aside while a page is being drawn.
        deadline = time.monotonic() + _QUIET_SECONDS
        while not self.awaited and time.monotonic() < min(_quiet_until, deadline):
            time.sleep(0.02)
        if self.cancelled:
            raise CancelledError


def make_way() -> None:
    """Pause background work for as long as a page takes to draw."""
    global _quiet_until
    _quiet_until = time.monotonic() + _QUIET_SECONDS


def start(slot: str, key: Hashable, work: Callable[[], T], remember: int = 1) -> Job[T]:
    """The job that does the work identified by `key`, started now unless the slot holds it."""
    held: dict[Hashable, Job[T]] = st.session_state.setdefault("jobs", {}).setdefault(slot, {})
    job = held.pop(key, None) or Job(work)
    others = list(held)
    for age, other in enumerate(reversed(others), start=1):
        if age >= remember or not held[other].done:
            held.pop(other).cancelled = True
    held[key] = job
    return job


def find(slot: str, key: Hashable) -> Job | None:
    return st.session_state.get("jobs", {}).get(slot, {}).get(key)


def drop(prefix: str) -> None:
    """Cancel and forget the jobs of all slots that start with `prefix`."""
    slots = st.session_state.get("jobs", {})
    for slot in [slot for slot in slots if slot.startswith(prefix)]:
        for job in slots.pop(slot).values():
            job.cancelled = True


@st.fragment(run_every=0.5)
def _follow(job: Job, label: str) -> None:
    if job.done:
        st.rerun()
    st.progress(min(job.share, 1.0), label)
