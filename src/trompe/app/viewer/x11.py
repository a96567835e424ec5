"""Copying pictures into an X11 window with Xlib, which needs nothing from the graphics driver."""

from ctypes import CDLL, byref, c_int, c_uint, c_ulong, c_void_p, create_string_buffer
from functools import cache

import numpy as np

from trompe.geometry.arrays import Bytes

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
