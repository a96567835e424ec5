"""Writes are all or nothing, and errors name the file."""

import errno
import os
from types import SimpleNamespace

import pytest

from trompe import files
from trompe.errors import TrompeError


def test_a_write_makes_its_folder_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "new" / "file"
    for data in (b"first", b"second"):
        files.write_file(path, data)
        assert files.read_file(path) == data
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    files.write_file(path := tmp_path / "file", b"earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(TrompeError, match="file: cannot write it: No space"):
        files.write_file(path, b"later")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("name", ["folder", "file/inside"])
def test_an_impossible_output_is_named(name, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(TrompeError, match=f"{name}: cannot write"):
        files.write_file(tmp_path / name, b"data")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "no such file"),
        ("", "not a file"),
        ("empty", "is empty"),
        ("large", "limit"),
        ("pointer", "git lfs pull"),
    ],
)
def test_an_unreadable_input_says_why(name, cause, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "large").write_bytes(bytes(101))
    (tmp_path / "pointer").write_bytes(files.GIT_LFS_POINTER + b"\noid sha256:0123\nsize 9\n")
    with pytest.raises(TrompeError, match=f"{name}: .*{cause}"):
        files.read_file(tmp_path / name, limit=100)


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (source := tmp_path / "source").touch()
    (link := tmp_path / "link").symlink_to(source)
    files.refuse_to_overwrite(tmp_path / "other", [source])
    with pytest.raises(TrompeError, match="is an input"):
        files.refuse_to_overwrite(link, [tmp_path / "gone", source])


def test_a_write_clears_what_a_killed_one_left(tmp_path):
    (tmp_path / files.PARTIAL_NAME.format("killed")).write_bytes(b"half")
    files.write_file(tmp_path / "file", b"whole")
    assert os.listdir(tmp_path) == ["file"]  # noqa: PTH208


def test_a_write_outlives_another_run_that_clears_the_folder(tmp_path, monkeypatch):
    clearings = [files.remove_partials]
    monkeypatch.setattr(os, "fsync", lambda _: clearings and clearings.pop()(tmp_path))
    files.write_file(tmp_path / "file", b"whole")
    assert not clearings
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"whole"]


def test_on_windows_a_file_that_is_open_elsewhere_is_to_be_closed(tmp_path, monkeypatch):
    def deny(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(source), 5, str(target))

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(os, "replace", deny)
    with pytest.raises(TrompeError, match="open in another program"):
        files.write_file(tmp_path / "file", b"data")
