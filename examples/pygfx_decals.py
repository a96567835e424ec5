"""Stickers on a pygfx mesh. trompe clips them to its triangles, and pygfx draws them.

python examples/pygfx_decals.py [PICTURE.png]
"""

import sys

import numpy as np
import pygfx as gfx
from PIL import Image, ImageDraw, ImageFont
from rendercanvas import auto, offscreen

import trompe as tp

picture = sys.argv[1] if sys.argv[1:] else None

sticker = Image.new("RGBA", (256, 256), (255, 255, 255, 0))
pen = ImageDraw.Draw(sticker)
pen.circle((128, 128), 120, "white")
pen.text((128, 128), "R2", "#202020", ImageFont.load_default(140), "mm")

ball = gfx.sphere_geometry(1, 64, 32)
places = np.array([(-0.5, 0.35, 0.79), (0.5, 0.3, 0.81), (0, -0.45, 0.89)])
decals = tp.Decals(sticker, places, -places, size=0.9, color=["#ff4030", "#ffd030", "#40c0ff"])
surface = tp.Model.from_arrays(ball.positions.data, ball.indices.data.ravel(), normals=ball.normals.data)
patch = tp.clip_decals(decals, surface)

geometry = gfx.Geometry(
    positions=patch.positions.astype(np.float32),
    normals=patch.normals.astype(np.float32),
    texcoords=patch.uvs.astype(np.float32),
    colors=(patch.colors ** (2.2, 2.2, 2.2, 1)).astype(np.float32),  # pygfx wants them linear.
    indices=patch.indices.astype(np.uint32),
)
texture = gfx.Texture(np.asarray(sticker), dim=2, generate_mipmaps=True)
paint = gfx.MeshStandardMaterial(map=gfx.TextureMap(texture, wrap="clamp"), alpha_mode="blend")

camera = gfx.PerspectiveCamera(30)
camera.local.z = 4.4
camera.show_pos((0, 0, 0))
scene = gfx.Scene().add(
    gfx.Background.from_color("white"), gfx.AmbientLight(), camera.add(gfx.DirectionalLight())
)
scene.add(gfx.Mesh(ball, gfx.MeshStandardMaterial(color="#a0a0a0")), gfx.Mesh(geometry, paint))

canvas = (offscreen if picture else auto).RenderCanvas(size=(480, 480))
renderer = gfx.WgpuRenderer(canvas)
gfx.OrbitController(camera, register_events=renderer)
canvas.request_draw(lambda: renderer.render(scene, camera))

if picture:
    Image.fromarray(np.asarray(canvas.draw())[..., :3]).save(picture)
else:
    auto.loop.run()
