"""Reading a file within the limit, and writing one so that it is either whole or untouched."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from ltacore import limits
from ltacore.errors import InputError, quote


def read_file(path: str | Path, what: str = "file") -> bytes:
    try:
        limits.refuse_above(Path(path).stat().st_size, limits.FILE_BYTES, f"bytes in the {what}")
        with Path(path).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot read {quote(path, 200)}: {error.strerror}.") from None


def write_atomically(path: str | Path, content: bytes) -> None:
    """Write beside the target, then rename over it. A file keeps its rights, and a pipe or a device is written to."""
    target = Path(path)
    try:
        before = target.stat() if target.exists() else None
        if before and not stat.S_ISREG(before.st_mode):
            target.write_bytes(content)
        elif before and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        else:
            _replace(Path(os.path.realpath(target)), content, before)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {quote(path, 200)}: {error.strerror}.") from None


def _replace(target: Path, content: bytes, before: os.stat_result | None) -> None:
    # Not through `tempfile`: what it makes is for the owner only, and on Windows stays so after the rename.
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.touch(0o600 if before else 0o666, exist_ok=False)
        draft.write_bytes(content)
        if before:
            with suppress(AttributeError, OSError):  # Windows has no such owners, and only root may give a file away
                os.chown(draft, before.st_uid, before.st_gid)
            draft.chmod(stat.S_IMODE(before.st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
