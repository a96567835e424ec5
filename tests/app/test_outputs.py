"""An output replaces an earlier result, and nothing else."""

import errno
import os

import pytest

from trompe.app.outputs import is_signed, require_writable
from trompe.errors import TrompeError
from trompe.files import SIGNATURE
from trompe.models.glb import GlbWriter


@pytest.mark.parametrize("data", [b"", f'{{"generator": "{SIGNATURE}"}}'.encode()])
def test_an_earlier_result_or_an_empty_file_may_be_replaced(data, tmp_path):
    (path := tmp_path / "plot.json").write_bytes(data)
    require_writable(path, replaces=is_signed)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [data]


def test_a_model_is_not_signed_by_one_of_its_textures(tmp_path):
    writer = GlbWriter()
    writer.add_image(SIGNATURE.encode(), name="poster")
    (path := tmp_path / "room.glb").write_bytes(writer.to_bytes())
    with pytest.raises(TrompeError, match=r"room\.glb: this would be replaced"):
        require_writable(path, replaces=is_signed)


def test_an_unwritable_folder_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def deny(path, *_):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", deny)
        with pytest.raises(TrompeError, match="Permission denied; choose another output"):
            require_writable(tmp_path / "new" / "oak.png", replaces=is_signed)
    assert len(tries) == 1
