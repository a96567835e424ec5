"""`trompe demo`, and the forest's land and planting."""

import pkgutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from app.command_line import octahedron
from PIL import Image

import trompe as tp
from trompe.app.commands.demo import BUILDERS
from trompe.app.demos.forest import TREE_HEIGHT, Landscape, Species, as_tree, grow_trees, plant_forest
from trompe.app.viewer.state import ViewerContent

quick_bake = partial(tp.bake, views=13, resolution=(32, 32), samples=1)
SMALL = ("--size", "160x90", "--quality", "fast")


@pytest.fixture(autouse=True)
def _quick_bakes(monkeypatch):
    monkeypatch.setattr("trompe.app.commands.demo.bake", quick_bake)


def picture(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


@pytest.mark.parametrize("trees", [0, 1, 900, 1500, 20_000, 300_000])
def test_trees_stand_on_the_ground_outside_the_clearing(trees):
    land = Landscape(trees, seed=1)
    x, y, z = land.tree_positions().T
    assert len(x) == trees
    assert (np.hypot(x, z) >= land.clearing_radius).all()
    assert y == pytest.approx(land.terrain.height_at(x, z))


@pytest.mark.parametrize(("radii", "size"), [((10, 200, 10), (0.45, 9, 0.45)), ((4, 1, 2), (9, 2.25, 4.5))])
def test_any_model_becomes_tree_sized_and_stands_at_the_origin(radii, size):
    low, high = as_tree(octahedron(radii, centre=(500, -70, 3))).bounds
    assert high - low == pytest.approx(size, abs=1e-3)
    assert max(size) == TREE_HEIGHT
    assert (low[0] + high[0], low[1], low[2] + high[2]) == pytest.approx((0, 0, 0), abs=1e-3)


def test_camera_circles_well_clear_of_six_real_trees():
    card = quick_bake(octahedron())
    demo = plant_forest([Species(tree, card) for tree in grow_trees()], trees=900, seed=3)
    scene, camera = demo.scene, demo.camera
    _, *real = (each for each in scene if isinstance(each, tp.Actor))
    assert len(real) == 6
    assert sum(len(each) for each in scene if isinstance(each, tp.Scatter)) == 900
    for actor in real:
        points = np.concatenate(
            [mesh.positions for mesh in actor.model.transformed(actor.world_from_model).meshes]
        )
        assert np.hypot(*camera.position[::2]) - np.hypot(*points.T[::2]).max() >= 10


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("display", [None, ":31999"])
def test_without_a_working_display_it_writes_a_meadow_under_a_sky(trompe, monkeypatch, display):
    if display:
        monkeypatch.setenv("DISPLAY", display)
    code, out, err = trompe("demo", *SMALL)
    assert (code, err) == (0, "")
    assert "forest.png" in out
    assert "display" in out
    colors = picture("forest.png")
    assert colors.shape == (90, 160, 3)
    assert (colors[0].mean(axis=0).argmax(), colors[-1].mean(axis=0).argmax()) == (2, 1)


def test_own_model_replaces_the_trees_and_cards_show_in_pink(trompe):
    assert trompe("demo", "forest", "--model", "gem.glb", "-o", "gems.png", *SMALL).code == 0
    assert trompe("demo", "--model", "gem.glb", "-o", "cards.png", "--show-cards", *SMALL).code == 0
    red, green, blue = picture("gems.png").T
    assert (red > green + 60).mean() > 0.05
    assert not ((red > green + 30) & (blue > green + 30)).any()
    red, green, blue = picture("cards.png").T
    assert ((red > green + 30) & (blue > green + 10)).mean() > 0.02


@pytest.mark.parametrize(
    ("arguments", "file"),
    [(["decals"], "decals"), (["billboards"], "billboards"), (["snow", "--rain"], "rain")],
)
def test_other_demos_are_drawn_at_their_still_time(trompe, monkeypatch, arguments, file):
    def build(rain=False):
        scene = tp.Scene(background="blue" if rain else "black")
        gem = scene.add(tp.Actor(octahedron(unlit=True), (99, 0, 0)))

        def animate(time):
            gem.position = (time - 7, 0, 0)

        return ViewerContent(scene, tp.Camera(), "a gem", animate=animate, start_time=7)

    assert callable(pkgutil.resolve_name(BUILDERS[arguments[0]]))
    monkeypatch.setattr(BUILDERS[arguments[0]].replace(":", "."), build)
    monkeypatch.setattr("trompe.app.commands.demo.why_no_window", lambda: "there is no display")
    assert trompe("demo", *arguments, *SMALL).out.endswith(f"Wrote {file}.png: a gem.\n")
    assert picture(f"{file}.png")[[45, 0], 80].tolist() == [[255, 0, 0], [0, 0, 255 * (file == "rain")]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "forest.bmp"), ".png"),
        (("--trees", "-1"), "--trees"),
        (("snow", "--trees", "900"), "--trees is for `trompe demo forest`"),
        (("--rain",), "--rain is for `trompe demo snow`"),
        (("decals", "-o", "yard.bmp"), ".png"),
        (("--seed", "-1"), "--seed"),
        (("--size", "wide"), "1280x720"),
        (("--size", "0x10", "-o", "out.png"), "width"),
        (("--size", "90000x10", "-o", "out.png"), "limit"),
        (("--model", "nowhere.glb"), "no such file"),
    ],
)
def test_bad_request_writes_nothing(trompe, arguments, cause):
    trompe("demo", *arguments).assert_refused(cause)
    assert [path.name for path in Path().iterdir()] == ["gem.glb"]
