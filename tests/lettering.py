"""Fonts for the tests of labels, and FreeType's drawing of a text to compare with."""

from functools import cache

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pictures import draw, front
from PIL import Image, ImageDraw, ImageFont

import trompe as tp
from trompe.labels.text.fonts import font_folders

SYSTEM_FOLDERS = font_folders()

# In thousandths of an em. Every glyph advances one em.
SQUARE = [(100, 0), (100, 700), (800, 700), (800, 0)]
BLOCKS = {
    "S": [SQUARE],
    "T": [[(100, 0), (100, 700), (800, 0)]],
    # Two bars that cross, as variable fonts keep them.
    "X": [[(100, 250), (100, 450), (800, 450), (800, 250)], [(350, 0), (350, 700), (550, 700), (550, 0)]],
    " ": [],
}


def save_font(path, family, shapes=BLOCKS, weight=400):
    """shapes: the polygons of each character."""
    names = {character: f"u{ord(character):x}" for character in shapes}
    glyphs = {}
    for name, polygons in {".notdef": [SQUARE], **{names[each]: shapes[each] for each in shapes}}.items():
        pen = TTGlyphPen(None)
        for first, *rest in polygons:
            pen.moveTo(first)
            for point in rest:
                pen.lineTo(point)
            pen.closePath()
        glyphs[name] = pen.glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(character): name for character, name in names.items()})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({name: (1000, glyph.xMin) for name, glyph in glyphs.items()})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular", "fullName": f"{family} {weight}"})
    builder.setupOS2(usWeightClass=weight)
    builder.setupPost()
    builder.save(path)
    return path


@cache
def installed(*names):
    """The first of these files that the system has."""
    for name in names:
        for folder in SYSTEM_FOLDERS:
            for path in folder.rglob(name):
                return path
    return pytest.skip(f"needs the font {names[0]}")


def dejavu():
    return installed("DejaVuSans.ttf")


def cjk():
    return installed("wqy-microhei.ttc", "NotoSansCJK-Regular.ttc")


def in_pixels(drawables, size=(64, 64), quality="fast", **options):
    """A frame in which a metre is a pixel, with the origin in the middle."""
    return draw(drawables, front(size[1]), quality, size, **options)


def alpha(frame):
    return frame.rgba[..., 3] / 255


def drawn(text, em, size, quality="fast", **options):
    """The coverage of a line whose baseline starts 4 pixels in, three quarters of the way down."""
    position = (4 - size[0] / 2, -size[1] / 4, 0)
    labels = tp.Labels(text, position, size=em, outline=0, pivot=(0, 0.2), **options)
    return alpha(in_pixels(labels, size, quality))


def freetype(text, font, em, size, times=16):
    """The same from FreeType, which sets the characters from left to right as they are."""
    large = Image.new("L", (size[0] * times, size[1] * times))
    face = ImageFont.truetype(font, em * times, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(large).text((4 * times, 0.75 * size[1] * times), text, 255, face, anchor="ls")
    return np.asarray(large.reduce(times)) / 255


def likeness(first, second):
    """Of two coverages: their intersection over their union."""
    return np.minimum(first, second).sum() / np.maximum(first, second).sum()
