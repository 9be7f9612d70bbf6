"""The one error for bad input, the one warning, and how their messages quote a user's text."""

from collections.abc import Iterable

# For `str.translate`: control characters in a user's text must not reach a terminal.
VISIBLE = {code: f"\\x{code:02x}" for code in (*range(9), *range(10, 32), *range(127, 160))}


class InputError(ValueError):
    """Input that cannot be used. The message is one line, and names the cause and the place."""


class MostRowsLeftOut(InputError):
    """A reading that leaves out most of a table, and so is more likely wrong than the table. The user may insist."""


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
