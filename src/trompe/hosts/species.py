"""One of the things that an export holds: an impostor, and perhaps its model."""

from dataclasses import dataclass
from pathlib import Path

from trompe.errors import TrompeError, printable
from trompe.impostors.clips import baked_bounds
from trompe.impostors.impostor import Impostor
from trompe.models.model import Model

# In the impostor's radii: how far the corners of a model's box may be from those of the one that was baked.
MISFIT = 0.1


@dataclass(frozen=True)
class Species:
    """name: for its files, as `file_stem` gives it. No two in an export differ only in case.

    model: drawn in the impostor's place near the camera.
    """

    name: str
    impostor: Impostor
    model: Model | None = None

    def __post_init__(self) -> None:
        if self.model:
            refuse_other_model(self.impostor, self.model)

    @property
    def sources(self) -> tuple[Path, ...]:
        return self.impostor.sources + (self.model.sources if self.model else ())


def refuse_other_model(impostor: Impostor, model: Model) -> None:
    has_clips = all(clip.name in model.animations for clip in impostor.clips)
    bounds = baked_bounds(impostor.clips if has_clips else (), model)
    if abs(bounds - impostor.bounds).max() > MISFIT * impostor.radius:
        raise TrompeError(
            f"{printable(model.name)}: this model does not stand where the impostor does; "
            "give the one that was baked, with the same --up and --scale"
        )
