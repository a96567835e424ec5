"""Baking recipes and measuring them just as `check` would, each once."""

import math
from typing import NamedTuple

from trompe.impostors.baking.develop import develop
from trompe.impostors.baking.photograph import Progress
from trompe.impostors.baking.recipe import Recipe, Subject
from trompe.impostors.check import DEFAULT_DIRECTIONS, DEFAULT_SIZES
from trompe.impostors.impostor import Impostor
from trompe.impostors.judging.candidates import Wishes
from trompe.impostors.judging.likeness import score
from trompe.impostors.judging.studio import Studio, suns_for
from trompe.impostors.judging.viewpoints import band_of, unbaked_viewpoints
from trompe.scene.lights import Sky

PROGRESS_STEPS = 1000


class Trial(NamedTuple):
    """error: the worst of its sizes'."""

    recipe: Recipe
    impostor: Impostor
    error: float

    @property
    def nbytes(self) -> int:
        return self.impostor.nbytes


class Trials:
    """expected: about how many there will be, to pace `progress`."""

    def __init__(self, subject: Subject, wishes: Wishes, progress: Progress | None, expected: int) -> None:
        self._subject, self._wishes, self._progress, self._expected = subject, wishes, progress, expected
        self._studio: Studio | None = None
        self._done: dict[Recipe, Trial] = {}

    @property
    def done(self) -> list[Trial]:
        return list(self._done.values())

    def run(self, recipe: Recipe) -> Trial:
        if recipe not in self._done:
            impostor = develop(self._subject, recipe, self._report)
            error = max(self._error(impostor, size) for size in DEFAULT_SIZES)
            self._done[recipe] = Trial(recipe, impostor, error)
        return self._done[recipe]

    def finish(self) -> None:
        if self._progress:
            self._progress(PROGRESS_STEPS, PROGRESS_STEPS)

    def _error(self, impostor: Impostor, size: int) -> float:
        # A ring has to pass both where it is wanted and where `check` will look at it.
        own_band, errors = band_of(impostor.grid), []
        for band in dict.fromkeys([own_band, self._wishes.elevation or own_band]):
            viewpoints = unbaked_viewpoints(impostor.grid, DEFAULT_DIRECTIONS, band)
            errors.append(score(list(self._studio_for(impostor).pairs(impostor, viewpoints, size))).error)
        return max(errors)

    def _studio_for(self, impostor: Impostor) -> Studio:
        if self._studio is None:
            sun, sky = self._subject.lighting or (None, None)
            suns = suns_for(impostor, sun)
            self._studio = Studio(self._subject.model, impostor.bounds, suns, sky or Sky(), "high")
        return self._studio

    def _report(self, views_done: int, views: int) -> None:
        """The number of bakes is not known, so progress slows towards the end and never passes it."""
        if self._progress:
            bakes = len(self._done) + views_done / views
            self._progress(
                int((PROGRESS_STEPS - 1) * math.tanh(1.5 * bakes / self._expected)), PROGRESS_STEPS
            )
