"""Running the real Godot, for its benchmarks and its tests."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from trompe.models.color import to_linear, to_srgb

HERE = Path(__file__).parent
# Where scripts/system-packages.sh unpacks one.
UNPACKED = HERE.parents[1] / "build" / "godot" / "godot"
GODOT = shutil.which(os.environ.get("GODOT") or "godot") or shutil.which(UNPACKED)
RENDERERS = ("forward_plus", "mobile", "gl_compatibility")
REPLY = "@reply "
# Seconds. A script that stops at an error may never answer.
PATIENCE = 300


@contextmanager
def display() -> Iterator[dict[str, str]]:
    """An environment to open windows in. On Linux they go to a display of their own."""
    if sys.platform != "linux":
        yield dict(os.environ)
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}", "WAYLAND_DISPLAY": ""}
        finally:
            server.terminate()


def run(project: Path, *arguments: object, environment: dict[str, str] | None = None) -> str:
    """Everything that it prints. With no environment it is headless."""
    screen = ["--audio-driver", "Dummy"] if environment else ["--headless"]
    command = [GODOT, *screen, "--path", project, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(command, env=environment, timeout=PATIENCE, check=False, **options).stdout


def complaints(output: str) -> list[str]:
    """Its errors and warnings, but for one that a software adapter always gives."""
    lines = [line for line in output.splitlines() if "ERROR" in line or "WARNING" in line]
    return [line for line in lines if "V-Sync" not in line]


def install_stage(project: Path) -> None:
    """Copy stage.gd and the peer into a project, before it is imported."""
    shutil.copytree(HERE, project / "stage", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    # With only two worker threads, Godot can hang while it compiles shaders.
    with (project / "project.godot").open("a") as settings:
        settings.write("\n[threading]\n\nworker_pool/max_threads=8\n")


class Stage:
    """stage.gd, running in an imported project."""

    def __init__(self, project: Path, renderer: str, process: subprocess.Popen) -> None:
        self.project, self.renderer, self._process = project, renderer, process

    def run(self, code: str, **values: object):
        """Run a GDScript function's body, whose arguments are `stage` and `values`. A complaint raises."""
        result, output = self.attempt(code, **values)
        if complaints(output):
            raise RuntimeError(output)
        return result

    def attempt(self, code: str, **values: object) -> tuple[object, str]:
        """What it returns, and what Godot prints meanwhile."""
        command = {"code": textwrap.dedent(code).strip(), "values": values}
        print(json.dumps(command, default=lambda array: array.tolist()), file=self._process.stdin, flush=True)
        watchdog, output = threading.Timer(PATIENCE, self._process.kill), ""
        watchdog.start()
        try:
            for line in self._process.stdout:
                if line.startswith(REPLY):
                    return json.loads(line.removeprefix(REPLY)), output
                output += line
        finally:
            watchdog.cancel()
        raise RuntimeError(f"Godot has stopped:\n{output}")

    def picture(self, size: tuple[int, int], lens: dict | None = None) -> np.ndarray:
        """(h, w, 4), linear and premultiplied."""
        path = self.project / f".{self.renderer}.picture"
        code = "if lens: stage.aim(lens)\nawait stage.save_picture(size, path)"
        self.run(code, lens=lens, size=size, path=str(path))
        picture = np.fromfile(path, "<f4").reshape(size[1], size[0], 4).clip(0, 1)
        if self.renderer == "gl_compatibility":
            alpha = picture[..., 3:]
            picture[..., :3] = to_linear((picture[..., :3] / alpha.clip(1e-6)).clip(0, 1)) * alpha
        return picture

    def buffer(self, positions, yaw=0.0, scale=1.0, only_transforms=False) -> str:
        """The path of a file of records for `add_buffer`. `yaw` is in degrees."""
        records = np.zeros((len(positions), 5, 4), "<f4")
        cos, sin = np.cos(np.radians(yaw)) * scale, np.sin(np.radians(yaw)) * scale
        records[:, 0, 0], records[:, 0, 2], records[:, 2, 0], records[:, 2, 2] = cos, sin, -sin, cos
        records[:, 1, 1], records[:, :3, 3], records[:, 3] = scale, positions, 1
        records[:, : 3 if only_transforms else 5].tofile(path := self.project / f".{self.renderer}.buffer")
        return str(path)


@contextmanager
def open_stage(game: Path, renderer: str) -> Iterator[Stage]:
    """game: an imported project's folder, or an exported pack."""
    project, pack = (game, []) if game.is_dir() else (game.parent, ["--main-pack", game])
    command = [GODOT, "--audio-driver", "Dummy", "--path", project, *pack, "--rendering-method", renderer]
    command += ["--resolution", "64x64", "--disable-vsync", "--script", "res://stage/stage.gd"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        display() as environment,
        subprocess.Popen(command, env=environment, encoding="utf-8", **pipes) as process,
    ):
        try:
            stage = Stage(project, renderer, process)
            if (used := stage.run("return RenderingServer.get_current_rendering_method()")) != renderer:
                raise RuntimeError(f"Godot fell back from {renderer} to {used}")
            yield stage
        finally:
            process.kill()


def as_rgba(picture: np.ndarray) -> np.ndarray:
    """A picture as sRGB bytes with straight alpha."""
    alpha = picture[..., 3:]
    color = to_srgb((picture[..., :3] / alpha.clip(1e-6)).clip(0, 1))
    return np.rint(255 * np.dstack([color, alpha])).astype(np.uint8)
