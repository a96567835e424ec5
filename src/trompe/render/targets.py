"""The render targets that a frame is drawn on.

Beside its colour, each sample has a *hit*: an id for the item that it shows, and its view distance.
`Frame.ids` and `Frame.depth` are read from the hits.
"""

from collections.abc import Callable, Set
from functools import cache, cached_property

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Ints, starts_of
from trompe.gpu.pipelines import DEPTH_FORMAT, Output
from trompe.gpu.recorder import Attachment, Recorder
from trompe.gpu.textures import create_texture

# `Frame.ids` is signed.
MAX_IDS = 2**31 - 1


class HitIds:
    """One 32-bit number for each item of each object in a frame, and the way back."""

    def __init__(self) -> None:
        self._next = 1  # 0 is nothing
        self._claims: list[tuple[int, Ints, int]] = []

    def claim(self, object_ids: Ints, items_each: int) -> int:
        """Reserve consecutive ids for the items of each object, and return the first."""
        first = self._next
        self._claims.append((first, object_ids, items_each))
        self._next += len(object_ids) * items_each
        if self._next > MAX_IDS:
            raise TrompeError(
                f"the scene's collections have given out more than {MAX_IDS:,} ids; make them anew, "
                "and move items with update rather than removing and adding them"
            )
        return first

    def span_of(self, object_ids: Set[int]) -> tuple[int, int]:
        """Where the ids of some objects start and end. Those of one painter have no others among them."""
        claims = [claim for claim in self._claims if len(claim[1]) and claim[1][0] in object_ids]
        return (claims[0][0], claims[-1][0] + len(claims[-1][1]) * claims[-1][2]) if claims else (0, 0)

    def decode(self, hit_ids: Ints) -> NDArray[np.int32]:
        """(...) -> (..., 2): object and item, or -1 for both."""
        decoded = np.full((*hit_ids.shape, 2), -1, np.int32)
        claims = [claim for claim in self._claims if len(claim[1]) * claim[2]]
        if claims:
            firsts, owners, items_each = zip(*claims, strict=True)
            inside = (hit_ids > 0) & (hit_ids < self._next)
            found = hit_ids[inside]
            claim = np.searchsorted(firsts, found, "right") - 1
            which, items = np.divmod(found - np.take(firsts, claim), np.take(items_each, claim))
            which += starts_of(np.array([*map(len, owners)]))[claim]
            decoded[inside] = np.column_stack([np.concatenate(owners)[which], items])
        return decoded


# Colour is premultiplied. For hits, see hits.wgsl.
COLOR_FORMAT = "rgba8unorm-srgb"
HIT_FORMAT = "rg32uint"
OPAQUE_OUTPUTS = (Output(COLOR_FORMAT), Output(HIT_FORMAT))

# Many faint fragments add up in the soft target, which 8 bits would round away.
SOFT_FORMAT = "rgba16float"


def attachment(size: tuple[int, int], format: str) -> Attachment:
    return Attachment(create_texture(size, format).create_view())


def layered_attachments(
    size: tuple[int, int], format: str, count: int
) -> tuple[list[Attachment], wgpu.GPUTextureView]:
    """An array texture of at least `count` layers: each one to draw on, and a view of them all."""
    # OpenGL takes one layer for no array, and square layers that come in sixes for cube maps.
    count += count == 1 or count % 6 == 0
    texture = create_texture(size, format, layers=count)
    views = (
        texture.create_view(dimension="2d", base_array_layer=i, array_layer_count=1) for i in range(count)
    )
    return [*map(Attachment, views)], texture.create_view(dimension="2d-array")


@cache
def no_hits() -> wgpu.GPUTextureView:
    """One texel with nothing in it, to bind in the place of hits that were never drawn."""
    return attachment((1, 1), HIT_FORMAT).view


class RenderTarget:
    """Colour and hits of one size, with a depth buffer if one is asked for."""

    def __init__(self, size: tuple[int, int], color_format: str = COLOR_FORMAT) -> None:
        self.size = size
        self.color = attachment(size, color_format)
        self.hits = attachment(size, HIT_FORMAT)
        # Work on the hits that is put off until somebody wants them.
        self.finish_hits: Callable[[RenderTarget], None] | None = None

    def finished_hits(self) -> wgpu.GPUTexture:
        """For reading back. Even clearing them waits until now, if nothing opaque was drawn."""
        if self.hits.clear:
            recorder = Recorder()
            recorder.clear([self.hits])
            recorder.submit()
        finish, self.finish_hits = self.finish_hits, None
        if finish:
            finish(self)
        return self.hits.view.texture

    @cached_property
    def depth(self) -> Attachment:
        return attachment(self.size, DEPTH_FORMAT)

    def clear(self, color: tuple[float, ...]) -> None:
        """Have the next pass that draws here start afresh."""
        self.color.cleared(color)
        self.hits.cleared()
        self.depth.cleared()

    @property
    def is_blank(self) -> bool:
        """Whether no pass has drawn here since `clear`, in which case it must not be read."""
        return self.color.clear is not None
