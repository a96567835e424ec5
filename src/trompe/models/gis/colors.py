"""A terrain's colours, from an aerial photo or from the classes of a land-cover map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Bytes, Floats
from trompe.models.color import linear_color, to_srgb
from trompe.models.from_arrays import MaterialOptions, as_texture, chosen_material
from trompe.models.gis.layers import MapLayer, Overlap, Site
from trompe.models.gis.rasters import Raster, is_raster, open_raster, outer_corners, warped, world_grid
from trompe.models.images import ImageLike, load_image, resized
from trompe.models.limits import MAX_IMAGE_SIDE
from trompe.models.material import Material, Texture, Wrap
from trompe.spelling import quoted

GRASS = "#7d9458"

# 400 MB as a texture.
MAX_PHOTO_PIXELS = 10_000**2

# Of a texture's side. Beyond a map that ends on the terrain, its edge is repeated, so it gets a plain border.
# That stays plain in all but the last few mips.
BORDER = 1 / 8

# A photo of more than 8 bits seldom fills its range, so this percentile becomes white.
WHITE_PERCENTILE = 99.8


def ground_material(
    material: Material | None,
    options: MaterialOptions,
    site: Site,
    land_cover: MapLayer | None,
    class_colors: Mapping[int, ArrayLike] | None,
    *,
    repeats: bool,
    is_tinted: bool,
) -> Material:
    """See `Terrain` for the arguments. repeats: whether its textures do."""
    if class_colors is not None and (land_cover is None or material or "texture" in options):
        raise TrompeError("class_colors needs a land_cover, and does nothing with a texture or a material")
    if material is not None:
        return chosen_material(material, options)
    if options.get("texture") is not None:
        options["texture"] = _photo_texture(options["texture"], None if repeats else site)
    elif land_cover and not repeats and (class_colors or land_cover.source.palette is not None):
        options["texture"] = _class_texture(land_cover, class_colors, options.pop("color", GRASS))
    elif class_colors:
        raise TrompeError("class_colors lie where the land_cover does; leave texture_size out")
    elif site.is_raster and not is_tinted:
        options.setdefault("color", GRASS)
    if not repeats:  # Or the far edge would bleed into the near one.
        options["normal_texture"] = as_texture("normal_texture", options.get("normal_texture"), "clamp")
    return replace(chosen_material(None, options), name="ground")


def _photo_texture(source: ImageLike | Texture | None, site: Site | None) -> Texture | None:
    """Without a `site`, it repeats."""
    wrap: Wrap = "clamp" if site else "repeat"
    if not is_raster(source):
        return as_texture("texture", source, wrap)
    with open_raster(source) as raster:
        overlap = site.overlap(raster, MAX_PHOTO_PIXELS) if site else None
        pixels = _read_photo(raster, overlap)
    if not (site and overlap):
        return Texture(pixels, (wrap, wrap))
    if not pixels[..., 3].any():
        raise TrompeError(f"{raster.label} has no data on the terrain; check that they are maps of one place")
    return _draped(pixels, overlap.corners, site.corners, _opaque("color", GRASS))


def tint_map(source: ImageLike, site: Site, shape: tuple[int, ...]) -> Bytes:
    """(rows, columns, 4): a colour for each of the terrain's samples."""
    if not is_raster(source):
        return resized(load_image(source, "tint"), shape)
    with open_raster(source) as raster:
        if overlap := site.overlap(raster, MAX_PHOTO_PIXELS):
            corners = outer_corners(site.corners, shape)
            overlap = overlap._replace(target=world_grid(site.frame, corners, (shape[0], shape[1])))
        pixels = _read_photo(raster, overlap)
    return _filled(pixels, _opaque("color", "white")) if overlap else resized(pixels, shape)


def _class_texture(
    layer: MapLayer, class_colors: Mapping[int, ArrayLike] | None, color: ArrayLike
) -> Texture:
    """`color` is that of the classes that have none, and of the ground beyond the map."""
    if not isinstance(class_colors, Mapping | None):
        raise TrompeError('class_colors must give a colour for each class, as in {1: "tan", 2: "#4a6b3a"}')
    plain, values, own = _opaque("color", color), layer.source.values, layer.source.palette
    colors = {} if own is None else {index: each for index, each in enumerate(own) if each[3]}
    for key, value in (class_colors or {}).items():
        if not str(key).removeprefix("-").isdecimal():
            raise TrompeError(f"each class in class_colors must be a whole number, not {quoted(key)}")
        colors[int(key)] = _opaque(f"class_colors[{key}]", value)
    classes = np.array([*sorted(colors), np.inf])
    palette = np.array([*(colors[each] for each in sorted(colors)), plain])
    palette[:, 3] = 255
    indices = classes[:-1].searchsorted(values)
    indices[classes[indices] != values] = len(colors)
    if class_colors and not np.isin([int(key) for key in class_colors], values).any():
        found = ", ".join(f"{each:g}" for each in np.unique(values[~np.isnan(values)])[:20])
        raise TrompeError(f"none of class_colors is on the terrain, where {layer.source.label} has {found}")
    return _draped(palette[indices], layer.corners, layer.terrain_corners, plain)


