"""A baked impostor: pictures of a model from many directions, and where each belongs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from trompe.errors import TrompeError
from trompe.files import PathLike, as_path, refuse_to_overwrite, write_file, writing
from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.cells import Cells
from trompe.impostors.clips import Clip
from trompe.impostors.grid import Layout, ViewGrid
from trompe.impostors.statistics import AtlasStatistics
from trompe.impostors.storage.crossed_cards import add_cards, crossed_cards
from trompe.impostors.storage.extension import (
    NAME,
    VERSION,
    Exported,
    Extension,
    is_impostor_file,
    plain_fields,
)
from trompe.impostors.storage.png import encode_maps
from trompe.models.animation.rig import clip_named
from trompe.models.glb import GlbWriter

MAP_FORMATS = {
    "albedo": "rgba8unorm-srgb",
    "normal": "rgba8unorm",
    "material": "rgba8unorm",
    "emission": "rgba8unorm-srgb",
    "transmission": "rgba8unorm-srgb",
}
MAPS = tuple(MAP_FORMATS)
# Older files may hold a switch size at which a texel spans more pixels than this, which is plainly blurred.
MAX_TEXEL_AT_SWITCH = 1.25


@dataclass(frozen=True, eq=False, kw_only=True)
class Impostor:
    """Make one with `bake` or `load_impostor`. docs/format.md describes each part.

    maps: (h, w, 4) uint8 atlases by name. Only "albedo" is always there.
    bounds: (2, 3), the model's bounding box, in its own space. It holds every pose.
    radius: of the bounding sphere, which is centred on that box.
    frames: (cells, 2, 3), the box that each cell shows, along its view's own axes.
    outlines: (cells, 8, 3), the octagon that each cell's card is cut to.
    material: roughness, metalness, occlusion and lit (0 or 1), used if there is no material map.
    emission_scale: multiplies the emission map.
    switch_size: it looks like the mesh while its bounding sphere is fewer pixels across than this.
    statistics: what kind of model the maps show, for the shaders.
    cut_out_share: the share of the model's area whose material is masked, as leaves are; None if unknown.
    source_options: the name of the model's file, as "file", and the options that it was loaded with.
    clips: its animations, if it has any. Cell `pose * views + view` shows a pose from a view.
    mips: levels to draw from, in place of those that the renderer makes from `maps`. They are not saved.
    """

    name: str
    grid: ViewGrid
    cells: Cells
    maps: Mapping[str, Bytes] = field(repr=False)
    bounds: Floats
    radius: float
    frames: Floats = field(repr=False)
    outlines: Floats = field(repr=False)
    material: tuple[float, float, float, float]
    emission_scale: float
    switch_size: float
    source_triangles: int
    statistics: AtlasStatistics
    sources: tuple[Path, ...] = ()
    cut_out_share: float | None = None
    source_options: Mapping[str, Any] = field(default_factory=dict)
    clips: tuple[Clip, ...] = ()
    mips: Mapping[str, list[Bytes]] = field(default_factory=dict, repr=False)

    @property
    def layout(self) -> Layout:
        return self.grid.layout

    @property
    def views(self) -> int:
        return len(self.grid)

    @property
    def poses(self) -> int:
        """Of all its clips. A still impostor has one."""
        return self.cells.count // self.views

    @property
    def axes(self) -> Floats:
        """(cells, 3, 3): the right, up and back of each cell's view."""
        return np.tile(self.grid.axes, (self.poses, 1, 1))

    @property
    def animations(self) -> dict[str, float]:
        """Each clip's name and seconds."""
        return {clip.name: clip.seconds for clip in self.clips}

    def clip(self, name: str) -> Clip:
        names = list(self.animations)
        return self.clips[names.index(clip_named(name, names, f"the impostor {self.name!r}"))]

    @property
    def resolution(self) -> tuple[int, int]:
        """The width and height of one view, in texels."""
        return self.cells.size

    @property
    def centre(self) -> Floats:
        centre: Floats = self.bounds.mean(axis=0)
        return centre

    @property
    def is_unlit(self) -> bool:
        """Whether it ignores the scene's lights, as it does when they are baked in."""
        return "material" not in self.maps and self.material[3] == 0

    @property
    def nbytes(self) -> int:
        """The size of its atlases on the GPU, mips included."""
        return self.cells.nbytes(self.maps)

    @property
    def compressed_nbytes(self) -> int:
        """The same for an export, whose atlases are BC7 or ASTC. It is about a quarter."""
        return self.cells.nbytes(self.maps, "bc7")

    def save(self, path: PathLike) -> None:
        """Write a .glb, atomically. It replaces only another impostor, and never its own source."""
        path = as_path(path)
        if path.suffix.lower() != ".glb":
            raise TrompeError(f"{path}: impostors are saved as binary glTF; end the name with .glb")
        refuse_to_overwrite(path, self.sources)
        with writing(path):
            if path.is_file() and path.stat().st_size and not is_impostor_file(path):
                raise TrompeError(
                    f"{path}: this file is not an impostor, and would be lost; "
                    "choose another name, or delete it"
                )
        try:
            data = encode_impostor(self)
        except msgspec.ValidationError as error:
            raise TrompeError(
                f"{path}: the format cannot hold this impostor: {error}; mend that value"
            ) from error
        write_file(path, data)


def encode_impostor(impostor: Impostor, exported: Exported | None = None) -> bytes:
    """The whole file. The same impostor always gives the same bytes.

    exported: then it only names its maps, as MAP.png, and the caller writes those.
    """
    # The name comes from a file name, which need not be UTF-8.
    impostor = replace(impostor, name=impostor.name.encode(errors="replace").decode())
    writer, grid = GlbWriter(), impostor.grid
    pngs = {} if exported else encode_maps(impostor.maps)
    images = {
        name: writer.add_image(pngs[name], name=name)
        if pngs
        else writer.add("images", {"uri": f"{name}.png"})
        for name in MAPS
        if name in impostor.maps
    }
    cards = crossed_cards(grid, impostor.cells, impostor.frames, impostor.centre)
    add_cards(writer, cards, impostor.name, images["albedo"], unlit=impostor.is_unlit)
    extension = Extension(
        **plain_fields(impostor),
        version=VERSION if impostor.clips else 1,
        layout=grid.layout,
        rows=grid.counts,
        elevation=(grid.low, grid.high),
        cell_size=impostor.cells.size,
        columns=impostor.cells.columns,
        bounds=impostor.bounds.tolist(),
        maps=images,
        frames=writer.add_accessor(impostor.frames.reshape(-1, 3)),
        outlines=writer.add_accessor(impostor.outlines.reshape(-1, 3)),
        keep_switch_size=switches_late(impostor),
        statistics=impostor.statistics,
        exported=exported,
    )
    # Converting back gives each number its declared type, so that 1 and 1.0 are written alike.
    checked = msgspec.convert(msgspec.to_builtins(extension, enc_hook=np.generic.item), Extension)
    writer.use_extension(NAME)
    writer.document["extensions"] = {NAME: msgspec.to_builtins(checked)}
    return writer.to_bytes()


def sharp_size(impostor: Impostor) -> float:
    """The size on screen at which a texel is a pixel. An oblong texel counts nearly by its longer side."""
    texels = np.diff(impostor.frames[..., :2].astype(np.float64), axis=1) / impostor.resolution
    return 2 * impostor.radius / math.sqrt((texels**2).mean())


def switches_late(impostor: Impostor) -> bool:
    return bool(impostor.switch_size > MAX_TEXEL_AT_SWITCH * sharp_size(impostor))
