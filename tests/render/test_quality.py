"""The settings behind the presets work in any mixture."""

from itertools import product

import numpy as np
import pytest
from pictures import coverage, draw, overlap
from shapes import baked, box, tree

import trompe as tp
from trompe.render.quality import QUALITIES


@pytest.mark.parametrize(("supersampled", "parallax", "soft_coverage"), [*product((False, True), repeat=3)])
def test_any_mixture_draws_meshes_cards_and_splats(supersampled, parallax, soft_coverage, monkeypatch):
    settings = {"supersampled": supersampled, "parallax": parallax, "soft_coverage": soft_coverage}
    monkeypatch.setitem(QUALITIES, "fast", QUALITIES["fast"]._replace(**settings))
    impostor, camera = baked(tree()), tp.Camera((0, 1, 6), (0, 1, 0))
    far = np.random.default_rng(0).uniform((-40, -30, -110), (40, -10, -100), (3000, 3))
    for drawable in (tp.Actor(box(1)), tp.Scatter(impostor, (0, 0, 0)), tp.Scatter(impostor, far)):
        mixed, high = (draw([drawable], camera, quality) for quality in ("fast", "high"))
        assert coverage(mixed) == pytest.approx(coverage(high), rel=0.15)
        assert overlap(mixed, high) > 0.75
