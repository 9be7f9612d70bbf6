"""Doubts about a reading, with the flags that choose each answer."""

import shlex
from collections.abc import Iterable
from typing import Any

from ltacore.errors import Doubt

_FLAGS = {"ignored": "exclude", "target_against": "against"}  # the others are named as their keywords
_MARKS = {",": "comma", ".": "point", "\n": "newline"}


def doubt_lines(doubts: Iterable[Doubt], first: str = "Either") -> list[str]:
    """`first` introduces the first answer, which is the present reading if there is one."""
    lines = []
    for doubt in doubts:
        lines.append(f"Question: {doubt.question}")
        for position, (words, keywords) in enumerate(doubt.answers.items()):
            lines += [f"  {'Or' if position else first}: {words}", f"      For that, add {as_flags(keywords)}"]
        lines.append("")
    return lines


def as_flags(keywords: dict[str, Any]) -> str:
    """Keywords of `read_data`, as a shell takes them."""
    return shlex.join(word for name, value in keywords.items() if value is not None for word in _words(name, value))


def _words(name: str, value: Any) -> list[str]:
    flag = _FLAGS.get(name, name).replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else "--higher-is-better" if name == "lower_is_better" else f"--no-{flag}"]
    if isinstance(value, dict):
        texts = [f"{key}={each}" for key, each in value.items()]
    elif isinstance(value, str):
        texts = [_MARKS.get(value, value) if name in ("decimal", "member_separator") else value]
    else:
        texts = [",".join('"' + each.replace('"', '""') + '"' if {*each} & {*',"'} else each for each in value)]
    # argparse would take a value that starts with a dash for a flag.
    return [word for text in texts for word in ([f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text])]
