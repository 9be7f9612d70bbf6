"""Driving the fitting pages without a browser, and two small simulated tables to upload."""

import json
from concurrent.futures import Future
from functools import partial

import pandas as pd
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from dashboard import jobs
from dashboard.navigation import FAMILIES
from dashboard.source import Source
from ltacore.paths import APP_ROOT
from tests.bags.tables import simulate

BAGS, Y, _ = simulate(rows=40, names=6, sizes=(2, 3), noise=0.02)
TEAMS = pd.DataFrame({"team": map("|".join, BAGS), "result": Y.clip(0, 1).round(3)})
MEASURES = pd.DataFrame({"speed": Y.round(3), "errors": range(40, 0, -1)}).eval("grade = speed * 9 - errors / 20")


def plain(markdown):
    return markdown.replace("\\", "").replace("\u2060", "")


class OnRequest(list):
    """Stands in for the threads that check a model in the background, so that a test pays only for checks it reads."""

    def submit(self, work, *arguments):
        self.append((future := Future(), partial(work, *arguments)))
        return future

    def run(self):
        while self:
            future, work = self.pop(0)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)


class Visit:
    """One session. Settings that AppTest cannot click are put in the session, and again for each run."""

    def __init__(self, family, address=None, after=None):
        """With `after`, it is a new session of that visit's browser."""
        self.state, self._has_run = {}, False
        self._app = AppTest.from_file(APP_ROOT / "dashboard" / "app.py", default_timeout=120)
        self._app._page_hash = calc_hash(family)
        self._app.query_params.update(address or {})
        if after:
            self._app.session_state["browser"] = after.app.session_state["browser"]
        if after or address:
            self.run()

    @property
    def family(self):
        """The page on screen."""
        shown = self._app._page_hash or self._app._finished_page_script_hash
        return next(family for family in FAMILIES if calc_hash(family) == shown)

    @property
    def app(self):
        if not self._has_run:
            self.run()
        return self._app

    def run(self, mode=None, **state):
        self.state |= state
        if not self._has_run:
            self._has_run = True
            assert not self._app.run().exception
            if not (mode or state):
                return self
        if mode:
            self.widget("selectbox", "Settings").set_value(mode)
        for name, value in self.state.items():
            self.app.session_state[f"{self.family}.{name}"] = value
        assert not self.app.run().exception
        return self

    def jobs(self):
        return [job for slot in self._app.session_state.get("jobs", {}).values() for job in slot.values()]

    def finish(self):
        """Wait for the work in the background, as the page's progress bars do."""
        self.run()
        # A job may end just after the page was drawn, which then still shows its bar.
        while (waiting := [job for job in self.jobs() if not job.done]) or self.app.get("progress"):
            jobs._lanes["check"].run()
            assert all(job.wait(120) for job in waiting)
            self.run()
        return self

    def widget(self, kind, label):
        return next(widget for widget in self.app.get(kind) if plain(widget.label).startswith(label))

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    def edit(self, table, **state):
        """Edit the one table that has such columns, as a browser would report it."""
        (key,) = (
            each.key
            for each in self.app.session_state["steered"].values()
            if list(getattr(each.table, "columns", ())) == table
        )
        self.app.session_state[key] = {"edited_rows": {}, "added_rows": [], "deleted_rows": []} | state
        return self.run()

    def submit(self, popover, kind, label, value, button):
        """Fill in and send the form in a popover."""
        self.app.session_state[popover] = True
        self.run().widget(kind, label).set_value(value)
        self.app.session_state[popover] = True
        return self.press(button)

    def keep(self, name):
        return self.submit(f"keep.{self.family}", "text_input", "Name of this fit", name, "Keep this fit")

    def press(self, label):
        return self.set("button", label, True)

    def upload(self, content, name="table.csv", box=0):
        data = content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
        if self._has_run:
            self.app.file_uploader[box].upload(name, data, "text/plain")
        else:  # which spares the fit of the opening example
            source = Source(name, data, family=self.family, slot="new")
            self._app.session_state["desks"] = {self.family: {"new": source}}
        return self.run()

    def charts(self):
        specs = [json.loads(chart.proto.spec) for chart in self.app.get("plotly_chart")]
        return {spec["layout"]["title"]["text"]: spec["data"] for spec in specs}

    def words(self, kind):
        return plain(" ".join(element.value for element in self.app.get(kind)))

    def brief(self):
        """What shows of the verdict without a click."""
        alerts = (*self.app.info, *self.app.warning)
        return plain(" ".join(alert.value for alert in alerts if not alert.icon))

    def verdict(self):
        whole = [each.value for each in self.app.markdown if each.value.startswith("- ")]
        return plain(whole[0][2:].replace("\n- ", " ")) if whole else self.brief()

    @property
    def source(self):
        return [*self.app.session_state["desks"][self.family].values()][-1]

    @property
    def mode(self):
        return self.source.settings.mode

    @property
    def address(self):
        return dict(self.app.query_params)
