"""Painting decals into a model's own textures.

1. Each decal's polygons are rasterized in UV space, with four samples to a texel.
2. Each texel that they touch finds its point on the surface, and samples the decal there.
3. The gutters round a UV island copy the paint of the nearest texel in it.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from trompe.decals.cutting.batch import DecalBatch
from trompe.decals.cutting.clipped_mesh import ClippedMesh
from trompe.decals.decals import Decals
from trompe.decals.export.coverage import in_texture
from trompe.decals.export.painted_image import PaintedImage, image_key
from trompe.decals.export.patch import Part
from trompe.decals.export.texture_kinds import COLOR, DecalSamples, TextureKind, kinds_changed
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.color import LINEAR_FROM_BYTE

# For each part, the batches of decals that land on it, in order.
PaintedParts = dict[Part, list[tuple[DecalBatch, ClippedMesh]]]

TEXELS_AT_ONCE = 1 << 16
# A fault in a smaller share of the paint than this gets no warning.
NOTABLE = 0.01
# A picture that gets fewer texels across than this, and than half its own, looks blurred.
FEW_TEXELS = 64
# Paint that would have to be this much brighter than white, to make up for vertex colours, looks dim.
DIMMED = 1.2
# Trilinear filtering blurs more than a box filter of one texel. This bias undoes most of that.
MIP_BIAS = -0.75


class PaintTotals(NamedTuple):
    """In texels: all the paint, and the parts that show elsewhere too, are blurred, or are dimmed."""

    painted: float
    shared: float
    coarse: float
    dimmed: float


class TexturePainter:
    """opacities: for each of the decals' rows. side: the least size of a painted texture.

    notes: what the user should know of the result. landed: the rows of the decals that left any paint.
    """

    def __init__(self, decals: Decals, opacities: Floats, side: int | None) -> None:
        self._decals, self._opacities, self._side = decals, opacities, side
        self._pictures = [MipChain(image) for image in decals.images]
        self._bumps = [MipChain(image, is_color=False) for image in decals.normal_maps or ()]
        self.notes: list[str] = []
        self.landed: set[int] = set()
        self._overlapping: set[str] = set()

    def images(self, parts: list[Part], painted_parts: PaintedParts) -> Iterator[PaintedImage]:
        """Each image that changes, painted. `parts` are all the model's, since others may show it too."""
        wanted: dict[object, TextureKind] = {}
        for part, batches in painted_parts.items():
            rows = np.concatenate([batch.rows[clipped.polygon_decals] for batch, clipped in batches])
            kinds = kinds_changed(part.mesh.material, self._decals, rows)
            wanted |= {image_key(part, kind): kind for kind in kinds}
        brightest = float(self._decals.items["emission"].max())
        for key, kind in wanted.items():
            users = {part: painted_parts.get(part, []) for part in parts if image_key(part, kind) == key}
            target = PaintedImage(kind, list(users), self._side, brightest)
            totals = [self._paint(target, *each) for each in _bottom_up(users)]
            self._review(target, PaintTotals(*np.sum(totals, axis=0)))
            yield target

    def _paint(
        self, target: PaintedImage, part: Part, batch: DecalBatch, decal: int, clipped: ClippedMesh
    ) -> PaintTotals:
        items, row, texture = batch.items, int(batch.rows[decal]), target.textures[part]
        image, tint = items["image_index"][row], np.append(items["color"][row], 1) * self._opacities[row]
        fans, triangles = in_texture(clipped, texture)
        covered = target.coverage.covered(texture, triangles)
        labels = clipped.polygons.point_labels[fans[:, 0]]
        # How each triangle's points change from one texel to the next, across and down.
        corners = clipped.polygons.points[fans]
        steps = np.linalg.pinv(np.diff(triangles, axis=1)) @ np.diff(corners, axis=1)

        totals = np.zeros(len(PaintTotals._fields))
        for start in range(0, len(covered.texels), TEXELS_AT_ONCE):
            some = slice(start, start + TEXELS_AT_ONCE)
            texels, shares, owners = covered.texels[some], covered.shares[some], covered.triangles[some]
            own_steps, which = steps.take(owners, axis=0), np.full(len(texels), decal)
            offsets = covered.centres[some] - triangles[owners, 0]
            points = corners[owners, 0] + np.einsum("nk,nkc->nc", offsets, own_steps)
            uvs = batch.uvs(points, which)
            across, down = (batch.uvs(points + own_steps[:, axis], which) - uvs for axis in (0, 1))
            colors = self._pictures[image].read(uvs, across, down) * tint
            colors *= (batch.fades(points, which) * shares)[:, None]
            bumps = partial(self._read_bumps, image, uvs, across, down)
            samples = DecalSamples(batch, decal, clipped, texture, points, labels[owners], colors, bumps)
            target.apply(texels, blend := target.kind.blend(samples))

            spans = np.sqrt(np.abs(across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]))
            is_coarse = spans * min(FEW_TEXELS, min(self._decals.images[image].shape[:2]) / 2) > 1
            is_dimmed = (blend.added.max(axis=1) > DIMMED * colors[:, 3]) & (target.kind is COLOR)
            is_shared = target.coverage.is_shared[texels]
            totals += [colors[each, 3].sum() for each in (slice(None), is_shared, is_coarse, is_dimmed)]
        self.landed |= {row} if totals.any() else set()
        return PaintTotals(*totals)

    def _read_bumps(self, image: int, *footprints: Floats) -> Floats:
        return self._bumps[image].read(*footprints)

    def _review(self, target: PaintedImage, totals: PaintTotals) -> None:
        name, (height, width, _) = target.parts[0].name, target.pixels.shape
        if totals.shared > NOTABLE * totals.painted and name not in self._overlapping:
            self._overlapping.add(name)
            self.notes.append(
                f"the UVs of {name} overlap, so {totals.shared / totals.painted:.0%} of the paint shows in "
                "other places too; unwrap it without overlaps, or lay the decals over it as triangles"
            )
        if totals.coarse > totals.painted / 2 and target.kind is COLOR:
            self.notes.append(
                f"the {width}x{height} texture of {name} gives the picture under {FEW_TEXELS} texels across; "
                "ask for a larger texture size"
            )
        if totals.dimmed > NOTABLE * totals.painted:
            self.notes.append(
                f"the vertex colours of {name} darken the paint; lay it over as triangles instead"
            )


