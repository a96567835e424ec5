"""`trompe info`: a model as trompe reads it, as tables or as JSON."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from trompe.app.inputs import bake_options, refuse_impostor
from trompe.app.terminal import metres, say, say_table
from trompe.errors import TrompeError
from trompe.models.load import read_model
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.models.options import SLOTS, checked_options
from trompe.models.report import TextureEntry
from trompe.models.sidecar import sidecar_path

# A level or a CAD file has thousands of nodes. The JSON has them all.
MAX_ROWS = 200

_NO_TEXTURES = checked_options(textures={"*": dict.fromkeys(SLOTS, "")}, diffuse_transmission=0)


def describe_file(path: Path, load_options: Mapping[str, Any], *, as_json: bool) -> None:
    refuse_impostor(path)
    options = checked_options(**load_options)
    try:
        model = read_model(path, options)
    except TrompeError:
        # To name a missing texture, the user needs the materials' names.
        with suppress(TrompeError):
            if not as_json:
                _say_tables(_facts(read_model(path, _NO_TEXTURES.over(options)), path), path)
        raise
    facts = _facts(model, path)
    if as_json:
        say(json.dumps(facts))
    else:
        _say_tables(facts, path)


def _say_tables(facts: dict[str, Any], path: Path) -> None:
    bottom = round(facts["bounds"][0][1], 3) + 0
    say_table(
        [
            ("Model", str(path)),
            (
                "Size",
                f"{metres(facts['size'])} (width, height, depth); its lowest point is at y = {bottom:g}",
            ),
            ("Triangles", f"{facts['triangles']:,}"),
            ("Settings", facts["settings"] or f"none; they would be in {sidecar_path(path).name}"),
            *((f"  {name}", json.dumps(value)) for name, value in facts["bake"].items()),
        ]
    )
    _section(
        ("Nodes", "Triangles", "Left out"),
        [
            (" / ".join([*node["parents"], node["name"]]), f"{node['triangles']:,}", node["left_out"])
            for node in facts["nodes"]
        ],
    )
    _section(
        ("Materials", "Triangles", "Alpha", "Sides", "Vertex colours"),
        [
            (
                each["name"],
                f"{each['triangles']:,}",
                each["alpha"],
                "both" if each["double_sided"] else "front",
                "drawn" if each["vertex_colors"] else "",
            )
            for each in facts["materials"]
        ],
    )
    _section(
        ("Textures", "Slot", "Origin", "Image"),
        [(each["material"], each["slot"], each["origin"], each["image"]) for each in facts["textures"]],
    )
    _section(("Animations", "Seconds"), [(name, f"{time:.2f}") for name, time in facts["animations"].items()])
    _section(("Left out or guessed",), [(note,) for note in facts["notes"]])


def _facts(model: Model, path: Path) -> dict[str, Any]:
    # A reader may split a material in two, for its faces that lie back to back.
    by_material: dict[str, list[Mesh]] = {}
    for mesh in model.meshes:
        by_material.setdefault(mesh.material.name, []).append(mesh)
    sidecar = sidecar_path(path)
    return {
        "name": model.name,
        "size": (model.bounds[1] - model.bounds[0]).tolist(),
        "bounds": model.bounds.tolist(),
        "triangles": model.triangle_count,
        "settings": str(sidecar) if sidecar.absolute() in model.sources else None,
        "bake": bake_options(model, {}),
        "nodes": [node._asdict() for node in model.report.nodes],
        "materials": [
            {
                "name": name,
                "triangles": sum(len(mesh.indices) for mesh in meshes),
                "alpha": "/".join(dict.fromkeys(mesh.material.alpha_mode for mesh in meshes)),
                "double_sided": any(mesh.material.double_sided for mesh in meshes),
                "vertex_colors": any(mesh.colors is not None for mesh in meshes),
            }
            for name, meshes in by_material.items()
        ],
        "textures": [
            {"material": each.material, "slot": each.slot, "origin": each.origin, "image": _image(each, path)}
            for each in model.report.textures
        ],
        "animations": dict(model.report.animations),
        "notes": model.report.notes,
    }


def _image(texture: TextureEntry, model: Path) -> str:
    """The file that was read, from the model's folder, or else the name that the model gives."""
    if texture.path is None:
        return texture.name
    return str(texture.path.absolute()).removeprefix(f"{model.absolute().parent}{os.sep}")


def _section(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    say("")
    if not rows:
        say(f"{header[0]}: none")
        return
    say_table([header, *((f"  {first}", *rest) for first, *rest in rows[:MAX_ROWS])])
    if len(rows) > MAX_ROWS:
        say(f"  and {len(rows) - MAX_ROWS:,} more; --json lists them all")
