"""What a browser gets back after a reload or a sleep: each page's files and settings, but no fitted model.

A browser is known by a random cookie, so an address never leads to anyone's data.
"""

import re
import secrets
import time
from copy import deepcopy
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from dashboard import jobs
from dashboard.source import Source, without_orphans

# docs/serving.md states these two.
KEPT_SECONDS = 2 * 3600
MOST_BYTES = 1_000_000_000
_SETTINGS_BYTES = 100_000  # what a page counts for without its files, so that the number of browsers is bounded too
_BEAT_SECONDS = 60
_COOKIE = "lta_browser"
_COOKIE_SECONDS = 30 * 86400  # it is set at each visit, and must outlast a tab that stays open


@dataclass(eq=False)
class Browser:
    name: str
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)  # by family, its part of the session's state
    seen: float = 0.0
    times_forgotten: int = 0

    @property
    def size(self) -> int:
        values = (value for state in self.pages.values() for value in state.values())
        sources = {value.identity: value for value in values if isinstance(value, Source)}
        return sum(source.size for source in sources.values()) + _SETTINGS_BYTES * len(self.pages)


class Shelf:
    """All browsers' pages, for a limited time and in a limited space."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[str, Browser] = {}  # the longest away come first
        # Open tabs go on sharing one record after it has left the shelf, so that one can make the others forget.
        self._known: WeakValueDictionary[str, Browser] = WeakValueDictionary()

    def find(self, name: str) -> Browser:
        with self._lock:
            return self._known.setdefault(name, Browser(name))

    def put(self, browser: Browser, **pages: dict[str, Any]) -> None:
        with self._lock:
            browser.pages, browser.seen = browser.pages | pages, time.time()
            self._kept.pop(browser.name, None)
            self._kept[browser.name] = browser

    def sweep(self) -> None:
        """Drop what is too old, and then, from the longest away, what there is no room for."""
        with self._lock:
            total = sum(browser.size for browser in self._kept.values())
            for browser in list(self._kept.values()):
                if total <= MOST_BYTES and time.time() - browser.seen < KEPT_SECONDS:
                    break
                total -= browser.size
                self._kept.pop(browser.name).pages = {}

    def forget(self, browser: Browser) -> None:
        with self._lock:
            browser.pages = {}
            browser.times_forgotten += 1


def _sweep_for_ever(shelf: Shelf) -> None:
    while True:
        time.sleep(_BEAT_SECONDS)
        shelf.sweep()


_shelf = Shelf()
Thread(target=_sweep_for_ever, args=(_shelf,), name="sweeper", daemon=True).start()


def restore(family: str) -> None:
    """Give a page that is new to this session what the browser last had on it. Call this before its widgets."""
    browser = _browser()
    if st.session_state.setdefault("times_forgotten", browser.times_forgotten) != browser.times_forgotten:
        jobs.drop("")
        # What is left of the session says that it is no new one, whose address would be opened again.
        for key in st.session_state.keys() - {"browser", "address_read"}:
            del st.session_state[key]
        st.session_state["times_forgotten"] = browser.times_forgotten
        st.toast("Your tables and settings are forgotten.")
    if f"{family}.source" not in st.session_state:
        # A copy, so that two tabs can go their own ways. The files' bytes stay shared.
        st.session_state.update(deepcopy(browser.pages.get(family, {})))


def keep(family: str, afresh: bool = False) -> None:
    """Put the page's state on the shelf: all keys that start with its family's name.

    Unless it is kept `afresh`, it goes on top of what is there, so that a tab with no upload does not erase another's.
    """
    browser = _browser()
    state = {} if afresh else dict(browser.pages.get(family, {}))
    state |= {key: st.session_state[key] for key in map(str, st.session_state) if key.startswith(f"{family}.")}
    if st.session_state["times_forgotten"] == browser.times_forgotten:
        _shelf.put(browser, **{family: without_orphans(state)})
    if (size := browser.size) != st.session_state.get("kept_size"):
        st.session_state["kept_size"] = size
        _shelf.sweep()


def forget() -> None:
    """Clear the shelf of this browser. Each of its tabs clears itself when it next runs."""
    _shelf.forget(_browser())


def stay_in_touch() -> None:
    """Set the cookie, and tell the shelf for as long as the page is open."""
    cookie = f"{_COOKIE}={_browser().name}; max-age={_COOKIE_SECONDS}; path=/; samesite=strict"
    st.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)
    _beat()


# Only a page with a timer asks to be drawn again when it reconnects. Without one, it would go on showing the widgets
# of a session that has ended.
@st.fragment(run_every=_BEAT_SECONDS)
def _beat() -> None:
    browser = _browser()
    if st.session_state.get("times_forgotten") != browser.times_forgotten:
        st.rerun()
    _shelf.put(browser)


def _browser() -> Browser:
    if "browser" not in st.session_state:
        name = str(st.context.cookies.get(_COOKIE))
        st.session_state["browser"] = _shelf.find(name if re.fullmatch("[0-9a-f]{32}", name) else secrets.token_hex(16))
    return st.session_state["browser"]
