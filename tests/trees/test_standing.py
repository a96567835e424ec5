"""Trees of a given height, in Python and in scene files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import scene_of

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
