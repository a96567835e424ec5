"""One scene with every technique. As a script, it saves its picture at each quality to the file named."""

import sys
from dataclasses import replace

import numpy as np
from figures import baked_walker, walker
from pictures import scene_of
from shapes import baked, box, disc, panel, tree

import trompe as tp

SIZE, CAMERA = (96, 64), tp.Camera((0, 3, 8), (0, 1, 0))


def everything():
    noise = np.random.default_rng(0).integers(100, 256, (8, 8, 4), np.uint8)
    maps = ("base_color", "normal", "metallic_roughness", "occlusion", "emissive")
    material = tp.Material(**{f"{name}_texture": tp.Texture(noise) for name in maps})
    thin = {f"diffuse_transmission{name}_texture": tp.Texture(noise) for name in ("", "_color")}
    paper = replace(material, diffuse_transmission=0.3, **thin)
    flat = np.full((4, 4, 3), (128, 128, 255), np.uint8)
    # Enough samples to be drawn with levels of detail.
    heights = tp.Terrain(np.eye(4) * 0.2, 2).height_at(*np.ogrid[-1:1:100j, -1:1:100j])
    island = np.where(np.tri(9, k=-3), np.nan, 0.6)
    return {
        "terrain": tp.Actor(tp.Terrain(heights, 40, tint=noise, material=material).model),
        "island": tp.Actor(
            tp.Terrain(island, 1.5, centre=(2, 3), land_cover=np.eye(2), class_colors={1: "tan"}).model
        ),
        "crate": tp.Actor(box(0.8, material=paper), (0, 0.8, 0)),
        "glass": tp.Actor(panel(0.8, color="blue", opacity=0.5), (-2, 1, 2), rotation=40),
        "trees": tp.Scatter(baked(tree()), [(3, 0, 0), (-4, 0, -14)], near=tree(), switch_size=24),
        "crowd": tp.Scatter(
            baked_walker(),
            [(1.6, 0.2, 4), (5, 0, -9)],
            phase=(0, 0.4),
            sway=0.5,
            near=walker(),
            switch_size=24,
        ),
        "marks": tp.Decals(disc(), (1.5, 0, 2), size=2, color="red", normal_map=flat),
        "line": tp.Decals.along([(-3, 3), (0, 3.5), (3, 3)], width=0.2),
        "projector": tp.Decals(disc(), (0, 4, 6), (0, -0.6, -1), fov=20, color="yellow"),
        **{
            alpha: tp.Billboards(
                disc(), (x, 1.8, 2), alpha=alpha, lit=True, casts_shadow=True, softness=0.2, sway=1
            )
            for x, alpha in ((-2.2, "blend"), (-0.8, "cutout"), (0.8, "add"))
        },
        "label": tp.Labels("Oak", (-2, 0.8, 3), size=14),
        "snow": tp.Snow(density=1, cover=0.4),
        "rain": tp.Rain(density=1, wetness=1, wind=(1, 0, 0)),
    }


def scene_with(things):
    return scene_of(
        *things.values(), sun=tp.Sun(shadows=True), fog=tp.Fog("grey", 0, 80), wind=tp.Wind((2, 0, 1))
    )


if __name__ == "__main__":
    scene = scene_with(everything())
    scene.background = tp.Gradient()
    frames = {
        quality: tp.Renderer(SIZE, quality).render(scene, CAMERA, time=1) for quality in ("high", "fast")
    }
    # Reading the ids runs passes of its own.
    assert all(frame.ids.max() > 0 for frame in frames.values())
    np.savez(sys.argv[1], **{quality: frame.rgba for quality, frame in frames.items()})
