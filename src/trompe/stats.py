"""What a frame drew and culled, and how long it took."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stats:
    """What a frame drew, from `Frame.stats`. Counts are of the picture itself, without its shadows.

    actor_meshes: meshes of visible actors. Each is drawn, outside the view, or occluded.
    instances: those of visible scatters. Each is drawn as a near mesh, a card or a splat, or else is
        occluded or culled; one in a cross-fade is both a mesh and a card.
    instances_culled: outside the view, or left out of a crowd of sub-pixel instances.
    decals: those of visible collections.
    decal_actors, decal_meshes, decal_receivers: pairs of a decal and an actor or a mesh that survived the
        broad phase, box against box, and the separating axes.
    billboards, flakes: those sent to be drawn.
    labels: those that show.
    shadow_tiles: tiles of the shadow maps that were drawn. The rest were kept from earlier frames.
    pass_ms: GPU time by pass; empty on an adapter without timestamps.
    python_ms: time spent in `Renderer.render`, less the submit.
    """

    actor_meshes: int = 0
    actor_meshes_drawn: int = 0
    actor_meshes_outside: int = 0
    actor_meshes_occluded: int = 0
    instances: int = 0
    near_meshes: int = 0
    cards: int = 0
    splats: int = 0
    instances_occluded: int = 0
    instances_culled: int = 0
    decals: int = 0
    decal_actors: int = 0
    decal_meshes: int = 0
    decal_receivers: int = 0
    billboards: int = 0
    labels: int = 0
    flakes: int = 0
    triangles: int = 0
    draws: int = 0
    shadow_tiles: int = 0
    pass_ms: dict[str, float] = field(default_factory=dict)
    python_ms: float = 0.0
