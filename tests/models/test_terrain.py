"""Terrain, against the triangles of its own model and against planes whose answers are known."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from trompe import Terrain, TrompeError

MAP_CORNER = (500_000, -4_100_000)
FLAT = np.zeros((3, 3))
LEVELS = np.array([[0, 1, 257], [40_000, 40_001, 65_535]], np.uint16)


def rough(rows, columns):
    return np.random.default_rng(1).normal(size=(rows, columns))


def test_queries_match_the_drawn_triangles_at_map_coordinates():
    terrain = Terrain(rough(140, 201), (300, 170), origin=MAP_CORNER)
    corners = np.concatenate([mesh.positions[mesh.indices] for mesh in terrain.model.meshes])
    weights = np.random.default_rng(2).dirichlet((3, 3, 3), len(corners))
    x, y, z = np.einsum("nc,nck->kn", weights, corners)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert normals[:, 1].sum() / 2 == pytest.approx(300 * 170)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    np.testing.assert_allclose(terrain.height_at(x, z), y, atol=1e-7)
    np.testing.assert_allclose(terrain.normal_at(x, z), normals, atol=1e-7)
    np.testing.assert_allclose(terrain.slope_at(x, z), np.degrees(np.arccos(normals[:, 1])), atol=1e-5)
    np.testing.assert_array_equal(terrain.bounds, terrain.model.bounds)


def test_row_0_is_north_and_the_edge_carries_on_outside():
    terrain = Terrain([[1, 2, 3], [4, 5, 6]], 20)
    assert terrain.bounds.tolist() == [[-10, 1, -5], [10, 6, 5]]
    assert terrain.height_at([-10, 10, 99], [[-5], [99]]).tolist() == [[1, 3, 3], [4, 6, 6]]
    assert isinstance(terrain.height_at(0, 0), float)


@pytest.mark.parametrize("shape", [(600, 700), (2, 9000), (9000, 3)])
def test_tiles_are_few_and_agree_where_they_meet(shape):
    heights = rough(*shape)
    meshes = Terrain(heights, shape[1] - 1, origin=(0, 0)).model.meshes
    assert 32 < len(meshes) <= 64
    assert len({mesh.material for mesh in meshes}) == 1
    rise_z, rise_x = np.gradient(heights)
    for mesh in meshes:
        column, row = np.rint(mesh.positions[:, ::2]).astype(int).T
        np.testing.assert_allclose(-mesh.normals[:, 0] / mesh.normals[:, 1], rise_x[row, column], atol=1e-5)
        np.testing.assert_allclose(-mesh.normals[:, 2] / mesh.normals[:, 1], rise_z[row, column], atol=1e-5)


def test_repeating_uvs_stay_precise_far_from_the_corner():
    terrain = Terrain(np.zeros((513, 513)), 10_000, origin=MAP_CORNER, texture=FLAT, texture_size=3)
    for mesh in terrain.model.meshes:
        shift = (mesh.positions[:, ::2] - MAP_CORNER) / 3 - mesh.uvs[0]
        assert np.abs(shift - np.rint(shift)).max() < 2e-5


def test_a_stretched_texture_and_tint_lie_as_the_map_does():
    (mesh,) = Terrain(np.zeros((2, 2)), 8, texture=FLAT, tint=[[0.0, 0.0], [1.0, 0.0]]).model.meshes
    np.testing.assert_array_equal(mesh.uvs[0], mesh.positions[:, ::2] / 8 + 0.5)
    assert mesh.positions[mesh.colors[:, 0] > 0.5].tolist() == [[-4, 0, 4]]
    assert mesh.material.base_color_texture.wrap == ("clamp", "clamp")


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    ("pixels", "white"),
    [(LEVELS, 65535), (LEVELS.astype(np.uint8), 255), (np.dstack([LEVELS.astype(np.uint8)] * 3), 255)],
)
def test_images_keep_every_level(tmp_path, suffix, pixels, white):
    Image.fromarray(pixels).save(path := tmp_path / f"map.{suffix}")
    expected = -10 + np.atleast_3d(pixels)[..., 0] / white * 110
    for source in (path, Image.fromarray(pixels)):
        np.testing.assert_allclose(Terrain(source, 10, height_range=(-10, 100)).heights, expected)


@pytest.mark.parametrize(("colour_type", "channels"), [(2, "ggg"), (4, "ga"), (6, "ggga")])
def test_16_bit_grey_saved_with_more_channels_keeps_its_low_byte(tmp_path, colour_type, channels):
    pixels = np.dstack([LEVELS if name == "g" else np.full_like(LEVELS, 65535) for name in channels])
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 3, 2, 16, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)),
        b"IEND",
    )
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (tmp_path / "map.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    np.testing.assert_array_equal(Terrain(tmp_path / "map.png", 10, height_scale=1).heights, LEVELS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"heights": np.full((2, 2), np.nan)}, "no data at all"),
        ({"size": None}, "size is missing"),
        ({"heights": [[1, 2, 3]]}, "at least 2 rows"),
        ({"heights": np.broadcast_to(0, (10**5, 10**5))}, "past the limit"),
        ({"heights": Image.new("RGB", (4, 4), "olive")}, "colour picture"),
        ({"heights": Image.new("L", (4, 4))}, "give height_range"),
        ({"heights": FLAT + 5, "height_range": (0, 1)}, "from 0 to 1"),
        ({"size": (10, 0)}, "size must be more than 0"),
        ({"centre": (0, 0), "origin": (0, 0)}, "centre and origin"),
    ],
)
def test_bad_terrains_are_refused(arguments, message):
    with pytest.raises(TrompeError, match=message):
        Terrain(**{"heights": FLAT, "size": 10} | arguments)


@pytest.mark.parametrize("density", [0.5, np.full((7, 45), 0.5)])
def test_density_is_met_on_the_slopes_that_are_allowed(density):
    terrain = Terrain(rough(21, 21) * 3, 100, origin=MAP_CORNER)
    x, y, z = terrain.scatter(density, spacing=0.7, min_slope=20, max_slope=40).T
    slopes = terrain.slope_at(x, z)
    assert 20 <= slopes.min() < slopes.max() <= 40
    np.testing.assert_array_equal(y, terrain.height_at(x, z))
    everywhere = terrain.slope_at(*(np.random.default_rng(0).random((200_000, 2)) * 100 + MAP_CORNER).T)
    assert len(x) == pytest.approx(5000 * np.mean((everywhere >= 20) & (everywhere <= 40)), rel=0.02)


def test_a_density_image_lies_as_the_map_does():
    north_east = Image.fromarray(np.uint8([[0, 51], [0, 0]]))
    for amount in ({"peak": 1}, {"count": 500}):
        x, _, z = Terrain(FLAT, 100).scatter(north_east, **amount).T
        assert len(x) == 500
        assert x.min() >= 0 >= z.max()


def test_the_seed_decides_the_points():
    first, again, other = (Terrain(FLAT, 50).scatter(0.1, spacing=2, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.isin(first[:, 0], other[:, 0]).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs a density"),
        ({"density": 1, "count": 5}, "count and density"),
        ({"density": [[1, -1]]}, "row 0, column 1 is -1"),
        ({"density": Image.new("L", (2, 2))}, "give peak"),
        ({"density": 1e9}, "past the limit"),
        ({"count": 5, "min_slope": 10}, "no ground is allowed"),
    ],
)
def test_bad_scatters_are_refused(arguments, message):
    with pytest.raises(TrompeError, match=message):
        Terrain(FLAT, 10).scatter(**arguments)


def test_calls_with_no_seed_differ_and_a_program_repeats():
    def program():
        terrain = Terrain(FLAT, 100)
        return np.vstack([terrain.scatter(count=50, seed=seed) for seed in (0, None, None, 1, 2, None)])

    assert len(np.unique(program(), axis=0)) == 300
    np.testing.assert_array_equal(program(), program())
    np.testing.assert_array_equal(Terrain(FLAT, 100).scatter(count=50), program()[:50])
