"""A `near` model as an animated impostor's clips move it: at many *samples* of each, and at every level.

The GPU blends between neighbouring samples, so there is no skinning while a crowd plays.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints, starts_of
from trompe.impostors.clips import Clip
from trompe.models.levels.making import Level, levels_of
from trompe.models.model import Model

SAMPLES_A_SECOND = 30
# Past either limit there are fewer samples. A vertex takes 16 bytes in each, in a buffer of at most 128 MB.
MAX_SAMPLES, MAX_VERTEX_SAMPLES = 1024, 8_000_000
# Levels are made with so many of the samples in mind.
SAMPLES_FOR_LEVELS = 4


class PosedModel:
    """intervals: between the samples of each clip, which has one at both ends.

    base: its first sample. The `origins` of its meshes number all its vertices, and its levels keep them.
    """

    def __init__(self, model: Model, clips: Sequence[Clip], intervals: Ints) -> None:
        # A copy, so that the cache below does not keep its own key alive.
        self._model = replace(model)
        self._samples = [
            (clip, step / count)
            for clip, count in zip(clips, intervals.tolist(), strict=True)
            for step in range(count + 1)
        ]
        # Ray casts come back to the same ones, and a model keeps its BVH.
        self.sample = lru_cache(64)(self._sample)
        first = self._sample(0)
        counts = np.array([len(mesh.positions) for mesh in first.meshes])
        origins = np.split(np.arange(counts.sum()), starts_of(counts)[1:])
        meshes = (replace(mesh, origins=own) for mesh, own in zip(first.meshes, origins, strict=True))
        self.base = replace(first, meshes=tuple(meshes), rig=None)

    def __len__(self) -> int:
        return len(self._samples)

    def __iter__(self) -> Iterator[Model]:
        return map(self._sample, range(len(self)))

    def moves(self, sample: Model) -> Floats:
        """(vertices, 3): how far each is from its place in `base`."""
        pairs = zip(sample.meshes, self.base.meshes, strict=True)
        return np.vstack([mesh.positions - base.positions for mesh, base in pairs])

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        """They keep the vertices that joints need, which one pose alone would not show."""
        # Golden steps fall evenly on clips of any number and length.
        chosen = (np.arange(1, SAMPLES_FOR_LEVELS + 1) * 0.618 % 1 * len(self)).astype(int)
        moves = np.hstack([self.moves(self._sample(index)) for index in chosen])
        return levels_of(self.base, moves / math.sqrt(SAMPLES_FOR_LEVELS))

    def _sample(self, index: int) -> Model:
        clip, progress = self._samples[index]
        return clip.posed(self._model, progress)


class NearPoses:
    """firsts, intervals: each clip's first sample, and how many follow it.

    models: the finest, and any coarser levels that the user gave.
    """

    def __init__(self, models: Sequence[Model], clips: Sequence[Clip]) -> None:
        vertices = max(sum(len(mesh.positions) for mesh in model.meshes) for model in models)
        room = min(max(MAX_SAMPLES, 2 * len(clips)), MAX_VERTEX_SAMPLES // vertices) - 2 * len(clips)
        if room < 0:
            raise TrompeError(
                f"near has {vertices:,} vertices, too many to be posed for {len(clips)} clips; "
                f"give a model of at most {MAX_VERTEX_SAMPLES // (2 * len(clips)):,}"
            )
        # Every baked pose is a sample too, if there is room.
        baked = np.array([clip.steps for clip in clips])
        wanted = baked * np.ceil([SAMPLES_A_SECOND * clip.seconds for clip in clips] / baked)
        self.intervals = (wanted * min(room / wanted.sum(), 1)).astype(np.int64).clip(min=1)
        self.firsts = starts_of(self.intervals + 1)
        self.models = [PosedModel(model, clips, self.intervals) for model in models]

    def levels(self, are_own: bool) -> Sequence[Level]:
        return levels_of([each.base for each in self.models]) if are_own else self.models[0].levels


_made: WeakKeyDictionary[Model, dict[tuple[object, ...], NearPoses]] = WeakKeyDictionary()


def near_poses(near: Model | tuple[Model, ...], clips: tuple[Clip, ...]) -> NearPoses:
    """They are made only once."""
    finest, *coarser = (near,) if isinstance(near, Model) else near
    if (key := (clips, *coarser)) not in (made := _made.setdefault(finest, {})):
        for model in (finest, *coarser):
            if missing := [clip.name for clip in clips if clip.name not in model.animations]:
                raise TrompeError(
                    f"near must have the impostor's animations, but {model.name!r} lacks {missing[0]!r}; "
                    "give the model that was baked"
                )
        made[key] = NearPoses([finest, *coarser], clips)
    return made[key]
