"""Every technique in one scene, where shaders bind the most that they ever do."""

from collections import Counter
from functools import reduce
from operator import or_

import numpy as np
from pictures import both_qualities, changed_pixels, scene_of
from shapes import baked, box, disc, panel, tree

import trompe as tp
from trompe.gpu.recorder import Pass

# What WebGPU promises of every device, for each stage of a shader.
LEAST_LIMITS = {"texture": 16, "sampler": 16, "storage": 8, "uniform": 12}


def everything():
    noise = np.random.default_rng(0).integers(100, 256, (8, 8, 4), np.uint8)
    maps = ("base_color", "normal", "metallic_roughness", "occlusion", "emissive")
    material = tp.Material(**{f"{name}_texture": tp.Texture(noise) for name in maps})
    flat = np.full((4, 4, 3), (128, 128, 255), np.uint8)
    return {
        "terrain": tp.Actor(tp.Terrain(np.eye(4) * 0.2, 40, material=material).model),
        "crate": tp.Actor(box(0.8, material=material), (0, 0.8, 0)),
        "glass": tp.Actor(panel(0.8, color="blue", opacity=0.5), (-2, 1, 2), rotation=40),
        "trees": tp.Scatter(baked(tree()), [(3, 0, 0), (-4, 0, -14)], near=tree(), switch_size=24),
        "marks": tp.Decals(disc(), (1.5, 0, 2), size=2, color="red", normal_map=flat),
        "projector": tp.Decals(disc(), (0, 4, 6), (0, -0.6, -1), fov=20, color="yellow"),
        **{
            alpha: tp.Billboards(disc(), (x, 1.8, 2), alpha=alpha, lit=True, casts_shadow=True, softness=0.2)
            for x, alpha in ((-2.2, "blend"), (-0.8, "cutout"), (0.8, "add"))
        },
        "label": tp.Labels("Oak", (-2, 0.8, 3), size=14),
        "snow": tp.Snow(density=1, cover=0.4),
        "rain": tp.Rain(density=1, wetness=1, wind=(1, 0, 0)),
    }


def counts_of(compiled):
    kinds = [binding.kind for group in compiled.groups for binding in group.bindings]
    return Counter(
        next((name for name in LEAST_LIMITS if kind.startswith(name)), "texture") for kind in kinds
    )


@both_qualities
def test_each_technique_shows_among_all_the_others(quality, monkeypatch):
    bound, bind = [], Pass.bind
    things = everything()
    monkeypatch.setattr(Pass, "bind", lambda *it: bound.append(counts_of(it[1])) or bind(*it))
    scene = scene_of(*things.values(), sun=tp.Sun(shadows=True), fog=tp.Fog("grey", 0, 80))
    renderer, camera = tp.Renderer((96, 64), quality), tp.Camera((0, 3, 8), (0, 1, 0))
    whole = renderer.render(scene, camera, time=1)
    assert (whole.stats.near_meshes, whole.stats.cards) == (1, 1)
    for name in ("terrain", "crate", "trees", "blend", "cutout", "add", "label"):
        assert scene.id_of(things[name]) in whole.ids[..., 0], name
    most = reduce(or_, bound)
    assert most <= Counter(LEAST_LIMITS), most

    # These changes need no other shaders.
    for name, change in {
        "glass": lambda glass: setattr(glass, "position", (-2, 3, 2)),
        "marks": lambda marks: marks.update(color="lime"),
        "projector": lambda projector: projector.update(color="cyan"),
        "snow": lambda snow: setattr(snow, "cover", 0.9),
        "rain": lambda rain: setattr(rain, "wetness", 0.1),
    }.items():
        change(things[name])
        before, whole = whole, renderer.render(scene, camera, time=1)
        assert changed_pixels(before, whole, by=8) > 20, name
