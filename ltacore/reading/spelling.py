"""Names that may be one name, typed in two ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_SHORTEST_WORD = 4  # in a shorter one, as in "Team A" or "Jo", one letter makes another name
_LONGEST_NAME = 60
_REMARK = re.compile(r"\s*(\([^\d()]*\)|[*?†]+)$")  # as in "Fern (capt)"


def plain(name: str) -> str:
    """The name without case, accents, spaces and a last dot."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(each for each in letters if not (unicodedata.combining(each) or each.isspace())).rstrip(".")


def same_but_for_form(names: Iterable[str]) -> list[list[str]]:
    """The sets of names that differ only in case, accents, spacing or a last dot."""
    spellings = defaultdict(list)
    for name in names:
        spellings[plain(name)].append(name)
    return [group for group in spellings.values() if len(group) > 1]


def nearest(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each of `names`, the first known one that is the same but for its form, a remark or one slip."""
    if not (names := list(names)):
        return {}
    by_form: dict[str, str] = {}
    by_slip: dict[str, list[str]] = defaultdict(list)
    for name in known:
        by_form.setdefault(plain(name), name)
        for form in _shortened(name):
            by_slip[form].append(name)
    found = {}
    for name in names:
        slips = (other for form in _shortened(name) for other in by_slip.get(form, ()) if _is_slip(name, other))
        if match := by_form.get(plain(name)) or by_form.get(plain(_REMARK.sub("", name))) or next(slips, None):
            found[name] = match
    return found


def _shortened(name: str) -> list[str]:
    """The name, and the name without each of its letters. Two names that are one slip apart share one of these."""
    form = plain(name)[:_LONGEST_NAME]
    return [form, *(form[:at] + form[at + 1 :] for at, letter in enumerate(form) if letter.isalpha())]


def _is_slip(one: str, other: str) -> bool:
    """Whether one letter of a long word is missing, wrong, or swapped with the next."""
    words = [set(map(plain, re.findall(r"[^\W\d_]+", name))) for name in (one, other)]
    if max(map(len, words[0] ^ words[1]), default=0) < _SHORTEST_WORD or re.findall(r"\d+", one) != re.findall(
        r"\d+", other
    ):
        return False
    first, second = plain(one), plain(other)
    if len(first) != len(second):
        return True
    places = [at for at, (a, b) in enumerate(zip(first, second, strict=True)) if a != b]
    return len(places) == 1 or (len(places) == 2 and places[1] == places[0] + 1 and sorted(first) == sorted(second))
