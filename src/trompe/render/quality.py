"""The two presets."""

from typing import NamedTuple


class Quality(NamedTuple):
    """supersampled: meshes get 2x2 samples a pixel, and impostors fractional coverage and true depth."""

    name: str
    supersampled: bool
    shadow_map_side: int

    @property
    def samples_a_side(self) -> int:
        return 2 if self.supersampled else 1


QUALITIES = {
    "high": Quality("high", supersampled=True, shadow_map_side=2048),
    "fast": Quality("fast", supersampled=False, shadow_map_side=1024),
}
