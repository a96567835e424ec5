"""A whole landscape's light against a path tracer's pictures."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

import trompe as tp
from benchmarks import yardstick
from benchmarks.forests import QUALITIES
from benchmarks.tables import print_table

HILLS = yardstick.CORPUS / "yardstick" / "landscapes" / "hills.json"
SCORES = ("flip", "stops", "brightness")


def report_light() -> None:
    compare = yardstick.script("landscapes/compare.py")
    spec, scene = compare.build(HILLS, yardstick.CORPUS / "data" / "models")

    def rows() -> Iterator[list[str]]:
        for quality in QUALITIES:
            renderer, scores = tp.Renderer(spec["picture"], quality), []
            for view in spec["views"]:
                frame = renderer.render(scene, compare.aim(spec, scene, view))
                reference = Image.open(HILLS.with_name(f"hills-{view}.png")).convert("RGBA")
                scores.append(compare.score(reference, frame.rgba))
            for name in SCORES:
                values = [score[name] for score in scores]
                yield [f'"{quality}", {name}', *(f"{each:.3f}" for each in (*values, np.mean(values)))]

    print_table("Light on the hills, against Cycles", ["", *spec["views"], "mean"], rows())
