"""The viewer and its panel, on a canvas without a screen. Widgets are worked with the pointer."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest
from app.command_line import octahedron
from figures import baked_walker
from imgui_bundle import imgui
from PIL import Image, ImageColor
from rendercanvas.offscreen import RenderCanvas

import trompe as tp
from trompe.app.demos.forest import Species, plant_forest
from trompe.app.viewer.pacing import AdaptiveQuality, QualityLevel
from trompe.app.viewer.state import BACKDROP, PANEL_WIDTH, ViewerContent, ViewerState
from trompe.app.viewer.viewer import Viewer

SIZE = (560, 900)
ROOM = SIZE[0] - PANEL_WIDTH


class User:
    """Finds widgets by their labels, as Dear ImGui lays them out, and reads the panel's text."""

    def __init__(self, monkeypatch):
        self.boxes, self.texts = {}, []
        for name in (
            "checkbox",
            "radio_button",
            "button",
            "slider_float",
            "slider_int",
            "begin_tab_item_simple",
        ):
            monkeypatch.setattr(imgui, name, self._noting(getattr(imgui, name)))
        monkeypatch.setattr(imgui, "image", self._noting(imgui.image, "image"))
        write = imgui.text_unformatted
        monkeypatch.setattr(imgui, "text_unformatted", lambda text: self.texts.append(text) or write(text))

    def _noting(self, widget, name=None):
        def noted(label, *arguments):
            result = widget(label, *arguments)
            self.boxes[name or label] = np.array([[*imgui.get_item_rect_min()], [*imgui.get_item_rect_max()]])
            return result

        return noted

    def open(self, content, size=SIZE, panel=True, adaptive=False, **canvas_options):
        # Otherwise what is drawn would depend on how busy the machine is.
        content.adaptive = adaptive
        self.canvas = RenderCanvas(size=size, **canvas_options)
        self.viewer = Viewer(self.canvas, ViewerState(content, size, "fast"), panel=panel)
        self.state = self.viewer.state
        return self.look()

    def look(self):
        self.canvas._process_events()
        self.texts.clear()
        return np.asarray(self.canvas.draw()).astype(int)

    def pointer(self, kind, x, y, buttons=(), modifiers=()):
        event = {
            "x": x,
            "y": y,
            "button": int(kind != "pointer_move"),
            "buttons": buttons,
            "modifiers": modifiers,
        }
        self.canvas.submit_event({"event_type": kind, **event})

    def drag(self, start, end, modifiers=()):
        self.pointer("pointer_down", *start, (1,), modifiers)
        self.pointer("pointer_move", *end, (1,), modifiers)
        self.pointer("pointer_up", *end, (), modifiers)
        return self.look()

    def click(self, label):
        return self.drag(*[self.boxes[label][0] + 8] * 2)

    def slide(self, label, share):
        """The bar ends where its label starts, 78 pixels from the panel's margin."""
        (left, top), right = self.boxes[label][0], SIZE[0] - 10 - 78
        return self.drag((left + 40, top + 8), (left + share * (right - left), top + 8))

    def press(self, key):
        for kind in ("key_down", "key_up"):
            self.canvas.submit_event({"event_type": kind, "key": key, "modifiers": ()})
        return self.look()

    def reading(self, name):
        return self.texts[self.texts.index(name) + 1]


@pytest.fixture
def user(monkeypatch, caplog):
    yield User(monkeypatch)
    # rendercanvas only logs what its callbacks raise.
    assert not [record.getMessage() for record in caplog.get_records("call") if record.name == "rendercanvas"]


@pytest.fixture(scope="module")
def card():
    return tp.bake(octahedron(), views=13, resolution=(32, 32), samples=1)


def gem_content(**options):
    scene = tp.Scene()
    scene.add(tp.Actor(octahedron(color="white")))
    return ViewerContent(scene, tp.Camera.orthographic((0, 0, 10), height=9), "gem", **options)


def is_red(colors):
    return colors[..., 0] > colors[..., 2] + 50


@pytest.mark.parametrize("format", ["rgba-u8", "bgra-u8"])
def test_shows_exactly_what_the_renderer_draws(user, format):
    content = gem_content()
    shown = user.open(content, (90, 60), pixel_ratio=1.5, format=format)
    assert content.scene.background is None
    content.scene.background = BACKDROP
    expected = tp.Renderer((135, 90), "fast").render(content.scene, content.camera).rgba
    assert np.abs(shown[..., ["rgba".index(each) for each in format[:4]]] - expected).max() <= 1


