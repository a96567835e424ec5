"""The billboard demo: waving grass, a smoking fire, and walkers with name plates and health bars."""

import numpy as np

from trompe.app.demos.field.fire import Campfire
from trompe.app.demos.field.land import clouds, rolling_land, trees
from trompe.app.demos.field.plants import flowers, grass
from trompe.app.demos.field.walkers import Walkers
from trompe.app.viewer.state import ViewerContent
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.scene import Scene
from trompe.scene.wind import Wind

_HAZE = "#f3e3c8"
_WIND = np.array([1.0, 0, -0.25])


def build() -> ViewerContent:
    rng = np.random.default_rng(3)
    sun = Sun((-8, 5, 2.2), "#ffdcae", 4.6, shadows=True)
    sky = Sky("#bcd4ff", "#b0a068", 1.3)
    scene = Scene(sun=sun, sky=sky, fog=Fog(_HAZE, near=-15, far=420), background=Gradient("#2f7ad0", _HAZE))
    scene.wind = Wind(4 * _WIND, gust_size=12)
    land = rolling_land(rng)
    scene.add(Actor(land.model, casts_shadow=False))
    plants = [*grass(land, rng), flowers(land, rng)]
    for billboards in (*plants, trees(land, sun, sky, rng), clouds(rng)):
        scene.add(billboards)
    fire, walkers = Campfire(scene, _WIND, rng), Walkers(scene)

    def animate(time: float) -> None:
        fire.burn(time)
        walkers.walk(time)

    animate(0)
    camera = Camera((0.6, 2.5, 13), (0.6, 1.9, 0), fov=38, near=0.3)
    title = f"{sum(map(len, plants)):,} tufts and flowers, a fire, and {len(walkers)} walkers"
    return ViewerContent(scene, camera, title, animate=animate, start_time=4.0, ground=land)
