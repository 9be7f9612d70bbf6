import os
import stat

import pytest

from ltacore import InputError
from ltacore.export.files import write_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="modes and named pipes are POSIX's")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_and_a_link_its_place(tmp_path, mode):
    (tmp_path / "model").touch()
    (tmp_path / "model").chmod(mode)
    (tmp_path / "link").symlink_to("model")
    write_atomically(tmp_path / "link", b"new")
    assert stat.S_IMODE((tmp_path / "model").stat().st_mode) == mode and (tmp_path / "model").read_bytes() == b"new"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "model"] and (tmp_path / "link").is_symlink()


def test_a_new_file_gets_the_rights_of_any_other_in_its_folder(tmp_path):
    (tmp_path / "plain").touch()
    write_atomically(tmp_path / ("n" * 255), b"new")
    assert (tmp_path / ("n" * 255)).stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"new")
        assert reader.read() == b"new" and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("name", ["n" * 300, "no/folder", "."], ids=["long", "no folder", "a folder"])
def test_a_failure_is_a_message_and_leaves_nothing(tmp_path, name):
    with pytest.raises(InputError, match="Cannot write"):
        write_atomically(tmp_path / name, b"new")
    assert not list(tmp_path.iterdir())
