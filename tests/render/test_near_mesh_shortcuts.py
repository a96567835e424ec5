"""Near meshes are lit from a G-buffer, and their leaves are trimmed."""

import numpy as np
import pytest
from pictures import both_qualities, changed_pixels, coverage, draw, front, middle

import trompe as tp
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


def leaf_texture(side=128):
    """A slanted ellipse."""
    y, x = np.indices((side, side)) / side - 0.5
    pixels = np.full((side, side, 4), 200, np.uint8)
    pixels[..., 3] = 255 * (np.hypot((x + y) / 0.6, (x - y) / 0.2) < 1)
    return Texture(pixels)


def quads(count, size, **material):
    """Scattered in a 2 m cube, facing any way."""
    random = np.random.default_rng(1)
    axes = np.linalg.qr(random.normal(size=(count, 3, 3)))[0]
    positions = random.uniform(-0.7, 0.7, (count, 1, 3)) + size * (CORNERS - 0.5) @ axes[:, :2]
    indices = (4 * np.arange(count)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3).astype(np.uint32)
    return Mesh(
        positions.reshape(-1, 3),
        indices,
        Material(double_sided=True, **material),
        normals=np.repeat(axes[:, 2], 4, axis=0).astype(np.float32),
        uvs=(np.tile(CORNERS, (count, 1)),),
    )


@pytest.fixture(scope="module")
def near():
    """Draws a mesh as a scatter's near model."""
    impostor = tp.bake(tp.Model([quads(60, 0.6)]), views=25, resolution=16, samples=1)
    return lambda mesh: tp.Scatter(impostor, [(0, 0, 0)], near=tp.Model([mesh]), switch_size=1)


@both_qualities
@pytest.mark.parametrize(
    "material",
    [
        {"base_color": (0.02, 0.3, 0.9, 1), "roughness": 0.4},
        {"base_color": (0.9, 0.6, 0.2, 1), "metallic": 0.8, "roughness": 0.3},
        {"base_color": (0.2, 0.5, 0.1, 1), "diffuse_transmission": 0.4},
        {"base_color": (0.2, 0.5, 0.1, 1), "unlit": True},
        {"base_color": (0.1, 0.1, 0.1, 1), "emissive": (0.01, 0.3, 6)},
    ],
)
def test_deferred_light_equals_direct_light(near, quality, material):
    mesh, camera = quads(8, 0.9, **material), tp.Camera((1, 1, 3), (0, 0, 0))
    options = {"fog": tp.Fog("#8090a0", 2, 9), "exposure": 0.1 if "emissive" in material else 1}
    # Over nothing, straight alpha would magnify the rounding at edges.
    options["background"] = "gray"
    deferred, plain = (draw(near(mesh), camera, quality, shortcuts=on, **options) for on in (True, False))
    assert (plain.ids[..., 0] >= 0).sum() > 300
    assert changed_pixels(deferred, plain, by=1) == 0
    np.testing.assert_array_equal(deferred.depth, plain.depth)


@both_qualities
def test_what_is_before_or_behind_keeps_its_colour(near, quality):
    def sheet(size, z, color):
        corners = np.column_stack([(CORNERS - 0.5) * size, np.full(4, z)])
        return tp.Actor(
            tp.Model(
                [
                    Mesh(
                        corners,
                        np.array([(0, 1, 2), (0, 2, 3)], np.uint32),
                        Material(base_color=color, unlit=True),
                    )
                ]
            )
        )

    things = [near(quads(60, 0.6)), sheet(0.3, 2, (1, 0, 0, 1)), sheet(9, -2, (0, 0, 1, 1))]
    frame = draw(things, front(4), quality)
    assert middle(frame).tolist() == [255, 0, 0, 255]
    assert frame.rgba[0, 0].tolist() == [0, 0, 255, 255]


@pytest.mark.parametrize("mode", ["mask", "blend"])
@pytest.mark.parametrize(("count", "size"), [(12, 1.0), (4000, 0.03)])
def test_trimmed_leaves_cover_as_much_however_small_they_are(near, count, size, mode):
    mesh = quads(count, size, base_color_texture=leaf_texture(), alpha_mode=mode)
    ours, whole = draw(near(mesh), front()), draw(tp.Actor(tp.Model([mesh])), front(), size=(512, 512))
    # As much as a level of detail may differ by.
    assert coverage(ours) == pytest.approx(coverage(whole) / 64, rel=0.05)


def test_shadows_decals_and_snow_are_deferred_too(near):
    glowing = tp.Decals(np.full((4, 4, 4), 255, np.uint8), [(0, 0, 0)], (0, 0, -1), color="red", emission=2)
    things = [near(quads(30, 0.7, roughness=0.6)), glowing, tp.Snow(cover=0.5)]
    options = {"sun": tp.Sun((1, 2, 1), shadows=True), "background": "gray"}
    deferred, plain = (draw(things, front(), shortcuts=on, **options) for on in (True, False))
    assert changed_pixels(plain, draw(things[:1], front(), **options), by=20) > 200
    # Rounding can move a sample across the edge of a shadow.
    assert changed_pixels(deferred, plain, by=1) <= 2
    assert changed_pixels(deferred, plain, by=16) == 0
