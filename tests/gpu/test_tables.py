"""Tables on the GPU, against plain arrays that get the same edits."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from trompe.gpu import tables
from trompe.gpu.buffers import read_buffer
from trompe.gpu.tables import BufferTable, TextureTable, WriteOnlyTable, as_slice
from trompe.gpu.textures import read_texture

LENGTH, WORDS = 100_000, 12
ROW = np.dtype((np.uint32, WORDS))
MAKERS = {
    "buffer": lambda: BufferTable(LENGTH, ROW),
    "texture": lambda: TextureTable(LENGTH, ROW),
    "write only": lambda: WriteOnlyTable(LENGTH, ROW.itemsize),
}


def read(table, length=LENGTH):
    is_texture = isinstance(table, TextureTable)
    words = (
        read_texture(table.view.texture, np.uint32) if is_texture else read_buffer(table.buffer, np.uint32)
    )
    return words.ravel()[: length * WORDS].reshape(length, WORDS)


@pytest.mark.parametrize("kind", MAKERS)
def test_the_gpu_holds_what_was_written(kind):
    random, table, expected = np.random.default_rng(0), MAKERS[kind](), np.zeros(LENGTH, ROW)
    scattered = np.unique(random.integers(0, LENGTH, 200))
    for rows in (scattered, np.arange(0, LENGTH, 1500), np.arange(0), np.arange(5, 3000), np.r_[LENGTH - 1]):
        expected[rows] = values = random.integers(1, 1000, (len(rows), WORDS), np.uint32)
        table.write(as_slice(rows), values)
        assert_array_equal(read(table), expected)


def test_near_rows_share_a_write_and_far_ones_do_not(monkeypatch):
    table, written = MAKERS["buffer"](), []
    monkeypatch.setattr(tables, "write_buffer", lambda _, rows, at: written.append((at // 48, len(rows))))
    table.write(np.array([0, 9, 50_000]), np.uint32(1), first=100)
    assert written == [(100, 10), (50_100, 1)]


def test_a_snapshot_outlives_later_writes():
    table = BufferTable(2, np.uint32)
    before = table.snapshot()
    table.write(slice(0, 2), np.uint32([3, 4]))
    assert (before.tolist(), table.host.tolist()) == ([0, 0], [3, 4])


def test_appending_keeps_earlier_rows():
    table, rows = WriteOnlyTable(0, ROW.itemsize), np.arange(70 * WORDS, dtype=np.uint32).reshape(70, WORDS)
    assert [table.append(some) for some in np.split(rows, [1, 1, 9])] == [0, 1, 1, 9]
    assert_array_equal(read(table, 70), rows)
