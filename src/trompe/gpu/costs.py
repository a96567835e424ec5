"""When a shortcut pays, for each kind of adapter. Whichever path is taken, the picture looks the same.

The numbers were tuned on Mesa's software adapter. Hardware uses them too, except where it is set apart below.
"""

from dataclasses import dataclass
from functools import cache

from trompe.gpu.adapters import is_software
from trompe.gpu.device import device


@dataclass
class CostProfile:
    # The viewer's default quality.
    interactive_quality: str
    # Whether a compute shader blends many small sprites faster than the rasteriser does.
    tiles_sprites: bool
    # Tiling has a cost for each pixel of the picture, which fewer sprites than this do not repay.
    tiled_sprites_per_pixel: float = 0.01
    min_tiled_sprites: int = 1000

    # A mesh whose box spans this share of the picture's height is drawn first, as an occluder.
    occluder_size: float = 0.35
    # Fewer than these are drawn in less time than culling them on the GPU takes.
    triangles_worth_culling: int = 50_000
    cards_worth_culling: int = 1000
    billboards_worth_culling: int = 2000

    # One more write costs about as much as this many more bytes in a write.
    write_cost_bytes: int = 64_000
    # Past this many writes to a texture, one write of everything between them is quicker.
    max_texture_writes: int = 48


SOFTWARE = CostProfile(interactive_quality="fast", tiles_sprites=True)
HARDWARE = CostProfile(interactive_quality="high", tiles_sprites=False)


@cache
def costs() -> CostProfile:
    """The profile of the adapter in use."""
    return SOFTWARE if is_software(device().adapter) else HARDWARE
