"""Plausible heights and crowns for trees of which only the stem's diameter at breast height (DBH) is known.

Heights follow Näslund's curve, h = 1.3 + (d / (a + b d))², with h in metres and d in centimetres. Most
inventories measure the heights of a sample of their trees, and the curve is fitted to those.
"""

from dataclasses import replace

import numpy as np

from trompe.app.scene_files.tables.header import METRES_IN
from trompe.app.scene_files.tables.table import Table
from trompe.errors import printable
from trompe.geometry.arrays import Floats
from trompe.spelling import folded

BREAST_HEIGHT = 1.3
# a and b for a temperate forest: 10 m at 10 cm, 22 m at 30 cm and 33 m at 100 cm.
USUAL_CURVE = 1.75, 0.16
# Fewer measured trees than this only scale a curve, and do not shape it.
LEAST_SAMPLE = 10
# Centimetres. Stems that are thicker, or all thinner, are written in another unit.
_THICKEST, _THINNEST = 250, 2.5
# A stand's usual height over its DBH, in feet and inches. In metres and centimetres it is under 2.
_SLENDERNESS_IN_FEET = 2.2, 12
# Seedlings are as slender as that in any unit.
_SEEDLING = 4


def with_feet_and_inches(table: Table) -> tuple[Table, str | None]:
    """American inventories seldom name their units. Gives those that the numbers show, and a note."""
    implied = {"height": "feet", "dbh": "inches", "crown": "feet"}
    unnamed = [name for name in implied if name in table.numbers and name not in table.units]
    if "dbh" not in unnamed or "height" not in table.numbers:
        return table, None
    if METRES_IN[table.units.get("height", "ft")] != METRES_IN["ft"]:
        return table, None
    heights, diameters = table.numbers["height"], table.numbers["dbh"]
    known = ~np.isnan(heights) & (diameters >= _SEEDLING)
    if not known.any():
        return table, None
    slenderness = np.median(heights[known] / diameters[known])
    least, most = _SLENDERNESS_IN_FEET
    # Beside heights that are headed as feet, only millimetres would make trees so stout.
    if not (least < slenderness < most if "height" in unnamed else slenderness > 0.15):
        return table, None
    units = {name: implied[name] for name in unnamed}
    numbers = {name: table.numbers[name] * METRES_IN[unit] for name, unit in units.items()}
    taken = " and ".join(f"{table.headings[name]} in {unit}" for name, unit in units.items())
    note = f'{table.path}: the sizes suggest {taken}, and are read so; if that is wrong, head one "dbh (cm)"'
    return replace(table, numbers=table.numbers | numbers, units=table.units | units), printable(note)


def with_estimated_heights(table: Table) -> tuple[Table, str | None]:
    """The table with a height in every row, and a note that says so."""
    diameters, unit = diameters_of(table)
    heights = table.numbers.get("height", np.full(len(diameters), np.nan))
    if not (missing := np.isnan(heights) & ~np.isnan(diameters)).any():
        return table, None
    sampled = np.flatnonzero((heights > BREAST_HEIGHT) & ~np.isnan(diameters))
    curve = _fitted(diameters[sampled], heights[sampled], USUAL_CURVE)
    curves = np.broadcast_to(curve, (len(heights), 2))
    if len(sampled) and "species" in table.texts:
        names = {cell: folded(cell) for cell in dict.fromkeys(table.texts["species"])}
        numbers = {name: index for index, name in enumerate(dict.fromkeys(names.values()))}
        kinds = np.fromiter(
            map({cell: numbers[name] for cell, name in names.items()}.get, table.texts["species"]), int
        )
        by_kind = np.tile(curve, (len(numbers), 1))
        for kind in np.flatnonzero(np.bincount(kinds[sampled]) >= LEAST_SAMPLE):
            own = sampled[kinds[sampled] == kind]
            by_kind[kind] = _fitted(diameters[own], heights[own], curve)
        curves = by_kind[kinds]
    estimates = BREAST_HEIGHT + (diameters / (curves[:, 0] + curves[:, 1] * diameters)) ** 2
    source = f"a curve fitted to the {len(sampled):,} measured" if len(sampled) else "a general curve"
    note = (
        f"{table.path}: {np.count_nonzero(missing):,} heights are estimates, not measurements: "
        f"{estimates[missing].min():.0f} to {estimates[missing].max():.0f} m, "
        f"from {table.headings['dbh']} by {source}"
    )
    if "dbh" not in table.units:
        note += f'; it is taken to be in {unit}, so put any other unit in the heading: "dbh (in)"'
    heights = np.where(missing, estimates, heights)
    if (blank := np.isnan(heights)).any():
        heights[blank] = np.median(heights[~blank])
        note += f"; {np.count_nonzero(blank):,} with no diameter get the median"
    return replace(table, numbers=table.numbers | {"height": heights}), note


def diameters_of(table: Table) -> tuple[Floats, str]:
    """(n,) centimetres, and the unit that they were written in."""
    values = table.numbers["dbh"]
    if "dbh" in table.units or np.isnan(values).all():
        return values * 100, table.units.get("dbh", "cm")
    if np.nanpercentile(values[:: len(values) // 10_000 + 1], 99) > _THICKEST:
        return values / 10, "mm"
    return (values * 100, "m") if np.nanmax(values) < _THINNEST else (values, "cm")


def crown_widths(diameters: Floats) -> Floats:
    """Metres, for trees that have grown among others. diameters: centimetres."""
    return 3 + 0.19 * diameters


def _fitted(diameters: Floats, heights: Floats, usual: tuple[float, float]) -> tuple[float, float]:
    """The curve is a straight line, if d / sqrt(h - 1.3) is drawn against d."""
    if not len(diameters):
        return usual
    straightened = diameters / np.sqrt(heights - BREAST_HEIGHT)
    factors = straightened / (usual[0] + usual[1] * diameters)
    factor = float(np.median(factors))
    # A broken top or a slip of the pen would pull the whole line.
    sound = (factors > factor / 1.5) & (factors < factor * 1.5)
    if np.count_nonzero(sound) >= LEAST_SAMPLE and diameters[sound].max() > 1.5 * diameters[sound].min():
        b, a = np.polyfit(diameters[sound], straightened[sound], 1).tolist()
        # Otherwise stems outside the sample's range would get absurd heights.
        if a > usual[0] * factor / 4 and b > usual[1] * factor / 2:
            return a, b
    return usual[0] * factor, usual[1] * factor
