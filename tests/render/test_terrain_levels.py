"""A terrain drawn with levels of detail, against `height_at` and against all of its triangles."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from pictures import assert_same_frame, both_qualities, changed_pixels, draw, linear, scene_of
from shapes import disc

import trompe as tp
from trompe.gpu.costs import costs
from trompe.models.heightfield.levels import PATCH_SIDE, TerrainLevels
from trompe.models.heightfield.tiles import TerrainTiles

SIZE = (128, 72)
CAMERA = tp.Camera((30, 70, 190), (0, 0, 0))
BARE = {"detail": 0, "skirt": 0}
ABOVE = tp.Camera((20, 400, 1), (20, 0, 0), near=10)


def hills(rows=301, columns=278, roughness=0.2):
    z, x = np.ogrid[0 : 9 : rows * 1j, 0 : 9 : columns * 1j]
    return 15 * np.sin(x) * np.cos(z) + roughness * np.random.default_rng(0).random((rows, columns))


def whole(terrain):
    return tp.Model(tuple(terrain.model.meshes))


@pytest.mark.parametrize("shape", [(129, 129), (100, 151), (132, 70), (2, 300)])
def test_each_level_strays_by_no_more_than_its_errors(shape):
    terrain = tp.Terrain(hills(*shape, roughness=2), shape[1] - 1, origin=(0, 0), **BARE)
    levels, cells = TerrainLevels(terrain.model.meshes), np.array(shape)[:, None] - 1
    points = np.random.default_rng(1).random((2, 50_000)) * cells
    points[:, ::2] = np.minimum(np.rint(points[:, ::2]), cells - 1e-6)
    truth = terrain.height_at(*points[::-1]) - terrain.bounds[:, 1].mean()
    for level, errors in enumerate(levels.errors):
        row, column = cell = points.astype(int) >> level
        v, u = (points - (cell << level)) / np.minimum(cells - (cell << level), 1 << level)
        a, b, c, d = (levels[level][row + down, column + east] for down, east in np.ndindex(2, 2))
        gaps = truth - np.where(u > v, a + u * (b - a) + v * (d - b), a + v * (c - a) + u * (d - c))
        assert (-gaps <= levels.overshoots[level][row // PATCH_SIDE, column // PATCH_SIDE] + 1e-4).all()
        assert (np.abs(gaps) <= errors[row // PATCH_SIDE, column // PATCH_SIDE] + 1e-4).all()
        # Errors are exact in square cells, and upper bounds in the narrower ones at an edge.
        assert errors.max() <= (1.01 if shape == (129, 129) else 1.5) * np.abs(gaps).max() + 1e-4


def test_smooth_land_is_lowered_until_it_overshoots_nowhere():
    levels = TerrainLevels(tp.Terrain(hills(257, 257, 0), 4000).model.meshes)
    assert levels.errors[-1].max() > 1
    assert max(each.max() for each in levels.overshoots) < 1e-4


@pytest.mark.parametrize("camera", [CAMERA, ABOVE, tp.Camera((0, 18, 60), (0, 0, 0), fov=100)])
def test_what_is_drawn_is_within_a_pixel_of_height_at(camera):
    terrain = tp.Terrain(hills(), 400)
    frame = draw(tp.Actor(terrain.model), camera, "fast", SIZE)
    rows, columns = np.nonzero(np.isfinite(frame.depth))
    focal_length, depths = SIZE[1] / 2 / np.tan(np.radians(camera.fov / 2)), frame.depth[rows, columns]
    rays = np.column_stack(
        [columns + 0.5 - SIZE[0] / 2, SIZE[1] / 2 - rows - 0.5, np.full(len(rows), -focal_length)]
    )
    x, y, z = (camera.position + rays @ camera.axes * depths[:, None] / focal_length).T
    below = (terrain.height_at(x, z) - y) * focal_length / depths
    assert -1 < below.min() < below.max() < 1
    assert frame.stats.draws == 1
    assert frame.stats.triangles < terrain.model.triangle_count / 2


@both_qualities
@pytest.mark.parametrize("shape", [(257, 257), (301, 278), (290, 323)])
def test_no_crack_opens_where_levels_meet(shape, quality):
    heights, rng = hills(*shape, roughness=0), np.random.default_rng(2)
    heights.flat[rng.integers(heights.size, size=12)] += 8
    for height in (60, 150, 230):
        camera = tp.Camera((3, height, 1), (3, 0, 0), fov=70)
        frame = draw(tp.Actor(tp.Terrain(heights, 400).model), camera, quality, (200, 200))
        assert frame.rgba[..., 3].min() == 255


def test_a_finer_grid_of_the_same_land_costs_no_more():
    coarse, fine = (
        draw(tp.Actor(tp.Terrain(hills(n, n, 0), 400).model), CAMERA, "fast", SIZE) for n in (257, 1025)
    )
    assert fine.stats.triangles <= 1.3 * coarse.stats.triangles


@pytest.mark.parametrize(
    "placing", [{}, {"scale": (-1, 2, 0.7), "rotation": (10, 40, 5)}, {"position": (5e5, 300, -4e6)}]
)
def test_it_looks_as_all_of_its_triangles_do(placing):
    rng = np.random.default_rng(3)
    texture, tint = rng.uniform(0.5, 1, (2, 8, 8, 3))
    terrain = tp.Terrain(hills(), 400, centre=(20, 9), texture=texture, texture_size=170, tint=tint)
    target = np.array(placing.get("position", (0, 0, 0)))
    camera = tp.Camera(target + ABOVE.position, target)
    ours, theirs = (
        draw(tp.Actor(model, **placing), camera, size=SIZE) for model in (terrain.model, whole(terrain))
    )
    assert np.abs(ours.rgba.astype(int) - theirs.rgba).mean() < 1
    assert (ours.ids != theirs.ids).mean() < 0.01


def test_ripples_too_low_to_draw_are_still_shaded():
    ripples = 0.5 * np.sin(np.linspace(0, 100, 257)) * np.ones((257, 1))
    terrain, sun = tp.Terrain(ripples, 400), tp.Sun((3, 1, 0))
    ours, theirs = (
        draw(tp.Actor(model), ABOVE, size=SIZE, sun=sun) for model in (terrain.model, whole(terrain))
    )
    assert ours.stats.triangles == 2 * PATCH_SIDE**2
    contrasts = [linear(frame)[36, 40:90, 1].std() for frame in (ours, theirs)]
    assert contrasts[0] == pytest.approx(contrasts[1], rel=0.1)


@pytest.mark.parametrize("roughness", [0, 0.3])
def test_the_ground_does_not_shadow_itself(roughness):
    ground = tp.Actor(tp.Terrain(hills(roughness=roughness), 400).model)
    lit, shadowed = (
        draw(ground, CAMERA, size=SIZE, sun=tp.Sun((1, 1, 0), shadows=on), sky=None) for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=2) == 0


def test_steps_of_whole_metres_cast_no_blocks_of_shadow_under_a_grazing_sun():
    rows, columns = np.mgrid[0:20, 0:20]
    ground = tp.Actor(tp.Terrain(np.rint(2.23 * columns + 0.37 * rows), 190, detail=0).model)
    camera = tp.Camera((0, 150, 1), (0, 25, 0))
    lit, shadowed = (
        draw(ground, camera, size=SIZE, sun=tp.Sun((1, 0.28, 0), shadows=on), sky=None)
        for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=10) < 20


@both_qualities
def test_hills_cast_the_shadows_that_all_their_triangles_do(quality):
    terrain, sun = tp.Terrain(hills(), 400), tp.Sun((8, 1, 0), shadows=True)
    ours, theirs = (
        draw(tp.Actor(each), ABOVE, quality, SIZE, sun=sun, sky=None)
        for each in (terrain.model, whole(terrain))
    )
    unshadowed = draw(tp.Actor(terrain.model), ABOVE, quality, SIZE, sun=tp.Sun((8, 1, 0)), sky=None)
    shadowed, wanted, turned_away = (
        (frame.rgba[:, 25:95, 1] < 10).mean() for frame in (ours, theirs, unshadowed)
    )
    assert wanted > 1.2 * turned_away
    assert shadowed == pytest.approx(wanted, rel=0.1)


@pytest.mark.parametrize("roughness", [0, 0.5])
def test_thin_decals_and_meshes_that_lie_on_far_ground_stay_whole(roughness):
    terrain = tp.Terrain(hills(roughness=roughness), 400, detail=0)
    x, z = np.random.default_rng(4).uniform(-120, 120, (2, 30))
    places = np.column_stack([x, terrain.height_at(x, z), z])
    marks = tp.Decals(disc(), places, -terrain.normal_at(x, z), size=(30, 30, 2), color="red")
    road = tp.Actor(whole(tp.Terrain(terrain.heights + 0.05, 400, color="red")))
    for lying in (marks, road):
        ours, theirs = (
            draw([tp.Actor(model), lying], ABOVE, size=SIZE) for model in (terrain.model, whole(terrain))
        )
        green, wanted = (frame.rgba[:, 25:95, 1].astype(int) for frame in (ours, theirs))
        assert (wanted < 128).sum() > 100
        assert (255 - green).sum() == pytest.approx((255 - wanted).sum(), rel=0.02)
        around = sliding_window_view(wanted, (3, 3))
        assert (green[1:-1, 1:-1] < around.max(axis=(2, 3)) + 30).all()
        assert (green[1:-1, 1:-1] > around.min(axis=(2, 3)) - 60).all()


def test_copies_share_a_draw_and_keep_their_ids():
    model = tp.Terrain(hills(), 200, **BARE).model
    scene = scene_of(*(actors := [tp.Actor(model, (x, 0, 0)) for x in (-100, 100)]))
    frame = tp.Renderer(SIZE, "fast").render(scene, ABOVE)
    assert frame.ids[36, [50, 70], 0].tolist() == [scene.id_of(actor) for actor in actors]
    assert frame.stats.draws == 1


def test_the_picture_depends_on_neither_earlier_frames_nor_culling():
    ground, sun = tp.Actor(tp.Terrain(hills(), 400).model), tp.Sun((3, 1, 0), shadows=True)
    scene, renderer = scene_of(ground, sun=sun), tp.Renderer(SIZE)
    renderer.render(scene, ABOVE)
    assert_same_frame(renderer.render(scene, CAMERA), draw(ground, CAMERA, size=SIZE, culling=False, sun=sun))


@pytest.mark.parametrize(("x", "height", "hides"), [(0, 3, True), (-70, 6, True), (0, -5, False)])
def test_patches_behind_hills_are_left_out_and_not_missed(x, height, hides, monkeypatch):
    terrain = tp.Terrain(3 * hills(513, 513, 0.6), 400)
    ground = tp.Actor(terrain.model, scale=(1, 1, -1))
    eye = np.array([x, terrain.height_at(x, -170) + height, 170])
    camera, size = tp.Camera(eye, (0, eye[1], 0), fov=70), (256, 144)
    culled = draw(ground, camera, "fast", size)
    monkeypatch.setattr(costs(), "triangles_worth_culling", 10**9)
    all_drawn = draw(ground, camera, "fast", size)
    assert_same_frame(culled, all_drawn)
    assert (culled.stats.triangles < all_drawn.stats.triangles) == hides


def test_rays_meet_the_same_triangles():
    terrain, rng = tp.Terrain(hills(120, 101, 3), 400), np.random.default_rng(5)
    origins, directions = rng.uniform(-1, 1, (3000, 3)) * (250, 30, 250), rng.normal(size=(3000, 3))
    directions[:600] = np.repeat([(0, -1, 0), (1, 0, 0), (0, 0, -1)], 200, axis=0)
    ours, theirs = (
        scene_of(tp.Actor(model, scale=(1, 2, -1))).raycast(origins, directions, back_faces=False)
        for model in (terrain.model, whole(terrain))
    )
    assert ours.hit.sum() > 500
    np.testing.assert_allclose(ours.distances, theirs.distances)
    np.testing.assert_allclose(ours.normals, theirs.normals, atol=1e-9)


def test_drawing_and_casting_rays_build_no_tiles(monkeypatch):
    monkeypatch.setattr(TerrainTiles, "_mesh", lambda *_: pytest.fail("a tile was built"))
    terrain = tp.Terrain(hills(), 400)
    scene = scene_of(tp.Actor(terrain.model), tp.Decals(disc(), (0, 0, 0), size=50), sun=tp.Sun(shadows=True))
    assert tp.Renderer(SIZE).render(scene, CAMERA).stats.triangles
    assert scene.raycast((3, 99, 4), (0, -1, 0)).points[0, 1] == pytest.approx(terrain.height_at(3, 4))
    assert terrain.model.triangle_count == 2 * 300 * 277


@pytest.mark.parametrize("in_scene", [False, True])
def test_clipping_a_decal_builds_only_the_tile_under_it(in_scene, monkeypatch):
    terrain, built, build = tp.Terrain(hills(), 400), [], TerrainTiles._mesh
    decal = tp.Decals(disc(), (40, 60, 10), (0, -1, 0), fov=10, far=100)
    monkeypatch.setattr(TerrainTiles, "_mesh", lambda *it: built.append(it) or build(*it))
    ours = tp.clip_decals(decal, scene_of(tp.Actor(terrain.model)) if in_scene else terrain.model)
    assert len(built) == 1
    assert len(ours.positions) == len(tp.clip_decals(decal, whole(terrain)).positions) > 0


def with_holes(heights):
    rows, columns = np.indices(heights.shape) / np.reshape(heights.shape, (2, 1, 1))
    return np.where(abs(np.hypot(rows - 0.5, columns - 0.5) - 0.33) < 0.2, heights, np.nan)


@pytest.mark.parametrize("shape", [(40, 50), (301, 278)])
def test_holes_and_their_shadows_are_those_of_the_triangles(shape):
    terrain = tp.Terrain(with_holes(hills(*shape)), 400, **BARE)
    floor = tp.Actor(tp.Terrain(np.full((2, 2), -80), 900, **BARE).model)
    ours, theirs = (
        draw([tp.Actor(model), floor], ABOVE, size=SIZE, sun=tp.Sun((1, 1, 0), shadows=True), sky=None)
        for model in (terrain.model, whole(terrain))
    )
    assert (ours.ids != theirs.ids).any(axis=2).mean() < 0.003
    assert changed_pixels(ours, theirs, by=60) < 0.01 * SIZE[0] * SIZE[1]


@pytest.mark.parametrize("has_holes", [False, True])
def test_the_skirt_meets_the_ground_with_no_gap_and_reaches_its_foot(has_holes):
    heights = hills(roughness=3)
    terrain = tp.Terrain(with_holes(heights) if has_holes else heights, 400, skirt=30)
    camera = tp.Camera.orthographic((0, 0, 500), (0, 0, 0), height=120)
    is_solid = draw(tp.Actor(terrain.model), camera, "fast", (100, 120)).rgba[..., 3] > 0
    assert (np.diff(is_solid.astype(int), axis=0) != 0).sum(axis=0).tolist() == [2] * 100
    assert np.flatnonzero(is_solid[:, 50])[-1] == pytest.approx(60 - terrain.bounds[0, 1] + 30, abs=1.5)
    for position in ((500, 400, 700), (-900, 500, -100)):
        solid = (
            draw(tp.Actor(terrain.model), tp.Camera(position, (0, 0, 0), fov=25), "fast", SIZE).rgba[..., 3]
            > 0
        )
        assert not (
            ~solid[1:-1, 1:-1] & solid[:-2, 1:-1] & solid[2:, 1:-1] & solid[1:-1, 2:] & solid[1:-1, :-2]
        ).any()


@pytest.mark.parametrize("height", [2, 50, 1500])
def test_detail_shows_from_any_height_and_keeps_the_colour(height):
    camera = tp.Camera((5e5, height, 0.01), (5e5, 0, 0))
    detailed, plain = (
        linear(
            draw(
                tp.Actor(
                    tp.Terrain(np.zeros((2, 2)), 9000, centre=(5e5, 0), color="#7d9458", detail=detail).model
                ),
                camera,
                size=SIZE,
            )
        )[..., 1]
        for detail in (None, 0)
    )
    assert 0.03 < (detailed / plain).std() < 0.2
    assert detailed.mean() == pytest.approx(plain.mean(), rel=0.15)
