"""The three.js runtime in Chromium, against trompe's own renderer and three.js's own meshes."""

from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np
import pictures
import pytest
from pictures import both_qualities, brightness, coverage, difference, linear, overlap, towards
from shapes import baked, box, floor, globe, glossy_crown, lattice, toy, tree

import trompe as tp
from trompe.impostors.impostor import encode_impostor
from web.tab import FLOOR, assert_alike, both_releases, camera_options, draw, forest, seen, with_mesh_instead

LIGHTS = {
    "sun": "sun.position.set(-6, 6, 0); sun.castShadow = true",
    "spot": "sun.intensity = 0; scene.add(Object.assign(new THREE.SpotLight(0xffffff, 300), shadowing))",
    "bulb": "sun.intensity = 0; scene.add(Object.assign(new THREE.PointLight(0xffffff, 300), shadowing))",
}


@both_qualities
@pytest.mark.parametrize(
    ("tab", "layout"),
    [("three", "hemisphere"), ("three-newest", "hemisphere"), ("three", "sphere"), ("three", "ring")],
    indirect=["tab"],
)
def test_it_matches_the_python_renderer(tab, layout, quality):
    impostor = baked(tree(), layout=layout, **({"views": 8} if layout == "ring" else {}))
    stage = tab.stage(impostor, quality=quality, renderer={"antialias": quality == "high"})
    for direction in [(20, 5), (200, {"hemisphere": 70, "sphere": -50, "ring": 15}[layout])]:
        view = camera_options(towards(*direction) * 10 + (0, 2, 0))
        stage.run("stage.aim(view)", view=view)
        assert_alike(
            seen(stage), draw(tp.Scatter(impostor, [(0, 0, 0)]), tp.Camera(**view), quality), quality
        )


@both_qualities
@pytest.mark.parametrize(("fov", "kind"), [(10, "cards"), (45, "points")])
def test_from_far_below_its_views_it_keeps_the_mesh_s_outline(tab, fov, kind, quality):
    parasol = tp.Model.merged([box((2, 0.5, 2), (0, 3.5, 0)), box((0.25, 1.5, 0.25), (0, 1.5, 0))])
    impostor = baked(parasol)
    stage = tab.stage(impostor, quality=quality)
    for elevation in (-30, -45, -80):
        view = camera_options(
            impostor.centre + 12 * impostor.radius * towards(23, elevation), impostor.centre, fov=fov
        )
        stage.run("stage.aim(view)", view=view)
        picture, mesh = seen(stage), pictures.truth(tp.Actor(parasol), tp.Camera(**view), (64, 64))
        assert stage.run("return scatter.drawn")[kind] == 1
        assert coverage(picture) == pytest.approx(coverage(mesh), rel={"high": 0.08, "fast": 0.2}[quality])
        assert overlap(picture, mesh) > {"high": 0.8, "fast": 0.55}[quality]
        if kind == "cards":
            in_python = draw(tp.Scatter(impostor, [(0, 0, 0)]), tp.Camera(**view), quality)
            # At "fast" the runtime shows one opposite view, where Python blends two.
            assert difference(picture, in_python, blur=4) < {"high": 0.02, "fast": 0.05}[quality]


@both_qualities
def test_from_below_it_still_shows_its_near_side(tab, quality):
    sides = [box((1, 1, 0.5), (0, 0, z), color=hue, unlit=True) for z, hue in ((0.5, "red"), (-0.5, "blue"))]
    view = camera_options(20 * towards(0, -28), (0, 0, 0), fov=10)
    stage = tab.stage(baked(tp.Model.merged(sides)), view, quality=quality)
    red, _, blue, _ = seen(stage)[32, 32]
    assert red > 2 * blue


def test_a_sign_keeps_its_coverage_beside_the_view_that_has_it_edge_on(tab):
    sign = tp.Model.merged([box((1, 0.6, 0.02), (0, 0.7, 0)), box((0.04, 0.7, 0.04), (0, -0.6, 0))])
    stage = tab.stage(tp.bake(sign, resolution=48, samples=2))
    for direction in [(86, 3), (84, 3), (86, 25), (84, 25)]:
        stage.run(
            "stage.aim(view)", view=(view := camera_options(20 * towards(*direction), (0, 0, 0), fov=10))
        )
        mesh = pictures.truth(tp.Actor(sign), tp.Camera(**view), (64, 64))
        assert 0.85 < coverage(seen(stage)) / coverage(mesh) < 1.25