def _bottom_up(painted_parts: PaintedParts) -> Iterator[tuple[Part, DecalBatch, int, ClippedMesh]]:
    """Each decal's own polygons on each part, from the bottom decal up."""
    layers = [
        (part, batch, decal, clipped)
        for part, batches in painted_parts.items()
        for batch, clipped in batches
        for decal in np.unique(clipped.polygon_decals).tolist()
    ]
    for part, batch, decal, clipped in sorted(layers, key=lambda layer: layer[1].ranks[layer[2]]):
        yield part, batch, decal, clipped.where(clipped.polygon_decals == decal)


class MipChain:
    """Samples an image as a GPU would: trilinear, in linear light and premultiplied.

    Levels are made when they are first read. `is_color=False` reads the bytes as plain numbers.
    """

    def __init__(self, pixels: Bytes, *, is_color: bool = True) -> None:
        self._pixels, self._is_color = pixels, is_color
        self._size = np.array(pixels.shape[1::-1])
        self._level = cache(self._new_level)

    def read(self, uvs: Floats, across: Floats, down: Floats) -> Floats:
        """(n, 4) at (n, 2) `uvs`, for samples that are those steps in UV apart."""
        spans = np.maximum(*(np.hypot(*(steps * self._size).T) for steps in (across, down)))
        levels = np.clip(np.log2(np.maximum(spans, 1e-9)) + MIP_BIAS, 0, np.log2(self._size.max()))
        values = np.zeros((len(uvs), 4), np.float32)
        for level in range(int(levels.min()), int(np.ceil(levels.max())) + 1):
            shares = (1 - np.abs(levels - level)).astype(np.float32)
            near = np.flatnonzero(shares > 0)
            values[near] += shares[near, None] * _bilinear(self._level(level), uvs[near])
        return values

    def _new_level(self, level: int) -> Floats:
        width, height = np.maximum(self._size >> level, 1).tolist()
        channels = []
        for index in range(4):
            channel: Floats = self._pixels[..., index] / np.float32(255)
            if self._is_color and index < 3:
                channel = LINEAR_FROM_BYTE[self._pixels[..., index]] * self._pixels[..., 3] / np.float32(255)
            channels.append(
                np.asarray(Image.fromarray(channel).resize((width, height), Image.Resampling.BOX))
            )
        return np.dstack(channels)


def _bilinear(image: Floats, uvs: Floats) -> Floats:
    height, width, _ = image.shape
    texels_at = np.clip(uvs * (width, height) - 0.5, 0, (width - 1, height - 1))
    (left, top), (across, down) = (
        texels_at.astype(np.int64).T,
        (texels_at % 1).astype(np.float32).T[..., None],
    )
    right, bottom = np.minimum(left + 1, width - 1), np.minimum(top + 1, height - 1)
    texels = image.reshape(-1, 4)
    upper, lower = (
        texels.take(row * width + left, axis=0) * (1 - across)
        + texels.take(row * width + right, axis=0) * across
        for row in (top, bottom)
    )
    return np.asarray(upper + (lower - upper) * down)