@pytest.mark.parametrize("ratio", [1.1, 1.25, 2])
def test_the_picture_and_the_panel_leave_no_gap_at_any_scale(user, ratio):
    shown = user.open(gem_content(), (563, 101), pixel_ratio=ratio)
    assert shown[..., 3].min() == 255
    is_backdrop = (shown[-1, :, :3] == ImageColor.getrgb(BACKDROP)).all(axis=1)
    assert is_backdrop.sum() == pytest.approx((563 - PANEL_WIDTH) * ratio, abs=1.5)
    assert user.state.viewports[0].renderer.pixel_ratio == ratio


def test_still_scene_is_not_drawn_again_for_hovering(user):
    user.open(gem_content())
    frame = user.state.viewports[0].frame
    for x, y in ((50, 50), user.boxes["shadows"][0] + 5):
        user.pointer("pointer_move", x, y)
        user.look()
    assert user.state.viewports[0].frame is frame


def test_frame_time_counts_and_quality(user):
    user.open(gem_content())
    assert user.reading("triangles") == "8"
    assert float(user.reading(f"frame, {ROOM} x {SIZE[1]}").removesuffix(" ms")) > 0
    assert len(np.unique(user.look()[:, :ROOM, 0])) < 8 < len(np.unique(user.click("high")[:, :ROOM, 0]))


