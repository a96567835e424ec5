"""Drawing a model and its impostors in the same poses and light. Each picture of the model is drawn once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.impostor import Impostor
from trompe.impostors.judging.likeness import Pair, compare, premultiplied, shrunk
from trompe.impostors.judging.viewpoints import Viewpoint
from trompe.impostors.scatter import Scatter
from trompe.models.model import Model
from trompe.render.renderer import Renderer
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Sky, Sun
from trompe.scene.scene import Scene

# The camera stands this many half-diagonals of the box away, and its picture spans the diagonal.
DISTANCE = 8
# From in front, low from behind, and from one side.
SUN_DIRECTIONS = ((4, 8, 6), (-7, 3, -5), (6, 5, -6))
# The mesh is drawn at least this large and filtered down, so that its own mips barely come into it.
LEAST_REFERENCE_SIDE = 384

Pose = tuple[Viewpoint, int]


def suns_for(impostor: Impostor, sun: Sun | None) -> list[Sun]:
    """The one given; or else several, unless light is baked in, which can only match the default one."""
    if sun is not None:
        return [sun]
    return [Sun()] if impostor.is_unlit else [Sun(direction) for direction in SUN_DIRECTIONS]


class Studio:
    """bounds: (2, 3), the box that is framed. suns: the viewpoints take turns with them."""

    def __init__(self, model: Model, bounds: Floats, suns: Sequence[Sun], sky: Sky, quality: str) -> None:
        self._name = model.name
        self._centre = bounds.mean(axis=0)
        self._half_diagonal = float(np.linalg.norm(bounds[1] - bounds[0])) / 2
        self._suns = [replace(sun, shadow_distance=4 * self._half_diagonal) for sun in suns]
        self._mesh_scene, self._impostor_scene = Scene(sky=sky), Scene(sky=sky)
        self._mesh_scene.add(Actor(model))
        self._mesh_renderer, self._impostor_renderer = Renderer((1, 1), "high"), Renderer((1, 1), quality)
        self._scatter: Scatter | None = None
        self._references: dict[tuple[Pose, int], Bytes] = {}

    def pairs(self, impostor: Impostor, viewpoints: Sequence[Viewpoint], size: int) -> Iterator[Pair]:
        """The mesh and the impostor from each viewpoint, in pictures of `size` pixels a side."""
        self._put_on_stage(impostor)
        mesh_shows = False
        for index, viewpoint in enumerate(viewpoints):
            pose = viewpoint, index % len(self._suns)
            mesh = self._reference(pose, size)
            mesh_shows |= bool(mesh[..., 3].any())
            drawn = self._draw(self._impostor_renderer, self._impostor_scene, pose, size)
            yield compare(mesh, premultiplied(drawn))
        if not mesh_shows:
            raise TrompeError(
                f"{self._name}: nothing of the model shows from any of {len(viewpoints)} directions, so "
                "there is nothing to compare; check its alpha and which way it faces, or try more directions"
            )

    def _put_on_stage(self, impostor: Impostor) -> None:
        if self._scatter is not None:
            if self._scatter.impostor is impostor:
                return
            self._impostor_scene.remove(self._scatter)
        self._scatter = self._impostor_scene.add(Scatter(impostor, [(0, 0, 0)]))

    def _reference(self, pose: Pose, size: int) -> Floats:
        # Twice the size, at the renderer's own 2x2 samples, makes 4x4.
        side = size * max(math.ceil(LEAST_REFERENCE_SIDE / size), 2)
        if (pose, side) not in self._references:
            self._references[pose, side] = self._draw(self._mesh_renderer, self._mesh_scene, pose, side)
        return shrunk(premultiplied(self._references[pose, side]), size)

    def _draw(self, renderer: Renderer, scene: Scene, pose: Pose, side: int) -> Bytes:
        viewpoint, sun = pose
        renderer.size, scene.sun = (side, side), self._suns[sun]
        camera = Camera(
            self._centre + viewpoint.direction * DISTANCE * self._half_diagonal,
            self._centre,
            fov=2 * math.degrees(math.atan(1 / DISTANCE)),
            near=(DISTANCE - 2) * self._half_diagonal,
            far=(DISTANCE + 2) * self._half_diagonal,
        )
        return renderer.render(scene, camera).rgba
