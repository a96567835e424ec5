"""Animated bakes at their defaults: how the budget is shared, and the error between the baked poses."""

from time import perf_counter

import trompe as tp
from benchmarks import yardstick
from benchmarks.tables import print_table

SIZE = 48
BAKES = (
    ("kaykit_knight.glb", ["Walking_A"]),
    ("Fox.glb", ["Walk", "Run"]),
    ("quaternius_shark.glb", ["*"]),
    ("kenney_character/character.glb", ["walk"]),
)


def report_clips() -> None:
    header = ["Model", "Clips", "Views", "Poses", "Cell", "MB", "Bake s", "FLIP high", "FLIP fast"]
    rows = (_row(*each) for each in BAKES)
    print_table(f"Animated bakes, at {SIZE} px", [*header, "coverage", "brightness", "verdict"], rows)


def _row(file: str, animations: list[str]) -> list[str]:
    model, started = tp.load_model(yardstick.CORPUS / "data/animated" / file), perf_counter()
    impostor = tp.bake(model, animations=animations)
    seconds = perf_counter() - started
    high, fast = (
        tp.check(impostor, model, sizes=SIZE, directions=24, quality=quality, levels=False)
        for quality in ("high", "fast")
    )
    return [
        model.name,
        *map(str, (len(impostor.clips), impostor.views, impostor.poses)),
        "{}x{}".format(*impostor.resolution),
        f"{impostor.nbytes / 1e6:.1f}",
        f"{seconds:.1f}",
        *(f"{each:.3f}" for each in (high[SIZE].flip, fast[SIZE].flip)),
        *(f"{each:.2f}" for each in (high[SIZE].coverage, high[SIZE].brightness)),
        ", ".join([high.verdict.grade, *(each.fault for each in high.verdict.findings)]),
    ]
