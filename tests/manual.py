"""The manual's pages, and the pinned list of what it makes public."""

import re
import tomllib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PUBLIC = tomllib.loads((ROOT / "tests" / "public.toml").read_text("utf-8"))


@cache
def _code():
    text = "\n".join(page.read_text("utf-8") for page in [*PAGES, ROOT / "data" / "README.md"])
    return "\n".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))


def unlisted(names):
    """Those that the manual nowhere sets as code."""
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", _code())]
