"""A desktop window that works whichever adapter draws in it.

rendercanvas presents through a wgpu surface. On X11, wgpu aborts the process when the adapter cannot
present: always on OpenGL, and on a GPU whose display is remote or virtual. So the window asks first, and in
those cases uses rendercanvas's hooks for backends to read frames back and hand them to Xlib.
"""

import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from ctypes import CDLL, byref, c_int, c_uint, c_ulong, c_void_p, create_string_buffer
from functools import cache
from typing import Any

import glfw
import numpy as np
import wgpu
from rendercanvas.glfw import RenderCanvas, loop  # type: ignore[import-untyped]

from trompe.errors import TrompeError, printable
from trompe.geometry.arrays import Bytes
from trompe.gpu.adapters import is_software, searching_quietly
from trompe.gpu.device import device

MAX_FPS = 60

# rendercanvas closes a window that nobody refers to.
_kept: set["Window"] = set()

_Z_PIXMAP = 2
_COLOR_BITS = 24
_PIXEL_BITS = 32
# A VkExtensionProperties is a name of 256 bytes, and a version.
_EXTENSION_BYTES = 260

# What each function returns, then what it takes.
_SIGNATURES = {
    "XDefaultScreen": (c_int, c_void_p),
    "XDefaultDepth": (c_int, c_void_p, c_int),
    "XDefaultVisual": (c_void_p, c_void_p, c_int),
    "XDefaultGC": (c_void_p, c_void_p, c_int),
    "XCreateImage": (
        c_void_p, c_void_p, c_void_p, c_uint, c_int, c_int, c_void_p, c_uint, c_uint, c_int, c_int
    ),
    "XPutImage": (c_int, c_void_p, c_ulong, c_void_p, c_void_p, c_int, c_int, c_int, c_int, c_uint, c_uint),
    "XFree": (c_int, c_void_p),
    "XFlush": (c_int, c_void_p),
}  # fmt: skip


class Window(RenderCanvas):  # type: ignore[misc]
    """`size` is in logical pixels. Ask `display.why_no_window` before making one."""

    def __init__(self, size: tuple[int, int], title: str) -> None:
        super().__init__(size=size, title=printable(title), update_mode="ondemand", max_fps=MAX_FPS)
        self._failure: BaseException | None = None

    def guarded(self, callback: Callable[..., None]) -> Callable[..., None]:
        """`callback`, but an exception ends `run`. Left alone, rendercanvas would log it and carry on."""

        def call(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except wgpu.DrawCancelled:
                # The window is covered, or is changing size. rendercanvas skips this frame.
                self.request_draw()
                raise
            except BaseException as failure:
                self._fail(failure)

        return call

    def run(self) -> None:
        """Handle events until the window closes."""
        loop.call_soon(self._take_over_interrupts)
        loop.run()
        if self._failure:
            raise self._failure

    def keep_until_closed(self) -> None:
        """In the place of `run`, where someone else's loop is running."""
        _kept.add(self)
        self.add_event_handler(lambda event: _kept.discard(self), "close")

    def close_soon(self) -> None:
        """Close once the present event or draw is over."""
        loop.call_soon(self.close)

    def set_clipboard(self, text: str) -> None:
        glfw.set_clipboard_string(self._window, text)

    def _fail(self, failure: BaseException) -> None:
        self._failure = self._failure or failure
        self.close_soon()

    def _take_over_interrupts(self) -> None:
        """The loop would swallow Ctrl-C. It puts the earlier handler back when it stops."""
        if threading.current_thread() is threading.main_thread() and callable(
            signal.getsignal(signal.SIGINT)
        ):
            signal.signal(signal.SIGINT, lambda number, frame: self._fail(KeyboardInterrupt()))

    def _rc_get_present_info(self, present_methods: list[str]) -> dict[str, Any]:
        surface: dict[str, Any] = super()._rc_get_present_info(["screen"])
        if surface["platform"] == "x11" and not _can_present(surface):
            self._x11 = X11Window(surface["display"], surface["window"])
            if self._x11.has_byte_colors:
                return {"method": "bitmap", "formats": ["rgba-u8"]}
        if surface["platform"] in ("x11", "wayland") and device().adapter.info["backend_type"] != "Vulkan":
            raise TrompeError("OpenGL needs a 24-bit X11 display for a window; install a Vulkan driver")
        return surface

    def _rc_present_bitmap(self, *, data: Bytes, **details: Any) -> None:
        # A picture may arrive from the GPU after its window has gone.
        if not self.get_closed():
            self._x11.put(data)


def _can_present(surface: dict[str, Any]) -> bool:
    """wgpu tells only by which adapter it offers for a surface, so this asks for ours in every way."""
    ours = device().adapter
    if ours.info["backend_type"] != "Vulkan" or not vulkan_knows_xlib():
        return False
    context = wgpu.gpu.get_canvas_context(surface)
    for preference in ("high-performance", "low-power"):
        with searching_quietly(), suppress(RuntimeError):
            offered = wgpu.gpu.request_adapter_sync(
                canvas=context, power_preference=preference, force_fallback_adapter=is_software(ours)
            )
            if offered.info == ours.info:
                return True
    return False


class X11Window:
    """A window that someone else opened, by its connection and its id."""

    def __init__(self, display: int, window: int) -> None:
        self._display, self._window = display, window
        self._screen = _xlib().XDefaultScreen(display)

    @property
    def has_byte_colors(self) -> bool:
        """Whether `put` can work: the screen has 8 bits to a colour, as nearly all do."""
        return bool(_xlib().XDefaultDepth(self._display, self._screen) == _COLOR_BITS)

    def put(self, rgba: Bytes) -> None:
        """Show (h, w, 4) from the top left corner. It is overwritten, to save a copy."""
        xlib, display = _xlib(), self._display
        height, width, _ = rgba.shape
        # X11 wants a word of 0xRRGGBB.
        pixels = rgba.view(np.uint32).byteswap(inplace=True)
        pixels >>= 8
        visual, context = xlib.XDefaultVisual(display, self._screen), xlib.XDefaultGC(display, self._screen)
        image = xlib.XCreateImage(
            display, visual, _COLOR_BITS, _Z_PIXMAP, 0, pixels.ctypes.data, width, height, _PIXEL_BITS, 0
        )
        xlib.XPutImage(display, self._window, context, image, 0, 0, 0, 0, width, height)
        # Not XDestroyImage, which would free the pixels too.
        xlib.XFree(image)
        xlib.XFlush(display)


def vulkan_knows_xlib() -> bool:
    """Some drivers have surfaces only for XCB, or none, and wgpu may abort if it is asked for one."""
    list_extensions, count = CDLL("libvulkan.so.1").vkEnumerateInstanceExtensionProperties, c_uint()
    list_extensions(None, byref(count), None)
    extensions = create_string_buffer(count.value * _EXTENSION_BYTES)
    list_extensions(None, byref(count), extensions)
    return b"VK_KHR_xlib_surface\0" in extensions.raw


@cache
def _xlib() -> CDLL:
    xlib = CDLL("libX11.so.6")
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(xlib, name)
        function.restype, function.argtypes = result, arguments
    return xlib
