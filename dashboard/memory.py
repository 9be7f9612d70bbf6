"""Where a visitor's sources lie: on a desk for each page, in the tab's session and again on the server's shelf.

The shelf is what a browser gets back after a reload or a sleep. It holds no fitted model. A browser is known by a
random cookie, so an address never leads to anyone's data.
"""

import re
import secrets
import time
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import streamlit as st

from dashboard import jobs

if TYPE_CHECKING:  # Learn sets the cookie too, and must not wait for the reader
    from dashboard.source import Source

# docs/reference/serving.md states these two.
KEPT_SECONDS = 2 * 3600
MOST_BYTES = 1_000_000_000
_SETTINGS_BYTES = 100_000  # what a source counts for without its files, so that the number of browsers is bounded too
_BEAT_SECONDS = 60
_COOKIE = "lta_browser"
_COOKIE_SECONDS = 30 * 86400  # it is set at each visit, and must outlast a tab that stays open
# Tabs that a new browser opens at the same moment get a name each. The later one reloads, once, to take the other's.
_SET_COOKIE = """<script>{{
const earlier = document.cookie.match(/{cookie}=(\\w+)/)?.[1] ?? "{name}"
if (earlier !== "{name}" && earlier !== sessionStorage.{cookie}) {{
    sessionStorage.{cookie} = earlier
    location.reload()
}} else document.cookie = "{cookie}={name}; max-age={seconds}; path=/; samesite=strict"
}}</script>"""

# A page's sources by their slots, with the one on screen last. Only a source of the same slot displaces another.
Desk = dict[str, "Source"]


@dataclass(eq=False)
class Browser:
    name: str
    desks: dict[str, Desk] = field(default_factory=dict)  # by family. Other threads read it, so a change replaces it
    seen: float = 0.0
    times_forgotten: int = 0

    @property
    def size(self) -> int:
        return sum(source.size + _SETTINGS_BYTES for desk in self.desks.values() for source in desk.values())


class Shelf:
    """All browsers' desks, for a limited time and in a limited space."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[str, Browser] = {}  # the longest away come first
        # Open tabs go on sharing one record after it has left the shelf, so that one can make the others forget.
        self._known: WeakValueDictionary[str, Browser] = WeakValueDictionary()

    def find(self, name: str) -> Browser:
        with self._lock:
            return self._known.setdefault(name, Browser(name))

    def put(self, browser: Browser, **desks: Desk) -> None:
        with self._lock:
            browser.desks, browser.seen = browser.desks | desks, time.time()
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
                self._kept.pop(browser.name).desks = {}

    def forget(self, browser: Browser) -> None:
        with self._lock:
            browser.desks = {}
            browser.times_forgotten += 1


def _sweep_for_ever(shelf: Shelf) -> None:
    while True:
        time.sleep(_BEAT_SECONDS)
        shelf.sweep()


_shelf = Shelf()
Thread(target=_sweep_for_ever, args=(_shelf,), name="sweeper", daemon=True).start()


def desk(family: str) -> Desk:
    """A page that is new to this session gets what the browser last had on it."""
    desks = st.session_state.setdefault("desks", {})
    if family not in desks:
        desks[family] = {slot: source.copy() for slot, source in _browser().desks.get(family, {}).items()}
    return desks[family]


def show(source: "Source") -> None:
    """Put a source on top of its page's desk, here and on the shelf, where other tabs' sources stay as they are."""
    _replace(source.family, source.slot, {source.slot: source})


def remove(source: "Source") -> None:
    _replace(source.family, source.slot, {})


def _replace(family: str, slot: str, new: Desk) -> None:
    browser, own = _browser(), desk(family)
    own.pop(slot, None)
    own |= new
    others = {name: source for name, source in browser.desks.get(family, {}).items() if name != slot}
    if st.session_state["times_forgotten"] == browser.times_forgotten:
        _shelf.put(browser, **{family: others | new})
    if (size := browser.size) != st.session_state.get("kept_size"):
        st.session_state["kept_size"] = size
        _shelf.sweep()


def forget() -> None:
    """Clear the shelf of this browser. Each of its tabs clears itself when it next runs."""
    _shelf.forget(_browser())


def obey_forgetting() -> None:
    """Clear this session if any of the browser's tabs has asked for that. Call this before all else on a page."""
    browser = _browser()
    if st.session_state["times_forgotten"] != browser.times_forgotten:
        jobs.drop("")
        st.session_state.clear()
        # It is no new session, whose address would be opened again.
        st.session_state.update(browser=browser, times_forgotten=browser.times_forgotten, first_page=None)
        st.toast("Your tables and settings are forgotten.")


def browser_name() -> str:
    return _browser().name


def cookie_script() -> str:
    return _SET_COOKIE.format(cookie=_COOKIE, name=_browser().name, seconds=_COOKIE_SECONDS)


# Only a page with a timer asks to be drawn again when it reconnects. Without one, it would go on showing the widgets
# of a session that has ended.
@st.fragment(run_every=_BEAT_SECONDS)
def stay_in_touch() -> None:
    """Tell the shelf for as long as the page is open."""
    browser = _browser()
    if st.session_state["times_forgotten"] != browser.times_forgotten:
        st.rerun()
    _shelf.put(browser)


def _browser() -> Browser:
    if "browser" not in st.session_state:
        name = str(st.context.cookies.get(_COOKIE))
        st.session_state["browser"] = _shelf.find(name if re.fullmatch("[0-9a-f]{32}", name) else secrets.token_hex(16))
    st.session_state.setdefault("times_forgotten", st.session_state["browser"].times_forgotten)
    return st.session_state["browser"]
