"""Baking one model of a batch, in a worker. A worker only reads; the files go back as bytes."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from PIL import Image

from trompe.app.inputs import bake_digest, bake_options, check_bake_options, source_options
from trompe.app.library.plan import Task
from trompe.app.library.worker import Progress
from trompe.app.terminal import byte_size
from trompe.files import relative_name
from trompe.geometry.arrays import Bytes
from trompe.impostors.bake import bake
from trompe.impostors.checking.metrics import Score
from trompe.impostors.checking.verdict import Verdict
from trompe.impostors.impostor import encode_impostor
from trompe.models.load import read_model
from trompe.models.options import checked_options
from trompe.models.report import Search
from trompe.spelling import listed

# Of a checked bake's progress bar, this many hundredths are the bake's.
BAKE_SHARE = 60


@dataclass(frozen=True)
class BakeRequest:
    """What is asked of every model, over its own settings.

    load_options, options: the keywords of `load_model` and of `bake` that were given.
    checked: whether to `check` it too.
    """

    load_options: Mapping[str, Any]
    options: Mapping[str, Any]
    checked: bool = False

    def check(self) -> None:
        """Raise for an option that is wrong for any model, so that it is one error and not a thousand."""
        checked_options(**self.load_options)
        check_bake_options(self.options)

    def of(self, task: Task) -> "BakeRequest":
        if task.budget is None:
            return self
        return BakeRequest(
            self.load_options, {**self.options, "budget": task.budget}, self.checked or task.is_trial
        )

    def digest(self, model: Path, sources: Iterable[str]) -> str:
        """`sources` are the digests of the model's files."""
        return bake_digest(sources, {**source_options(model, self.load_options), **self.options})


@dataclass(frozen=True)
class Summary:
    """size: the model's, in metres. notes: the reader's.

    scores, verdict, worst_view: if it was checked. The scores are by size in pixels.
    compression: the one that the scores and any budget were measured with.
    """

    size: tuple[float, float, float]
    notes: list[str]
    triangles: int
    layout: str
    views: int
    resolution: tuple[int, int]
    switch_size: float
    file_bytes: int
    gpu_bytes: int
    compressed_bytes: int
    compression: str | None
    seconds: float
    scores: dict[int, Score]
    verdict: Verdict | None
    worst_view: str
    poses: int = 1
    clips: tuple[str, ...] = ()

    @property
    def error(self) -> float | None:
        return max((score.error for score in self.scores.values()), default=None)

    @property
    def budget_bytes(self) -> int:
        """What counts against a budget."""
        return self.compressed_bytes if self.compression else self.gpu_bytes

    @property
    def sizes(self) -> str:
        file, gpu, compressed = map(byte_size, (self.file_bytes, self.gpu_bytes, self.compressed_bytes))
        return f"{file} file, {gpu} on the GPU ({compressed} compressed)"

    @property
    def shape(self) -> str:
        poses = f"{self.poses} poses in " if self.clips else ""
        return f"{poses}{self.views} views of {self.resolution[0]}x{self.resolution[1]} ({self.layout})"


class Baked(NamedTuple):
    """file: the impostor's. pictures: JPEGs of its check, by the names "worst" and "sheet".

    sources: all that the model read but itself, from its folder. They are text, since a `Path` made on
        Windows cannot be unpickled anywhere else, nor the reverse.
    """

    summary: Summary
    file: bytes
    pictures: dict[str, bytes]
    sources: list[str]
    searches: list[Search]
    digest: str


def bake_model(path: Path, request: BakeRequest, progress: Progress | None) -> Baked:
    def part(start: int, end: int) -> Progress | None:
        return progress and (lambda done, total: progress(start + (end - start) * done // total, 100))

    started = perf_counter()
    model = read_model(path, checked_options(**request.load_options))
    options = bake_options(model, request.options)
    impostor = bake(model, **options, progress=part(0, BAKE_SHARE if request.checked else 100))
    file = encode_impostor(replace(impostor, source_options=source_options(path, request.load_options)))
    if model.rig and model.rig.parts and not (impostor.clips or model.rig.is_posed):
        model.report.note(f"baked it at rest; --animation takes its clips: {listed(model.animations)}")
    compression = options.get("compression")
    scores, pictures, verdict, worst_view = {}, {}, None, ""
    if request.checked:
        # It brings in the whole renderer, which a plain bake should not wait for.
        from trompe.impostors.check import check

        report = check(impostor, model, compression=compression, levels=False, progress=part(BAKE_SHARE, 100))
        scores, pictures = dict(report), {"worst": _jpeg(report.worst_picture), "sheet": _jpeg(report.sheet)}
        verdict, worst_view = report.verdict, str(report.worst_viewpoint)
    summary = Summary(
        size=tuple((impostor.bounds[1] - impostor.bounds[0]).tolist()),
        notes=model.report.notes,
        poses=impostor.poses,
        clips=tuple(map(str, impostor.clips)),
        triangles=model.triangle_count,
        layout=impostor.layout,
        views=impostor.views,
        resolution=impostor.resolution,
        switch_size=impostor.switch_size,
        file_bytes=len(file),
        gpu_bytes=impostor.nbytes,
        compressed_bytes=impostor.compressed_nbytes,
        compression=compression,
        seconds=perf_counter() - started,
        scores=scores,
        verdict=verdict,
        worst_view=worst_view,
    )
    sources = [relative_name(source, path.absolute().parent) for source in model.sources[1:]]
    digest = request.digest(path, model.report.digests.values())
    return Baked(summary, file, pictures, sources, model.report.searches, digest)


def _jpeg(pixels: Bytes) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels[..., :3]).save(file, "JPEG", quality=80, subsampling="4:4:4")
    return file.getvalue()
