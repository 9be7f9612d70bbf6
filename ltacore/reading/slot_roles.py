"""The roles that slots' names give their members."""

import re
from collections.abc import Sequence

_NUMBERING = re.compile(r"[\W_]*\d+[\W_]*(st|nd|rd|th)?\)?|[ _][A-Za-z]$")
_WORDS = re.compile(r"[^\W_]+")
_ORDINALS = {"first", "second", "third", "fourth", "fifth", "sixth", "one", "two", "three", "four", "five", "six"}


def are_named(slots: Sequence[str]) -> bool:
    """Whether the names say more than a slot's number, as "keeper" and "back 1" do, and "player 1" and "B" do not."""
    words = [{word.casefold() for word in _words(_NUMBERING.sub(" ", slot)) if len(word) > 1} for slot in slots]
    return len({frozenset(each - _ORDINALS) for each in words}) > 1


def slot_roles(slots: Sequence[str], of_side: bool = False) -> list[str]:
    """Each slot's role. Numbered slots of one name, such as "back 1" and "back 2", share theirs, unless all do.

    The slots `of_side` lose the words that they all have, such as "home".
    """
    names = [_NUMBERING.sub(" ", slot).strip() or slot for slot in slots] if are_named(slots) else list(slots)
    if not of_side or len(slots) < 2:
        return names
    common = set.intersection(*(set(_words(name)) for name in names))
    return [" ".join(word for word in _words(name) if word not in common) or name for name in names]


def _words(name: str) -> list[str]:
    return _WORDS.findall(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name))
