"""Writing a file so that it is either whole or untouched."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ltacore.errors import InputError, quote


def write_atomically(path: str | Path, content: bytes) -> None:
    """Write beside the target, then rename over it."""
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder) / "draft"
            draft.write_bytes(content)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {quote(path, 200)}: {error.strerror}.") from None
