"""The exported page in Chromium. Its frames are stepped by the tests, on a clock of theirs."""

import re
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from shapes import baked, box, tree

from benchmarks.browser import THREE, decode_picture
from trompe.hosts.species import Species
from trompe.hosts.three import dependency
from trompe.hosts.three.preview import HOST, preview_server
from trompe.hosts.three.site import PAGE, export_site
from web.bad_files import a_model, with_parameters
from web.tab import listen

STEPPED_FRAMES = """
    const real = requestAnimationFrame.bind(window);
    let waiting, now = 0;
    // Until the page shows, time runs at 60 frames a second.
    window.requestAnimationFrame = (callback) => {
      if (document.querySelector('fieldset').disabled) return real(() => callback(now += 1000 / 60));
      waiting = callback;
      return 1;
    };
    performance.now = () => now;
    window.step = (frames, each) => { while (frames--) waiting(now += each) };
"""
BUSY = "#notice:not(.failed, [hidden]), [aria-busy]"
SMALL = (200, 150)


class Visit:
    def __init__(self, page, url):
        self.page, self.complaints, self.requests = page, listen(page), []
        page.on("request", lambda request: self.requests.append(request.url))
        page.add_init_script(STEPPED_FRAMES)
        page.goto(url)
        page.wait_for_function(f"!document.querySelector('{BUSY}')", polling=20, timeout=120_000)

    def picture(self):
        data = self.page.evaluate("step(1, 16), document.querySelector('canvas').toDataURL()")
        return decode_picture(data)[..., :3].astype(int)

    def set(self, control, **properties):
        """As a user would, were the window large enough to show it."""
        script = "(input, changes) => Object.assign(input, changes).dispatchEvent(new Event('input'))"
        self.page.locator(control).evaluate(script, properties)

    def press(self, key, times=1):
        """As a key that is held down does."""
        script = """([key, shiftKey, times]) => {
          const options = { key, shiftKey, bubbles: true };
          while (times--) document.body.dispatchEvent(new KeyboardEvent('keydown', options));
        }"""
        self.page.evaluate(script, [key.removeprefix("Shift+"), key.startswith("Shift+"), times])
        self.page.evaluate("step(2, 16)")

    def triangles(self):
        self.page.evaluate("step(1, 600)")
        return int(re.sub(r"\D", "", self.page.text_content("#triangles")))


@pytest.fixture
def site(tmp_path):
    """Not at the server's root."""
    return tmp_path / "served" / "my site"