@pytest.mark.parametrize(
    "model",
    [tree(), toy(), glossy_crown(0.5), box(opacity=0.3, alpha_mode="blend")],
    ids=["tree", "toy", "crown", "veil"],
)
def test_statistics_come_from_the_file_or_else_are_measured_as_python_does(tab, model):
    impostor = baked(model, views=25, resolution=32)
    older = encode_impostor(replace(impostor, statistics=None))
    assert b"statistics" not in older
    tab.routes["/older.glb"] = older
    read, measured = tab.stage(impostor).run(
        """const older = await trompe.loadImpostor('older.glb');
        return [scatter.impostor.uniforms.species, older.uniforms.species];"""
    )
    for name, value in msgspec.structs.asdict(impostor.statistics).items():
        assert read[name] == value
        assert measured[name] == pytest.approx(value, abs=0.03)


def test_placements_match_python_s_at_map_coordinates_under_a_parent(tab):
    origin = np.array([500_000.3, 20, 4_100_000.7])
    positions = np.array([(-1.2, 0, 0), (1.2, 0.5, 0)])
    placement = {
        "rotation": [(0, 0.6, 0, 0.8), (0.3, 0.1, 0.3, 0.9)],
        "scale": [(1, 1.4, 0.7), (0.8, 0.8, 0.8)],
    }
    view = camera_options(np.add(origin, (0, 4, 8)), np.add(origin, (0, 1.4, 0)))
    stage = tab.stage(
        baked(toy()), view, positions=positions + origin, tint=[(1, 1, 1), (1, 0, 1)], **placement
    )
    scatter = tp.Scatter(baked(toy()), positions + origin, tint=["#ffffff", "#ff00ff"], **placement)
    picture = seen(stage)
    assert_alike(picture, draw(scatter, tp.Camera(**view)))

    stage.run(
        """const parent = new THREE.Group().add(scatter, camera, sun, sun.target, sky);
        scene.add(parent);
        parent.rotation.y = 1;"""
    )
    assert difference(seen(stage), picture) < 0.005


def test_a_row_of_scale_is_never_taken_for_three_instances_scales(tab):
    positions = [(-2, 0, 0), (0, 0, 0), (2, 0, 0)]
    stage = tab.stage(baked(toy()), camera_options((0, 2, 14)), positions=positions, scale=[(1, 2, 1)] * 3)
    expected = stage.picture()
    for scale in ("new THREE.Vector3(1, 2, 1)", "[[1, 2, 1]]"):
        stage.run(f"scatter.place({{ positions, scale: {scale} }})", positions=np.ravel(positions).tolist())
        np.testing.assert_array_equal(stage.picture(), expected)


@pytest.mark.parametrize("layout", ["hemisphere", "sphere", "ring"])
def test_a_glade_with_shadows_fog_and_near_meshes_matches_python_s(tab, layout):
    positions, view, size = (
        lattice(3)[:, [0, 2, 1]] * 4,
        camera_options((2, 3, 13), (0, 1.5, 0), fov=40),
        (96, 64),
    )
    impostor = baked(tree(), layout=layout, **({"views": 8} if layout == "ring" else {}))
    stage = tab.stage(impostor, view, size, model=tree(), positions=positions, switchSize=36)
    stage.run(
        f"""{FLOOR} sun.castShadow = scatter.receiveShadow = true;
        Object.assign(sun.shadow.camera, {{ left: -9, right: 9, top: 9, bottom: -9 }});
        floor.material = new THREE.MeshStandardMaterial();
        scene.fog = new THREE.Fog('#8090ff', 5, 40);
        scatter.near = await stage.loadModel('model.glb');"""
    )
    picture, drawn = seen(stage), stage.run("return scatter.drawn")
    assert drawn["meshes"] > 0 < drawn["cards"]

    def in_python(shadows, near=None):
        trees = tp.Scatter(impostor, positions, near=near, switch_size=36)
        light = {"sun": tp.Sun(shadows=shadows, shadow_distance=40), "fog": tp.Fog("#8090ff", near=5, far=40)}
        return draw([trees, tp.Actor(floor(20, roughness=1))], tp.Camera(**view), size=size, **light)

    assert_alike(picture, in_python(shadows=True, near=tree()))
    # In three.js the camera decides what casts as a mesh, and here that is little. In Python all these would.
    expected = in_python(shadows=True)
    assert difference(picture, expected, blur=4) < 0.5 * difference(picture, in_python(False), blur=4)


