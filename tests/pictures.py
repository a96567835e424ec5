"""Rendering small pictures, and measuring them."""

import numpy as np
import pytest

import trompe as tp

both_qualities = pytest.mark.parametrize("quality", ["high", "fast"])


def scene_of(*drawables, **options):
    scene = tp.Scene(**options)
    for drawable in drawables:
        scene.add(drawable)
    return scene


def draw(drawables, camera, quality="high", size=(64, 64), culling=True, shortcuts=True, **options):
    """A frame from a new renderer. `options` are the scene's."""
    scene = scene_of(*(drawables if isinstance(drawables, list) else [drawables]), **options)
    return tp.Renderer(size, quality, culling=culling, shortcuts=shortcuts).render(scene, camera)


def truth(drawables, camera, size=(64, 64), times=3, **options):
    """What `linear` would give for a picture with 2 * `times` samples along each side of a pixel."""
    large = linear(draw(drawables, camera, size=(size[0] * times, size[1] * times), **options))
    return shrunk(large, times)


def front(height=2.0, y=0.0):
    """Parallel rays along -Z, from 10 m away."""
    return tp.Camera.orthographic((0, y, 10), (0, y, 0), height=height, far=100)


def towards(azimuth, elevation):
    azimuth, elevation = np.radians([azimuth, elevation])
    return np.array(
        [np.sin(azimuth) * np.cos(elevation), np.sin(elevation), np.cos(azimuth) * np.cos(elevation)]
    )


def decoded(srgb):
    """From 0 to 255 -> linear."""
    values = np.asarray(srgb) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def encoded(values):
    """Linear -> from 0 to 255."""
    values = np.clip(values, 0, 1)
    return 255 * np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)


def linear(picture):
    """A frame as (h, w, 4) linear and premultiplied. An array is taken to be that already."""
    if isinstance(picture, np.ndarray):
        return picture
    alpha = picture.rgba[..., 3:] / 255
    return np.concatenate([decoded(picture.rgba[..., :3]) * alpha, alpha], axis=-1)


def shrunk(picture, times):
    height, width, _ = (values := linear(picture)).shape
    return values.reshape(height // times, times, width // times, times, 4).mean(axis=(1, 3))


def coverage(picture):
    """In pixels."""
    return linear(picture)[..., 3].sum()


def mean_color(picture):
    """Linear, over what is covered."""
    return linear(picture)[..., :3].sum(axis=(0, 1)) / coverage(picture)


def brightness(picture):
    return mean_color(picture) @ (0.2126, 0.7152, 0.0722)


def overlap(first, second):
    """Of two silhouettes: their intersection over their union."""
    alphas = linear(first)[..., 3], linear(second)[..., 3]
    return np.minimum(*alphas).sum() / np.maximum(*alphas).sum()


def difference(first, second, blur=2):
    """The mean absolute difference in linear colour, over what either covers, in squares of `blur` pixels."""
    first, second = shrunk(first, blur), shrunk(second, blur)
    return np.abs(first - second).mean(axis=-1).sum() / np.maximum(first, second)[..., 3].sum()


def centroid(weights):
    """(x, y) in pixels, from the picture's top left corner."""
    y, x = np.indices(weights.shape) + 0.5
    return np.array([(x * weights).sum(), (y * weights).sum()]) / weights.sum()


def middle(frame):
    """The RGBA of the middle pixel."""
    return frame.rgba[frame.rgba.shape[0] // 2, frame.rgba.shape[1] // 2].astype(int)


def changed_pixels(first, second, by=0):
    """How many pixels differ by more than `by` in some channel."""
    return int((np.abs(first.rgba.astype(int) - second.rgba).max(axis=-1) > by).sum())


def assert_same_frame(first, second):
    assert coverage(first) > 0
    assert changed_pixels(first, second) == 0
    np.testing.assert_array_equal(first.ids, second.ids)
    np.testing.assert_array_equal(first.depth, second.depth)
