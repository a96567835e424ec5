"""`load_scene`. Every section is read before any model is baked, so that a mistake is reported at once."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from trompe.app.scene_files.assets import Assets, ProgressBars
from trompe.app.scene_files.cameras.reading import MAX_TIME, read_camera
from trompe.app.scene_files.cameras.rig import CameraRig
from trompe.app.scene_files.context import LoadContext, Part
from trompe.app.scene_files.document import FORMAT_VERSION, Document, Section
from trompe.app.scene_files.drawables import READERS, read_model, read_terrain
from trompe.app.scene_files.lines import read_lines
from trompe.app.scene_files.places import refuse_northings
from trompe.app.scene_files.scatters.reading import PendingScatter, read_scatter
from trompe.arguments import number, one_of, positive, vector, whole_number
from trompe.files import PathLike, as_path
from trompe.models.limits import MAX_IMAGE_SIDE
from trompe.models.terrain import Terrain
from trompe.render.quality import QUALITIES
from trompe.scene.camera import Camera
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.scene import Scene
from trompe.scene.wind import Wind

DEFAULT_SIZE = (1280, 720)
DEFAULT_FPS, LEAST_FPS, MOST_FPS = 25.0, 0.1, 240

LIGHT_KEYS = ("sun", "sky", "fog", "wind", "background", "exposure")


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneFile:
    """What a scene file describes.

    camera: as it is at `time`, the moment that a still picture shows.
    parts: what each drawable came from, in the order of the scene's ids.
    duration: the seconds of its animation, or 0.
    quality: None unless the file says.
    sources: every file that was read.
    notes: lines worth showing to its author, such as which columns of a table were read.
    """

    scene: Scene
    camera: Camera
    terrain: Terrain | None
    parts: tuple[Part, ...] = field(repr=False)
    size: tuple[int, int]
    quality: str | None
    time: float
    duration: float
    fps: float
    sources: tuple[Path, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    _rig: CameraRig = field(repr=False)

    def camera_at(self, time: float) -> Camera:
        """A new camera, where the file's path, orbit or poses have it after `time` seconds."""
        return self._rig.camera_at(time)


def load_scene(
    path: PathLike,
    *,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    progress: ProgressBars | None = None,
) -> SceneFile:
    """Read a TOML scene file, with the models, images and tables that it names.

    size: the picture's width and height, in the place of the file's. A missing camera is framed for it.
    fps: frames a second, in the place of the file's. A list of poses has one for each frame.
    progress: called with a label for each bake. What it returns is entered, for the `progress` of `bake`.
    """
    document = Document(as_path(path))
    top = Section(document, (), document.values)
    _check_version(top)
    top.allow(("version", "terrain", "model", "scatter", "lines", *READERS, *LIGHT_KEYS, "camera", "output"))
    output = top.child("output")
    output.allow(("size", "quality", "time", "duration", "fps"))
    own_size = output.get("size", _size)
    size = (own_size or DEFAULT_SIZE) if size is None else _size("size", size)
    own_fps = output.get("fps", number, LEAST_FPS, MOST_FPS)
    fps = (own_fps or DEFAULT_FPS) if fps is None else number("fps", fps, LEAST_FPS, MOST_FPS)
    quality = output.get("quality", one_of, QUALITIES)
    time, duration = output.get("time", number) or 0.0, output.get("duration", number, 0, MAX_TIME)
    scene = _lit_scene(top)

    notes: list[str] = []
    context = LoadContext(Assets(notes, progress), notes)
    pending = _parts(top, context)
    rig = read_camera(top.child("camera"), context, own_size, fps)
    refuse_northings(top, context)
    parts = [each.baked(context) if isinstance(each, PendingScatter) else each for each in pending]
    for part in parts:
        scene.add(part.drawable)
    with rig.section.blaming():
        framed = rig.framed(scene, size, context.terrain)
    _fit_to_terrain(scene, top, context.terrain, framed.camera_at(0))
    return SceneFile(
        scene=scene,
        camera=framed.camera_at(time),
        terrain=context.terrain,
        parts=tuple(parts),
        size=size,
        quality=quality,
        time=time,
        duration=rig.duration if duration is None else duration,
        fps=fps,
        sources=tuple(document.sources),
        notes=tuple(dict.fromkeys(notes)),
        _rig=framed,
    )


def _check_version(top: Section) -> None:
    """It comes before any other check, since a later version's keys would look like mistakes."""
    if (version := top.get("version", whole_number, 1) or 1) > FORMAT_VERSION:
        raise top.error(
            "version",
            f"the file is of version {version}, and this trompe reads up to {FORMAT_VERSION}; upgrade trompe",
        )


def _size(name: str, value: object) -> tuple[int, int]:
    width, height = (whole_number(name, side, 1, MAX_IMAGE_SIDE) for side in vector(name, value, 2))
    return width, height


def _parts(top: Section, context: LoadContext) -> list[Part | PendingScatter]:
    meshes = [read_terrain(top.child("terrain"), context)] if "terrain" in top else []
    meshes += [read_model(section, context) for section in top.children("model")]
    others = [read(section, context) for key, read in READERS.items() for section in top.children(key)]
    scatters = [scatter for section in top.children("scatter") for scatter in read_scatter(section, context)]
    lines = [read_lines(section, context) for section in top.children("lines")]
    return [*meshes, *scatters, *lines, *others]


def _fit_to_terrain(scene: Scene, top: Section, terrain: Terrain | None, camera: Camera) -> None:
    """On a map, the sun casts shadows and its bearing is from true north. Plain fog is a haze over it all."""
    if terrain is None:
        return
    sun, fog = (values if isinstance(values := top.values.get(key), dict) else {} for key in ("sun", "fog"))
    middle, span = terrain.bounds.mean(axis=0), float(np.linalg.norm(np.ptp(terrain.bounds, axis=0)))
    if scene.sun and "bearing" in sun:
        scene.sun = replace(scene.sun, bearing=(sun["bearing"] + terrain.frame.north_at(*middle[::2])) % 360)
    if scene.sun and terrain.frame.crs and "shadows" not in sun:
        scene.sun = replace(scene.sun, shadows=True)
    if scene.fog and span > scene.fog.far and not fog.keys() & {"near", "far"}:
        near = max(float(np.linalg.norm(camera.position - middle)) - span / 2, 0)
        # From outside, the whole terrain is the subject, so the haze is thinner.
        scene.fog = replace(scene.fog, near=near, far=3 * near + span)


def _lit_scene(top: Section) -> Scene:
    """An empty scene with the file's light, air and background. The sun and the sky are on by default."""

    def is_on(key: str, default: bool) -> bool:
        return top.values.get(key, default) is not False

    def section(key: str) -> Section:
        return replace(top, values={}).child(key) if top.values.get(key) is True else top.child(key)

    for key in ("bearing", "elevation") if is_on("sun", True) else ():
        section("sun").exclusive("direction", key, because="where the sun stands")
    scene = Scene(
        sun=section("sun").build(Sun) if is_on("sun", True) else None,
        sky=section("sky").build(Sky) if is_on("sky", True) else None,
        fog=section("fog").build(Fog) if is_on("fog", False) else None,
        wind=section("wind").build(Wind) if is_on("wind", False) else None,
        exposure=top.get("exposure", positive) or 1.0,
    )
    if isinstance(top.values.get("background"), dict):
        scene.background = top.child("background").build(Gradient)
    elif is_on("background", False):
        with top.blaming("background"):
            scene.background = top.plain("background")
    return scene