def test_materials_and_emission_match_python_s(tab):
    parts = [
        box(centre=(-1, 2, 0), color="#d0a040", metallic=1, roughness=0.6),
        box(centre=(0, 2, 0), color="#202020", emissive="#ff4000"),
        box(centre=(1, 2, 0), color="#4080ff", unlit=True),
    ]
    impostor, view = baked(tp.Model.merged(parts), views=25, resolution=32), camera_options((1, 5, 7))
    assert {"material", "emission"} <= set(impostor.maps)
    stage = tab.stage(impostor, view)
    expected = draw(tp.Scatter(impostor, [(0, 0, 0)]), tp.Camera(**view))
    assert_alike(seen(stage), expected)
    stage.run("scatter.quality = 'fast'")
    assert_alike(seen(stage), expected, "fast", most=0.08)


@both_qualities
def test_dark_leaves_shine_against_the_sun_as_python_s_do(tab, quality):
    impostor, view = baked(glossy_crown(0.5), views=25, resolution=48), camera_options((0, 0, 6), (0, 0, 0))
    stage = tab.stage(impostor, view, quality=quality)
    stage.run("sun.position.set(0, 5, -10)")
    expected = draw(tp.Scatter(impostor, [(0, 0, 0)]), tp.Camera(**view), quality, sun=tp.Sun((0, 5, -10)))
    assert brightness(seen(stage)) == pytest.approx(brightness(expected), rel=0.12)


def test_baked_lighting_ignores_the_lights(tab):
    impostor, view = baked(tree(), layout="ring", views=8, bake_lighting=True), camera_options((3, 2, 9))
    stage = tab.stage(impostor, view, quality="fast")
    stage.run("sun.intensity = sky.intensity = 0")
    assert_alike(seen(stage), draw(tp.Scatter(impostor, [(0, 0, 0)]), tp.Camera(**view), "fast"))


@both_qualities
def test_a_far_forest_keeps_its_coverage_and_colour(tab, quality):
    positions, yaw, scale = forest(60_000)
    size = (192, 128)
    options = {"positions": positions.ravel(), "yaw": np.radians(yaw), "scale": scale}
    stage = tab.stage(baked(tree()), size=size, quality=quality, **options)
    scatter = tp.Scatter(baked(tree()), positions, yaw=yaw, scale=scale)
    for eye in [(0, 500, 2000), (0, 150, 700), (0, 2, 700)]:
        stage.run("stage.aim(view)", view=(view := camera_options(eye, (0, 0, 0), fov=40)))
        picture, expected = seen(stage), draw(scatter, tp.Camera(**view), size=size, shortcuts=False)
        assert coverage(picture) == pytest.approx(coverage(expected), rel=0.05 if eye[2] < 1000 else 0.08)
        assert brightness(picture) == pytest.approx(brightness(expected), rel=0.1)
    assert 0 < stage.run("return scatter.drawn.points") < 45_000


def test_only_what_is_in_view_is_drawn_whatever_came_before(tab):
    positions, _, _ = forest(3000)
    view = camera_options((0, 100, 0.001), (0, 0, 0), height=40)
    stage = tab.stage(baked(tree()), view, (256, 256), positions=positions, quality="fast")
    first = stage.picture()
    centres = np.abs(positions + baked(tree()).centre)[:, ::2].max(axis=1)
    assert stage.run("return scatter.drawn.cards") == (centres < 20 + baked(tree()).radius).sum()

    stage.run("stage.aim(view); stage.picture()", view=camera_options((0, 2, 300)))
    stage.run("stage.aim(view)", view=view)
    np.testing.assert_array_equal(stage.picture(), first)
    stage.run("scatter.place({})")
    assert coverage(seen(stage)) == 0


def test_points_stand_where_cards_do_even_off_the_edge(tab):
    view = camera_options((0, 6, 40), (0, 1, 0), height=14)
    positions = [(0, 0, 0), (-7.3, 0, 0), (3, 2, 0)]
    stage = tab.stage(baked(toy()), view, positions=positions, rotation=(0, 0, 0.38, 0.92))
    points = seen(stage)
    assert stage.run("return scatter.drawn") == {"meshes": 0, "cards": 0, "points": 3}
    stage.run("renderer.setSize(256, 256, false)")
    cards = seen(stage).reshape(64, 4, 64, 4, 4).mean(axis=(1, 3))
    assert stage.run("return scatter.drawn.cards") == 3
    assert overlap(points, cards) > 0.7
    assert coverage(points[:, :8]) == pytest.approx(coverage(cards[:, :8]), rel=0.25)


