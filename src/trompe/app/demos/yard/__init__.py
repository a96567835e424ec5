"""The decal demo: a yard at dusk, with a wall, crates, a cart, spray, bullet holes and a slide projector."""

from collections.abc import Iterator

import numpy as np

from trompe.app.demos.yard import pictures
from trompe.app.demos.yard.props import CRATE_SIDE, Cart, SlideProjector, crates, paving, walls
from trompe.app.viewer.state import ViewerContent
from trompe.decals.decals import Decals
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Gradient, Sky, Sun
from trompe.scene.scene import Scene

AT_THE_WALL = (0, 0, -1)
# What fades comes round again after this many seconds.
ROUND_SECONDS = 12.0
_GUN = (0.5, 1.5, 9)


def build() -> ViewerContent:
    rng = np.random.default_rng(1)
    scene = Scene(
        sun=Sun((-7, 3.4, 5), "#ffcc98", 2.5, shadows=True),
        sky=Sky("#9cb0e8", "#9c8c88", 1.9),
        background=Gradient("#4c62a4", "#f0bc9c"),
        exposure=1.25,
    )
    scene.add(Actor(paving(rng), casts_shadow=False))
    scene.add(Actor(walls(rng)))
    boxes = [scene.add(crate) for crate in crates()]
    for marks in lasting_marks(boxes, rng):
        scene.add(marks)
    passing = [Fading(scene.add(marks)) for marks in (spray(rng), bullet_holes(scene, rng))]
    cart, projector = Cart(scene), SlideProjector(scene)

    def animate(time: float) -> None:
        cart.roll(time)
        projector.pan(time)
        for marks in passing:
            marks.renew(time)

    animate(0)
    camera = Camera((2.4, 2.4, 9.4), (0, 1.1, 0), fov=36, near=0.2)
    return ViewerContent(scene, camera, "decals in a yard", animate=animate, start_time=7.0, spraying=True)


class Fading:
    """Decals with lifetimes, born again every round."""

    def __init__(self, decals: Decals) -> None:
        self._decals = decals
        self._first = self._born = decals.items.live("born")

    def renew(self, time: float) -> None:
        born = self._first + (time - self._first) // ROUND_SECONDS * ROUND_SECONDS
        if (due := born != self._born).any():
            self._decals.update(self._decals.ids[due], born=born[due])
        self._born = born


def lasting_marks(crates: list[Actor], rng: np.random.Generator) -> Iterator[Decals]:
    dashes = [(x, 0, 4.1) for x in np.arange(-12, 5, 2.2)]
    road = Decals([pictures.stripe(rng), pictures.arrow(rng)], dashes, size=(1.3, 0.14, 0.1), color="#ffd23c")
    road.add([(-2.2, 0, 3.2), (3.4, 0, 3.2)], size=(1.9, 0.8, 0.1), image_index=1, color="white")
    yield road
    puddles = [(-3.6, 0, 2.5), (1.3, 0, 3.3)]
    yield Decals(
        pictures.puddle(rng),
        puddles,
        size=(2.2, 1.4, 0.1),
        roll=[0, 160],
        color="#9ca4d8",
        opacity=0.55,
        roughness=0.1,
    )
    yield Decals(
        pictures.graffiti("trompe", rng), [(-1.9, 2.45, 0)], AT_THE_WALL, size=3.9, roll=5, roughness=0.55
    )

    fronts = np.array([crate.world_from_model[:3, 2] for crate in crates])
    middles = np.array([crate.position for crate in crates]) + (fronts + np.array([0, 1, 0])) * CRATE_SIDE / 2
    labels = [pictures.stencil(text, rng) for text in ("FRAGILE", "No 7")]
    yield Decals(
        labels, middles, -fronts, size=0.9, image_index=[0, 1, 0, 0], color="#241410", attach_to=list(crates)
    )


def spray(rng: np.random.Generator) -> Decals:
    """A looping line, sprayed a touch at a time along the wall."""
    along = np.linspace(0, 1, 420)
    angles = 2 * np.pi * 4.5 * along
    x, y = -3.3 + 3.1 * along + 0.3 * np.cos(angles), 0.75 + 0.3 * along + 0.42 * np.sin(angles)
    return Decals(
        pictures.puff(rng),
        np.column_stack([x, y, np.zeros_like(x)]),
        AT_THE_WALL,
        size=(0.24, 0.24, 0.3),
        roll=rng.uniform(0, 360, len(x)),
        color=np.column_stack([0.1 + 0.5 * along, 1 - 0.15 * along, 0.55 + 0.45 * np.sin(3 * along)]),
        born=6.5 * along,
        lifetime=10,
        fade_in=0.1,
        fade_out=3,
    )


def bullet_holes(scene: Scene, rng: np.random.Generator) -> Decals:
    """Where three bursts of rays meet the scene."""
    bursts = np.array(
        [[(4.9, 2.9, 0), (3.4, 2.0, 0)], [(4.7, 0.2, 1.5), (3.8, 1.3, 1.5)], [(-5.9, 2.9, 0), (-4.2, 1.4, 0)]]
    )
    along = np.linspace(0, 1, 11)
    aims = (bursts[:, :1] + (bursts[:, 1:] - bursts[:, :1]) * along[:, None]).reshape(-1, 3)
    hits = scene.raycast(_GUN, aims + rng.normal(0, 0.11, aims.shape) - _GUN)
    image, bumps = pictures.bullet_hole(rng)
    return Decals(
        image,
        hits.points,
        -hits.normals,
        normal_map=bumps,
        size=rng.uniform(0.16, 0.24, len(aims)),
        roll=rng.uniform(0, 360, len(aims)),
        born=np.add.outer([0.5, 3, 5.5], along).ravel(),
        lifetime=9,
        fade_out=2.5,
    )
