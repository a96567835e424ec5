"""Packed images keep to their own cells at every level that may be read."""

import numpy as np
import pytest

from trompe.models.image_atlas import pack


@pytest.mark.parametrize("seed", range(5))
def test_no_readable_texel_mixes_two_images(seed):
    sizes = np.random.default_rng(seed).choice([1, 3, 16, 45, 64, 77, 130], (12, 2))
    images = [np.full((*size, 4), index + 1, np.uint8) for index, size in enumerate(sizes)]
    packing = pack(images, 4096)
    atlas = packing.atlas(images)[..., 0]
    for index, (corner, size, level) in enumerate(zip(*packing[1:], strict=True)):
        grain = 1 << level
        (left, top), (right, bottom) = corner // grain * grain, -(-(corner + size) // grain) * grain
        assert (atlas[top:bottom, left:right] == index + 1).all()
        assert atlas.shape[0] % grain == atlas.shape[1] % grain == 0
        assert size.max() <= 4 * grain


def test_only_the_largest_are_halved_to_fit():
    packing = pack([np.zeros((side, side, 4), np.uint8) for side in (256, 16)], 256)
    assert packing.sizes.tolist() == [[128, 128], [16, 16]]