@both_releases
@pytest.mark.parametrize("light", LIGHTS)
def test_it_casts_the_mesh_s_shadow(tab, light):
    stage = tab.stage(
        baked(toy()), camera_options((2, 12, 0.01), (2, 0, 0), height=6), model=toy(), quality="fast"
    )
    stage.run(
        f"""const shadowing = {{ castShadow: true }}; {FLOOR} {LIGHTS[light]};
        scene.children.at(-1).isLight && scene.children.at(-1).position.set(-6, 6, 0);"""
    )
    shadowed = seen(stage)
    stage.run("scatter.near = await stage.loadModel('model.glb'); scatter.switchSize = 0")
    near = seen(stage)
    stage.run("scatter.castShadow = false")
    bare = seen(stage)
    stage.run("scatter.castShadow = true")
    # Beside the toy, where only the floor shows.
    ours, nears, meshes = (
        (bare - each)[:, 24:, :3].mean(axis=-1) > 0.05 for each in (shadowed, near, with_mesh_instead(stage))
    )
    assert meshes.sum() > 60
    for shadow in (ours, nears):
        assert (shadow & meshes).sum() / (shadow | meshes).sum() > 0.7


@both_releases
@both_qualities
def test_it_receives_shadows_but_not_a_line_from_its_own_card(tab, quality):
    stage = tab.stage(baked(globe()), camera_options((0, 0, 6), (0, 0, 0)), quality=quality)
    stage.run("renderer.shadowMap.enabled = sun.castShadow = true; sun.position.set(8, 0, 1)")
    unshadowed = seen(stage)
    stage.run("scatter.castShadow = scatter.receiveShadow = true")
    assert brightness(seen(stage)) == pytest.approx(brightness(unshadowed), rel=0.04)

    stage.run(
        """const wall = new THREE.Mesh(new THREE.BoxGeometry(0.2, 2, 4));
        wall.position.set(3, 1, 0);
        scene.add(Object.assign(wall, { castShadow: true }));"""
    )
    picture = seen(stage)
    assert brightness(picture[:30]) < 0.7 * brightness(unshadowed[:30])
    assert brightness(picture[36:]) > 0.94 * brightness(unshadowed[36:])


@both_releases
def test_it_takes_fog_an_environment_and_other_lights_as_a_mesh_does(tab):
    stage = tab.stage(
        baked(globe()), camera_options((0, 2, 6), (0, 0, 0)), model=globe(), renderer={"antialias": True}
    )
    plain = seen(stage)
    stage.run(
        """scene.fog = new THREE.FogExp2('#ff8040', 0.12);
        const bulb = new THREE.PointLight('#0040ff', 40);
        bulb.position.set(-2, 0, 2);
        const texels = new Uint8Array(64 * 32 * 4).map((_, at) => at % 2 * 120);
        const green = new THREE.DataTexture(texels, 64, 32);
        green.mapping = THREE.EquirectangularReflectionMapping;
        green.needsUpdate = true;
        scene.add(bulb).environment = green;
        renderer.toneMapping = THREE.ACESFilmicToneMapping;"""
    )
    picture = seen(stage)
    assert difference(picture, plain) > 0.08
    assert_alike(picture, with_mesh_instead(stage), most=0.02)


@pytest.mark.parametrize("buffer", ["standard", "logarithmicDepthBuffer", "reversedDepthBuffer"])
def test_it_meets_a_wall_where_the_mesh_does(tab, buffer):
    stage = tab.stage(
        baked(globe()), camera_options((0, 0, 6), (0, 0, 0)), model=globe(), renderer={buffer: True}
    )
    stage.run(
        """const black = new THREE.MeshBasicMaterial({ color: 0 });
        const wall = new THREE.Mesh(new THREE.PlaneGeometry(9, 9), black);
        wall.position.z = 0.7;
        scene.add(wall);"""
    )
    ours, meshes = (picture[..., 0] > 0.02 for picture in (seen(stage), with_mesh_instead(stage)))
    assert meshes.sum() > 500
    assert (ours & meshes).sum() / (ours | meshes).sum() > 0.9


def test_two_scatters_mingle_as_one_does(tab):
    positions, _, _ = forest(60, spacing=2)
    tint = np.array([(1, 0.1, 0.1), (0.1, 1, 1)] * 30)
    stage = tab.stage(baked(tree()), camera_options((0, 5, 25)), (96, 96), positions=positions, tint=tint)
    together = seen(stage)
    stage.run(
        "scatter.place(halves[0]); scene.add(new trompe.Scatter(scatter.impostor, halves[1]))",
        halves=[{"positions": positions[half::2].tolist(), "tint": tint[half].tolist()} for half in (0, 1)],
    )
    assert_alike(seen(stage), together, most=0.01)


