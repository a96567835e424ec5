"""The settings that trade picture quality for speed, and the two presets that users choose between."""

from typing import NamedTuple


class Quality(NamedTuple):
    """supersampled: meshes get 2x2 samples a pixel, and pictures are filtered between mip levels.
    parallax: impostors are drawn with their baked depth. Otherwise they lie flat on their cards.
    soft_coverage: impostors cover fractions of pixels and are blended. Otherwise they are cut out.
    """

    name: str
    supersampled: bool
    parallax: bool
    soft_coverage: bool
    shadow_map_side: int

    @property
    def samples_a_side(self) -> int:
        return 2 if self.supersampled else 1

    @property
    def needs_resolve(self) -> bool:
        """Whether a last pass combines several samples or targets into the picture."""
        return self.supersampled or self.soft_coverage


QUALITIES = {
    "high": Quality("high", supersampled=True, parallax=True, soft_coverage=True, shadow_map_side=2048),
    "fast": Quality("fast", supersampled=False, parallax=False, soft_coverage=False, shadow_map_side=1024),
}
