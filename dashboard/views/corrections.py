"""A control for every guess about a file. The page's table, its properties and new rows to score all use these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from dashboard.source import File, Source
from dashboard.steering import steer
from ltacore.reading.delimited import SEPARATORS
from ltacore.reading.tables import Table
from ltacore.roles import LAYOUTS, Roles

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "shift-jis", "gb18030")
_OF_THE_LAYOUT: tuple[str, ...] = ("columns", "bag_id", "amount", "amount_kind", "member_separator", "empty_slot")
_OF_THE_LAYOUT += ("opponents", "side", "sides", "role", "slot_roles", "amounts", "standings", "finish", "combine")
_OF_MATCHES = ("target_against", "result", "time", "sets", "periods", "drawn", "byes", "side_names")
# A correction outdates the earlier ones that depended on it.
_OUTDATES = {
    "standings": ("finish", "result", "lower_is_better"),
    "layout": (*_OF_THE_LAYOUT, "allow_drops"),
    "family": (*_OF_THE_LAYOUT, "layout", "allow_drops", "given_scores", *_OF_MATCHES),
    "target": ("labels", "repeats", "allow_drops", "result", "lower_is_better", "sets", "periods", "ranks"),
    "side": ("sides",),
}
# A column can have only one of these roles.
_OF_ONE_COLUMN = ("target", "sample_weight", "bag_id", "amount", "role", "side", "target_against", "time", "ranks")
_OF_SEVERAL_COLUMNS = ("columns", "opponents", "context", "repeats")
_USUAL_CODES = ("-999", "-99", "-1", "0", "99", "999", "9999")
_NARROW = 200


@dataclass(frozen=True)
class Corrections:
    """Draws the controls for one file."""

    file: File

    def set_roles(self, **roles: Any) -> None:
        # A correction to one role must not make the reader guess another family.
        given: dict[str, Any] = (
            {"family": self.file.family} if isinstance(self.file, Source) else {}
        ) | self.file.settings.roles
        for name, value in roles.items():
            for outdated in _OUTDATES.get(name, ()):
                given.pop(outdated, None)
            if name in (*_OF_ONE_COLUMN, *_OF_SEVERAL_COLUMNS) and value:
                _release(given, [value] if name in _OF_ONE_COLUMN else value)
            if name == "as_category" and "orders" in given:
                given["orders"] = [(column, words) for column, words in given["orders"] if column not in value]
            given[name] = value
        self.file.change(roles=given)

    def control(self, role: str, now: Any, draw: Callable[..., Any], **held: Any) -> None:
        """A widget for one role. The roles in `held` are not guessed anew when it is corrected."""
        self._steer(role, now, draw, lambda value: self.set_roles(**held | {role: value}))

    def choose(self, label: str, role: str, options: Sequence[Any], now: Any, words: Any = str, **more: Any) -> None:
        self.control(role, now, _selectbox(label, options, now, words, **more))

    def column(self, label: str, role: str, table: Table, roles: Roles, help: str) -> None:
        """An optional role for one column. It never takes the target, and never makes another column the target."""
        now, names = getattr(roles, role) or "", ["", *(name for name in table.names if name != roles.target)]
        draw = _selectbox(label, names, now, lambda name: name or "(none)", help=help)
        self.control(role, now, draw, **self.holding_target(roles))

    def holding_target(self, roles: Roles) -> dict[str, str]:
        if roles.are_contests:
            return {} if "layout" in self.file.settings.roles else {"layout": roles.layout}
        if roles.judged and "ranks" not in self.file.settings.roles:
            return {"target": "", "ranks": roles.ranks or ""}
        return {} if "target" in self.file.settings.roles else {"target": roles.target or ""}

    def layout(self, now: str | None) -> None:
        self.choose(
            "Layout",
            "layout",
            [layout for layout in LAYOUTS if not Roles(layout, None, ()).by_column],
            now,
            LAYOUTS.get,
        )

    def several(
        self, label: str, role: str, names: Sequence[str], now: Sequence[str], held: Any = None, **more: Any
    ) -> None:
        draw = partial(st.multiselect, label, list(dict.fromkeys([*names, *now])), now, **more)
        self.control(role, list(now), draw, **held or {})

    def toggle(self, label: str, role: str, roles: Roles, help: str | None = None) -> None:
        self.control(role, getattr(roles, role), partial(st.toggle, label, getattr(roles, role), help=help))

    def missing_codes(self, names: Sequence[str], now: Sequence[Sequence[str]]) -> None:
        """`now` holds pairs of a column, or "" for all, and a code. One column's codes are edited at a time."""

        def words(name: str) -> str:
            codes = [code for column, code in now if column == name]
            return (name or "All columns") + f" ({', '.join(codes)})" * bool(codes)

        with st.container(horizontal=True):
            name = st.selectbox(
                "Codes for a gap in", ["", *names], key=f"coded.{self.file.identity}", format_func=words
            )
            own, others = [code for column, code in now if column == name], [pair for pair in now if pair[0] != name]
            options = list(dict.fromkeys([*own, *_USUAL_CODES]))
            draw = partial(st.multiselect, "Codes", options, own, accept_new_options=True, placeholder="Choose or type")
            take = lambda codes: self.set_roles(missing=[*others, *((name, code) for code in codes)])  # noqa: E731
            self._steer(f"missing.{name}", own, draw, take)

    def layout_details(self, table: Table, roles: Roles) -> None:
        if roles.layout == "predictions":
            ways = {"vote": "majority vote, for labels", "mean": "the mean, for numbers"}
            self.choose("Ensembles decide by", "combine", list(ways), roles.combine, ways.get, width=260)
        if roles.layout == "long":
            self.column("Bag id", "bag_id", table, roles, "Rows with the same id form one bag.")
            self.column("Amount", "amount", table, roles, "How much of the member the bag holds.")
        if roles.layout in ("long", "match-long", "contest-long") and not roles.given_scores:
            self.column("Role", "role", table, roles, "The member's role, such as goalkeeper. Each gets an importance.")
        if roles.layout in ("slots", "match-slots") and not roles.given_scores:
            self.toggle("The slots are roles", "slot_roles", roles, "Each slot's name then gets an importance.")
        if roles.amount and roles.family != "matches":
            kinds = {"counts": "counts of members", "shares": "shares of a blend"}
            help = "As counts, 3 is three members. As shares, such as grams, only the proportions count."
            self.choose("Amounts are", "amount_kind", list(kinds), roles.amount_kind, kinds.get, help=help)
        if roles.layout == "list" or (roles.family == "matches" and roles.member_separator is not None):
            marks, now = ["|", ",", ";", "+", "/", " ", "\n"], roles.member_separator
            self.choose(
                "Between members", "member_separator", marks, now, _mark_name, accept_new_options=True, width=_NARROW
            )
        if roles.layout in ("slots", "match-slots"):
            word = roles.empty_slot or ""
            self.control("empty_slot", word, partial(st.text_input, "Word in unused slots", word, width=_NARROW))

    def decimal_mark(self, now: str | None) -> None:
        marks = {".": "point: 1.5", ",": "comma: 1,5"}
        self.choose("Decimal mark", "decimal", list(marks), now, marks.get, width=_NARROW)

    def file_options(self, table: Table | None) -> None:
        """`table` is None if the file could not be read."""

        def now(name: str) -> Any:
            return getattr(table, name, self.file.settings.file_options.get(name))

        def choose(label: str, name: str, options: Sequence[Any], words: Any = str, **more: Any) -> None:
            draw = _selectbox(label, options, now(name), words, **more)
            self._steer(name, now(name), draw, partial(self._set_file_option, name))

        with st.container(horizontal=True):
            if table is not None and table.sheets:
                choose("Sheet", "sheet", table.sheets)
            if table is None or table.format == "text":
                choose("Encoding", "encoding", _ENCODINGS, accept_new_options=True)
                choose("Between columns", "separator", list(SEPARATORS), _mark_name)
            if table is None or table.format != "Parquet":
                draw = partial(st.number_input, "Header's line (0 for none)", 0, None, now("header_line"), 1)
                self._steer("header_line", now("header_line"), draw, partial(self._set_file_option, "header_line"))

    def undo(self) -> None:
        file = self.file
        if file.is_corrected:
            undo = partial(file.change, file_options={}, roles=file.usual_roles)
            st.button("Undo my corrections", f"undo.{file.identity}", on_click=undo)

    def _set_file_option(self, name: str, value: Any) -> None:
        self.file.change(file_options=self.file.settings.file_options | {name: value}, roles=self.file.usual_roles)

    def _steer(self, name: str, now: Any, draw: Callable[..., Any], take: Callable[[Any], None]) -> None:
        steer(f"{self.file.identity}.{name}", now, draw, take)


def _release(given: dict[str, Any], columns: Sequence[str]) -> None:
    """Take these columns out of the roles that they were given."""
    given |= {role: "" for role in _OF_ONE_COLUMN if role != "target" and given.get(role) in columns}
    for role in given.keys() & _OF_SEVERAL_COLUMNS:
        given[role] = [column for column in given[role] if column not in columns]


def _selectbox(label: str, options: Sequence[Any], now: Any, words: Any, **more: Any) -> Callable[..., Any]:
    options = list(dict.fromkeys([*options, *[now] * (now is not None)]))
    return partial(st.selectbox, label, options, None if now is None else options.index(now), words, **more)


def _mark_name(mark: str) -> str:
    return {**SEPARATORS, " ": "space", "\n": "line break"}.get(mark, mark)
