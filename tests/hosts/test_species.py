"""An export takes the model that was baked, and no other."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import baked, box

import trompe as tp
from trompe.hosts.species import Species


def test_a_models_points_and_lines_do_not_make_it_another_model():
    with_an_aerial = replace(box(), undrawn=np.array([(0, 0.5, 0), (0, 3, 0)]))
    impostor = baked(with_an_aerial, views=6, resolution=16)
    assert Species("box", impostor, with_an_aerial).model is with_an_aerial
    with pytest.raises(tp.TrompeError, match="does not stand where the impostor does"):
        Species("box", impostor, box(centre=(0, 1, 0)))
