"""Adding and removing species, which copies the others into a new atlas."""

from pictures import assert_same_frame, both_qualities, front, scene_of
from shapes import ball, box, tree

import trompe as tp
from trompe.impostors.drawing import atlas


@both_qualities
def test_only_new_species_get_mips_and_the_picture_is_a_fresh_one(quality, monkeypatch):
    kinds = [(tree(), 32), (box(color="red"), 16), (ball(color="blue", metallic=1), 64), (box(), 24)]
    impostors = [tp.bake(model, views=25, resolution=side, samples=1) for model, side in kinds]
    scatters = [
        tp.Scatter(each, [(4 * at - 6, 0, 0), (4 * at - 6, 4, 0)], scale=[1, 0.2])
        for at, each in enumerate(impostors)
    ]
    scene, renderer, camera = scene_of(*scatters[:2]), tp.Renderer((96, 96), quality), front(16)
    renderer.render(scene, camera)
    drawn, draw_mips = [], atlas._draw_mips
    monkeypatch.setattr(atlas, "_draw_mips", lambda *given: drawn.append(given[1]) or draw_mips(*given))

    steps = [(scene.add, 2), (scene.remove, 0), (scene.add, 3), (scene.remove, 2), (scene.add, 0)]
    for change, index in steps:
        change(scatters[index])
        drawn.clear()
        frame = renderer.render(scene, camera)
        assert drawn == ([impostors[index]] if change == scene.add else [])
        assert_same_frame(frame, tp.Renderer((96, 96), quality).render(scene, camera))
