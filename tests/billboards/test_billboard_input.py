"""What users hand to Billboards: images as they save them, and mistakes."""

from itertools import repeat

import numpy as np
import pytest
from pictures import coverage, draw, front
from PIL import Image

import trompe as tp
from trompe.gpu import tables

WHITE = np.full((4, 4, 3), 255, np.uint8)
GREYS = np.array([[40, 120], [200, 250]], np.uint8).repeat(16, 0).repeat(16, 1)
THREE = np.eye(3)


def turned_by_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREYS)).save(path, exif=exif, quality=98)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("palette.png", lambda path: Image.fromarray(GREYS).convert("RGB").quantize(4).save(path)),
        ("grey.png", lambda path: Image.fromarray(GREYS).save(path)),
        ("grey and alpha.PNG", lambda path: Image.fromarray(GREYS).convert("LA").save(path)),
        ("16-bit.png", lambda path: Image.fromarray(GREYS.astype(np.uint16) * 257).save(path)),
        ("cmyk.jpg", lambda path: Image.fromarray(GREYS).convert("CMYK").save(path, quality=98)),
        ("turned.jpg", turned_by_exif),
        ("사진.webp", lambda path: Image.fromarray(GREYS).save(path, lossless=True)),
    ],
)
def test_images_show_as_people_saved_them(tmp_path, name, save):
    save(tmp_path / name)
    for image in (tmp_path / name, Image.open(tmp_path / name)):
        shown = draw(tp.Billboards(image, [(0, 0, 0)]), front(), "fast").rgba[24:41:16, 24:41:16]
        np.testing.assert_allclose(shown[..., :3], np.dstack([GREYS[::16, ::16]] * 3), atol=2)


def test_a_palettes_transparent_colour_is_cut_out(tmp_path):
    Image.fromarray(GREYS).convert("P").save(tmp_path / "holed.png", transparency=40)
    frame = draw(tp.Billboards(tmp_path / "holed.png", [(0, 0, 0)]), front(), "fast")
    assert coverage(frame) == 3 * 16**2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": [1, 1, -2]}, "size must be from 0 .*item 2"),
        ({"size": [1, 2, 3, 4]}, "size has 4 numbers for 3 items"),
        ({"size": [1, 2], "positions": THREE[:2]}, r"2 numbers for 2 items.*\[\[a, b\]\]"),
        ({"size": (1, 2, 3)}, "3 numbers for 3 items; give up to 2 sides"),
        ({"size": np.array([1, 2])}, "2 numbers for 3 items"),
        ({"size": np.ones((3, 3))}, "size has shape"),
        ({"image_index": 0.5}, "image_index must be whole"),
        ({"pivot": 0.5}, "pivot has shape"),
        ({"color": "reddish"}, "color must be a colour"),
        ({"opacity": [0, 1, 255]}, "opacity must be from 0 to 1; item 2"),
        ({"image_index": [0, 1, 0]}, "image_index must be below 1, the number of pictures; item 1"),
        ({"axis": [(0, 1, 0), (0, 0, 0), (1, 0, 0)]}, "axis must not be zero; item 1"),
        ({"units": "cm"}, "units must be one of m, px"),
        ({"facing": "camera"}, "facing must be one of view, eye"),
        ({"alpha": 0.5}, "alpha must be one of cutout, blend, add"),
        ({"threshold": 2}, "threshold must be from 0 to 1"),
        ({"fade_far": (20, 10)}, "fade_far must be two distances"),
        ({"scale_by_distance": (1, 2)}, "scale_by_distance must be"),
        ({"wind": (1e30, 0, 0)}, "wind must be"),
        ({"grid": (8, 1)}, "finer than the image"),
        ({"grid": (0, 1)}, "grid must be at least 1"),
        ({"grid": (1000, 1000)}, "past the limit"),
        ({"image": []}, "image is an empty list"),
        ({"image": [WHITE, "nowhere.png"]}, "nowhere.png"),
    ],
)
def test_mistakes_are_refused_by_name_and_index(arguments, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.Billboards(**{"image": WHITE, "positions": THREE} | arguments)


def test_the_image_cannot_be_changed():
    with pytest.raises(tp.TrompeError, match="image is fixed"):
        tp.Billboards(WHITE).image = WHITE


def test_two_numbers_for_two_items_are_sides_in_a_tuple_and_heights_in_an_array():
    def covered(size):
        return coverage(draw(tp.Billboards(WHITE, [(-0.5, 0, 0), (0.5, 0, 0)], size=size), front(), "fast"))

    assert covered((0.25, 0.5)) == covered([[0.25, 0.5]]) == 2 * 8 * 16
    assert covered(np.array([0.25, 0.5])) == covered([[0.25], [0.5]]) == 8**2 + 16**2


def test_the_image_is_copied():
    image = WHITE.copy()
    items = tp.Billboards(image, (0, 0, 0), size=0.5, color="red")
    image[:] = 0
    frame = draw(items, front(), "fast")
    assert coverage(frame) == 16**2
    assert tuple(frame.rgba[32, 32]) == (255, 0, 0, 255)


def test_a_size_reads_back_with_the_width_that_its_picture_gives():
    items = tp.Billboards([np.ones((2, 6)), np.ones((4, 2))], np.zeros((3, 3)), size=2, image_index=[0, 1, 0])
    items.update([2], size=(5, 1))
    assert items.size.tolist() == [[6, 2], [1, 2], [5, 1]]
    assert items.get("size", [1]).tolist() == [[1, 2]]


def test_editing_one_of_many_uploads_only_that_one(monkeypatch):
    scene, renderer, written = tp.Scene(), tp.Renderer((8, 8), "fast"), []
    items = scene.add(tp.Billboards(WHITE, np.random.default_rng(0).uniform(-50, 50, (10_000, 3))))
    renderer.render(scene, front())
    monkeypatch.setattr(tables, "write_buffer", lambda buffer, array, offset: written.append(len(array)))
    renderer.render(scene, front())
    items.update([5000], positions=(0, 0, 0), color="red")
    renderer.render(scene, front())
    assert written == [1, 1]


MANY = np.broadcast_to(np.zeros(3), (10**10, 3))
DOT = np.ones((2, 2))


@pytest.mark.parametrize(
    "call",
    [
        lambda: tp.Billboards(["never read.png"] * 70_000),
        lambda: tp.Billboards(["never read.png"] * 2, grid=(256, 256)),
        lambda: tp.Labels(["a" * 10_000] * 100_000, MANY[:100_000]),
        lambda: tp.Decals(["never read.png"] * 70_000),
        lambda: tp.Decals.from_intrinsics(DOT, np.eye(3), np.broadcast_to(np.eye(4), (10**10, 4, 4))),
    ],
)
def test_limits_are_checked_before_memory_is_taken(call):
    with pytest.raises(tp.TrompeError, match="past the limit"):
        call()


@pytest.mark.parametrize("texts", [repeat("a"), np.broadcast_to("a", 10**10)])
def test_endless_texts_are_not_read(texts):
    with pytest.raises(tp.TrompeError, match="texts for 2 labels"):
        tp.Labels(texts, MANY[:2])
