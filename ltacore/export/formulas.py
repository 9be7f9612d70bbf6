"""The one formula writer. A family describes its prediction to a `Writer`, whose subclasses spell SQL or a workbook.

Formulas are text in the arithmetic and the comparisons that both languages share. All else goes through a method.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ltacore.roles import Roles

# A step's name, such as score1, unless it stands between quotes.
_STEP_NAME = re.compile(r"""'[^']*'|"[^"]*"|\b[a-z]+\d+\b""")


@dataclass(frozen=True)
class Pieces:
    """Polynomials in a row. From `starts[k]` on: Σ_j coefficients[k, j] t^j, where t = (x − starts[k]) / widths[k].

    The first piece also serves below its start.
    """

    starts: np.ndarray
    widths: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def through(cls, x: np.ndarray, y: np.ndarray) -> "Pieces":
        """The polyline through these points, whose outer pieces go on."""
        return cls(x[:-1], np.diff(x), np.c_[y[:-1], np.diff(y)])


@dataclass(frozen=True)
class Input:
    """A column that the formulas read. It holds numbers, unless it has `levels`."""

    name: str
    levels: Sequence[str] = ()
    ends: tuple[float, float] = (0.0, 0.0)  # of the numbers that need no note
    clamped: bool = False  # whether a number beyond those counts as the end
    ticks: bool = False  # whether yes and no stand for 1 and 0
    missing_codes: Sequence[float | str] = ()


class Step(NamedTuple):
    title: str
    formula: str


@dataclass(frozen=True)
class Formulas:
    """A model, as far as its exports need it."""

    describe: Callable[["Writer"], None]
    about: list[str]  # lines for a reader, which hold no text of the user's
    reading: Roles | None


class Writer(ABC):
    """Collects what a prediction reads, its steps and its results. A step's name stands for it in later formulas."""

    blank: ClassVar[str]  # in place of a number, where there is none
    # What the languages only spell differently.
    is_blank: Callable[[str], str]
    as_number: Callable[[str], str]
    replace_all: Callable[[str, str, str], str]  # the text, the old and the new
    substring: Callable[[str, int, int], str]  # the text, the start from 1 and the length

    def __init__(self, formulas: Formulas) -> None:
        self.reading = formulas.reading
        self.inputs: list[Input] = []
        self.steps: dict[str, Step] = {}
        self.results: list[Step] = []
        self._counts = Counter[str]()
        formulas.describe(self)

    def step(self, kind: str, formula: str, of: object = "") -> str:
        """Work a formula out once. `kind` is one word for what it is, and `of` the column that it belongs to."""
        self._counts[kind] += 1
        name = f"{kind}{self._counts[kind]}"
        self.steps[name] = Step(f"{of}, {kind}" if of != "" else kind, formula)
        return name

    def part(self, kind: str, formula: str, of: object = "") -> str:
        """A step that only keeps a formula short, and that a language may write out in place."""
        return self.step(kind, formula, of)

    def result(self, title: str, formula: str, unless: str) -> None:
        """A column to show, which is blank under the condition `unless`."""
        self.results.append(Step(title, self.when(unless, self.blank, formula)))

    def when(self, condition: str, then: str, otherwise: str) -> str:
        return self.cases([(condition, then)], otherwise)

    def clamp(self, x: str, low: float, high: float) -> str:
        ends = self.number(low), self.number(high)
        return self.cases([(f"{x} < {ends[0]}", ends[0]), (f"{x} > {ends[1]}", ends[1])], x)

    def replace(self, text: str, changes: Mapping[str, str]) -> str:
        for old, new in changes.items():
            text = self.replace_all(text, self.string(old), self.string(new))
        return text

    def steps_in(self, formula: str) -> list[str]:
        return [name for name in _STEP_NAME.findall(formula) if name in self.steps]

    def renamed(self, formula: str, names: Mapping[str, str]) -> str:
        return _STEP_NAME.sub(lambda found: names.get(found[0], found[0]), formula)

    # Reading cells

    @abstractmethod
    def cell(self, column: Input) -> str:
        """The cell of one more input."""

    @abstractmethod
    def text(self, cell: str) -> str:
        """A cell as text. An empty one is the empty text."""

    @abstractmethod
    def plain_number(self, column: Input, cell: str, text: str) -> tuple[str, str]:
        """The condition that a cell needs no reading to be a number, and that number."""

    @abstractmethod
    def position(self, column: Input, text: str, spellings: Mapping[str | float, int]) -> str:
        """The position that belongs to a cell's spelling, or 0. A float stands for a cell that holds that number."""

    # Text

    @abstractmethod
    def string(self, text: str) -> str: ...

    @abstractmethod
    def like(self, text: str, pattern: str) -> str:
        """In the pattern, ? is one character and * any number of them."""

    @abstractmethod
    def among(self, text: str, words: Sequence[str]) -> str: ...

    @abstractmethod
    def is_number(self, text: str) -> str:
        """Whether text in lower case is a number such as -1.5e3."""

    # Conditions

    @abstractmethod
    def cases(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        """The value beside the first condition that holds."""

    @abstractmethod
    def every(self, conditions: Iterable[str]) -> str: ...

    @abstractmethod
    def some(self, conditions: Iterable[str]) -> str: ...

    # What was learned

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def parameter(self, sheet: str, row: Mapping[str, Any]) -> str:
        """A number that a reader may wish to change: the second cell of one more row of this sheet."""

    @abstractmethod
    def pick(self, of: str, position: str, values: Sequence[tuple[Any, Any]]) -> str:
        """Of pairs of a name and a value, the value at this position, counted from 0."""

    @abstractmethod
    def piecewise(self, of: str, x: str, pieces: Pieces) -> str: ...


def horner(coefficients: Sequence[str], t: str) -> str:
    """The polynomial with these coefficients, constant first, as nested products."""
    first, *rest = coefficients
    return f"({first} + {t} * {horner(rest, t)})" if rest else first
