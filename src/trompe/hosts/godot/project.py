"""Writing the add-on and impostors into a Godot project, and a project round them if there is none."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.hosts.folder import write_folder
from trompe.hosts.godot.near_model import encode_near_model
from trompe.hosts.species import Species
from trompe.impostors.impostor import encode_impostor
from trompe.models.standing import foot_of

ADDON, DEMO = Path(__file__).parent / "addon", Path(__file__).parent / "demo"
SETTINGS, ADDON_FOLDER, ASSET_FOLDER = "project.godot", "addons/trompe", "impostors"
SOURCE_SUFFIXES = (".gd", ".gdshaderinc", ".cfg")
# Godot 3 writes 4 here.
CONFIG_VERSION = 5


@dataclass(frozen=True)
class Planting:
    """A species in the demo's scene. files: by the property of the scatter that takes each."""

    name: str
    files: dict[str, str]
    foot: tuple[float, ...]


def export_project(species: Iterable[Species], folder: Path) -> list[Path]:
    """Return the files that were written. They include `SETTINGS` only if the project is new.

    The add-on and each species keep their own record, so an export removes nothing that another added.
    """
    is_new = not _holds_project(folder)
    paths: list[Path] = []
    plantings: list[Planting] = []
    for each in species:
        if not plantings:  # Only now, so that an input which cannot be read leaves nothing behind.
            paths += write_folder(folder / ADDON_FOLDER, _sources(ADDON), each.sources)
        files = _assets(each)
        # It may have been baked straight into the project.
        written = {
            name: data
            for name, data in files.values()
            if (folder / ASSET_FOLDER / name).absolute() not in each.impostor.sources
        }
        paths += write_folder(folder / ASSET_FOLDER, written, each.sources, each.name)
        names = {key: name for key, (name, _) in files.items()}
        plantings.append(Planting(each.name, names, tuple(foot_of(each.impostor.bounds).tolist())))
    if is_new:
        demo = {f"demo/{name}": data for name, data in _sources(DEMO).items()}
        demo["demo/forest.tscn"] = _scene(plantings)
        # Last, so that an export that is cut short can be run again.
        demo[SETTINGS] = _filled(SETTINGS, title=plantings[0].name if len(plantings) == 1 else "Forest")
        paths += write_folder(folder, demo, [], "demo")
    return paths


def _holds_project(folder: Path) -> bool:
    if (folder / SETTINGS).is_file():
        version = re.search(rb"^config_version\s*=\s*(\d{1,9})", read_file(folder / SETTINGS), re.MULTILINE)
        if version and int(version[1]) < CONFIG_VERSION:
            raise TrompeError(f"{folder}: this is a project for Godot 3; the add-on needs Godot 4.6 or later")
        return True
    for parent in folder.resolve().parents:
        if (parent / SETTINGS).is_file():
            raise TrompeError(
                f"{folder}: this is inside a Godot project, and Godot ignores a project within another; "
                f"export to {parent} itself"
            )
    return False


def _sources(folder: Path) -> dict[str, bytes]:
    files = sorted(file for file in folder.rglob("*") if file.suffix in SOURCE_SUFFIXES)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _assets(species: Species) -> dict[str, tuple[str, bytes]]:
    files = {"impostor": (f"{species.name}.impostor.glb", encode_impostor(species.impostor))}
    if species.model:
        files["near"] = (f"{species.name}.near.glb", encode_near_model(species.impostor, species.model))
    return files


def _scene(plantings: list[Planting]) -> bytes:
    """A species' name is a safe file name, and so is safe here."""
    resources, scatters = [], []
    for index, each in enumerate(plantings):
        scatters += [
            f'[node name="{each.name}" type="Node3D" parent="Forest"]',
            'script = ExtResource("scatter")',
        ]
        for key, file in each.files.items():
            kind = "PackedScene" if key == "near" else "Resource"
            resources.append(
                f'[ext_resource type="{kind}" path="res://{ASSET_FOLDER}/{file}" id="{key}{index}"]'
            )
            scatters.append(f'{key} = ExtResource("{key}{index}")')
        scatters.append(f"metadata/foot = Vector3{each.foot}\n")
    return _filled("forest.tscn", resources="\n".join(resources), scatters="\n".join(scatters))


def _filled(name: str, **values: str) -> bytes:
    return Template((DEMO / f"{name}.in").read_text("utf-8")).substitute(values).encode()
