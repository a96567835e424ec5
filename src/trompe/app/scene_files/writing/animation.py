"""Frames as an animated WebP or GIF, or as an MP4."""

import io
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trompe.errors import TrompeError, printable
from trompe.extras import needing
from trompe.files import SIGNATURE, write_file
from trompe.geometry.arrays import Bytes
from trompe.models.images import over_white
from trompe.render.picture_files import signed_exif

ANIMATION_SUFFIXES = (".webp", ".gif", ".mp4")

# Pillow holds every frame of a WebP or a GIF at once: 2 GiB, which is 23 seconds at 1280 x 720.
MAX_HELD_PIXELS = 2**29
# A GIF counts hundredths of a second, and browsers slow down one that waits less than two.
MAX_GIF_FPS = 50
MAX_WEBP_SIDE = 16_383

# A GIF's one palette is chosen from about this many pixels of this many frames.
_PALETTE_PIXELS, _PALETTE_FRAMES = 2**16, 16

# H.264 needs even sides, and players guess at colours that are not labelled.
_H264 = (
    "-vcodec h264 -pix_fmt yuv420p -crf 18 -movflags +faststart "
    "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white,scale=out_color_matrix=bt709 "
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1"
)


def check_animation(path: Path, size: tuple[int, int], frames: int, fps: float) -> None:
    """Raise for whatever would stop `write_animation`, before any frame is drawn."""
    suffix = path.suffix.lower()
    if suffix == ".mp4":
        with needing("mp4", "writing MP4"):
            import imageio_ffmpeg  # noqa: F401
    elif frames * size[0] * size[1] > MAX_HELD_PIXELS:
        raise TrompeError(
            f"{path}: {frames:,} frames are past the limit of {MAX_HELD_PIXELS // (size[0] * size[1]):,} at "
            "this size; make it smaller or shorter, or write an .mp4 or numbered frames, as frames/####.png"
        )
    elif suffix == ".gif" and fps > MAX_GIF_FPS:
        raise TrompeError(f"{path}: a GIF plays at most {MAX_GIF_FPS} frames a second; lower fps")
    elif suffix == ".webp" and max(size) > MAX_WEBP_SIDE:
        raise TrompeError(f"{path}: a WebP is at most {MAX_WEBP_SIDE:,} pixels a side; make it smaller")


def write_animation(path: Path, frames: Iterable[Bytes], size: tuple[int, int], fps: float) -> None:
    """frames: (h, w, 4) each. Only WebP keeps alpha; the others are laid over white. WebP and GIF loop."""
    images = (Image.fromarray(frame) for frame in frames)
    match path.suffix.lower():
        case ".mp4":
            data = _mp4(path, map(over_white, images), size, fps)
        case ".gif":
            data = _looping(
                _on_one_palette([*map(over_white, images)]), fps, tick=10, format="GIF", comment=SIGNATURE
            )
        case _:
            data = _looping([*images], fps, tick=1, format="WEBP", quality=90, method=2, exif=signed_exif())
    write_file(path, data)


def _looping(images: list[Image.Image], fps: float, tick: int, format: str, **options: Any) -> bytes:
    """tick: the format's milliseconds. Times are rounded, not waits, so that errors don't add up."""
    waits = tick * np.diff(np.rint(np.arange(len(images) + 1) * 1000 / (fps * tick))).astype(int)
    file = io.BytesIO()
    images[0].save(
        file, format, save_all=True, append_images=images[1:], duration=waits.tolist(), loop=0, **options
    )
    return file.getvalue()


def _on_one_palette(images: list[Image.Image]) -> list[Image.Image]:
    """With a palette for each frame, what stands still would flicker."""
    chosen = images[:: max(len(images) // _PALETTE_FRAMES, 1)]
    random = np.random.default_rng(0)
    samples = [random.choice(np.asarray(image).reshape(-1, 3), _PALETTE_PIXELS) for image in chosen]
    palette = Image.fromarray(np.stack(samples)).quantize(256, Image.Quantize.MEDIANCUT)
    for index, image in enumerate(images):
        images[index] = image.quantize(palette=palette)
    return images


def _mp4(path: Path, images: Iterable[Image.Image], size: tuple[int, int], fps: float) -> bytes:
    """ffmpeg is run from here, since `imageio_ffmpeg.write_frames` does not tell when it fails."""
    import imageio_ffmpeg

    rate = Fraction(fps).limit_denominator()
    options = f"-v error -xerror -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i - {_H264}"
    try:
        with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+b") as log:
            film = Path(folder, "film.mp4")
            command = [imageio_ffmpeg.get_ffmpeg_exe(), *options.split(), "-metadata", f"comment={SIGNATURE}"]
            ffmpeg = subprocess.Popen([*command, str(film)], stdin=subprocess.PIPE, stdout=log, stderr=log)
            assert ffmpeg.stdin
            try:
                # The pipe breaks if ffmpeg has stopped, and its log says why.
                with suppress(BrokenPipeError):
                    for image in images:
                        ffmpeg.stdin.write(image.tobytes())
            finally:
                ffmpeg.communicate()
            if not ffmpeg.returncode:
                return film.read_bytes()
            log.seek(0)
            cause = log.readline().decode(errors="replace").strip() or f"exit code {ffmpeg.returncode}"
    except (OSError, RuntimeError) as error:
        cause = str(error)
    raise TrompeError(
        printable(f"{path}: ffmpeg could not write it ({cause}); is there space in {tempfile.gettempdir()}?")
    )
