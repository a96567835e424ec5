"""One model's share of a batch, as a worker does it. A worker only reads; the files go back as bytes."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from PIL import Image

from trompe.app.library.digest import bake_digest, file_digest
from trompe.app.library.worker import Progress
from trompe.geometry.arrays import Bytes
from trompe.impostors.bake import bake, checked_wishes
from trompe.impostors.file import encode_impostor
from trompe.impostors.judging.likeness import Score
from trompe.models.load import checked_placing, load_model
from trompe.models.model import Model

# Of a checked bake's progress bar, this many hundredths are the bake's.
BAKE_SHARE = 60


@dataclass(frozen=True)
class Order:
    """What is asked of every model. options: those of `bake`. checked: whether to `check` it too."""

    up: str | None
    scale: float
    options: Mapping[str, Any]
    checked: bool = False

    def check(self) -> None:
        """Raise for an option that is wrong for any model, so that it is one error and not a thousand."""
        checked_placing(self.up, self.scale)
        checked_wishes(**{name: value for name, value in self.options.items() if name != "bake_lighting"})

    def load(self, path: Path) -> Model:
        return load_model(path, up=self.up, scale=self.scale)

    def digest(self, sources: Iterable[str]) -> str:
        """`sources` are the digests of a model's files."""
        return bake_digest(sources, {"up": self.up, "scale": self.scale, **self.options})


@dataclass(frozen=True)
class Summary:
    """scores: by size in pixels, if it was checked."""

    triangles: int
    layout: str
    views: int
    resolution: tuple[int, int]
    file_bytes: int
    gpu_bytes: int
    seconds: float
    scores: dict[int, Score]

    @property
    def error(self) -> float | None:
        return max((score.flip for score in self.scores.values()), default=None)

    @property
    def shape(self) -> str:
        return f"{self.views} views of {self.resolution[0]}x{self.resolution[1]} ({self.layout})"


class Baked(NamedTuple):
    """file: the impostor's. pictures: JPEGs of its check, by the names "worst" and "sheet"."""

    summary: Summary
    file: bytes
    pictures: dict[str, bytes]
    sources: tuple[Path, ...]
    digest: str


def bake_model(path: Path, order: Order, progress: Progress | None) -> Baked:
    def part(start: int, end: int) -> Progress | None:
        return progress and (lambda done, total: progress(start + (end - start) * done // total, 100))

    started = perf_counter()
    model = order.load(path)
    # Now, and not after the bake, by when the files may have been saved again.
    digest = order.digest(map(file_digest, model.sources))
    impostor = bake(model, **order.options, progress=part(0, BAKE_SHARE if order.checked else 100))
    file = encode_impostor(impostor)
    scores, pictures = {}, {}
    if order.checked:
        # It brings in the whole renderer, which a plain bake should not wait for.
        from trompe.impostors.check import check

        report = check(impostor, model, progress=part(BAKE_SHARE, 100))
        scores, pictures = dict(report), {"worst": _jpeg(report.worst_picture), "sheet": _jpeg(report.sheet)}
    summary = Summary(
        triangles=model.triangle_count,
        layout=impostor.layout,
        views=impostor.views,
        resolution=impostor.resolution,
        file_bytes=len(file),
        gpu_bytes=impostor.nbytes,
        seconds=perf_counter() - started,
        scores=scores,
    )
    return Baked(summary, file, pictures, model.sources, digest)


def find_sources(path: Path, order: Order, progress: Progress | None) -> tuple[Path, ...]:
    return order.load(path).sources


def _jpeg(pixels: Bytes) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels[..., :3]).save(file, "JPEG", quality=80, subsampling="4:4:4")
    return file.getvalue()