@pytest.fixture
def visit(chromium, site, npm):
    pages = []

    def open_site(query="quality=fast&trees=100", size=SMALL, prepare=lambda page: None, **options):
        viewport = {"width": size[0], "height": size[1]}
        options.setdefault("reduced_motion", "reduce")
        pages.append(page := chromium[0].context.browser.new_page(viewport=viewport, **options))
        prepare(page)
        return Visit(page, f"http://{HOST}:{server.server_port}/{site.name}/?{query}")

    with preview_server(site.parent, 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield open_site
        for page in pages:
            page.close()
        server.shutdown()


def export_one(impostor, site, model=None, **options):
    export_site([Species("tree", impostor, model)], site, **options)


def pink_share(picture):
    red, green, blue = picture.transpose(2, 0, 1)
    return np.mean((red > green + 30) & (blue > green))


def changed_share(first, second):
    return np.mean(np.abs(first - second).max(axis=-1) > 8)


def test_it_shows_a_forest_whose_controls_do_as_they_say(visit, site):
    export_one(baked(tree()), site)
    shown = visit()
    first, few = shown.picture(), shown.triangles()
    assert first[0, :, 2].min() > 200  # Sky.
    assert (first[..., 1] > first[..., 2] + 20).mean() > 0.5  # Grass and leaves.
    assert shown.page.text_content("#frame-time").endswith("ms a frame")

    shown.set("#show-cards", checked=True)
    assert pink_share(first) == 0 < 0.03 < pink_share(shown.picture())
    shown.set("#show-cards", checked=False)
    assert changed_share(shown.picture(), first) == 0

    # "fast" blends only two views of nearly equal weight, so few pixels change. "high" is tested below.
    shown.set("#blend-views", checked=False)
    assert changed_share(shown.picture(), first) > 0.001
    shown.set("#blend-views", checked=True)

    shown.set("#trees", value=13)
    assert shown.page.text_content("#tree-count") == "1,400 trees"
    assert changed_share(shown.picture(), first) > 0.03
    assert shown.triangles() > 1.2 * few
    assert shown.complaints == []
    assert len(shown.requests) == len(set(shown.requests))
    assert {url.split("/")[2] for url in shown.requests} == {shown.page.url.split("/")[2]}


def test_views_are_blended_until_the_switch_is_turned_off(visit, site):
    export_one(baked(tree()), site)
    shown = visit("quality=high&trees=100")
    blended = shown.picture()
    shown.set("#blend-views", checked=False)
    assert changed_share(shown.picture(), blended) > 0.005


def test_the_slider_runs_from_a_hundred_to_a_million(visit, site):
    export_one(baked(tree()), site)
    shown = visit("quality=fast", size=(96, 64))
    assert shown.page.text_content("#tree-count") == "1,400 trees"
    first = shown.picture()
    for key, label in [("Home", "100 trees"), ("End", "1,000,000 trees")]:
        shown.page.press("#trees", key)
        assert shown.page.text_content("#tree-count") == label
    assert changed_share(shown.picture(), first) > 0.002
    assert shown.complaints == []


def test_it_fits_each_screen_and_follows_a_mouse_and_fingers(visit, site):
    export_one(replace(baked(tree()), name="a very long name " * 20), site)
    shown = visit(size=(240, 400), has_touch=True, is_mobile=True)
    page, pictures = shown.page, [shown.picture()]
    page.mouse.move(100, 150)
    page.mouse.down()
    page.mouse.move(200, 150)
    page.mouse.up()
    pictures.append(shown.picture())
    touch = page.context.new_cdp_session(page)
    for kind, xs in [("touchStart", (110, 130)), ("touchMove", (40, 200)), ("touchEnd", ())]:
        points = [{"x": x, "y": 150, "id": finger} for finger, x in enumerate(xs)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    pictures.append(shown.picture())
    assert changed_share(*pictures[:2]) > 0.05
    # Spreading two fingers comes so near that the tree hides much of the sky.
    assert (pictures[2][..., 2] > 200).mean() < 0.8 * (pictures[1][..., 2] > 200).mean()

    shown.triangles()
    for width, height in [(1280, 720), (844, 390), (390, 844)]:
        page.set_viewport_size({"width": width, "height": height})
        canvas, header, panel = (
            page.locator(part).bounding_box() for part in ("canvas", "header", "fieldset")
        )
        assert (canvas["width"], canvas["height"]) == (width, height)
        for area in [header, panel, *(label.bounding_box() for label in page.locator("label").all())]:
            assert 0 <= area["x"] < area["x"] + area["width"] <= width
            assert 0 <= area["y"] <= area["y"] + area["height"] <= height
            assert area["height"] >= 44
        assert header["height"] + panel["height"] < 0.3 * height
    assert shown.complaints == []


def sky_share(picture):
    return np.mean(picture[..., 2] > 200)


def test_the_keyboard_moves_the_view_and_there_is_a_way_back(visit, site):
    export_one(baked(tree()), site)
    shown = visit(size=(400, 300))
    page, first = shown.page, shown.picture()
    assert "Arrows orbit" in page.inner_text("#hint")
    for key, reset in [
        ("ArrowLeft", lambda: page.keyboard.press("r")),
        ("Shift+ArrowUp", lambda: page.keyboard.press("Home")),
        ("-", lambda: page.click("#reset", force=True)),
    ]:
        for _ in range(12):
            page.keyboard.press(key)
        assert changed_share(shown.picture(), first) > 0.05
        assert page.is_hidden("#hint")
        reset()
        assert changed_share(shown.picture(), first) < 0.001
    page.keyboard.press("Shift+Tab")
    assert page.is_visible("#hint")
    assert shown.complaints == []


def test_the_lowest_setting_has_a_wholly_real_tree_in_the_middle(visit, site):
    # So large a switch size, too, would leave it fading.
    model = box((1, 1, 1), (0, 1, 0), color="blue", unlit=True)
    export_one(replace(baked(model, views=13, resolution=16), switch_size=42), site, model=model)
    shown = visit("trees=100")
    shown.page.evaluate("step(12, 600)")
    shown.set("#show-cards", checked=True)
    middle = shown.picture()[32:43, 45:55]
    assert shown.page.text_content("#setting") == "fast, 100×75"  # noqa: RUF001
    assert (middle == (0, 0, 255)).all()


def test_the_ground_and_the_sky_are_whole_from_far_away(visit, site):
    export_one(baked(box((1, 1, 1), (0, 1, 0), color="red", unlit=True), views=13, resolution=16), site)
    shown = visit("quality=fast&trees=50000", size=(64, 48))
    shown.press("-", 90)
    shown.press("Shift+ArrowDown", 50)
    from_above = shown.picture()
    assert (from_above[..., 0] > from_above[..., 2] + 40).mean() > 0.02  # They show through the fog.
    shown.press("ArrowDown", 90)
    at_eye_level = shown.picture()
    assert sky_share(at_eye_level[27:]) == 0
    for picture in (from_above, at_eye_level):
        assert (picture[:4, :, 2] > picture[:4, :, 0] + 50).all()  # Blue, and not the haze behind it.
    assert shown.complaints == []


def test_a_ring_is_never_seen_from_above(visit, site):
    export_one(baked(tree(), layout="ring", views=8), site)
    shown = visit(size=(64, 48))
    shown.press("-", 30)
    shown.press("ArrowUp", 60)
    assert sky_share(shown.picture()) > 0.2


def test_buildings_do_not_overlap_and_are_not_called_trees(visit, site, tab):
    export_one(baked(box((5, 2, 5), (0, 2, 0)), views=13, resolution=16), site)
    assert visit(size=(32, 32)).page.text_content("#tree-count") == "100 copies"
    tab.routes["/forest.js"] = PAGE / "forest.js"
    positions, scales = tab.page.evaluate(
        """async () => {
          const [{ Forest }, { Box3 }] = await Promise.all([import('./forest.js'), import('three')]);
          const impostor = { bounds: new Box3().setFromArray([-5, 0, -5, 5, 4, 5]), radius: Math.sqrt(54) };
          const { positions, scale } = new Forest([{ impostor, isPlant: false }]).placements(0, 1400);
          return [[...positions], [...scale]];
        }"""
    )
    points, radii = np.reshape(positions, (-1, 3)), np.sqrt(50) * np.array(scales)
    gaps = np.linalg.norm(points - points[:, None], axis=2) - radii - radii[:, None]
    assert gaps[np.triu_indices(len(points), 1)].min() > 0


def test_plants_sway_unless_the_visitor_wants_no_motion(visit, site):
    export_one(baked(tree()), site)
    for preference, moves in [("no-preference", True), ("reduce", False)]:
        shown = visit(reduced_motion=preference)
        first = shown.picture()
        shown.page.evaluate("step(1, 700)")
        assert (changed_share(shown.picture(), first) > 0) == moves


def test_long_frames_lower_the_quality_and_then_the_pixel_ratio(visit, site):
    export_one(baked(tree()), site)
    shown = visit("trees=100", size=(64, 48), device_scale_factor=2)

    def setting_after(frames, milliseconds):
        shown.page.evaluate("([frames, each]) => step(frames, each)", [frames, milliseconds])
        return shown.page.text_content("#setting")

    assert setting_after(1, 5000) == "high, 128×96"  # noqa: RUF001
    assert setting_after(4, 17) == "high, 128×96"  # noqa: RUF001 (one stall is forgiven)
    assert setting_after(12, 600) == "fast, 64×48"  # noqa: RUF001
    assert shown.complaints == []


def test_the_governor_climbs_back_ever_more_warily(tab):
    tab.routes["/governor.js"] = PAGE / "governor.js"
    steps = tab.page.evaluate(
        """async () => {
          const { Governor } = await import('./governor.js');
          const run = (displayFrame, costs) => {
            const governor = new Governor([0, 1, 2, 3], displayFrame);
            const changes = [0];
            for (let time = 0; time < 60000; time += costs[governor.setting]) {
              governor.tick(time);
              if (governor.setting !== changes.at(-1)) changes.push(governor.setting);
            }
            return changes;
          };
          return [run(16.7, [16.7]), run(16.7, [50, 25, 16.7, 16.7]), run(33.3, [33.3])];
        }"""
    )
    assert steps == [[0], [0, 1, 2, 1, 2, 1, 2, 1, 2], [0]]


def test_with_a_model_the_nearest_trees_are_real(visit, site):
    impostor = replace(baked(tree()), switch_size=30)
    pink, triangles = [], []
    for model in (None, tree()):
        export_one(impostor, site, model=model)
        shown = visit()
        shown.set("#show-cards", checked=True)
        pink.append(pink_share(shown.picture()[:, 85:115]))
        triangles.append(shown.triangles())
        assert shown.complaints == []
    assert pink[1] < 0.8 * pink[0]
    assert triangles[1] >= triangles[0] + tree().triangle_count


def test_every_species_is_shown(visit, site):
    colors = {"red": (1, 0, 0), "파랑": (0, 0, 1), "pink": (1, 0, 1)}
    models = {name: box((1, 2, 1), (0, 2, 0), color=color, unlit=True) for name, color in colors.items()}
    export_site(
        [Species(name, baked(model, views=13, resolution=16)) for name, model in models.items()], site
    )
    shown = visit()
    picture = shown.picture()
    for color in colors.values():
        assert (np.abs(picture / 255 - color).max(axis=-1) < 0.35).mean() > 0.01
    assert shown.complaints == []


def test_a_name_stays_text(visit, site):
    name = '</title><img src=x onerror="window.ran=1">$model ${three} &amp; 참나무'
    export_one(replace(baked(tree()), name=name), site)
    shown = visit(size=(32, 32))
    assert shown.page.title() == shown.page.text_content("h1") == name
    assert shown.page.locator("img").count() == 0
    assert shown.complaints == []


def test_with_cdn_three_comes_from_there_alone(visit, site, npm):
    export_one(baked(tree()), site, model=tree(), cdn=True)
    assert not (site / "three").exists()
    assert not npm.with_suffix(".log").exists()

    def stand_in(route):
        route.fulfill(path=THREE / route.request.url.removeprefix(dependency.CDN))

    shown = visit(size=(64, 48), prepare=lambda page: page.route("https://**/*", stand_in))
    assert f"{dependency.CDN}build/three.module.js" in shown.requests
    assert shown.picture().std() > 20
    assert shown.complaints == []


@pytest.mark.parametrize(
    ("content", "words"),
    [(a_model, "a model, not an impostor"), (lambda: with_parameters(version=7), "version 7")],
)
def test_the_page_says_what_is_wrong_with_its_file(visit, site, content, words):
    export_one(baked(tree()), site)
    (site / "species/tree/impostor.glb").write_bytes(content())
    message = visit().page.inner_text("#message")
    assert message.startswith("species/tree/impostor.glb: ")
    assert words in message


def test_the_page_says_when_a_script_is_missing(visit, site):
    export_one(baked(tree()), site)
    shutil.rmtree(site / "three")
    assert "upload the whole folder" in visit().page.inner_text("#message")


def test_a_missing_model_gets_a_notice_that_can_be_closed(visit, site):
    export_one(baked(tree()), site, model=tree())
    (site / "species/tree/model.glb").unlink()
    shown = visit(size=(400, 300))
    assert "model.glb did not load" in shown.page.inner_text("#message")
    shown.page.click("#close", force=True)
    assert shown.page.is_hidden("#notice")
    assert shown.picture().std() > 20


def test_a_lost_context_gets_a_notice_until_the_picture_is_back(visit, site):
    export_one(baked(tree()), site)
    shown = visit()
    page, first = shown.page, shown.picture()
    losing = page.evaluate_handle(
        "document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context')"
    )
    losing.evaluate("it => it.loseContext()")
    page.wait_for_function("!document.querySelector('#notice').hidden", polling=20)
    page.evaluate("step(1, 16)")
    assert "stopped this page's graphics" in page.inner_text("#message")
    losing.evaluate("it => it.restoreContext()")
    page.wait_for_function("document.querySelector('#notice').hidden", polling=20)
    assert changed_share(shown.picture(), first) < 0.01


def test_the_page_says_when_there_is_no_webgl(visit, site):
    export_one(baked(tree()), site)
    shown = visit(
        prepare=lambda page: page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    )
    assert shown.page.inner_text("#message").startswith("This page needs WebGL 2.")
    assert shown.complaints == []
