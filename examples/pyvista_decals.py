"""Stickers on a PyVista mesh that has no UVs. trompe clips them to its triangles, and PyVista draws them.

python examples/pyvista_decals.py [PICTURE.png]
"""

import sys

import numpy as np
import pyvista as pv
from PIL import Image, ImageDraw, ImageFont

import trompe as tp

picture = sys.argv[1] if sys.argv[1:] else None

sticker = Image.new("RGBA", (256, 256), (255, 255, 255, 0))
pen = ImageDraw.Draw(sticker)
pen.circle((128, 128), 120, "white")
pen.text((128, 128), "R2", "#202020", ImageFont.load_default(140), "mm")

# PyVista's scenes have Z up.
ball = pv.Sphere(radius=1, theta_resolution=64, phi_resolution=32)
places = np.array([(-0.5, -0.79, 0.35), (0.5, -0.81, 0.3), (0, -0.89, -0.45)])
decals = tp.Decals(sticker, places, -places, size=0.9, up=(0, 0, 1), color=["#ff4030", "#ffd030", "#40c0ff"])
surface = tp.Model.from_arrays(ball.points, ball.regular_faces, normals=ball.point_normals)
patch = tp.clip_decals(decals, surface)

painted = pv.PolyData.from_regular_faces(patch.positions, patch.indices)
painted.point_data.active_normals = patch.normals
painted.active_texture_coordinates = patch.uvs * (1, -1) + (0, 1)  # Here v runs up.
painted["tint"] = np.rint(patch.colors * 255).astype(np.uint8)

plotter = pv.Plotter(off_screen=bool(picture), window_size=[480, 480])
plotter.add_mesh(ball, color="#a0a0a0", smooth_shading=True)
texture = pv.Texture(np.asarray(sticker))
texture.interpolate, texture.repeat = True, False
mapper = plotter.add_mesh(painted, texture=texture, scalars="tint", rgba=True, smooth_shading=True).mapper
# With multisampling, VTK tests what is transparent against depth from a little off each pixel's centre.
mapper.SetResolveCoincidentTopologyToPolygonOffset()
mapper.SetRelativeCoincidentTopologyPolygonOffsetParameters(-2, -2)
plotter.camera_position = [(0, -4.4, 0), (0, 0, 0), (0, 0, 1)]
plotter.show(screenshot=picture or False)