@both_qualities
def test_views_change_gradually_in_an_orbit(tab, quality):
    impostor = baked(toy(), views=25, resolution=48)
    stage = tab.stage(impostor, quality=quality)
    scatter, orbits = tp.Scatter(impostor, [(0, 0, 0)]), ([], [])
    for azimuth in range(0, 32, 2):
        view = camera_options(impostor.centre + 20 * towards(azimuth, 0), impostor.centre, fov=7)
        stage.run("stage.aim(view)", view=view)
        orbits[0].append(seen(stage))
        orbits[1].append(draw(scatter, tp.Camera(**view), quality))
    for orbit in orbits:
        steps = [difference(*pair, blur=4) for pair in pairwise(orbit)]
        assert max(steps) < 0.3 * sum(steps)


@both_qualities
def test_the_switches_do_as_they_say(tab, quality):
    # Half way between two sides.
    impostor = baked(toy(), layout="ring", views=8)
    stage = tab.stage(impostor, camera_options(towards(21, 0) * 6 + (0, 1, 0), (0, 1, 0)), quality=quality)
    blended = seen(stage)
    stage.run("scatter.blend = false")
    snapped = seen(stage)
    front = draw(
        tp.Scatter(impostor, [(0, 0, 0)], blend=False),
        tp.Camera(**camera_options(towards(21, 0) * 6 + (0, 1, 0), (0, 1, 0))),
        quality,
    )
    assert difference(snapped, front) < 0.5 * difference(blended, front)

    stage.run("scatter.showCards = true")
    card = seen(stage)[linear(snapped)[..., 3] == 0].sum(axis=0)
    assert card[3] > 30
    np.testing.assert_allclose(card[:3] / card[3], (1, 0.14, 0.45), atol=0.03)


@both_releases
def test_it_leaves_the_renderer_as_it_was_and_frees_what_it_made(tab):
    stage = tab.stage(baked(toy()), camera_options((3, 2, 5), (0, 1, 0)), model=toy())
    before, during, after = stage.run(
        """const gl = renderer.getContext();
        const model = await stage.loadModel('model.glb');
        const target = new THREE.WebGLRenderTarget(32, 32);
        renderer.shadowMap.enabled = sun.castShadow = scatter.castShadow = true;
        renderer.setRenderTarget(target);
        renderer.setClearColor('#123456', 0.5);
        function state() {
          renderer.render(scene, camera);
          const settings = [
            renderer.getRenderTarget() === target, renderer.getClearColor(new THREE.Color()).getHex(),
            renderer.getClearAlpha(), renderer.autoClear, renderer.toneMapping, renderer.getScissorTest(),
            ...renderer.getViewport(new THREE.Vector4()), ...gl.getParameter(gl.VIEWPORT), gl.getError(),
          ];
          return { settings, ...renderer.info.memory, programs: renderer.info.programs.length };
        }
        scene.remove(scatter).add(model);
        const before = state();
        scene.add(Object.assign(scatter, { near: model }));
        state();
        scatter.place({ positions: [1, 0, 0] });
        scatter.quality = 'fast';
        const during = state();
        scatter.dispose();
        scatter.impostor.dispose();
        return [before, during, state()];"""
    )
    assert during["settings"] == before["settings"]
    assert all(during[kind] > before[kind] for kind in ("geometries", "textures", "programs"))
    assert after == before


def test_it_draws_again_after_a_lost_context(tab):
    stage = tab.stage(baked(toy()), camera_options((3, 2, 5), (0, 1, 0)), quality="fast")
    first = stage.picture()
    stage.run(
        """const told = (event) => new Promise((done) => renderer.domElement.addEventListener(event, done));
        const context = renderer.getContext().getExtension('WEBGL_lose_context');
        context.loseContext();
        await told('webglcontextlost');
        setTimeout(() => context.restoreContext());
        await told('webglcontextrestored');"""
    )
    assert first.any()
    np.testing.assert_array_equal(stage.picture(), first)


def test_it_obeys_layers_and_clipping(tab):
    stage = tab.stage(baked(globe()), camera_options((0, 0, 6), (0, 0, 0)), quality="fast")
    whole = coverage(seen(stage))
    stage.run("renderer.clippingPlanes = [new THREE.Plane(new THREE.Vector3(1, 0, 0))]")
    assert coverage(seen(stage)) == pytest.approx(whole / 2, rel=0.05)
    stage.run("scatter.layers.set(3)")
    assert coverage(seen(stage)) == 0
    stage.run("camera.layers.enable(3)")
    assert coverage(seen(stage)) > 0
