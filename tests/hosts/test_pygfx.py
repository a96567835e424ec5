"""A scene that is shared out between trompe and pygfx looks as it does when one of them draws it all."""

import numpy as np
import pygfx as gfx
import pytest
from pictures import both_qualities, encoded, scene_of
from rendercanvas.offscreen import RenderCanvas
from shapes import baked, box, panel, tree

import trompe as tp
from trompe.hosts.pygfx import add_scene

SIZE = (96, 64)
# Two bars that pass through each other, so that each is in front somewhere.
RED_BAR, BLUE_BAR = ((1.5, 0.3, 0.3), (0, 0, 0)), ((0.3, 1, 0.8), (0.5, 0.2, 0))


def their_box(half, centre, color):
    mesh = gfx.Mesh(gfx.box_geometry(*np.multiply(half, 2)), gfx.MeshBasicMaterial(color=color))
    mesh.local.position = centre
    return mesh


def our_box(half, centre, color):
    return tp.Actor(box(half, centre, color=color, unlit=True))


def picture(theirs, ours, camera, rect=None, quality="high", pixel_scale=2):
    canvas = RenderCanvas(size=SIZE, pixel_ratio=1)
    renderer = gfx.WgpuRenderer(canvas, pixel_scale=pixel_scale, pixel_filter="tent", ppaa="none")
    viewport = gfx.Viewport(renderer, rect)
    if ours:
        add_scene(viewport, scene_of(*ours, background="white"), camera, quality=quality)
    scene = gfx.Scene().add(gfx.Background.from_color("black"), *theirs)
    canvas.request_draw(lambda: renderer.render(scene, camera, rect=rect))
    return np.asarray(canvas.draw())[..., :3].astype(int)


def aimed(camera, position=(3, 2, 4), scale=(1, 1, 1), **state):
    camera.local.position = position
    camera.look_at((0, 0, 0))
    camera.local.scale = scale
    for name, value in state.items():
        setattr(camera, name, value)
    return camera


CAMERAS = {
    "perspective": lambda: aimed(gfx.PerspectiveCamera(40)),
    "zoomed, with its own aspect": lambda: aimed(gfx.PerspectiveCamera(60, 2), zoom=1.4),
    "orthographic, from within": lambda: aimed(gfx.OrthographicCamera(4, 4), (0.3, 0.2, 0.4)),
    "stretched": lambda: aimed(gfx.OrthographicCamera(4, 4, maintain_aspect=False)),
    "mirrored and scaled": lambda: aimed(gfx.PerspectiveCamera(40), scale=(2, -2, 2)),
}


@pytest.mark.parametrize(
    ("camera", "options"),
    [
        *((name, {}) for name in CAMERAS),
        ("perspective", {"quality": "fast", "pixel_scale": 1}),
        ("perspective", {"rect": (30, 10, 60, 50)}),
    ],
)
def test_each_hides_the_other(camera, options):
    red, blue, camera = (*RED_BAR, "#ff0000"), (*BLUE_BAR, "#0000ff"), CAMERAS[camera]()
    expected = picture([their_box(*red), their_box(*blue)], [], camera, **options)
    shared = picture([their_box(*red)], [our_box(*blue)], camera, **options)
    for channel in (0, 2):
        wanted, got = (each[..., channel] > 187 for each in (expected, shared))
        assert wanted.sum() > 80
        assert (wanted != got).sum() < 0.1 * wanted.sum()
    assert np.abs(shared - expected).mean() < 2


@both_qualities
def test_soft_edges_blend_with_what_pygfx_has_behind_them(quality):
    """Were the wall's colour mixed into the tree's edges first, it would show round them as a red halo."""
    camera = aimed(gfx.PerspectiveCamera(50), (0, 0, 6))
    wall = our_box((20, 20, 0.1), (0, 0, -9), "#ff0000")
    oak = tp.Scatter(baked(tree()), [(0, -2.5, 0)])
    screen = [their_box((20, 20, 0.1), (0, 0, -5), "#0000ff")]
    with_wall = picture(screen, [oak, wall], camera, quality=quality)
    assert (with_wall[..., 1] > 40).sum() > 100
    assert np.abs(with_wall - picture(screen, [oak], camera, quality=quality)).max() <= 1


def test_our_glass_tints_only_what_is_behind_it():
    glass = tp.Actor(panel(3, color="#00ff00", opacity=0.5, unlit=True))
    front, behind = (their_box((0.4, 0.4, 0.1), (x, 0, -x), "#ff0000") for x in (-1, 1))
    drawn = picture([front, behind], [glass], aimed(gfx.OrthographicCamera(6, 4), (0, 0, 5)))
    assert drawn[32, 32].tolist() == [255, 0, 0]
    assert drawn[32, 64] == pytest.approx(encoded([0.5, 0.5, 0]), abs=2)


def test_blended_billboards_are_hidden_too():
    white = np.full((4, 4, 4), 255, np.uint8)
    signs = tp.Billboards(white, [(-1, 0, 0), (1, 0, 0)], size=1, alpha="blend", color="#00ff00", opacity=0.3)
    front, behind = (their_box((0.4, 0.4, 0.1), (x, 0, -x), "#ff0000") for x in (-1, 1))
    drawn = picture([front, behind], [signs], aimed(gfx.OrthographicCamera(6, 4), (0, 0, 5)))
    assert drawn[30, 32].tolist() == [255, 0, 0]
    assert drawn[30, 64, 0] == pytest.approx(encoded(0.7), abs=2)


def test_follows_changes_and_leaves_the_scene_as_it_was():
    canvas = RenderCanvas(size=SIZE, pixel_ratio=1)
    renderer, camera = gfx.WgpuRenderer(canvas), aimed(gfx.PerspectiveCamera(40))
    theirs, ours = gfx.Scene().add(gfx.Background.from_color("black")), tp.Scene()
    drawing = add_scene(renderer, ours, camera)
    canvas.request_draw(lambda: renderer.render(theirs, camera))

    def blue_share():
        return (np.asarray(canvas.draw())[..., 2] > 187).mean()

    assert blue_share() == 0
    bar = ours.add(our_box(*BLUE_BAR, "#0000ff"))
    share = blue_share()
    assert share > 0.1
    canvas.set_logical_size(192, 128)
    assert blue_share() == pytest.approx(share, rel=0.05)
    assert (drawing.renderer.size, list(ours)) == ((192, 128), [bar])
    ours.remove(bar)
    assert blue_share() == 0


def test_arguments_of_the_wrong_library_are_named():
    renderer, camera = gfx.WgpuRenderer(RenderCanvas(size=SIZE)), gfx.PerspectiveCamera()
    for name, arguments in {
        "renderer": (tp.Renderer((8, 8)), tp.Scene(), camera),
        "scene": (renderer, gfx.Scene(), camera),
        "camera": (renderer, tp.Scene(), tp.Camera()),
    }.items():
        with pytest.raises(tp.TrompeError, match=f"^{name} must"):
            add_scene(*arguments)
    add_scene(renderer, tp.Scene(), camera)
    camera.set_view_offset(200, 200, 0, 0, 96, 64)
    with pytest.raises(tp.TrompeError, match="view offset"):
        renderer.render(gfx.Scene(), camera)
