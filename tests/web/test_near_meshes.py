"""The real model near the camera: it matches its impostor, and stands where that does."""

import numpy as np
import pictures
import pytest
from figures import save_person, walker
from pictures import brightness, coverage, difference
from shapes import baked, bars, globe, leaves, toy, tree

import trompe as tp
from web.tab import FLOOR, agreement, both_releases, camera_options, cast, seen, with_mesh_instead

VIEW = camera_options((3, 2, 5), (0, 1, 0))
LOAD = "const model = await stage.loadModel('model.glb'), part = model.getObjectByProperty('isMesh', true);"


@both_releases
def test_near_instances_are_real_meshes_and_the_fade_leaves_no_holes(tab):
    stage = tab.stage(baked(toy()), VIEW, model=toy(), quality="fast")
    stage.run("scatter.near = await stage.loadModel('model.glb')")
    size = (
        2
        * baked(toy()).radius
        * 32
        / np.tan(np.radians(15))
        / np.linalg.norm((3, 2, 5) - baked(toy()).centre)
    )
    pictures = []
    for switch, kinds in [(1.02, (0, 1)), (1 / 1.07, (1, 1)), (1 / 1.17, (1, 0))]:
        stage.run("scatter.switchSize = pixels", pixels=size * switch)
        pictures.append(seen(stage))
        assert stage.run("return [scatter.drawn.meshes, scatter.drawn.cards]") == list(kinds)
    card, fading, mesh = (picture[..., 3] > 0 for picture in pictures)
    assert fading[card & mesh].all()
    assert (fading != card).any()
    assert (fading != mesh).any()
    assert difference(pictures[2], with_mesh_instead(stage), blur=1) < 0.008


def test_a_mirrored_part_of_the_near_model_is_not_inside_out(tab):
    mirrored = toy().transformed(np.diag([1.0, 1, -1, 1]))
    stage = tab.stage(baked(mirrored), VIEW, model=toy(), switchSize=0, quality="fast")
    stage.run("stage.model = await stage.loadModel('model.glb'); stage.model.children[0].scale.z = -1")
    stage.run("scatter.near = stage.model")
    ours = seen(stage)
    stage.run("scene.remove(scatter).add(stage.model)")
    assert difference(ours, seen(stage), blur=1) < 0.008


def test_small_cut_out_leaves_keep_their_coverage_and_colour(tab):
    bush = leaves(60, 0.3, texture=bars(256, 8, 3), color="#50a040")
    view = camera_options((0, 1, 6), (0, 0, 0))
    stage = tab.stage(baked(bush, views=13, resolution=16), view, (96, 96), model=bush, switchSize=0)
    stage.run(f"{LOAD} scatter.near = model")
    expected = pictures.truth(
        tp.Actor(bush), tp.Camera(**view), (96, 96), sky=tp.Sky(reflects=False, occluded=False)
    )
    ours = seen(stage)
    assert coverage(ours) == pytest.approx(coverage(expected), rel=0.04)
    assert brightness(ours) == pytest.approx(brightness(expected), rel=0.04)
    assert coverage(with_mesh_instead(stage)) < 0.5 * coverage(expected)


@pytest.mark.parametrize("image", ["canvas", "await createImageBitmap(canvas)"])
def test_rays_hit_a_cut_out_where_it_is_drawn(tab, image):
    stage = tab.stage(baked(globe()), camera_options((0, 0, 5), (0, 0, 0)), switchSize=0, quality="fast")
    stage.run(
        f"""const canvas = new OffscreenCanvas(64, 64);
        canvas.getContext('2d').fillRect(0, 0, 64, 24);
        const map = new THREE.CanvasTexture({image});
        const material = new THREE.MeshLambertMaterial({{ map, alphaTest: 0.5 }});
        scatter.near = new THREE.Mesh(new THREE.SphereGeometry(), material);"""
    )
    assert agreement(seen(stage)[..., 3] > 0.5, cast(stage)[0] == 0) > 0.9


def test_it_stands_where_the_impostor_does_however_it_was_placed(tab):
    stage = tab.stage(baked(toy()), VIEW, model=toy(), switchSize=0, quality="fast")
    stage.run(f"{LOAD} scatter.near = model")
    expected = seen(stage)
    for change in [
        "model.position.set(7, 0, 1); model.rotation.y = Math.PI; model.scale.setScalar(3)",
        "model.children[0].position.x = 7; model.children[0].scale.setScalar(100)",
        "model.children[0].rotation.x = Math.PI / 2",
        "model.children[0].rotation.y = 1; model.rotation.y = -1",
        """const two = new THREE.InstancedMesh(part.geometry, part.material, 2);
        two.setMatrixAt(0, new THREE.Matrix4().makeScale(0.1, 0.1, 0.1).setPosition(-1, 1, 0));
        two.setMatrixAt(1, new THREE.Matrix4().setPosition(-1, 0, 0));
        part.parent.add(two.translateX(1)).remove(part)""",
    ]:
        stage.run(f"{LOAD} {change}; scatter.near = model")
        assert difference(seen(stage), expected, blur=1) < 0.004, change


