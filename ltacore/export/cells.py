"""Formulas that read a cell as the reader does, if the model remembers its reading, and as `predict` does if not."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ltacore.core.covariates import level_name
from ltacore.export.formulas import Input, Writer
from ltacore.words import GAPS, NO, NO_LABEL, YES, fold

# What a cell is, from the least cause for a note to the greatest.
KNOWN, OUTSIDE, NEW, GAP, TEXT = range(5)
NOTES = ("", "outside the trained range", "a level is new", "a value is missing", "text in place of a number")

_BLANKS = ("", "nan", "-nan", "NaN")  # a table from a DataFrame may hold a gap as NaN
_SPACES = "\t\n\u00a0\u2009\u202f"
_CURRENCIES = "$€£¥₹"
_MINUSES = "-−–"
# What may stand around the digits #, besides currencies and spaces, by what it divides them.
_SIGNS = {
    1: ["#", "+#"],
    -1: ["(#)", "#-", *(f"{minus}#" for minus in _MINUSES)],
    100: ["#%", "+#%"],
    -100: ["(#)%", "#-%", *(f"{minus}#%" for minus in _MINUSES)],
}
_WIDEST_PART = 20  # of a time


class Cell(NamedTuple):
    """`value` is never blank, so that no later step fails. It is a number, or a level's position from 1.

    A new level has the position 0, and a gap the one after the last level.
    """

    value: str
    state: str

    @property
    def is_gap(self) -> str:
        return f"{self.state} = {GAP}"

    @property
    def is_new(self) -> str:
        return f"{self.state} = {NEW}"

    def unusable(self, takes_gaps: bool = True) -> str:
        return f"{self.state} >= {TEXT if takes_gaps else GAP}"


def read(write: Writer, column: Input) -> Cell:
    return _read_level(write, column) if column.levels else _read_number(write, column)


def holds_times(write: Writer, column: Input) -> bool:
    return bool(write.reading and column.name in write.reading.times)


def has_decimal_comma(write: Writer) -> bool:
    return bool(write.reading and write.reading.decimal == ",")


def plain_float(write: Writer, text: str) -> float | None:
    """The number that a database or a spreadsheet makes of a level or a code such as 007 or −99,9."""
    with suppress(ValueError):
        if text[-1:].isdigit():
            return float(text.replace(",", ".") if has_decimal_comma(write) else text)
    return None


def _read_number(write: Writer, column: Input) -> Cell:
    cell, name = write.cell(column), column.name
    spaced = write.replace(write.text(cell), dict.fromkeys(f"{_SPACES}'’" if write.reading else "", " "))
    text = write.step("text", f"LOWER(TRIM({spaced}))", name)
    ways = [write.plain_number(column, cell, text)]
    if column.ticks:
        ways += [(write.among(text, NO), write.number(0)), (write.among(text, YES), write.number(1))]
    if write.reading:
        ways.append((_time if holds_times(write, column) else _typed_number)(write, text, name))
    number = write.step("number", write.cases(ways, write.blank), name)

    named = write.reading.missing_in(name) if write.reading else ()
    words = [
        level_name(code).strip() for code in (*(GAPS if write.reading else _BLANKS), *named, *column.missing_codes)
    ]
    codes = {plain_float(write, code) for code in named} | {c for c in column.missing_codes if not isinstance(c, str)}
    low, high = map(write.number, column.ends)
    states = [
        (write.among(text, list(dict.fromkeys(map(str.lower, words)))), GAP),
        (write.is_blank(number), TEXT),
        *((f"{number} = {write.number(code)}", GAP) for code in sorted(c for c in codes if c is not None)),
        (write.some([f"{number} < {low}", f"{number} > {high}"]), OUTSIDE),
    ]
    value = write.when(write.is_blank(number), "0", write.clamp(number, *column.ends) if column.clamped else number)
    return Cell(write.step("value", value, name), _state(write, states, name))


def _typed_number(write: Writer, text: str, name: str) -> tuple[str, str]:
    """The condition that text is a number such as $53,900, 21%, 12 kg or (1.234,5), and that number."""
    point, comma = ",." if has_decimal_comma(write) else ".,"
    conditions = []
    if write.reading and (unit := dict(write.reading.units).get(name, "").lower()):
        conditions.append(f"NOT ({write.like(write.replace(text, {unit: '#'}), '*#?*')})")  # it must come last
        text = write.replace(text, {unit: ""})
    stripped = write.replace(text, dict.fromkeys(f"{_CURRENCIES}{_MINUSES}+()%", ""))
    # An exponent has a sign of its own.
    digits = write.step("digits", write.when(write.like(text, "*e*"), f"TRIM({text})", f"TRIM({stripped})"), name)
    spaced = write.replace(digits, {comma: " "})
    in_thousands = [
        write.some([write.like(spaced, "* ???"), write.like(spaced, f"* ???{point}*")]),
        write.like(write.substring(spaced, 2, 3), "* *"),
        f"NOT ({write.like(digits, '0*')})",
    ]
    joined = write.when(write.every(in_thousands), write.replace(spaced, {" ": ""}), spaced)
    bare = write.step("bare", joined if point == "." else write.replace(joined, {point: "."}), name)
    around = write.replace_all(text, digits, write.string("#"))
    signs = write.step("signs", write.replace(around, dict.fromkeys(f"{_CURRENCIES} ", "")), name)
    divisor = write.cases([(write.among(signs, each), str(by)) for by, each in _SIGNS.items()], "1")
    conditions += [write.among(signs, [sign for each in _SIGNS.values() for sign in each]), write.is_number(bare)]
    return write.every(conditions), f"{write.as_number(bare)} / {divisor}"


def _time(write: Writer, text: str, name: str) -> tuple[str, str]:
    """The condition that text is a time such as 7:44.2 or 1:02:10, and its seconds."""
    # No function that finds the colons is common to all databases, but padding puts each part at a known place.
    padded = write.replace(text, {",": ".", ":": " " * _WIDEST_PART})
    places = (write.substring(padded, 1 + place * _WIDEST_PART, _WIDEST_PART) for place in range(3))
    parts = [write.step("part", f"TRIM({each})", name) for each in places]
    first, second, third = map(write.as_number, parts)
    has_hours, minutes = write.like(text, "*:*:*"), f"(60 * ABS({first}) + {second})"
    seconds = write.when(has_hours, f"60 * {minutes} + {third}", minutes)
    readable = [*map(write.is_number, parts[:2]), write.some([f"NOT ({has_hours})", write.is_number(parts[2])])]
    ending = write.some([write.like(text, "*:??"), write.like(write.replace(text, {",": "."}), "*:??.*")])
    return write.every([ending, *readable]), f"{write.when(write.like(text, '-*'), '-1', '1')} * {seconds}"


def _read_level(write: Writer, column: Input) -> Cell:
    text = write.text(write.cell(column))
    if write.reading:
        spaced = write.replace(text, dict.fromkeys([*_SPACES, "   ", "  "], " "))
        text = f"LOWER({spaced})"
    text = write.step("text", f"TRIM({text})", column.name)
    position = write.step("position", write.position(column, text, _spellings(write, column)), column.name)
    states = [(f"{position} = 0", NEW), (f"{position} > {len(column.levels)}", GAP)]
    return Cell(position, _state(write, states, column.name))


def _spellings(write: Writer, column: Input) -> dict[str | float, int]:
    """Each way in which a level or a gap may stand in a cell, with its position. Of two claims, the first wins."""
    gaps = [*sorted(NO_LABEL), *write.reading.missing_in(column.name)] if write.reading else _BLANKS
    words = [*column.levels, *gaps, *map(level_name, column.missing_codes)]
    positions = [min(place, len(column.levels)) + 1 for place in range(len(words))]
    found: dict[str | float, int] = {}
    for spell in (_as_typed, _as_stored):
        for word, position in zip(words, positions, strict=True):
            for spelling in spell(write, word):
                if found.get(level_name(spelling), position) == position:
                    found.setdefault(spelling, position)
    return found


def _as_typed(write: Writer, word: str) -> Iterable[str | float]:
    if not write.reading:
        return [word.strip()]
    # In SQLite, and in PostgreSQL without a locale, LOWER leaves all letters but A to Z as they are.
    word = " ".join(word.split())
    typed = (word, word.lower(), word.upper(), word.capitalize(), word.title())
    return [word.lower(), fold(word), *(each.encode().lower().decode() for each in typed)]


def _as_stored(write: Writer, word: str) -> Iterable[str | float]:
    """What becomes of a word in a column of numbers or of booleans."""
    if (number := plain_float(write, word)) is not None:
        return [number] if write.reading or level_name(number) == word else []
    for boolean, digit, words in (("true", "1", ("t", *YES)), ("false", "0", ("f", *NO))):
        if word == boolean.title() or (write.reading and fold(word) in words):
            return [boolean, digit]
    return []


def _state(write: Writer, states: list[tuple[str, int]], name: str) -> str:
    return write.step("state", write.cases([(condition, str(state)) for condition, state in states], str(KNOWN)), name)
