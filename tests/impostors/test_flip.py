"""Our FLIP against its authors' own."""

import flip_evaluator
import numpy as np
import pytest

from trompe.impostors.checking.flip import flip
from trompe.models.color import to_linear


def blocks(random, shape, side):
    """Squares of random sRGB, many of them at the edge of the gamut."""
    colors = random.uniform(-0.3, 1.3, (*shape, 3)).clip(0, 1).astype(np.float32)
    return colors.repeat(side, axis=0).repeat(side, axis=1)[: shape[0], : shape[1]].copy()


@pytest.mark.parametrize("shape", [(1, 5), (7, 90), (64, 48), (101, 67)])
@pytest.mark.parametrize(("side", "change", "light"), [(1, 1, 1), (12, 1, 1), (5, 0.05, 1), (5, 0.5, 0.1)])
def test_every_pixel_agrees_with_flip_evaluator(shape, side, change, light):
    random = np.random.default_rng(0)
    reference = blocks(random, shape, side) * light
    test = (1 - change) * reference + change * light * blocks(random, shape, side)
    expected = flip_evaluator.evaluate(reference, test, "LDR", applyMagma=False)[0][..., 0]
    np.testing.assert_allclose(flip(to_linear(reference), to_linear(test)), expected, atol=1e-4)


def test_equal_pictures_have_no_error():
    picture = blocks(np.random.default_rng(0), (40, 30), 3)
    assert not flip(picture, picture).any()
