"""The window, on a virtual screen with real input."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from app.command_line import TROMPE, environment, octahedron
from drivers.swiftshader import ONLY_SWIFTSHADER, needs_swiftshader
from PIL import Image, ImageColor, ImageGrab

import trompe as tp
from trompe.app.viewer.state import BACKDROP, PANEL_WIDTH
from trompe.gpu.adapters import is_software
from trompe.gpu.device import device

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)

# Only a failing test waits this long.
PATIENCE_SECONDS = 90


class Screen:
    """A virtual display that shows one window at a time."""

    def __init__(self, name):
        self.name = name

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        env = environment(DISPLAY=self.name)
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()

    @contextmanager
    def running(self, *command, **variables):
        # Hiding Vulkan proves that the window does not lean on it.
        hidden = {"VK_ICD_FILENAMES": "/nonexistent.json"} if os.getenv("TROMPE_ADAPTER") == "opengl" else {}
        with subprocess.Popen(
            command,
            env=environment(DISPLAY=self.name, **hidden | variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell leaves it ignored in a background job, as this run may be.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as self.process:
            try:
                yield self.process
            finally:
                self.process.kill()

    @contextmanager
    def at_dpi(self, dpi):
        """Announce a scale as desktops do, in the root window's resources."""
        xlib = ctypes.CDLL("libX11.so.6")
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(self.name.encode()))
        root = ctypes.c_ulong(xlib.XDefaultRootWindow(display))
        resource_manager, string = ctypes.c_ulong(23), ctypes.c_ulong(31)
        setting = f"Xft.dpi: {dpi}\n".encode()
        xlib.XChangeProperty(display, root, resource_manager, string, 8, 0, setting, len(setting))
        xlib.XSync(display, False)
        try:
            yield
        finally:
            xlib.XDeleteProperty(display, root, resource_manager)
            xlib.XCloseDisplay(display)

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, f"the window never got there; it shows {self.red_box()}"
            time.sleep(0.05)
        return result

    def window(self):
        """Its id, once it has drawn."""
        window = self.wait_for(lambda: self.xdotool("search", "--name", "trompe|gem"))
        self.wait_for(self.red_box)
        return window

    def colors(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.name)).astype(int)

    def red_box(self):
        """The middle and the size of what is red, as x, y, width and height."""
        colors = self.colors()
        y, x = np.nonzero(colors[..., 0] > colors[..., 2] + 50)
        return ((x.min() + x.max()) / 2, (y.min() + y.max()) / 2, np.ptp(x), np.ptp(y)) if len(x) else None

    def wait_for_box(self, *box):
        self.wait_for(lambda: self.red_box() == pytest.approx(box, abs=3))

    def drag(self, button, x, y):
        self.xdotool("mousemove", 100, 100, "sleep", 0.1, "mousedown", button)
        self.xdotool("mousemove", 100 + x, 100 + y, "mouseup", button)


@pytest.fixture(scope="module")
def screen():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield Screen(f":{server.stdout.readline().strip()}")
        server.terminate()


def showing(tmp_path, code):
    """A script whose `scene` holds a flat red gem, 4 m by 2, and whose `camera` spans 8 m."""
    octahedron((2, 1, 0.5), unlit=True).save(tmp_path / "gem.glb")
    start = f"""
import trompe as tp
scene = tp.Scene()
gem = scene.add(tp.Actor(tp.load_model({str(tmp_path / "gem.glb")!r})))
camera = tp.Camera.orthographic((0, 0, 10), height=8)
"""
    return sys.executable, "-c", start + code


