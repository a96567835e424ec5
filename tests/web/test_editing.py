"""Instances that are added, changed, removed and picked, and scatters that come and go."""

import numpy as np
import pytest
from pictures import difference
from shapes import baked, globe, toy, tree

from web.tab import agreement, both_releases, camera_options, cast, forest, seen

# Random edits, kept in a plain Map too. Most are small, and some are large enough to build everything again.
EDITS = """
    const random = () => THREE.MathUtils.seededRandom(), whole = (below) => Math.floor(below * random());
    THREE.MathUtils.seededRandom(1);
    const kept = new Map();
    const fresh = (spread) => ({
      positions: [spread * (random() - 0.5), 0, spread * (random() - 0.5)],
      yaw: 3 * random(),
      scale: 0.5 + random(),
    });
    const columns = (rows, names) =>
      Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));
    for (let step = 0; step < 300; step++) {
      const count = step % 50 ? 1 + whole(40) : 1500, all = [...kept.keys()];
      const ids = [...new Set(Array.from({ length: all.length && count }, () => all[whole(all.length)]))];
      const rows = Array.from({ length: count }, () => fresh(step % 7 ? 200 : 10));
      if (step % 3 === 0) {
        const added = scatter.add(columns(rows, ['positions', 'yaw', 'scale']));
        added.forEach((id, at) => kept.set(id, rows[at]));
      } else if (step % 3 === 1) {
        const name = ['positions', 'yaw', 'scale'][whole(3)];
        scatter.update(ids, columns(rows.slice(0, ids.length), [name]));
        ids.forEach((id, at) => { kept.get(id)[name] = rows[at][name] });
      } else {
        scatter.remove(ids);
        for (const id of ids) kept.delete(id);
      }
      if (step % 20 === 0) renderer.render(scene, camera);
    }
    return [[...kept.keys()], columns([...kept.values()], ['positions', 'yaw', 'scale'])];
"""


def test_after_many_edits_it_is_what_a_new_scatter_would_be(tab):
    view = camera_options((0, 200, 0.01), (10, 0, 0), height=40)
    stage = tab.stage(baked(toy()), view, (256, 256), positions=[], tint=(1, 0.5, 0.5))
    ids, columns = stage.run(EDITS)
    assert stage.run("return [...scatter.ids]") == ids
    for name, values in columns.items():
        read = np.reshape(stage.run("return [...scatter.get(name)]", name=name), (len(ids), -1))
        np.testing.assert_allclose(read - np.reshape(values, (len(ids), -1)), 0, atol=1e-4)
    edited, drawn = seen(stage), stage.run("return scatter.drawn")
    stage.run("scatter.place({ ...columns, tint: [1, 0.5, 0.5] })", columns=columns)
    assert difference(edited, seen(stage), blur=8) < 0.01
    assert stage.run("return scatter.drawn") == drawn
    assert drawn["cards"] > 50


def test_one_edit_uploads_one_record_and_another_renderer_misses_none(tab):
    positions, _, _ = forest(20_000)
    stage = tab.stage(
        baked(toy()), camera_options((0, 1, 991), (0, 1, 1000)), positions=positions, quality="fast"
    )
    texels, pictures = stage.run(
        """const other = new THREE.WebGLRenderer({ alpha: true });
        other.setSize(64, 64, false);
        const draw = (each) => { each.render(scene, camera); return each.domElement.toDataURL() };
        scatter.update(7, { positions: [0, 0, 1000] });
        [other, renderer].forEach(draw);
        const gl = renderer.getContext(), upload = gl.texSubImage2D, texels = [];
        gl.texSubImage2D = (...given) => { texels.push(given[4] * given[5]); upload.apply(gl, given) };
        scatter.add([1.5, 0, 1000], { tint: [0, 1, 0] });
        draw(renderer);
        scatter.update(7, { tint: [1, 0, 1] });
        const pictures = [renderer, other].map(draw);
        other.dispose();
        other.forceContextLoss();
        return [texels, pictures];"""
    )
    assert 0 < max(texels) <= 2
    assert pictures[0] == pictures[1]
    red, green, _, alpha = seen(stage).T
    assert ((alpha > 0) & (green == 0)).sum() > 100 < ((alpha > 0) & (red == 0)).sum()


