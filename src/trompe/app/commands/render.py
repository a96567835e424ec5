"""`trompe render`: check the outputs, then draw each frame and write its picture and maps."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from trompe.app.scene_files.cameras.reading import MAX_TIME
from trompe.app.scene_files.load import LEAST_FPS, MOST_FPS, SceneFile, load_scene
from trompe.app.scene_files.tables.table import LeftOutWarning
from trompe.app.scene_files.writing.animation import check_animation, write_animation
from trompe.app.scene_files.writing.maps import (
    MAX_PNG_ID,
    Legend,
    camera_record,
    depth_step,
    write_depth,
    write_ids,
    write_legend,
    write_normals,
)
from trompe.app.scene_files.writing.plan import Outputs, numbered
from trompe.app.terminal import progress_bar, say
from trompe.arguments import number
from trompe.errors import TrompeError
from trompe.files import writing
from trompe.geometry.arrays import Bytes
from trompe.render.frame import Frame
from trompe.render.picture_files import save_picture
from trompe.render.renderer import Renderer
from trompe.spelling import first_few


def render_file(
    path: Path,
    outputs: Outputs,
    *,
    size: tuple[int, int] | None,
    quality: str | None,
    time: float | None,
    duration: float | None,
    fps: float | None,
) -> None:
    """An option that is None is taken from the file."""
    time = None if time is None else number("--time", time)
    duration = None if duration is None else number("--duration", duration, 0, MAX_TIME)
    fps = None if fps is None else number("--fps", fps, LEAST_FPS, MOST_FPS)
    outputs.check_folders(path)
    file = open_scene_file(path, size, fps)
    fps = file.fps
    times = outputs.times(time, file.time, file.duration if duration is None else duration, fps)
    outputs.check(len(times), list(file.sources))
    is_film = not outputs.is_numbered and (len(times) > 1 or outputs.must_move)
    if is_film:
        check_animation(outputs.picture, file.size, len(times), fps)
    for note in file.notes:
        say(note)

    pictures = _pictures(file, Renderer(file.size, quality or file.quality or "high"), times, outputs)
    if is_film:
        write_animation(outputs.picture, pictures, file.size, fps)
    else:
        for index, picture in enumerate(pictures):
            save_picture(picture, numbered(outputs.picture, index))
    written = ", ".join(map(str, filter(None, (outputs.picture, *outputs.maps, outputs.legend))))
    length = f", {len(times):,} frames at {fps:g} a second" if len(times) > 1 else ""
    say(f"Wrote {written}: {file.size[0]}x{file.size[1]}{length}.")
    _clear_later_frames(outputs, len(times), list(file.sources), keep=time is not None)


def open_scene_file(path: Path, size: tuple[int, int] | None, fps: float | None = None) -> SceneFile:
    """The caller prints its notes. They name the rows that were left out, so no warning repeats that."""
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        return load_scene(path, size=size, fps=fps, progress=progress_bar)


def _clear_later_frames(outputs: Outputs, frames: int, inputs: list[Path], *, keep: bool) -> None:
    """Remove the extra frames of an earlier, longer render. keep: only report them."""
    with writing(outputs.picture):
        later = outputs.later_frames(frames, inputs)
    stale = [] if keep else [path for path, is_earlier in later.items() if is_earlier]
    for path in stale:
        with writing(path):
            path.unlink()
        del later[path]
    if stale:
        say(f"Removed what a longer render left: {first_few(stale, 1)}.")
    if later:
        say(f"Not from this render, and left as they are: {first_few(later, 1)}.")


def _pictures(
    file: SceneFile, renderer: Renderer, times: Sequence[float], outputs: Outputs
) -> Iterator[Bytes]:
    """Each frame's maps are written as it is drawn."""
    legend = Legend(file.parts if outputs.ids else ())
    if outputs.ids and outputs.ids.suffix.lower() == ".png" and legend.last_id > MAX_PNG_ID:
        raise TrompeError(f"{outputs.ids}: a PNG holds at most {MAX_PNG_ID:,} ids; write .npy or .tif")
    cameras = [file.camera_at(time) for time in times]
    with progress_bar("Drawing") as progress:
        for index, (time, camera) in enumerate(zip(times, cameras, strict=True)):
            frame = renderer.render(file.scene, camera, time)
            if len(times) == 1 and file.parts and not np.isfinite(frame.depth).any():
                say("Nothing solid is in view. North is -Z, so a map's (x, y) is at [x, elevation, -y].")
            if outputs.legend:
                entries = {"time": time, "size": file.size, "camera": camera_record(camera, file.size)}
                write_legend(
                    numbered(outputs.legend, index), entries | _write_maps(frame, index, outputs, legend)
                )
            yield frame.rgba
            if progress:
                progress(index + 1, len(times))


def _write_maps(frame: Frame, index: int, outputs: Outputs, legend: Legend) -> dict[str, Any]:
    """Returns their entries for the legend."""
    entries: dict[str, Any] = {}
    if outputs.depth:
        farthest = float(frame.depth.max(where=np.isfinite(frame.depth), initial=0))
        step = depth_step(farthest) if outputs.depth.suffix.lower() == ".png" else 1.0
        write_depth(numbered(outputs.depth, index), frame.depth, step)
        entries["depth_unit"] = step
    if outputs.normals:
        write_normals(numbered(outputs.normals, index), frame.normals)
    if outputs.ids:
        ids = legend.instance_ids(frame.ids)
        write_ids(numbered(outputs.ids, index), ids)
        entries |= {"objects": legend.objects(), "instances": legend.instances(ids)}
    return entries
