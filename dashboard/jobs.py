"""Work that may take long runs in a thread, so that a slider never waits for it.

Jobs live in the visitor's own session, never in a shared cache. Each slot runs one job at a time: asking for other
work there cancels it, and so does leaving the page for good. Finished jobs are remembered for a while, so going back
to earlier settings costs nothing.
"""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from threading import Event
from typing import Any, Generic, Literal, TypeVar

import streamlit as st

from dashboard.internals import connection_test
from ltacore import progress
from ltacore.errors import InputError

T = TypeVar("T")
Lane = Literal["page", "fit", "check", "trials"]
# Threads for all visitors together. In separate lanes, what a page waits for never queues behind a long automatic fit,
# nor such a fit behind cross-validations, nor those behind the sandbox. docs/reference/serving.md has the numbers.
WORKERS: dict[Lane, int] = {"page": 8, "fit": 4, "check": 4, "trials": 2}
_GRACE_SECONDS = 5.0  # a connection that is back within this time has lost no work
_QUIET_SECONDS = 0.4
_TURN_SECONDS = 0.15  # the least that a job runs between pauses, so that a busy class cannot starve it
_lanes = {lane: ThreadPoolExecutor(count, f"job-{lane}") for lane, count in WORKERS.items()}
_quiet_until = 0.0


class Job(Generic[T]):
    def __init__(self, work: Callable[[], T], lane: Lane, is_wanted: Callable[[], bool]) -> None:
        self.share, self.cancelled = 0.0, False
        self._has_been_awaited = False
        self._is_wanted = is_wanted
        self._awaited, self._resumed = Event(), 0.0
        self._future = _lanes[lane].submit(self._run, work)

    @property
    def done(self) -> bool:
        return self._future.done()

    @property
    def value(self) -> T | None:
        """The result, if the work has succeeded."""
        return self._future.result() if self.done and not self.cancelled and not self._future.exception() else None

    def cancel(self) -> None:
        """Work that has begun stops when it next reports its progress."""
        self.cancelled = True
        self._future.cancel()

    def wait(self, seconds: float) -> bool:
        """Let the work run at full speed for at most so long, and say whether it is done."""
        self._awaited.set()
        if not self.done:
            wait([self._future], seconds)
        self._awaited.clear()
        return self.done

    def wait_once(self, seconds: float) -> None:
        """Only the first run of the page waits, or every click during long work would."""
        if not self._has_been_awaited:
            self._has_been_awaited = True
            self.wait(seconds)

    def result(self, label: str = "") -> T:
        """Wait for the result, with a progress bar if it takes a moment. A moved control ends the wait."""
        if not self.wait(0.5):
            place = st.empty()
            while not self.done:
                place.progress(min(self.share, 1.0), label)
                self.wait(0.3)
            place.empty()
        if self.cancelled:
            st.stop()  # a newer run of the page has taken over
        return self._future.result()

    def ready(self, label: str) -> bool:
        """Whether it is done. If not, it is followed."""
        if not (done := self.done):
            self.follow(label)
        return done

    @st.fragment(run_every=0.5)
    def follow(self, label: str) -> None:
        """Show its progress without holding up the page, and draw the page again once it is done."""
        if self.done:
            st.rerun()
        st.progress(min(self.share, 1.0), label)

    def _run(self, work: Callable[[], T]) -> T:
        try:
            self._stop_if_unwanted()
            with progress.watch(self._listen):
                return work()
        except Exception:
            raise
        except BaseException as error:
            # Such as a panic in a compiled library. Raised in the page's thread, it would end that without a word.
            raise InputError(f"The work broke off ({type(error).__name__}). The file may be damaged.") from error

    def _listen(self, share: float) -> None:
        self.share = share
        # Python runs one thread at a time, so background work stands aside while a page is being drawn.
        now = time.monotonic()
        if now < _quiet_until and now > self._resumed + _TURN_SECONDS and not self._awaited.wait(_quiet_until - now):
            self._resumed = time.monotonic()
        self._stop_if_unwanted()

    def _stop_if_unwanted(self) -> None:
        if self.cancelled or not self._is_wanted():
            self.cancelled = True
            raise CancelledError


def _presence() -> Callable[[], bool]:
    """A test of whether this run's visitor is still there, which another thread can make later."""
    is_connected, last_seen = connection_test(), time.monotonic()

    def is_there() -> bool:
        nonlocal last_seen
        if is_connected():
            last_seen = time.monotonic()
        return time.monotonic() - last_seen < _GRACE_SECONDS

    return is_there


def make_way() -> None:
    """Pause background work for as long as a page takes to draw."""
    global _quiet_until
    _quiet_until = time.monotonic() + _QUIET_SECONDS


def start(slot: str, key: Hashable, work: Callable[[], T], remember: int = 1, lane: Lane = "page") -> Job[T]:
    """The job that does the work identified by `key`, started now unless the slot holds it."""
    held: dict[Hashable, Job[T]] = st.session_state.setdefault("jobs", {}).setdefault(slot, {})
    job = held.pop(key, None)
    if job is None or job.cancelled:
        job = Job(work, lane, _presence())
    others = list(held)
    for age, other in enumerate(reversed(others), start=1):
        if age >= remember or not held[other].done:
            held.pop(other).cancel()
    held[key] = job
    return job


def results(slot: str) -> dict[Hashable, Any]:
    """What the slot's jobs have found, by key, the latest last."""
    held = st.session_state.get("jobs", {}).get(slot, {})
    return {key: job.value for key, job in held.items() if job.value is not None}


def once(slot: str, key: Hashable, work: Callable[[], T], label: str = "") -> T:
    """The result of work that the page needs now, and again while `key` stays the same."""
    return start(slot, key, work).result(label)


def drop(prefix: str) -> None:
    """Cancel and forget the jobs of all slots that start with `prefix`."""
    slots = st.session_state.get("jobs", {})
    for slot in [slot for slot in slots if slot.startswith(prefix)]:
        for job in slots.pop(slot).values():
            job.cancel()
