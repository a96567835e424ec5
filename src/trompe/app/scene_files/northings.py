"""Refusing a position that was copied from a table as it stands, with the northing for Z."""

from collections.abc import Iterator

import numpy as np

from trompe.app.scene_files.section import Section
from trompe.app.scene_files.stage import Stage
from trompe.geometry.arrays import Floats

# Metres. Anything nearer the scene than this may well be meant.
_FAR = 10_000
# The mended position must be this many times nearer.
_NEARER = 20


def refuse_northings(top: Section, stage: Stage) -> None:
    """For a file whose sections have all been read. The terrain and the tables say where the scene is."""
    listed = [*_listed(top)]
    known = [*stage.table_bounds, *([stage.terrain.bounds] if stage.terrain else [])]
    # Without them, only what has been given with a minus can say.
    anchors = [points[:, [0, -1]] for points in known or (each[each[:, -1] < 0] for _, _, each in listed)]
    if not any(map(len, anchors)):
        return
    low, high = np.concatenate(anchors).min(axis=0), np.concatenate(anchors).max(axis=0)

    def gaps(points: Floats) -> Floats:
        level = points[:, [0, -1]]
        return np.asarray(np.linalg.norm(level - np.clip(level, low, high), axis=1))

    for section, key, points in listed:
        far = gaps(points)
        # A table has the northing second, before any elevation.
        for mended in (points.copy(), np.column_stack([points[:, 0], points[:, 2:], points[:, 1]])):
            mended[:, -1] *= -1
            if (wrong := (far > _FAR) & (gaps(mended) * _NEARER < far)).any():
                first = np.argmax(wrong)
                right = ", ".join(f"{value:.12g}" for value in mended[first])
                raise section.error(
                    key,
                    f"{key} is {far[first] / 1000:,.0f} km from the rest of the scene; "
                    f"north is -Z, so a map's northing comes last and changes its sign: [{right}]",
                )


def _listed(top: Section) -> Iterator[tuple[Section, str, Floats]]:
    """(n, 2) or (n, 3) points, for each key that gives places in the world."""
    sections = [
        each for kind in ("model", "scatter", "decals", "billboards", "labels") for each in top.children(kind)
    ]
    for section in (*sections, top.child("camera"), *top.child("camera").children("path")):
        for key in ("position", "positions", "target"):
            if section.values.get(key) and "parent" not in section:
                yield section, key, np.atleast_2d(np.array(section.values[key], float))
