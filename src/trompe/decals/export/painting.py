"""Painting decals into a model's own textures.

1. Each decal's pieces are drawn where their UVs put them, four samples to a texel.
2. Each texel that they touch finds its point of the surface, and what the decal would paint there.
3. The unseen texels round a UV island get the paint of the nearest seen one.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from trompe.decals.cutting.beams import Beams
from trompe.decals.cutting.pieces import Pieces
from trompe.decals.decals import Decals
from trompe.decals.export.coats import Stroke
from trompe.decals.export.coverage import in_texture
from trompe.decals.export.mips import Mips
from trompe.decals.export.parts import Part
from trompe.decals.export.sheets import Sheet, sheet_key
from trompe.decals.export.slots import COLOR, Slot, slots_changed
from trompe.geometry.arrays import Floats
from trompe.models.material import Texture

# For each part, the batches of decals that land on it, in order.
Landings = dict[Part, list[tuple[Beams, Pieces]]]

TEXELS_AT_ONCE = 1 << 16
# A fault in less of the paint than this is the odd texel.
NOTABLE = 0.01
# A picture that gets fewer texels across than this, and than half its own, looks blurred.
FEW_TEXELS = 64
# Paint that would have to be this much brighter than white, to make up for vertex colours, looks dim.
DIMMED = 1.2


class Tally(NamedTuple):
    """Paint, in texels: all of it; what shows elsewhere too; what is blurred; what vertex colours dim."""

    painted: float
    shared: float
    coarse: float
    dimmed: float


class TexturePainter:
    """opacities: for each of the decals' rows. side: the least that a painted texture may have.

    notes: what the user should know of the result. landed: the rows of the decals that left any paint.
    """

    def __init__(self, decals: Decals, opacities: Floats, side: int | None) -> None:
        self._decals, self._opacities, self._side = decals, opacities, side
        self._pictures = [Mips(image) for image in decals.images]
        self._bumps = [Mips(image, is_color=False) for image in decals.normal_maps or ()]
        self.notes: list[str] = []
        self.landed: set[int] = set()
        self._overlapping: set[str] = set()

    def sheets(self, parts: list[Part], landings: Landings) -> Iterator[Sheet]:
        """Each image that changes, painted. `parts` are all the model's, since others may show it too."""
        wanted: dict[object, Slot] = {}
        for part, batches in landings.items():
            rows = np.concatenate(
                [beams.rows[pieces.beams[pieces.polygons.labels]] for beams, pieces in batches]
            )
            wanted |= {
                sheet_key(part, slot): slot for slot in slots_changed(part.mesh.material, self._decals, rows)
            }
        brightest = float(self._decals.items["emission"].max())
        for key, slot in wanted.items():
            sheet = Sheet(
                slot, [part for part in parts if sheet_key(part, slot) == key], self._side, brightest
            )
            tallies = [
                self._paint(sheet, sheet.textures[part], beams, beam, own)
                for part, beams, beam, own in _in_turn({part: landings.get(part, []) for part in sheet.parts})
            ]
            self._review(sheet, Tally(*np.sum(tallies, axis=0)))
            yield sheet

    def _paint(self, sheet: Sheet, texture: Texture, beams: Beams, beam: int, pieces: Pieces) -> Tally:
        items, row = self._decals.items, int(beams.rows[beam])
        image, tint = items["image_index"][row], np.append(items["color"][row], 1) * self._opacities[row]
        fans, triangles = in_texture(pieces, texture)
        marks, labels = sheet.coverage.marks(texture, triangles), pieces.polygons.point_labels[fans[:, 0]]
        # How each triangle's points change from one texel to the next, across and down.
        corners = pieces.polygons.points[fans]
        steps = np.linalg.pinv(np.diff(triangles, axis=1)) @ np.diff(corners, axis=1)

        tally = np.zeros(len(Tally._fields))
        for start in range(0, len(marks.texels), TEXELS_AT_ONCE):
            texels, shares, owners, centres = marks.take(slice(start, start + TEXELS_AT_ONCE))
            own_steps, which = steps.take(owners, axis=0), np.full(len(texels), beam)
            points = corners[owners, 0] + np.einsum("nk,nkc->nc", centres - triangles[owners, 0], own_steps)
            uvs = beams.uvs(points, which)
            across, down = (beams.uvs(points + own_steps[:, axis], which) - uvs for axis in (0, 1))
            colors = self._pictures[image].read(uvs, across, down) * tint
            colors *= (beams.fades(points, which) * shares)[:, None]
            bumps = partial(self._read_bumps, image, uvs, across, down)
            stroke = Stroke(beams, beam, items, row, pieces, texture, points, labels[owners], colors, bumps)
            sheet.lay(texels, coat := sheet.slot.coat(stroke))

            spans = np.sqrt(np.abs(across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]))
            is_coarse = spans * min(FEW_TEXELS, min(self._decals.images[image].shape[:2]) / 2) > 1
            is_dimmed = (coat.added.max(axis=1) > DIMMED * colors[:, 3]) & (sheet.slot is COLOR)
            is_shared = sheet.coverage.is_shared[texels]
            tally += [
                colors[:, 3].sum(),
                *(colors[each, 3].sum() for each in (is_shared, is_coarse, is_dimmed)),
            ]
        self.landed |= {row} if tally.any() else set()
        return Tally(*tally)

    def _read_bumps(self, image: int, *footprints: Floats) -> Floats:
        return self._bumps[image].read(*footprints)

    def _review(self, sheet: Sheet, tally: Tally) -> None:
        name, (height, width, _) = sheet.parts[0].name, sheet.pixels.shape
        if tally.shared > NOTABLE * tally.painted and name not in self._overlapping:
            self._overlapping.add(name)
            self.notes.append(
                f"the UVs of {name} overlap, so {tally.shared / tally.painted:.0%} of the paint shows in "
                "other places too; unwrap it without overlaps, or lay the decals over it as triangles"
            )
        if tally.coarse > tally.painted / 2 and sheet.slot is COLOR:
            self.notes.append(
                f"the {width}x{height} texture of {name} gives the picture under {FEW_TEXELS} texels across; "
                "ask for a larger texture size"
            )
        if tally.dimmed > NOTABLE * tally.painted:
            self.notes.append(
                f"the vertex colours of {name} darken the paint; lay it over as triangles instead"
            )


def _in_turn(landings: Landings) -> Iterator[tuple[Part, Beams, int, Pieces]]:
    """Each decal's own pieces of each part, from the bottom decal up."""
    turns = []
    for part, batches in landings.items():
        for beams, pieces in batches:
            owners = pieces.beams[pieces.polygons.labels]
            turns += [
                (beams.ranks[beam], part, beams, beam, pieces, owners) for beam in np.unique(owners).tolist()
            ]
    for _, part, beams, beam, pieces, owners in sorted(turns, key=lambda turn: turn[0]):
        yield (
            part,
            beams,
            beam,
            pieces._replace(polygons=pieces.polygons.take(np.flatnonzero(owners == beam))),
        )
