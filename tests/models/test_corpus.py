"""Real files, against the counts and sizes that three.js reads."""

import json

import numpy as np
import pytest
from corpus import CORPUS, needs_corpus

from trompe.models.images import load_image
from trompe.models.load import load_model

pytestmark = needs_corpus

DATA = CORPUS / "data"
EXPECTED = json.loads((DATA / "expected.json").read_bytes()) if (DATA / "expected.json").is_file() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_and_sizes(name):
    model = load_model(DATA / name)
    assert model.triangle_count == EXPECTED[name]["triangles"]
    if "size" in EXPECTED[name]:
        assert np.ptp(model.bounds, axis=0) == pytest.approx(EXPECTED[name]["size"], rel=1e-4, abs=1e-5)


def test_ktx2_is_decoded():
    model = load_model(DATA / "conformance/BalloonKTX2/CesiumBalloonKTX2.glb")
    pixels = next(texture.pixels for mesh in model.meshes for texture in mesh.material.textures)
    assert pixels.shape[2] == 4
    assert pixels[..., :3].std() > 20


def test_fbx_palm_is_upright_and_in_metres():
    width, height, depth = np.ptp(
        load_model(DATA / "models/quaternius_lowpoly/PalmTree_1.fbx").bounds, axis=0
    )
    assert max(width, depth) < height < 6
    assert height > 2


def test_sixteen_bit_bark_is_not_white():
    assert 20 < load_image(DATA / "images/PineTree_Bark_16bit.png")[..., :3].mean() < 200
