"""Every technique in one scene, where shaders bind the most that they ever do."""

from collections import Counter
from functools import reduce
from operator import or_

from everything import CAMERA, SIZE, everything, scene_with
from pictures import both_qualities, changed_pixels

import trompe as tp
from trompe.gpu.recorder import Pass

# What WebGPU promises of every device, for each stage of a shader.
LEAST_LIMITS = {"texture": 16, "sampler": 16, "storage": 8, "uniform": 12}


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
    scene, renderer = scene_with(things), tp.Renderer(SIZE, quality)
    whole = renderer.render(scene, CAMERA, time=1)
    assert (whole.stats.near_meshes, whole.stats.cards) == (2, 2)
    for name in ("terrain", "crate", "trees", "crowd", "blend", "cutout", "add", "label"):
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
        before, whole = whole, renderer.render(scene, CAMERA, time=1)
        assert changed_pixels(before, whole, by=8) > 20, name
