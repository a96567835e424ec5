import struct
import zlib

import numpy as np
import pytest
from models.model_files import LEAF, encoded, write
from numpy.testing import assert_array_equal
from PIL import Image

from trompe.errors import TrompeError
from trompe.models.images import load_image, open_image


def decode_image(data, label):
    return open_image(data, label).decode()


@pytest.mark.parametrize("image_format", ["PNG", "TGA", "TIFF", "DDS"])
def test_formats_with_alpha(image_format):
    assert_array_equal(decode_image(encoded(LEAF, image_format), "leaf"), LEAF)


def test_palette_sixteen_bit_and_cmyk():
    palette = Image.new("P", (1, 1))
    palette.putpalette([9, 8, 7])
    assert decode_image(encoded(palette, transparency=0), "p").tolist() == [[[9, 8, 7, 0]]]
    assert decode_image(encoded(np.uint16([[0x4000]])), "grey").tolist() == [[[64, 64, 64, 255]]]
    cyan = Image.new("CMYK", (1, 1), (255, 0, 0, 0))
    assert decode_image(encoded(cyan, "JPEG"), "cyan").tolist() == [[[0, 255, 255, 255]]]


def test_exif_turns_photos_but_not_textures(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(LEAF, exif=exif)
    assert_array_equal(load_image(write(tmp_path / "photo.png", data)), np.rot90(LEAF, -1))
    assert_array_equal(decode_image(data, "texture"), LEAF)


@pytest.mark.parametrize(
    ("image", "pixel"),
    [
        (np.uint8([[7]]), [7, 7, 7, 255]),
        (np.uint8([[[7, 9]]]), [7, 7, 7, 9]),
        ([[[1, 0.2, 0]]], [255, 51, 0, 255]),
        (Image.new("LA", (1, 1), (7, 9)), [7, 7, 7, 9]),
    ],
)
def test_arrays_and_pillow_images(image, pixel):
    assert load_image(image).tolist() == [[pixel]]


@pytest.mark.parametrize(
    "image", [None, np.zeros((0, 2, 3), np.uint8), np.zeros((2, 2, 5)), [[2.0]], [[np.nan]]]
)
def test_bad_images_name_their_argument(image):
    with pytest.raises(TrompeError, match=r"^decal"):
        load_image(image, "decal")


def test_size_is_judged_from_the_header():
    def declaring(side):
        png = encoded(LEAF)
        header = png[12:16] + struct.pack(">II", side, side) + png[24:29]
        return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]

    assert open_image(declaring(16384), "bark").width == 16384
    with pytest.raises(TrompeError, match="bark: 16385 x 16385 pixels is past the limit"):
        open_image(declaring(16385), "bark")
