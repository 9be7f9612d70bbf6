"""The one error for bad input, the one warning, and how their messages quote a user's text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

# For `str.translate`: control characters in a user's text must not reach a terminal.
VISIBLE = {code: f"\\x{code:02x}" for code in (*range(9), *range(10, 32), *range(127, 160))}


@dataclass(frozen=True)
class Doubt:
    """A question about what a table means. Each answer is in words, with the keywords of `read_data` that choose it."""

    question: str
    answers: dict[str, dict[str, Any]]


class InputError(ValueError):
    """Input that cannot be used. The message is one line, and names the cause and the place."""

    doubts: Sequence[Doubt] = ()  # if a table was refused: the questions whose answers would let it be read

    def __init__(self, message: object = "", *more: object, advice: str = "") -> None:
        """`advice` ends the message with the way out in Python, which a page leaves off."""
        super().__init__(f"{message} {advice}" if advice else message, *more)
        self._advice = advice

    @property
    def plain(self) -> str:
        return str(self).replace(self._advice, "").strip()


class MostRowsLeftOut(InputError):
    """A reading that leaves out most of a table, and so is more likely wrong than the table. The user may insist."""


class NoIntervals(InputError, AttributeError):
    """Also an `AttributeError`, so that a notebook that lists a model's attributes passes over its missing draws."""

    def __init__(self, message: str = "This model has no intervals.") -> None:
        super().__init__(message, advice="Fit it with automatic settings, or with intervals=True.")


class DataWarning(UserWarning):
    """Input that was used, with a caveat: an unseen name, a clamped value, a solver that stopped early."""


def quote(text: object, longest: int = 60) -> str:
    """A name or a cell as messages show it: in quotes, on one line, and cut if it is very long."""
    line = " ".join(str(text).splitlines())
    return f"“{line if len(line) <= longest else line[: longest - 1] + '…'}”"


def listing(names: Iterable[object], most: int = 5, quoted: bool = True) -> str:
    """Quoted names as a phrase: “a”, “b” and 3 more."""
    everything = list(names)
    parts = [quote(name) if quoted else str(name) for name in everything[:most]]
    if len(everything) > most:
        parts.append(f"{len(everything) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