def test_a_skinned_model_is_drawn_as_it_is_posed(tab, tmp_path):
    posed = walker().posed("Fall", 0.5)
    tab.routes["/person.glb"] = save_person(tmp_path / "person.glb", walker()).read_bytes()
    stage = tab.stage(baked(posed, views=13, resolution=16), VIEW, model=posed, switchSize=0, quality="fast")
    stage.run(
        """const gltf = await stage.loadGltf('person.glb'), mixer = new THREE.AnimationMixer(gltf.scene);
        mixer.clipAction(gltf.animations[1]).play();
        mixer.update(0.5);
        scatter.near = gltf.scene;"""
    )
    assert difference(seen(stage), with_mesh_instead(stage), blur=1) < 0.01


@pytest.mark.parametrize(
    "levels",
    [
        "models",
        "new THREE.LOD().addLevel(models[0], 0).addLevel(models[1], 9)",
        "new THREE.Group().add(...models.map((each, at) => Object.assign(each, { name: `toy_LOD${at}` })))",
        "[new THREE.LOD().addLevel(models[0], 0).addLevel(models[1], 9)]",
    ],
    ids=["list", "LOD", "names", "list of one"],
)
def test_levels_take_turns_and_leave_no_holes(tab, levels):
    stage = tab.stage(baked(globe()), model=globe(), quality="fast", switchSize=20, tint=(0, 0, 1))
    stage.run(
        f"""const {{ geometry }} = (await stage.loadModel('model.glb')).children[0];
        const models = ['red', 'lime'].map((emissive) =>
          new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({{ emissive }})));
        scatter.near = {levels};"""
    )
    shares = []
    for pixels in (19, 21.5, 30, 43, 50):
        stage.run("stage.aim(view)", view=camera_options((0, 0, 9), (0, 0, 0), height=2 * 64 / pixels))
        picture = seen(stage)
        assert coverage(picture) == pytest.approx(np.pi * pixels**2 / 4, rel=0.06)
        shares.append((picture[..., :2] > 0.9).sum(axis=(0, 1)) / coverage(picture))
    np.testing.assert_allclose(shares, [(0, 0), (0, 0.5), (0, 1), (0.5, 0.5), (1, 0)], atol=0.12)


def test_its_own_vertex_code_moves_it_and_its_shadow(tab):
    stage = tab.stage(
        baked(toy()),
        camera_options((0, 12, 0.01), (0, 0, 0), height=8),
        model=toy(),
        switchSize=0,
        quality="fast",
    )
    stage.run(
        f"""{FLOOR} {LOAD} sun.castShadow = true; sun.position.set(-6, 6, 0);
        const push = stage.push = {{ value: 0 }};
        model.traverse((each) => {{
          if (!each.isMesh) return;
          each.customDepthMaterial = new THREE.MeshDepthMaterial();
          each.material.onBeforeCompile = each.customDepthMaterial.onBeforeCompile = (shader) => {{
            shader.uniforms.push = push;
            shader.vertexShader = `uniform float push;\\n${{shader.vertexShader}}`
              .replace('#include <begin_vertex>', '$&\\ntransformed.z += push;');
          }};
        }});
        scatter.near = model;"""
    )
    before = seen(stage)
    stage.run("stage.push.value = 2")
    assert difference(seen(stage)[16:], before[:-16]) < 0.005 < difference(before[16:], before[:-16])


def test_occlusion_darkens_card_and_mesh_alike_and_spares_what_is_convex(tab):
    def shares(model, height):
        stage = tab.stage(
            baked(model), camera_options((0, height + 1, 8), (0, height, 0)), model=model, quality="fast"
        )
        stage.run("sun.intensity = 0")
        found = []
        for switch in ("", f"{LOAD} scatter.near = model; scatter.switchSize = 0"):
            stage.run(f"{switch}; scatter.occlusion = 0")
            plain = seen(stage)
            stage.run("scatter.occlusion = 1")
            found.append(brightness(seen(stage)) / brightness(plain))
        return found

    card, mesh = shares(tree(), 2)
    assert 0.5 < card < 0.9
    assert mesh == pytest.approx(card, rel=0.05)
    assert min(shares(globe(), 0)) > 0.95
