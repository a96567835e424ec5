"""Each example runs as its docstring says, and draws what it promises."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from app.command_line import environment
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"


def picture_of(name, tmp_path):
    """Red, green and blue. In another process, since VTK's OpenGL and wgpu's do not share one well."""
    path = tmp_path / "picture.png"
    subprocess.run([sys.executable, EXAMPLES / name, path], env=environment(), check=True, timeout=300)
    return np.moveaxis(np.asarray(Image.open(path).convert("RGB")).astype(int), 2, 0)


@pytest.mark.parametrize("name", ["pygfx_decals.py", "pyvista_decals.py"])
def test_three_stickers_in_their_places(name, tmp_path):
    red, green, blue = picture_of(name, tmp_path)
    stickers = {(135, 165): red > 2 * green, (345, 175): green > 2 * blue, (240, 340): blue > 2 * red}
    for centre, sticker in stickers.items():
        y, x = np.nonzero(sticker)
        assert len(x) > 15_000
        assert (x.mean(), y.mean()) == pytest.approx(centre, abs=15)


def test_the_ring_is_among_the_trees(tmp_path):
    red, green, blue = picture_of("pygfx_forest.py", tmp_path)
    ring = (red > 1.5 * green) & (red > 150)
    assert ring[265:295, 480].any(), "before the middle tree"
    assert not ring[140:180, 480].any(), "behind it"
    assert green[160, 480] > blue[160, 480]