def _read_photo(raster: Raster, overlap: Overlap | None) -> Bytes:
    """(rows, columns, 4). It is transparent where it has no data."""
    if overlap is None and max(raster.shape) > MAX_IMAGE_SIDE:
        raise TrompeError(
            f"{raster.label}: {raster.shape[1]} x {raster.shape[0]} pixels is past the limit of "
            f"{MAX_IMAGE_SIDE} a side; scale it down"
        )
    roles, palette = raster.roles, raster.palette
    bands = [0, 1, 2] if len(roles) > 2 else [0]
    if {"red", "green", "blue"} <= set(roles):
        bands = [roles.index(role) for role in ("red", "green", "blue")]
    alpha = [roles.index("alpha", 1)] if "alpha" in roles[1:] else []
    window, shape = (overlap.window, overlap.source.shape) if overlap else (None, None)
    channels, known = raster.read(bands + alpha, window, shape, "average" if palette is None else "nearest")

    pixels = np.full((4, *channels.shape[1:]), 255, np.uint8)
    if known is not None:
        pixels[3] *= known
    if alpha and not _is_infrared(channels[-1], raster.white):
        pixels[3] &= _as_bytes(channels[-1], raster.white)
    colors = channels[: len(bands)]
    if palette is not None:
        pixels &= np.moveaxis(palette[colors[0]], 2, 0)
    elif raster.grid is None or raster.dtype == np.uint8:
        pixels[:3] = _as_bytes(colors, raster.white)
    else:
        pixels[3] *= np.isfinite(colors[0])
        pixels[:3] = _as_bytes(colors, _white_of(colors, pixels[3] > 0))
    if overlap and overlap.target:
        pixels = warped(pixels, overlap.source, overlap.target, "bilinear")
    return np.ascontiguousarray(np.moveaxis(pixels, 0, 2))


def _is_infrared(band: NDArray[Any], white: int) -> bool:
    """GDAL calls any fourth band alpha. True alpha is mostly clear or solid."""
    sample = band[:: len(band) // 256 + 1, :: band.shape[1] // 256 + 1]
    return bool(
        np.count_nonzero((sample > 0) & (sample < white)) > np.count_nonzero(sample == white)
        and np.ptp(sample) > 0
    )


def _white_of(colors: NDArray[Any], known: Bools) -> float:
    step = known.size // 2**18 + 1
    sample = colors.reshape(len(colors), -1)[:, ::step][:, known.ravel()[::step]]
    return float(np.nanpercentile(sample, WHITE_PERCENTILE)) if sample.size else 1


def _as_bytes(values: NDArray[Any], white: float) -> Bytes:
    if values.dtype == np.uint8 and white == 255:
        return values
    levels: Floats = values.astype(np.float32) * (255 / max(white, 1e-30)) + 0.5
    return np.asarray(np.nan_to_num(levels, copy=False).clip(0, 255), np.uint8)


def _opaque(name: str, color: ArrayLike) -> Bytes:
    return np.asarray(np.rint(255 * np.append(to_srgb(linear_color(name, color)), 1)), np.uint8)


def _filled(pixels: Bytes, plain: Bytes) -> Bytes:
    """With `plain` where the map has no data, so that the ground has no holes there."""
    if pixels[..., 3].min() < 255:
        pixels[pixels[..., 3] < 255] = plain
    return pixels


def _draped(pixels: Bytes, corners: Floats, terrain: Floats, plain: Bytes) -> Texture:
    """A texture that lies between (2, 2) `corners`, where the UVs run from 0 to 1 over the `terrain`'s."""
    counts = np.array(pixels.shape[1::-1])
    pixel_size = (corners[1] - corners[0]) / counts
    ends_short = (corners - terrain) * [[1], [-1]] > pixel_size / 2
    borders = ends_short * np.ceil(counts * BORDER).astype(int)
    if borders.any():
        pixels = np.pad(pixels, [*borders.T[::-1], (0, 0)])
    first, extent = corners[0] - borders[0] * pixel_size, (counts + borders.sum(axis=0)) * pixel_size
    (scale_u, scale_v), (u, v) = (
        ((terrain[1] - terrain[0]) / extent).tolist(),
        ((terrain[0] - first) / extent).tolist(),
    )
    return Texture(_filled(pixels, plain), ("clamp", "clamp"), transform=((scale_u, 0, u), (0, scale_v, v)))
