"""Trees of a given height, in Python and in scene files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import scene_of
from shapes import ball, box, quads, tree

import trompe as tp


@pytest.fixture(scope="module")
def post():
    """4 m tall, with half a metre more under the ground."""
    corners = [(-1, -0.5, 0), (1, -0.5, 0), (1, 4, 0), (-1, 4, 0)]
    model = tp.Model.from_arrays(corners, [(0, 1, 2), (0, 2, 3)], double_sided=True)
    return tp.bake(model, layout="ring", views=4, resolution=32)


def test_a_height_is_what_shows_above_the_ground(post):
    posts = tp.Scatter(post, [(-6, 0, 0), (0, 0, 0), (6, 0, 0)], height=[2, 5, 9])
    camera = tp.Camera.orthographic((0, 5, 50), (0, 5, 0), height=10)
    ids = tp.Renderer((200, 100)).render(scene_of(posts), camera).ids
    assert_allclose([(ids[..., 1] == item).any(axis=1).sum() / 10 for item in range(3)], [2, 5, 9], atol=0.2)


def test_heights_are_edited_and_read_like_any_option(post):
    posts = tp.Scatter(post, [(0, 0, 0), (1, 0, 0)], height=8, scale=(2, 1, 2))
    posts.add((2, 0, 0))
    assert_allclose(posts.scale, [(4, 2, 4)] * 3)
    posts.update([1], height=6)
    posts.update([2], height=None)
    assert_allclose(posts.height, [8, 6, 4])
    with pytest.raises(tp.TrompeError, match=r"height must be more than 0.*item 1"):
        posts.update(height=[1, 0, 1])
    with pytest.raises(tp.TrompeError, match="change it with update"):
        posts.height = np.ones(3)


SLOPE = np.tan(np.radians(35))


def gap_under(things, trunk_radius):
    """The metres of sky that show between the downhill half of a trunk and a slope of 35 degrees."""
    slope = quads([(-20, -30, 0), (20, -30, 0), (20, 20 * SLOPE, 0), (-20, -20 * SLOPE, 0)])
    side = 8 * trunk_radius
    camera = tp.Camera.orthographic((0, 0, 60), height=side)
    frame = tp.Renderer((96, 96)).render(scene_of(*things, tp.Actor(slope)), camera)
    return (frame.rgba[44:, 48 - 9, 3] < 128).sum() * side / 96


@pytest.mark.parametrize("as_card", [False, True], ids=["mesh", "impostor"])
@pytest.mark.parametrize("name", ["oak", "birch", "own"])
def test_a_trunk_meets_a_steep_slope(name, as_card):
    radius = {"oak": 0.45, "birch": 0.2, "own": 0.15}[name]
    model = tree().with_roots() if name == "own" else tp.Model(tp.tree(name).meshes[:1])
    options = {"views": 25, "elevation": (-5, 5), "resolution": (192, 384), "samples": 1}
    thing = tp.Scatter(tp.bake(model, **options), (0, 0, 0)) if as_card else tp.Actor(model)
    assert gap_under([thing], radius) == 0


def test_without_roots_a_trunk_hangs():
    assert gap_under([tp.Actor(tree())], 0.15) == pytest.approx(0.106 * SLOPE, abs=0.015)


def test_roots_change_nothing_above_the_ground_and_are_only_for_trunks():
    far_off = np.eye(4)
    far_off[:3, 3] = 40, 7, -3
    rooted = tree().transformed(far_off).with_roots()
    assert_allclose(np.ptp(rooted.bounds, axis=0)[::2], np.ptp(tree().bounds, axis=0)[::2])
    assert rooted.bounds[1, 1] == pytest.approx(tree().bounds[1, 1])
    assert -0.4 < rooted.bounds[0, 1] < -0.15
    for model in (rooted, tp.tree("bush"), box((0.2, 2, 0.2), (0, 2, 0)), ball(1, (0, 0.8, 0))):
        assert model.with_roots() is model


@pytest.mark.parametrize("placing", ["position = [0, 0]", 'table = "trees.csv"'])
def test_a_scene_file_gives_roots_to_trees_on_hills(tmp_path, monkeypatch, placing):
    monkeypatch.setenv("TROMPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    tree().save("mine.glb")
    (tmp_path / "trees.csv").write_text("x,y\n0,0\n")
    scatter = f'[[scatter]]\nmodel = "mine.glb"\n{placing}\nbake = {{ views = 13, resolution = 32 }}\n'
    for rise in (0, 14):
        (tmp_path / "s.toml").write_text(f"[terrain]\nsize = 40\nheights = {[[-rise, rise]] * 2}\n{scatter}")
        trees = tp.load_scene("s.toml").parts[1].drawable
        assert_allclose(trees.positions, [(0, 0, 0)], atol=1e-6)
        assert_allclose(trees.impostor.bounds, trees.near.bounds, atol=1e-5)
        assert (gap_under([trees], 0.15) == 0) == bool(rise)


def load(folder, model):
    path = folder / "scene.toml"
    bake = '{ layout = "ring", views = 2, resolution = 16, samples = 1 }'
    path.write_text(f"[[scatter]]\nmodel = {model}\nposition = [0, 0]\nheight = 3\nbake = {bake}\n")
    return tp.load_scene(path).parts[0]


def test_a_scene_file_grows_trees_and_caches_each_by_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("TROMPE_CACHE", str(tmp_path / "cache"))
    for text, model in {
        '{ tree = "bush" }': tp.tree("bush"),
        '{ tree = "Birch" }': tp.tree("birch"),
        '{ "*" = { tree = "bush", seed = 2, leaves = false } }': tp.tree("bush", seed=2, leaves=False),
    }.items():
        scatter = load(tmp_path, text).drawable
        assert_allclose(scatter.impostor.bounds, model.bounds, atol=1e-5)
        assert_allclose(scatter.height, 3, rtol=1e-5)


def test_a_species_may_still_be_called_tree(tmp_path, monkeypatch):
    monkeypatch.setenv("TROMPE_CACHE", str(tmp_path / "cache"))
    tp.Model.from_arrays([(0, 0, 0), (1, 0, 0), (0, 1, 0)]).save(tmp_path / "mine.glb")
    assert load(tmp_path, '{ tree = "mine.glb" }').species == "tree"
    with pytest.raises(tp.TrompeError, match=r"line 2.*oak, spruce, pine, birch, bush, not 'elm'"):
        load(tmp_path, '{ tree = "elm" }')
