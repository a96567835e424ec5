"""A forest of impostors in a pygfx scene. The ring is pygfx's, and passes among the trees.

python examples/pygfx_forest.py [PICTURE.png]
"""

import sys

import numpy as np
import pygfx as gfx
from PIL import Image
from rendercanvas import auto, offscreen

import trompe as tp
from trompe.hosts.pygfx import add_scene

picture = sys.argv[1] if sys.argv[1:] else None

# What pygfx draws.
theirs = gfx.Scene()
theirs.add(gfx.Background.from_color("#e4f0f7", "#7db4ea"), gfx.AmbientLight(intensity=1.2))
theirs.add(sun := gfx.DirectionalLight(intensity=2.4))
sun.local.position = (4, 8, 6)
ring = gfx.Mesh(
    gfx.torus_knot_geometry(7, 0.45, 160, 16, p=1, q=0), gfx.MeshStandardMaterial(color="#ff7a30")
)
ring.local.position, ring.local.euler = (0, 4.5, 0), (1.75, 0.3, 0)
theirs.add(ring)
camera = gfx.PerspectiveCamera(38, depth_range=(0.5, 2000))
camera.local.position = (0, 7, 30)
camera.show_pos((0, 4, 0))

# What trompe draws.
random = np.random.default_rng(4)
far_away = random.uniform((-300, 0, -400), (300, 0, -25), (2500, 3))
positions = np.vstack([[(0, 0, 0), (-9, 0, 9), (12, 0, -5)], far_away])
ground = [(-900, 0, 900), (900, 0, 900), (0, 0, -1500)]
ours = tp.Scene(sun=tp.Sun((4, 8, 6), shadows=True, shadow_distance=150), fog=tp.Fog("#cfe3f3", 40, 420))
ours.add(tp.Actor(tp.Model.from_arrays(ground, color="#7d9b4e")))
oak = tp.bake(tp.tree("oak"), elevation=(-10, 20), views=60, resolution=224, samples=2)
ours.add(tp.Scatter(oak, positions, height=9, yaw=random.uniform(0, 360, len(positions))))

canvas = (offscreen if picture else auto).RenderCanvas(size=(960, 420))
renderer = gfx.WgpuRenderer(canvas)
add_scene(renderer, ours, camera)
gfx.OrbitController(camera, register_events=renderer)
canvas.request_draw(lambda: renderer.render(theirs, camera))

if picture:
    Image.fromarray(np.asarray(canvas.draw())[..., :3]).save(picture)
else:
    auto.loop.run()