def test_mouse_and_keys_drive_the_window(screen, tmp_path):
    code = "tp.show(scene, camera, size=(300, 200)); print(camera, scene.background)"
    with screen.running(*showing(tmp_path, code)) as process:
        window = screen.window()
        screen.xdotool("windowmove", window, 0, 0)
        screen.wait_for_box(150, 100, 98, 49)
        assert tuple(screen.colors()[5, 5]) == pytest.approx(ImageColor.getrgb(BACKDROP), abs=1)

        screen.drag(1, 100, 0)  # half the window's height is a quarter turn
        screen.wait_for_box(150, 100, 24, 48)
        screen.xdotool("click", "--repeat", 6, "--delay", 10, 4)
        screen.wait_for_box(150, 100, 48, 96)
        screen.drag(3, 40, 20)
        screen.wait_for_box(190, 120, 48, 96)
        screen.xdotool("windowsize", window, 501, 400)
        screen.wait_for_box(330, 240, 97, 195)

        screen.xdotool("windowunmap", "--sync", window, "windowmap", "--sync", window)
        screen.wait_for_box(330, 240, 97, 195)
        screen.xdotool("windowfocus", window, "key", "r")
        screen.wait_for_box(250, 200, 197, 99)
        screen.xdotool("keydown", "d")
        screen.wait_for(lambda: (screen.red_box() or (0,))[0] < 200)
        screen.xdotool("keyup", "d", "key", "Escape")
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, err) == (0, "")
    assert out == f"{tp.Camera.orthographic((0, 0, 10), height=8)} None\n"


def test_a_click_in_the_panel_is_the_panels_and_a_click_on_the_gem_sprays(screen, tmp_path):
    code = f"""
from imgui_bundle import imgui
from pathlib import Path
checkbox, place = imgui.checkbox, Path({str(tmp_path / "place")!r})
def noted(label, value):
    result = checkbox(label, value)
    if label == "click to spray" and not place.exists():
        place.write_text("%d %d" % tuple(imgui.get_item_rect_min() + imgui.ImVec2(5, 5)))
    return result
imgui.checkbox = noted
viewer = tp.show(scene, camera, size=(600, 470))
print(viewer.sprayed.positions[:, :2].round(1).tolist(), viewer.camera.position)
"""
    with screen.running(*showing(tmp_path, code)) as process:
        window = screen.window()
        screen.xdotool("windowmove", window, 0, 0)
        screen.wait_for_box((600 - PANEL_WIDTH) / 2, 235, 232, 116)
        assert screen.colors()[465, 590].max() < 60
        screen.xdotool("mousemove", *(tmp_path / "place").read_text().split(), "sleep", 0.1, "click", 1)
        # A metre right of the middle, and a fifth of one up.
        screen.xdotool("mousemove", 223, 223, "sleep", 0.1, "click", 1)
        screen.wait_for(lambda: screen.colors()[223, 223, 2] > 60)
        screen.xdotool("windowfocus", window, "key", "h")
        screen.wait_for(lambda: screen.colors()[465, 590].min() > 100)
        screen.xdotool("key", "Escape")
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    assert (out, err) == ("[[1.0, 0.2]] [ 0.  0. 10.]\n", "")


def test_high_dpi_screen_gets_every_pixel_and_pans_with_the_pointer(screen, tmp_path):
    with screen.at_dpi(192), screen.running(*showing(tmp_path, "tp.show(scene, camera, size=(300, 200))")):
        screen.xdotool("windowmove", screen.window(), 0, 0)
        screen.wait_for_box(300, 200, 197, 99)
        screen.drag(2, 60, 30)
        screen.wait_for_box(360, 230, 197, 99)


def test_callback_animates_closes_and_raises_in_one_window_after_another(screen, tmp_path):
    code = """
seen = []
def note(camera, time):
    seen.append((time, camera.position[0], camera.position[1]))
    return len(seen) < 4
plateau = tp.Terrain([[5, 5], [5, 5]], 100)
tp.show(scene, camera, size=(64, 64), on_frame=note, spin=10, ground=plateau)
times, xs, ys = zip(*seen)
assert len(seen) == 4 and times == tuple(sorted(set(times))) and xs == tuple(sorted(set(xs))), seen
assert min(ys) > 5
try:
    tp.show(scene, size=(64, 64), on_frame=lambda camera, time: 1 / 0)
except ZeroDivisionError:
    print("raised")

import asyncio, gc
async def inside_a_loop():
    drawn = asyncio.Event()
    tp.show(scene, size=(64, 64), on_frame=lambda camera, time: drawn.set() or False)
    gc.collect()
    await drawn.wait()
    await asyncio.sleep(0.2)
asyncio.run(inside_a_loop())
"""
    with screen.running(*showing(tmp_path, code)) as process:
        assert process.communicate(timeout=PATIENCE_SECONDS) == ("raised\n", "")


