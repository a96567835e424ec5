"""The add-on's error on the yardstick, and its brightness beside Godot's own mesh."""

import json
from collections.abc import Iterator

import numpy as np

from benchmarks import yardstick
from benchmarks.godot.engine import Stage, as_rgba
from benchmarks.tables import print_table

QUALITIES = ("high", "fast")
# Godot's mesh is drawn this large, and without mips, as the references were.
MESH_SIDE = 384
LUMINANCE = (0.2126, 0.7152, 0.0722)


def report_error(stage: Stage) -> None:
    header = ["Model", *(f"{quality} {side}" for quality in QUALITIES for side in yardstick.SIDES)]
    header += ["coverage", "brightness, to Godot's mesh"]
    print_table(f"FLIP in Godot, {stage.renderer}", header, _rows(stage))


def _rows(stage: Stage) -> Iterator[list[str]]:
    flips = []
    for name in yardstick.names():
        cards = [
            impostor_strip(stage, name, quality, side) for quality in QUALITIES for side in yardstick.SIDES
        ]
        scores = [yardstick.score(name, as_rgba(each)) for each in cards]
        flips.append([score["flip"] for score in scores])
        mesh = brightness(mesh_strip(stage, name))
        coverage = " / ".join(f"{score['coverage']:.2f}" for score in scores[:2])
        ratios = " / ".join(f"{brightness(each) / mesh:.2f}" for each in cards[:2])
        yield [name, *(f"{flip:.3f}" for flip in flips[-1]), coverage, ratios]
    yield ["**Mean**", *(f"**{flip:.3f}**" for flip in np.mean(flips, axis=0)), "", ""]


def impostor_strip(stage: Stage, name: str, quality: str, side: int) -> np.ndarray:
    properties = {"impostor": f"res://impostors/{name}.impostor.glb", "quality": QUALITIES.index(quality)}
    stage.run(
        "stage.reset()\nstage.add(TrompeScatter.new(), properties).add(Transform3D())", properties=properties
    )
    return _strip(stage, name, side)


def mesh_strip(stage: Stage, name: str) -> np.ndarray:
    code = """
        stage.reset()
        for part in stage.add(load(path).instantiate()).find_children("*", "MeshInstance3D"):
            for surface in part.mesh.get_surface_count():
                part.get_active_material(surface).texture_filter = BaseMaterial3D.TEXTURE_FILTER_LINEAR
    """
    stage.run(code, path=f"res://models/{name}.glb")
    return _strip(stage, name, MESH_SIDE)


def brightness(picture: np.ndarray) -> float:
    return picture[..., :3].sum(axis=(0, 1)) @ LUMINANCE / picture[..., 3].sum()


def _strip(stage: Stage, name: str, side: int) -> np.ndarray:
    pictures = []
    for view in json.loads((yardstick.REFERENCES / f"{name}.json").read_text())["views"]:
        stage.run("stage.shine_from(sun)", sun=view["sun"])
        pictures.append(stage.picture((side, side), view))
    return np.hstack(pictures)