def test_placing_a_tint_keeps_the_instances_and_a_clone_is_its_own(tab):
    stage = tab.stage(
        baked(globe()), camera_options((0, 0, 9), (0, 0, 0)), positions=[(9, 9, 9), (0, 0, 0)], quality="fast"
    )
    stage.run("scatter.remove(0).place({ tint: [1, 0, 0] }); scatter.add(new THREE.Group())")
    red = seen(stage)
    assert red[32, 32, 0] > 0.1 > 2 * red[32, 32, 1]
    assert stage.run(
        """const copy = scene.clone().getObjectByProperty('type', 'Scatter');
        scene.add(copy);
        scatter.clear();
        return [[...copy.ids], copy.quality, copy.children.length, [...scatter.add([0, 0, 99])]];"""
    ) == [[1], "fast", 2, [2]]
    assert difference(seen(stage), red, blur=4) < 0.02


@both_releases
def test_tiles_share_geometry_and_programs_even_when_none_is_left(tab):
    stage = tab.stage(baked(tree()), camera_options((0, 2, 9)), model=tree(), positions=[])
    first, second = stage.run(
        """const near = await stage.loadModel('model.glb'), gl = renderer.getContext(), calls = [];
        renderer.shadowMap.enabled = sun.castShadow = true;
        renderer.render(scene, camera);
        for (const name of ['linkProgram', 'bufferData']) {
          const call = gl[name];
          gl[name] = (...given) => { calls.push(name); call.apply(gl, given) };
        }
        return [0, 1].map((x) => {
          const options = { positions: [x, 0, 0], near, switchSize: 60, quality: 'fast' };
          const tile = new trompe.Scatter(scatter.impostor, options);
          scene.add(Object.assign(tile, { castShadow: true }));
          renderer.render(scene, camera);
          tile.removeFromParent().dispose();
          return calls.splice(0);
        });"""
    )
    assert set(first) == {"linkProgram", "bufferData"}
    assert second == []


@pytest.mark.parametrize("kind", ["hemisphere", "ring", "mesh"])
def test_a_ray_hits_what_is_drawn_and_names_it(tab, kind):
    impostor = baked(tree(), **({"layout": "ring", "views": 8} if kind == "ring" else {}))
    placements = {
        "positions": [(0, 0, 0), (-1.3, 0, 0), (1.3, 0, -1)],
        "yaw": [0, 1, 2],
        "scale": [1, 0.9, 1.1],
    }
    stage = tab.stage(
        impostor, camera_options((500, 3, 10), (500, 2, 0)), model=tree(), quality="fast", **placements
    )
    stage.run("scatter.remove(0).update(2, { tint: [0, 0, 0] }); scatter.position.x = 500")
    if kind == "mesh":
        stage.run("scatter.near = await stage.loadModel('model.glb'); scatter.switchSize = 0")
    picture, (ids, distances) = seen(stage), cast(stage)
    is_covered, is_lit = picture[..., 3] > 0.5, picture[..., 1] > 0.03
    least = 0.95 if kind == "mesh" else 0.8
    assert agreement(ids >= 0, is_covered) > least
    assert agreement(ids == 1, is_covered & is_lit) > 0.75
    assert set(ids.ravel()) == {-1, 1, 2}
    assert 8.5 < distances[ids > 0].min() < distances.max() < 13


def test_a_hit_lies_on_the_surface_and_obeys_the_raycaster_s_range(tab):
    stage = tab.stage(baked(globe()), camera_options((1, 2, 6), (0, 0, 0)), scale=2, quality="fast")
    point, normal, near, far = stage.run(
        """scatter.updateMatrixWorld();
        const ray = [new THREE.Vector3(1, 0.5, 9), new THREE.Vector3(0, 0, -1)];
        const cast = (...range) => new THREE.Raycaster(...ray, ...range).intersectObject(scatter);
        return [[...cast()[0].point], [...cast()[0].normal], cast(12).length, cast(0, 7).length];"""
    )
    expected = np.array([1, 0.5, np.sqrt(4 - 1.25)])
    np.testing.assert_allclose(point, expected, atol=0.06)
    assert normal @ expected / 2 > 0.97
    assert near == far == 0
