"""Scatters in the passes of post-processing, under cascaded shadows, and among transparent things."""

import numpy as np
import pytest
from pictures import brightness, difference, overlap
from shapes import baked, globe, lattice, tree

from web.tab import FLOOR, both_releases, camera_options, seen

OVERRIDES = {
    "normals": "new THREE.MeshNormalMaterial()",
    "depth": "new THREE.MeshDepthMaterial()",
    "clay": "new THREE.MeshLambertMaterial({ color: 'tan' })",
    "own": """new THREE.ShaderMaterial({
        uniforms: { gain: { value: 0.5 } },
        vertexShader: `uniform float gain; varying vec3 place;
          float moved(float value) { return gain * value; }
          void main() {
            place = (modelMatrix * vec4(position, 1.0)).xyz * moved(1.0) + 0.5;
            gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
          }`,
        fragmentShader: 'varying vec3 place; void main() { gl_FragColor = vec4(place, 1.0); }',
    })""",
}


@both_releases
def test_override_materials_draw_cards_and_near_meshes_as_they_draw_the_mesh(tab):
    view = camera_options((0, 2, 6), (0, 0, 0)) | {"near": 4, "far": 9}
    stage = tab.stage(baked(globe()), view, model=globe(), switchSize=0)
    stage.run("stage.model = await stage.loadModel('model.glb'); scene.add(stage.model)")
    for name, material in OVERRIDES.items():
        stage.run(f"scene.overrideMaterial = {material}")
        shown = []
        for settings in ("{ near: null, visible: true }", "{ near: stage.model }", "{ visible: false }"):
            stage.run(f"Object.assign(scatter, {settings}); stage.model.visible = !scatter.visible")
            shown.append(seen(stage))
        card, near, mesh = shown
        assert difference(card, mesh, blur=4) < 0.03, name
        assert difference(near, mesh, blur=1) < 0.002, name


def test_leaves_stay_cut_out_and_points_stay_in_passes_that_hide_points(tab):
    positions = [(0, 0, 0), (7, 0, -50)]
    stage = tab.stage(
        baked(tree()),
        camera_options((0, 2, 9)),
        model=tree(),
        positions=positions,
        quality="fast",
        switchSize=30,
    )
    stage.run("scatter.near = await stage.loadModel('model.glb')")
    plain = seen(stage)
    assert stage.run("return scatter.drawn") == {"meshes": 1, "cards": 0, "points": 1}
    stage.run(
        """scene.overrideMaterial = new THREE.MeshNormalMaterial();
        scene.traverse((each) => { each.visible = !each.isPoints })"""
    )
    assert overlap(seen(stage), plain) > 0.995
    stage.run("scene.traverse((each) => { each.visible = !each.geometry })")
    assert not seen(stage).any()


@both_releases
def test_it_is_lit_by_the_csm_add_on_as_a_mesh_is(tab):
    stage = tab.stage(
        baked(globe()), camera_options((0, 4, 7), (0, 1, 0)) | {"far": 40}, model=globe(), positions=(0, 1, 0)
    )
    stage.run(
        f"""{FLOOR} const {{ CSM }} = await import('three/addons/csm/CSM.js');
        stage.chunks = {{ ...THREE.ShaderChunk }};
        scene.remove(sun);
        camera.updateMatrixWorld();
        const csm = stage.csm = new CSM({{ camera, parent: scene, shadowMapSize: 512, maxFar: 40 }});
        csm.update();
        scene.traverse((each) => each.material && csm.setupMaterial(each.material));"""
    )
    ours = seen(stage)
    stage.run(
        """const [model] = (await stage.loadModel('model.glb')).children;
        stage.csm.setupMaterial(model.material);
        scene.remove(scatter).add(Object.assign(model.translateY(1), { castShadow: true }))"""
    )
    mesh = seen(stage)
    stage.run("Object.assign(THREE.ShaderChunk, stage.chunks)")
    assert brightness(ours[22:42, 22:42]) == pytest.approx(brightness(mesh[22:42, 22:42]), rel=0.05)
    assert difference(ours, mesh, blur=4) < 0.015


@pytest.mark.parametrize("place", ["lake", "pane"])
def test_soft_edges_blend_in_order_with_transparent_things(tab, place):
    positions = lattice(3)[:, [0, 2, 1]] * 4 + (0, 0.5, 0)
    stage = tab.stage(baked(tree()), camera_options((0, 25, 30)), positions=positions)
    stage.run(
        """const material = new THREE.MeshBasicMaterial({ color: 'blue', transparent: true, opacity: 0.9 });
        const plane = (side) => new THREE.Mesh(new THREE.PlaneGeometry(side, side), material);
        stage.lake = Object.assign(plane(200).translateZ(40).rotateX(-Math.PI / 2), { renderOrder: 2 });
        stage.pane = plane(9).translateY(22).translateZ(26).rotateX(-0.7);
        // The canvas blends after encoding, so this keeps the sums below exact.
        renderer.outputColorSpace = THREE.LinearSRGBColorSpace;"""
    )

    def shown(scatter, thing):
        stage.run(
            f"scatter.visible = a; scene.add(stage.{place}); stage.{place}.visible = b", a=scatter, b=thing
        )
        rgba = stage.picture() / 255
        return np.dstack([rgba[..., :3] * rgba[..., 3:], rgba[..., 3]])

    trees, thing, together = shown(True, False), shown(False, True), shown(True, True)
    front, back = (thing, trees) if place == "pane" else (trees, thing)
    assert ((trees[..., 3] > 0.1) & (trees[..., 3] < 0.9)).sum() > 100
    np.testing.assert_allclose(together, front + (1 - front[..., 3:]) * back, atol=0.03)
    if place == "lake":
        stage.run("scatter.renderOrder = 1")
        assert np.abs(shown(True, True) - together).max() > 0.2


def test_flat_values_come_from_the_first_vertex_only_while_it_draws(tab):
    stage = tab.stage(baked(globe()), camera_options((0, 0, 6), (0, 0, 0)), quality="fast")
    at_draws, after = stage.run(
        """let convention = 'last';
        const { extensions } = renderer, { has, get } = extensions, gl = renderer.getContext(), seen = [];
        const fake = {
          FIRST_VERTEX_CONVENTION_WEBGL: 'first', LAST_VERTEX_CONVENTION_WEBGL: 'last',
          provokingVertexWEBGL: (value) => { convention = value },
        };
        extensions.has = (name) => name === 'WEBGL_provoking_vertex' || has(name);
        extensions.get = (name) => name === 'WEBGL_provoking_vertex' ? fake : get(name);
        gl.drawElementsInstanced = () => seen.push(convention);
        renderer.render(scene, camera);
        return [seen, convention];"""
    )
    assert (at_draws, after) == (["first"], "last")