def test_view_frames_a_file_and_ctrl_c_is_quiet(screen, tmp_path):
    octahedron(centre=(40, 7, 0)).save(tmp_path / "gem.glb")
    with screen.running(*TROMPE, "view", tmp_path / "gem.glb", "--size", "300x200") as process:
        screen.xdotool("windowmove", screen.window(), 0, 0)
        screen.wait_for(lambda: (screen.red_box() or ())[:2] == pytest.approx((150, 100), abs=12))
        assert 170 < screen.red_box()[3] < 185
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE_SECONDS) == ("", "")
    assert process.returncode == 130


def test_frames_are_read_back_only_where_the_adapter_cannot_present(screen, tmp_path):
    code = """
from trompe.gpu.device import device
methods = []
def note(viewer, show=tp.app.viewer.Viewer._draw):
    methods.extend(viewer.canvas.get_wgpu_context().present_methods)
    show(viewer)
tp.app.viewer.Viewer._draw = note
tp.show(scene, camera, size=(64, 64), on_frame=lambda camera, time: len(methods) < 3)
print(device().adapter.info["backend_type"], *{*methods})
"""
    with screen.running(*showing(tmp_path, "import trompe.app.viewer" + code)) as process:
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    assert err == ""
    assert out in ("OpenGL bitmap\n", "Vulkan screen\n") or not is_software(device().adapter)


@needs_swiftshader
def test_a_vulkan_driver_without_xlib_surfaces_still_gets_a_window(screen, tmp_path):
    alone = {**ONLY_SWIFTSHADER, "__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json"}
    with screen.running(*showing(tmp_path, "tp.show(scene, camera, size=(300, 200))"), **alone):
        screen.xdotool("windowmove", screen.window(), 0, 0)
        screen.wait_for_box(150, 100, 98, 49)


def test_a_frame_that_the_screen_cancels_is_drawn_again(screen, tmp_path):
    code = """
import wgpu
from trompe.app.viewer.presenter import Presenter
def covered(*arguments, present=Presenter.present):
    Presenter.present = present
    raise wgpu.DrawCancelled("Occluded")
Presenter.present = covered
tp.show(scene, camera, size=(300, 200))
"""
    with screen.running(*showing(tmp_path, code)):
        screen.xdotool("windowmove", screen.window(), 0, 0)
        screen.wait_for_box(150, 100, 98, 49)


def test_no_display_says_how_to_render_to_a_file(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(tp.TrompeError, match=r"no display.*\.save\("):
        tp.show(tp.Scene())


def test_the_camera_goes_to_the_clipboard_and_the_last_picture_can_be_saved(screen, tmp_path):
    saved = str(tmp_path / "last.png")
    code = f"tp.show(scene, camera, size=(300, 200), animate=lambda time: None).save({saved!r})"
    paste = sys.executable, "-c", "import glfw; glfw.init(); print(glfw.get_clipboard_string(None))"
    with screen.running(*showing(tmp_path, code)) as process:
        screen.window()
        screen.xdotool("mousemove", 100, 100, "key", "c")
        printed = process.stdout.readline().strip()
        assert printed.startswith("tp.Camera.orthographic(")
        assert printed in subprocess.check_output(paste, env=environment(DISPLAY=screen.name), text=True)
        screen.xdotool("key", "Escape")
        assert process.wait(PATIENCE_SECONDS) == 0, process.stderr.read()
    red, _, blue, _ = Image.open(saved).getpixel((150, 100))
    assert red > blue + 100