def test_slow_frames_are_stretched_from_a_smaller_picture_until_the_camera_stops(user, monkeypatch):
    monkeypatch.setattr(AdaptiveQuality, "level", QualityLevel("fast", 0.5))
    monkeypatch.setattr("trompe.app.viewer.state.STILL_SECONDS", math.inf)
    sharp = user.open(gem_content(), adaptive=True)[:, :ROOM]
    rough = user.press("r")[:, :ROOM]
    assert user.state.viewports[0].renderer.size == (ROOM // 2, SIZE[1] // 2)
    assert 0 < np.abs(rough - sharp).mean() < 0.2
    assert user.state.pick(ROOM / 2 + 25, SIZE[1] / 2 - 50).point == pytest.approx((0.25, 0.5, 0.5), abs=0.03)
    monkeypatch.setattr("trompe.app.viewer.state.STILL_SECONDS", 0)
    assert (user.look()[:, :ROOM] == sharp).all()
    user.click("adaptive")
    assert (user.press("r")[:, :ROOM] == sharp).all()


def test_without_dear_imgui_the_picture_gets_all_the_room_and_the_controls_work(user, monkeypatch):
    monkeypatch.delitem(sys.modules, "trompe.app.viewer.panel")
    monkeypatch.setitem(sys.modules, "imgui_bundle", None)
    with pytest.warns(UserWarning, match=r'without its panel.*"trompe\[panel\]"'):
        shown = user.open(gem_content())
    assert shown[5, -5, :3].tolist() == list(ImageColor.getrgb(BACKDROP))
    assert (user.press("h") == shown).all()
    user.drag((500, 100), (400, 100))
    assert user.viewer.camera.position[0] > 1


def test_sun_follows_its_sliders_and_the_camera_stays(user):
    content = gem_content()
    user.open(content)
    user.slide("elevation", 0.1)
    for share, east in ((0.25, 1), (0.75, -1)):
        shown = user.slide("bearing", share)
        assert content.scene.sun.unit_direction == pytest.approx((east, 0, 0), abs=0.25)
        assert east * (shown[440, ROOM // 2 + 30, 0] - shown[440, ROOM // 2 - 30, 0]) > 30
    user.slide("bearing", -3)
    assert user.viewer.camera.position == pytest.approx((0, 0, 10))


def test_wind_and_crowds_follow_their_sliders(user):
    scene = tp.Scene()
    crowd = scene.add(tp.Scatter(baked_walker(), [(0, 0, 0), (1, 0, 0)], phase=(0, 0.3), speed=0, sway=1))
    user.open(ViewerContent(scene, None, "crowd"))
    assert not user.state.is_animated
    user.slide("speed##wind", 0.4)
    user.slide("from", 0.5)
    assert scene.wind.velocity == pytest.approx((0, 0, -10), abs=1)
    assert user.state.is_animated
    user.click("pause")
    user.slide("speed", 0.5)
    assert crowd.speed == pytest.approx([1.5, 1.5], abs=0.1)
    assert crowd.progress(user.state.time) == pytest.approx([0, 0.3], abs=1e-5)


def test_tree_count_cards_and_blending(user, card):
    scene = tp.Scene()
    rows = [scene.add(tp.Scatter(card, [(x, y, 0) for y in range(n)])) for x, n in ((-2, 30), (2, 10))]
    before = user.open(ViewerContent(scene, None, "rows"))
    after = user.slide("trees", 0.5)
    assert [row.count for row in rows] == pytest.approx([15, 5], abs=1)
    assert is_red(after).sum() == pytest.approx(is_red(before).sum() / 2, rel=0.2)
    assert (user.slide("trees", 2)[:, :ROOM] == before[:, :ROOM]).all()
    user.click("show cards")
    user.click("blend views")
    assert [(row.show_cards, row.blend) for row in rows] == [(True, False)] * 2


def test_replanting_keeps_what_the_user_has_set(user, card):
    def plant(trees):
        demo = plant_forest([Species(octahedron(), card)], trees=trees, seed=1)
        demo.scene.sun = tp.Sun()
        return ViewerContent(demo.scene, demo.camera, demo.title, ground=demo.ground, replant=plant)

    user.open(plant(20))
    user.slide("bearing", 0.75)
    user.click("blend views")
    user.click("10k")
    assert [(len(each), each.blend) for each in user.state.scatters] == [(10_000, False)]
    assert user.state.scene.sun.unit_direction[0] < 0
    assert user.state.viewports[0].frame.stats.instances == 10_000


def test_weather_runs_by_itself_and_has_its_own_sliders(user):
    scene = tp.Scene()
    rain = scene.add(tp.Rain(density=0.05, shelter=False))
    user.open(ViewerContent(scene, tp.Camera(), "rain"))
    assert "cover" not in user.boxes
    user.slide("wind z", 2)
    user.slide("fall", 2)
    user.slide("puddles", -1)
    assert [*rain.wind, *rain.velocity, rain.puddles] == [0, 0, 15, 0, -15, 0, 0]
    assert user.state.is_stale
    user.click("on")
    assert not rain.visible
    assert not user.state.is_stale


def test_time_runs_pauses_and_rewinds(user):
    times = []
    user.open(gem_content(animate=times.append, start_time=5.0))
    user.look()
    user.press(" ")
    user.press("w")
    user.click("rewind")
    user.click("pause")
    user.look()
    assert times[0] == 5 < times[1] == times[2] == times[3]
    assert times[4] == times[5] == 0 < times[6]


def test_click_sprays_where_it_points_and_a_drag_does_not(user):
    user.open(gem_content(), pixel_ratio=2)
    spot = (ROOM / 2 + 25, SIZE[1] / 2 - 50)
    user.drag(spot, spot)
    user.click("click to spray")
    user.drag((5, 5), (5, 5))
    assert user.viewer.sprayed is None
    painted = user.drag(spot, spot)
    assert user.viewer.sprayed.positions[0] == pytest.approx((0.25, 0.5, 0.5), abs=0.02)
    assert is_red(painted[round(2 * spot[1]), round(2 * spot[0])])
    assert not is_red(user.click("undo")[:, : 2 * ROOM]).any()
    user.drag(spot, (spot[0] - 20, spot[1]), modifiers=("Control",))
    user.drag(spot, (spot[0] - 20, spot[1]))
    assert len(user.viewer.sprayed) == 2


def test_shortcuts_work_while_a_flight_key_is_held(user):
    user.open(gem_content())
    user.canvas.submit_event({"event_type": "key_down", "key": "w", "modifiers": ()})
    user.press("f")
    assert user.state.controls.is_flying
    assert user.press("h")[5, -5, :3].tolist() == list(ImageColor.getrgb(BACKDROP))


def test_double_click_orbits_the_point(user):
    user.open(gem_content(), (90, 90))
    user.pointer("double_click", 47, 40)
    user.look()
    assert user.viewer.camera.target == pytest.approx((0.25, 0.45, 0.52), abs=0.06)


@pytest.fixture
def view(trompe, user, monkeypatch, card):
    """Runs `trompe view`, with the user's canvas for a window."""
    card.save("gem.impostor.glb")
    monkeypatch.setattr("trompe.app.commands.view.why_no_window", lambda: None)
    monkeypatch.setattr(
        "trompe.app.commands.view.run_window",
        lambda content, size, quality, panel: user.open(content, size, panel),
    )
    return lambda *arguments: trompe("view", *arguments, "--size", "672x500")


def test_impostor_stands_beside_its_mesh_with_its_atlas(view, user, card):
    assert view("gem.impostor.glb") == (0, "", "")
    shown = user.drag((100, 300), (190, 330))
    mesh, impostor = is_red(shown[40:, :200]), is_red(shown[40:, 200:400])
    assert (mesh & impostor).sum() > 0.8 * (mesh | impostor).sum() > 5000
    stats = [each.frame.stats for each in user.state.viewports]
    assert [(each.actor_meshes_drawn, each.cards) for each in stats] == [(1, 0), (0, 1)]

    (left, top), (right, bottom) = user.boxes["image"].astype(int)
    coverage = card.maps["albedo"][..., 3].mean() / 255
    assert is_red(shown[top:bottom, left:right]).mean() == pytest.approx(coverage, abs=0.08)
    small = user.click(f"zoom to its intended {card.switch_size:.0f} px")[40:, :195, 2] < 100
    assert small.any(axis=1).sum() == pytest.approx(card.switch_size * user.viewer.camera.axes[1, 1], abs=4)
    assert is_red(user.click("normal")[top:bottom, left:right]).mean() < 0.7 * coverage
    user.click("image")
    user.pointer("pointer_move", 500, 5)
    user.look()
    assert math.prod(np.ptp(user.boxes["image"], axis=0)) > 1.5 * (right - left) * (bottom - top)


def test_one_pane_flips_between_the_two_or_shows_their_difference(view, user):
    octahedron((1, 1, 1), color="blue").save("other.glb")
    view("gem.impostor.glb", "--model", "other.glb")
    mesh = user.press("m")[40:, :400]
    frames = [each.frame for each in user.state.viewports]
    impostor = user.press("m")[40:, :400]
    assert [each.frame for each in user.state.viewports] == frames
    assert (is_red(mesh).any(), is_red(impostor[:, 200]).any()) == (False, True)
    assert isinstance(user.state.pick(200, 250).object, tp.Scatter)

    apart = np.abs(mesh - impostor).max(axis=-1)
    heat = user.click("difference")[40:, :400, :3].sum(axis=-1)
    assert np.mean(heat[apart == 0] < 20) > 0.95
    assert np.mean(heat[apart > 100] > 400) > 0.95
    assert is_red(user.press("b")[40:, 300]).any()


def test_both_stand_on_ground_and_cast_their_own_shadows(view, user):
    view("gem.impostor.glb")
    assert user.state.pick(10, 490) is None
    shown = user.click("on ground")
    for left in (0, 200):
        assert user.state.pick(left + 10, 490).point[1] == pytest.approx(-2, abs=0.01)
        pane = shown[330:, left + 2 : left + 198]
        greens = pane[(pane[..., 1] > pane[..., 2] + 5) & ~is_red(pane), 1]
        assert greens.min() < 0.8 * np.median(greens)
    user.press("g")
    assert user.state.pick(10, 490) is None


def test_the_picture_is_saved_at_full_quality_and_replaces_nothing(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(AdaptiveQuality, "level", QualityLevel("fast", 0.5))
    monkeypatch.setattr("trompe.app.viewer.state.STILL_SECONDS", math.inf)
    Path("view-001.png").write_text("mine")
    sharp = user.open(gem_content(), adaptive=True)[:, :ROOM]
    user.press("r")
    user.press("p")
    user.click("save picture")
    assert Path("view-001.png").read_text() == "mine"
    for name in ("view-002.png", "view-003.png"):
        assert (np.asarray(Image.open(name)) == sharp).all()
    user.state.scene.background = "black"
    user.viewer.redraw()
    user.viewer.save("dark.png")
    assert Image.open("dark.png").getpixel((0, 0)) == (0, 0, 0, 255)


@pytest.mark.parametrize(
    "camera",
    [
        tp.Camera((500_000.125, 320, -4_100_000), (500_003, 318, -4_100_020), layers=0xFFFFFFFE),
        tp.Camera((0.001, 0.002, 0.003), fov=21.5, near=1e-5, far=1, up=(0, 0, 1), shift=(0.2, -0.1)),
        tp.Camera.orthographic((0, 0, 10), pixel_aspect=1.25),
    ],
)
def test_the_copied_camera_is_the_same_in_python_and_in_a_scene_file(user, camera, tmp_path, capsys):
    user.open(ViewerContent(tp.Scene(), camera, "camera"))
    copied = []
    user.canvas.set_clipboard = copied.append
    user.drag((100, 100), (130, 110))
    user.press("c")
    user.click("TOML")
    assert capsys.readouterr().out == "".join(f"{text}\n" for text in copied)
    (tmp_path / "scene.toml").write_text(copied[1])
    moved, distance = user.viewer.camera, math.dist(camera.position, camera.target)
    for twin in (eval(copied[0]), tp.load_scene(tmp_path / "scene.toml").camera):
        assert twin.position == pytest.approx(moved.position, abs=1e-4 * distance)
        assert twin.axes == pytest.approx(moved.axes, abs=1e-3)
        assert twin.intrinsics(SIZE) == pytest.approx(moved.intrinsics(SIZE))
        assert (twin.layers, twin.far, twin.height) == (moved.layers, moved.far, moved.height)


def test_controls_stay_put_as_counts_change_and_things_stop_moving(user, card):
    scene = tp.Scene()
    scene.add(tp.Scatter(card, [(0, 0, -(z**3)) for z in range(20)]))
    user.open(ViewerContent(scene, tp.Camera((0, 3, 9), (0, 3, 20)), "row", spin=1))
    before, cards = dict(user.boxes), user.reading("instances as cards")
    user.drag((5, 300), (ROOM - 5, 300))
    user.viewer.camera.target = (0, 0, 0)
    user.click("shadows")
    assert (cards, user.state.is_animated) == ("0", False)
    assert user.reading("instances as cards") != "0"
    assert all((user.boxes[name] == box).all() for name, box in before.items())


def test_mesh_that_is_missing_broken_or_another_size_is_mentioned(view, user):
    assert "not the size" in view("gem.impostor.glb", "--scale", "2").err
    Path("gem.glb").rename("other.glb")
    assert "--model" in view("gem.impostor.glb").out
    assert len(user.state.viewports) == 1
    assert view("gem.impostor.glb", "--model", "other.glb") == (0, "", "")
    assert len(user.state.viewports) == 2
    Path("gem.OBJ").write_text("nonsense")
    code, _, err = view("gem.impostor.glb")
    assert (code, len(user.state.viewports)) == (0, 1)
    assert "gem.OBJ" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("gem.impostor.glb", "--model", "nowhere.glb"), "no such file"),
        (("gem.impostor.glb", "--model", "gem.impostor.glb"), "already an impostor"),
        (("gem.glb", "--model", "gem.glb"), "no impostor"),
        (("scene.toml", "--up", "z"), "its own models"),
        (("scene.toml",), "no such file"),
    ],
)
def test_view_refuses(view, arguments, cause):
    view(*arguments).assert_refused(cause)


def test_scene_file_plays_its_camera_until_the_user_takes_over(view, user):
    Path("scene.toml").write_text(
        '[[model]]\nmodel = "gem.glb"\n[camera]\nposition = [0, 0, 9]\norbit = 90\n'
    )
    assert view("scene.toml") == (0, "", "")
    assert is_red(user.look()[250, 200])
    assert user.viewer.camera.position[0] > 0
    user.drag((5, 5), (5, 5))
    assert not user.state.is_stale


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"animate": 3}, "animate must be a function"),
        ({"camera": lambda time: "north"}, "camera must be"),
        ({"ground": 0}, "ground must be"),
        ({"size": (0, 10), "widget": True}, "width"),
        ({"quality": "best", "widget": True}, "quality"),
    ],
)
def test_show_refuses(options, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        tp.show(tp.Scene(), **options)
