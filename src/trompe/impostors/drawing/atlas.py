"""Every impostor of a scene in one set of textures, so that all their instances sort and draw together."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec
import numpy as np
import wgpu
from numpy.typing import NDArray

import trompe.render.shading.records  # noqa: F401 (it declares the wind, which maths.wgsl includes)
from trompe.errors import TrompeError
from trompe.geometry.arrays import Area, Floats
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.device import max_texture_side, wait_until_idle
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resource
from trompe.gpu.records import Record, pack_unorm8, share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import create_texture, level_view, sampler, upload_texture, write_level
from trompe.impostors.cells import HALVED_MAPS
from trompe.impostors.impostor import MAP_FORMATS, MAPS, Impostor
from trompe.impostors.own_shade import unshaded_share
from trompe.impostors.statistics import AtlasStatistics

GRID = Record("Grid", rows="u32", widest_row="u32", widest="u32", low="f32", high="f32")
SPECIES = Record(
    "Species",
    cell_size="vec2f",
    radius="f32",
    floor="f32",  # the height of its lowest point, from its centre
    coarsest_level="f32",
    material="u32",
    emission_scale="f32",
    is_ring="u32",
    cut_out_share="f32",
    unshaded_share="f32",
    **dict.fromkeys(AtlasStatistics.__struct_fields__, "f32"),
)
BAKED_VIEW = Record(
    "BakedView",
    right="vec3f",
    texel_size="f32",
    up="vec3f",
    low="vec3f",
    high="vec3f",
    corner="vec2f",  # of its cell in the atlas, in texels
)
MIP_SETTINGS = Record("MipSettings", footprint="u32", cell_size="vec2u", constant="vec4f")

# This many radians outside the baked elevations, the opposite views take over: see maths.wgsl.
OPPOSITE_FROM = 0.07
share_constants("OppositeView", OPPOSITE_FROM=OPPOSITE_FROM)
# Cards name views in 16 bits. That is 360 impostors at the defaults.
MAX_VIEWS_IN_ALL = 1 << 16

# What stands in for a map that one impostor lacks and another has.
_FLAT_NORMAL = (0.5, 1, 0.5, 0.5)


class Atlas:
    """flags, resources: what the shaders need to read it.

    first_views: where each impostor's views begin in the tables.
    previous: an atlas from which to copy the impostors that it has, which is far quicker than making mips.
    """

    def __init__(self, impostors: Sequence[Impostor], previous: "Atlas | None" = None) -> None:
        self.impostors = tuple(impostors)
        counts = [impostor.cells.count for impostor in impostors]
        self.first_views: list[int] = (np.cumsum(counts) - counts).tolist()
        if sum(counts) > MAX_VIEWS_IN_ALL:
            raise TrompeError(
                f"the scene's impostors have {sum(counts):,} views in all their poses, past the limit of "
                f"{MAX_VIEWS_IN_ALL:,}; use fewer kinds, or bake them with fewer views or poses"
            )
        levels = max(impostor.cells.levels for impostor in impostors)
        corners, size = _stack([impostor.cells.atlas_size for impostor in impostors], 1 << (levels - 1))

        names = {name for impostor in impostors for name in impostor.maps}
        self.flags = flags_of(
            AVERAGED=True,
            TRANSLUCENT="transmission" in names,
            **{f"WITH_{name.upper()}": True for name in names},
        )
        self._textures = textures = _textures(names, size, levels)
        self._corners = dict(zip(impostors, corners, strict=True))
        kept = previous._tables if previous else {}
        self._tables: dict[Impostor, _Tables] = {each: kept.get(each) or _tables(each) for each in impostors}
        recorder = Recorder()
        copied: set[str] = set()
        if previous:
            copied = names & set(previous._textures)
            for area, corner in _moves(previous._corners, self._corners):
                for name in copied:
                    _copy(recorder, name, previous._textures[name], area, textures[name], corner)
        recorder.submit()
        for impostor, corner in self._corners.items():
            # Mips are made apart, so that their rounding does not depend on their place in the atlas.
            area = Area(0, 0, *impostor.cells.atlas_size)
            own = _textures(names - copied if impostor in kept else names, area[2:], impostor.cells.levels)
            if own:
                _draw_mips(recorder, impostor, own)
                for name, texture in own.items():
                    _copy(recorder, name, texture, area, textures[name], corner)
                recorder.submit()
                # The GPU holds the spare copy until it has finished.
                wait_until_idle()

        species, views, outlines = zip(*self._tables.values(), strict=True)
        baked_views = np.concatenate(views, dtype=BAKED_VIEW.dtype)
        baked_views["corner"] += np.repeat(corners, counts, axis=0)
        self.resources: dict[str, Resource] = {
            **{f"{name}_atlas": texture.create_view() for name, texture in textures.items()},
            "bilinear": sampler(mipmap_filter="nearest"),
            "unfiltered": sampler(mag_filter="nearest", min_filter="nearest", mipmap_filter="nearest"),
            "species": upload_buffer(np.concatenate(species, dtype=SPECIES.dtype)),
            "baked_views": upload_buffer(baked_views),
            "outlines": upload_buffer(np.concatenate(outlines)),
        }


class _Tables(NamedTuple):
    """One impostor's rows, as if it were at the atlas's corner."""

    species: NDArray[np.void]
    views: NDArray[np.void]
    outlines: Floats


def _tables(impostor: Impostor) -> _Tables:
    outlines = np.pad(impostor.outlines, [(0, 0), (0, 0), (0, 1)])
    return _Tables(_species(impostor), _baked_views(impostor), outlines)


def grid_record(impostor: Impostor) -> NDArray[np.void]:
    grid = impostor.grid
    return GRID.pack(
        rows=len(grid.counts),
        widest_row=grid.widest_row,
        widest=max(grid.counts),
        low=np.radians(grid.low),
        high=np.radians(grid.high),
    )


def _shrink(name: str) -> int:
    """How many times a map is halved on the GPU."""
    return int(name in HALVED_MAPS)


def _stack(sizes: list[tuple[int, int]], step: int) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Corners for rectangles stacked in columns, on multiples of `step`, and the size that holds them."""
    limit = max_texture_side()
    corners, x, y, right, bottom = [], 0, 0, 0, 0
    for width, height in (-(-np.array(sizes) // step) * step).tolist():
        if y and y + height > limit:
            x, y = right, 0
        corners.append((x, y))
        y += height
        right, bottom = max(right, x + width), max(bottom, y)
    if max(right, bottom) > limit:
        raise TrompeError(
            f"the scene's {len(sizes)} impostors need an atlas of {right}x{bottom}, past this device's "
            f"limit of {limit} a side; bake them with a smaller budget"
        )
    return corners, (right, bottom)


def _textures(names: set[str], size: Sequence[int], levels: int) -> dict[str, wgpu.GPUTexture]:
    return {
        name: create_texture(
            (size[0] >> _shrink(name), size[1] >> _shrink(name)),
            MAP_FORMATS[name],
            levels=levels - _shrink(name),
        )
        for name in names
    }


def _moves(
    old: dict[Impostor, tuple[int, int]], new: dict[Impostor, tuple[int, int]]
) -> Iterator[tuple[Area, tuple[int, int]]]:
    """Areas of the old atlas, and their corners in the new. Neighbours in a column move together."""

    def motion(impostor: Impostor) -> tuple[int, int, int] | None:
        if impostor not in old:
            return None
        return old[impostor][0], new[impostor][0], new[impostor][1] - old[impostor][1]

    for moved, group in groupby(new, motion):
        if moved:
            run = list(group)
            (x, y), bottom = old[run[0]], old[run[-1]][1] + run[-1].cells.atlas_size[1]
            yield Area(x, y, max(each.cells.atlas_size[0] for each in run), bottom - y), new[run[0]]


def _copy(
    recorder: Recorder,
    name: str,
    source: wgpu.GPUTexture,
    area: Area,
    destination: wgpu.GPUTexture,
    corner: tuple[int, int],
) -> None:
    """Every mip level of a map that both textures have."""
    for level in range(min(source.mip_level_count, destination.mip_level_count)):
        x, y, width, height, to_x, to_y = (value >> level + _shrink(name) for value in (*area, *corner))
        recorder.encoder.copy_texture_to_texture(
            {"texture": source, "mip_level": level, "origin": (x, y, 0)},
            {"texture": destination, "mip_level": level, "origin": (to_x, to_y, 0)},
            (width, height, 1),
        )


def _draw_mips(recorder: Recorder, impostor: Impostor, textures: dict[str, wgpu.GPUTexture]) -> None:
    sources = {
        name: upload_texture(pixels, MAP_FORMATS[name]).create_view()
        for name, pixels in impostor.maps.items()
    }
    constants = {"normal": _FLAT_NORMAL, "material": impostor.material, "transmission": (0, 0, 0, 0)}
    for name in filter(textures.__contains__, MAPS):
        texture, shrink, coarser = textures[name], _shrink(name), None
        if name in impostor.mips:
            for level, texels in enumerate(impostor.mips[name]):
                write_level(texture, texels, level)
            continue
        # Coarsest first, because each level fills its gaps from the one before.
        for level in reversed(range(shrink, impostor.cells.levels)):
            settings = MIP_SETTINGS.pack(
                footprint=1 << level,
                cell_size=np.array(impostor.cells.size) >> level,
                constant=constants.get(name, 0),
            )
            flags = flags_of(
                **{name.upper(): True}, SOURCE=name in sources, COARSER=coarser and name in constants
            )
            resources: dict[str, Resource] = {
                "settings": recorder.put(settings),
                "coverage": sources["albedo"],
                "source": sources.get(name, sources["albedo"]),
                "coarser": coarser or sources["albedo"],
                "bilinear": sampler(mipmap_filter="nearest"),
            }
            coarser = level_view(texture, level - shrink)
            pipeline = Pipeline("impostors/drawing/atlas_mips.wgsl", (Output(MAP_FORMATS[name]),), flags)
            recorder.fill(pipeline, resources, [Attachment(coarser).cleared()])


def _species(impostor: Impostor) -> NDArray[np.void]:
    statistics, cut_out_share = impostor.statistics, impostor.cut_out_share
    return SPECIES.pack(
        cell_size=impostor.cells.size,
        radius=impostor.radius,
        floor=impostor.bounds[0, 1] - impostor.centre[1],
        coarsest_level=impostor.cells.levels - 1,
        material=pack_unorm8(np.array(impostor.material)),
        emission_scale=impostor.emission_scale,
        is_ring=impostor.layout == "ring",
        # Older files have no such share.
        cut_out_share=statistics.leafiness if cut_out_share is None else cut_out_share,
        unshaded_share=unshaded_share(impostor),
        **msgspec.structs.asdict(statistics),
    )


def _baked_views(impostor: Impostor) -> NDArray[np.void]:
    low, high = impostor.frames.swapaxes(0, 1)
    return BAKED_VIEW.pack(
        impostor.cells.count,
        right=impostor.axes[:, 0],
        up=impostor.axes[:, 1],
        corner=np.column_stack(impostor.cells.corners(np.arange(impostor.cells.count))),
        texel_size=np.sqrt((high - low)[:, :2] / impostor.cells.size).prod(axis=1),
        low=low,
        high=high,
    )
