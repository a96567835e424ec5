"""The decal demo: a yard at dusk, with a wall, crates, a cart, spray, bullet holes and a slide projector."""

import numpy as np

from trompe.app.demos.demo import Demo
from trompe.app.demos.yard.cart import Cart
from trompe.app.demos.yard.marks import Fading, bullet_holes, lasting_marks, spray
from trompe.app.demos.yard.projector import SlideProjector
from trompe.app.demos.yard.props import crates, paving, walls
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Gradient, Sky, Sun
from trompe.scene.scene import Scene


def build() -> Demo:
    rng = np.random.default_rng(1)
    scene = Scene(
        sun=Sun((-7, 3.4, 5), "#ffcc98", 2.5, shadows=True, shadow_distance=30),
        sky=Sky("#9cb0e8", "#9c8c88", 1.9),
        background=Gradient("#4c62a4", "#f0bc9c"),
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
    camera = Camera((2.4, 2.4, 9.4), (0, 1.1, 0), fov=36, near=0.2, far=200)
    return Demo(scene, camera, "decals in a yard", animate, still_time=7.0)
