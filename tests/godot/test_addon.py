"""The add-on in the real engine, compared with the Python renderer and with Godot's own meshes."""

import zipfile

import numpy as np
import pytest
from figures import baked_walker, walker
from pictures import brightness, centroid, coverage, difference, draw, linear, mean_color, overlap, towards

import trompe as tp
from benchmarks.godot.engine import complaints
from godot.samples import (
    NEAR_TOY,
    NEAR_TREE,
    NEAR_WALKER,
    RELEASED,
    TOY,
    TREE,
    WALKER,
    bad_impostors,
    baked_toy,
    baked_tree,
)
from trompe.impostors.shipping.mips import make_mips

SIZE = (64, 64)
HIGH, FAST = 0, 1
ORIGIN = [[0, 0, 0]]
STAGE_LIGHTS = {"sun": tp.Sun((4, 8, 6)), "sky": tp.Sky(reflects=False)}


def lens_on(impostor, azimuth=30, elevation=15, radii=6):
    position = impostor.centre + towards(azimuth, elevation) * radii * impostor.radius
    return {"position": position, "target": impostor.centre, "fov": 22, "near": 0.5, "far": 500}


def plant(stage, impostor, positions=ORIGIN, yaw=0.0, scale=1.0, **properties):
    """Adds a scatter, which later commands find in `stage.kept.scatter`."""
    code = """
        stage.kept.scatter = stage.add(TrompeScatter.new(), properties)
        stage.kept.scatter.add_buffer(stage.floats(path))
    """
    stage.run(code, properties={"impostor": impostor, **properties}, path=stage.buffer(positions, yaw, scale))


def in_python(scatter, lens, size=SIZE, time=0.0, quality=HIGH, **options):
    scene = tp.Scene(**STAGE_LIGHTS, **options)
    scene.add(scatter)
    return linear(tp.Renderer(size, ("high", "fast")[quality]).render(scene, tp.Camera(**lens), time=time))


def field(count, spacing=3.0):
    random = np.random.default_rng(0)
    return random.uniform(-0.5, 0.5, (count, 3)) * (1, 0, 1) * spacing * count**0.5


# Importing


def test_the_editor_complains_only_of_the_bad_files(project):
    assert [line for line in complaints(project.log) if "res://bad/" not in line] == []


@pytest.mark.parametrize("name", bad_impostors())
def test_the_editor_says_what_is_wrong_with_a_file(project, name):
    messages = [line for line in complaints(project.log) if f"res://bad/{name}.impostor.glb: " in line]
    assert bad_impostors()[name][1] in messages[0]


def test_an_exported_game_holds_only_its_platforms_format(project):
    files = [name for name in zipfile.ZipFile(project.pack).namelist() if "/tree.impostor.glb-" in name]
    assert [name.split(".")[-2] for name in files] == ["bptc"]


def test_the_mips_are_trompes_own(stage):
    code = """
        var bytes := FileAccess.get_file_as_bytes(path)
        var file = load("res://addons/trompe/importing/file.gd").new(bytes)
        var maps = load("res://addons/trompe/importing/mips.gd").new(file).build()
        return maps.keys().map(func(map): return [map, Array(maps[map].get_data())])
    """
    maps = dict(stage.run(code, path=TREE))
    assert maps.keys() >= {"albedo", "normal"}
    for name, texels in maps.items():
        want = np.concatenate([level.ravel() for level in make_mips(baked_tree())[name]])
        assert np.abs(np.array(texels[: len(want)]) - want).max() <= 1


@pytest.mark.parametrize(("feature", "image_format"), [("bptc", 22), ("astc", 35)])
def test_every_level_is_compressed(stage, project, feature, image_format):
    """Level by level, since Godot cannot decompress every chain of ASTC."""
    code = """
        var image: Image = load(path).maps[map]
        var start := image.get_mipmap_offset(level)
        var bytes := image.get_data().slice(start, image.get_mipmap_offset(level + 1))
        var part := Image.create_from_data(size[1], size[0], false, image.get_format(), bytes)
        part.decompress()
        return [image.get_format(), Array(part.get_data())]
    """
    (path,) = project.folder.glob(f".godot/imported/tree.impostor.glb-*.{feature}.res")
    for name in ("albedo", "normal"):
        for level, want in enumerate(make_mips(baked_tree())[name][:3]):
            found, texels = stage.run(code, path=str(path), map=name, level=level, size=want.shape)
            assert found == image_format
            assert np.abs(np.reshape(texels, want.shape) - want).mean() < 12


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.impostor.glb")), ids=lambda path: path.name)
def test_released_files_draw_as_in_python(stage, path):
    impostor = tp.load_impostor(path)
    plant(stage, f"res://released/{path.name}", quality=FAST, sway=0)
    lens = lens_on(impostor, elevation=0, azimuth=0)
    got, want = stage.picture(SIZE, lens), in_python(tp.Scatter(impostor, ORIGIN), lens)
    assert overlap(got, want) > 0.75
    assert brightness(got) == pytest.approx(brightness(want), rel=0.12)
    constants = stage.run("return stage.kept.scatter.impostor.constants")
    for name in ("edge", "softness", "reversal", "leafiness"):
        assert constants[f"atlas_{name}"] == pytest.approx(getattr(impostor.statistics, name), abs=0.06)


# Drawing


@pytest.mark.parametrize(("quality", "error"), [(HIGH, 0.012), (FAST, 0.035)])
def test_cards_match_the_python_renderer(each_stage, quality, error):
    plant(each_stage, TREE, yaw=70, quality=quality)
    for azimuth, elevation in [(30, 15), (200, 60), (100, -50)][: 3 if quality == HIGH else 2]:
        lens = lens_on(baked_tree(), azimuth, elevation)
        got = each_stage.picture(SIZE, lens)
        want = in_python(tp.Scatter(baked_tree(), ORIGIN, yaw=70), lens, quality=quality)
        assert coverage(got) == pytest.approx(coverage(want), rel=0.05)
        assert brightness(got) == pytest.approx(brightness(want), rel=0.1)
        assert difference(got, want, blur=4) < error
    is_soft = (got[..., 3] > 0.05) & (got[..., 3] < 0.95)
    assert is_soft.any() == (quality == HIGH)


def test_cards_cast_and_receive_shadows_and_fade_in_fog(each_stage):
    code = """
        stage.sun.shadow_enabled = true
        stage.shine_from([0, 1, 1])
        stage.kept.ground = stage.add(MeshInstance3D.new(), {mesh = PlaneMesh.new(), scale = Vector3.ONE * 8})
    """
    each_stage.run(code)
    above = {"position": (9, 14, -2), "target": (0, 0, -2), "fov": 35, "near": 1, "far": 40}
    bare = each_stage.picture(SIZE, above)
    shadows = []
    for properties in ({}, {"quality": FAST}, {"near": NEAR_TREE, "switch_size": 1}):
        plant(each_stage, TREE, **properties)
        shadows.append((bare - each_stage.picture(SIZE))[:, 40:, 0].sum())
        each_stage.run("stage.kept.scatter.free()")
    assert shadows[2] > 5
    assert shadows[:2] == pytest.approx([shadows[2]] * 2, rel=0.25)

    plant(each_stage, TREE)
    each_stage.run("stage.kept.ground.hide()")
    sunny = brightness(each_stage.picture(SIZE, lens_on(baked_tree())))
    each_stage.run(
        "stage.add(MeshInstance3D.new(), {mesh = BoxMesh.new(), position = Vector3(0, 14, 12)}).scale *= 9"
    )
    assert brightness(each_stage.picture(SIZE)) < 0.75 * sunny

    each_stage.run("stage.environment.fog_enabled = true\nstage.environment.fog_density = 1.0")
    assert mean_color(each_stage.picture(SIZE))[2] > 0.25


def test_near_meshes_take_over_without_a_gap_or_a_jump(each_stage):
    lens = lens_on(baked_tree())
    each_stage.run("stage.kept.own = stage.add(stage.resource(path).instantiate())", path=NEAR_TREE)
    own = each_stage.picture(SIZE, lens)
    each_stage.run("stage.kept.own.free()")
    plant(each_stage, TREE, near=NEAR_TREE)
    size = SIZE[1] / (6 * np.tan(np.radians(11)))
    pictures = []
    for switch_size in (size / 1.2, size / 1.07, size * 1.01):
        each_stage.run("stage.kept.scatter.switch_size = size", size=switch_size)
        pictures.append(each_stage.picture(SIZE))
    mesh, both, card = pictures
    assert (
        difference(mesh, own, blur=1) < 0.002 < difference(both, own, blur=1) < difference(card, own, blur=1)
    )
    assert [coverage(both), coverage(card)] == pytest.approx([coverage(own)] * 2, rel=0.06)
    assert brightness(card) == pytest.approx(brightness(own), rel=0.06)


def test_the_material_works_on_a_users_own_multimesh(each_stage):
    code = """
        var material := TrompeMaterial.new()
        material.impostor = load(impostor)
        var multimesh := MultiMesh.new()
        multimesh.transform_format = MultiMesh.TRANSFORM_3D
        multimesh.use_custom_data = is_quad
        multimesh.mesh = QuadMesh.new() if is_quad else TrompeMesh.new()
        multimesh.mesh.material = material
        multimesh.instance_count = 1
        multimesh.set_instance_transform(0, Transform3D(Basis(Vector3.UP, 1.0), Vector3.ZERO))
        if is_quad: multimesh.set_instance_custom_data(0, Color(0, 0, 0, 0))
        stage.add(MultiMeshInstance3D.new(), {multimesh = multimesh})
    """
    plant(each_stage, TREE, yaw=np.degrees(1))
    want = each_stage.picture(SIZE, lens_on(baked_tree()))
    for is_quad in (False, True):
        each_stage.run("stage.reset()")
        each_stage.run(code, impostor=TREE, is_quad=is_quad)
        assert difference(each_stage.picture(SIZE), want) < 0.003


def test_a_far_level_takes_its_parents_place_at_a_distance(each_stage):
    code = """
        var model: Node = stage.add(stage.resource(near).instantiate())
        stage.kept.far = stage.add(TrompeFarLevel.new(), {impostor = impostor, sway = 1.0}, model)
        await stage.process_frame
        stage.kept.far.refresh()
        return stage.kept.far.visibility_range_begin
    """
    impostor = baked_tree()
    each_stage.picture(SIZE, lens_on(impostor))
    radii = each_stage.run(code, near=NEAR_TREE, impostor=TREE) / impostor.radius
    assert radii == pytest.approx(SIZE[1] / (impostor.switch_size * np.tan(np.radians(11))), rel=0.01)
    near, far = (each_stage.picture(SIZE, lens_on(impostor, radii=radii * share)) for share in (0.99, 1.01))
    assert overlap(near, far) > 0.7
    assert set(np.unique(near[..., 3])) == {0, 1}
    assert len(np.unique(far[..., 3])) > 9
    each_stage.run("stage.kept.far.free()")
    assert set(np.unique(each_stage.picture(SIZE)[..., 3])) == {0, 1}


# Editing


def test_edits_give_the_picture_of_a_fresh_scatter(each_stage):
    spots = field(600)
    lens = {"position": (0, 30, 60), "target": (0, 0, 10), "fov": 50, "near": 1, "far": 300}
    plant(each_stage, TREE, spots[:400], near=NEAR_TREE, switch_size=6, quality=FAST, thinning=False)
    before = each_stage.picture(SIZE, lens)
    code = """
        for id in 100: stage.kept.scatter.remove(id)
        for id in range(100, 200):
            stage.kept.scatter.update(id, Transform3D(Basis(), stage.vector(spots[300 + id])))
        for at in range(500, 600): stage.kept.scatter.add(Transform3D(Basis(), stage.vector(spots[at])))
        return stage.kept.scatter.count
    """
    assert each_stage.run(code, spots=spots) == 400
    edited = each_stage.picture(SIZE)
    assert each_stage.run("return stage.kept.scatter.get_drawn()")["meshes"] > 0
    each_stage.run("stage.reset()")
    plant(each_stage, TREE, spots[200:], near=NEAR_TREE, switch_size=6, quality=FAST, thinning=False)
    assert difference(each_stage.picture(SIZE), edited) < 0.001 < 0.02 < difference(before, edited)


def test_a_removed_id_stays_unknown_and_bad_input_is_named(stage):
    plant(stage, TREE)
    code = "stage.kept.scatter.remove(0)\nreturn stage.kept.scatter.add(Transform3D())"
    assert stage.run(code) != 0
    for call, cause in {
        "update(0, Transform3D())": "no instance has the id 0",
        "add(Transform3D(Basis(), Vector3(NAN, 0, 0)))": "must be finite",
        "add_buffer([1.0, 2.0])": "20 numbers",
        'play(1 << 32, "Walk")': 'no clip "Walk"',
    }.items():
        assert cause in stage.attempt(f"stage.kept.scatter.{call}")[1]
    assert stage.run("return stage.kept.scatter.count") == 1
    plant(stage, TREE, [(np.nan, 0, 0)])
    assert (
        "instance 0 is left out"
        in stage.attempt("await stage.frame_times([8, 8], [lens])", lens=lens_on(baked_tree()))[1]
    )


def test_a_saved_scene_keeps_the_instances_and_no_textures(stage, tmp_path):
    plant(stage, TREE, field(5), near=NEAR_TREE)
    code = """
        stage.kept.scatter.remove(2)
        stage.kept.scatter.set_tint(1, Color.RED)
        var card := TrompeMesh.new()
        card.material = TrompeMaterial.new()
        card.material.impostor = load(impostor)
        stage.add(MeshInstance3D.new(), {mesh = card})
        var holder: Node = stage.add(Node3D.new(), {position = Vector3.RIGHT})
        stage.add(TrompeFarLevel.new(), {impostor = impostor}, holder).owner = stage.things
    """
    stage.run(code, impostor=TREE)
    before = stage.picture(SIZE, lens_on(baked_tree(), radii=12))
    code = """
        for node in stage.things.get_children(): node.owner = stage.things
        var scene := PackedScene.new()
        scene.pack(stage.things)
        ResourceSaver.save(scene, path)
        stage.reset()
        return Array(stage.add(stage.resource(path).instantiate()).get_child(0).get_ids())
    """
    assert stage.run(code, path=str(tmp_path / "saved.tscn")) == [0, 1, 3, 4]
    assert difference(stage.picture(SIZE), before) < 1e-4
    assert (tmp_path / "saved.tscn").stat().st_size < 3000


def test_a_large_forest_is_culled_and_thinned_and_keeps_its_coverage(stage):
    size, spots = (96, 54), field(20_000, spacing=2.0)
    lens = {"position": (0, 12, 0), "target": (0, 0, -90), "fov": 30, "near": 1, "far": 1000}
    plant(stage, TREE, spots, quality=FAST)
    got = stage.picture(size, lens)
    cards = stage.run("return stage.kept.scatter.get_drawn()")["cards"]
    assert stage.run("return stage.viewport.get_render_info(0, 1)") / 2 < cards / 2 < 0.35 * len(spots)
    assert coverage(got) == pytest.approx(
        coverage(in_python(tp.Scatter(baked_tree(), spots), lens, size)), rel=0.05
    )


def test_an_orthographic_camera_and_a_moved_node(stage):
    lens = {"position": (25, 4, 9), "target": (20, 2, 0), "height": 6, "near": 1, "far": 40}
    camera = tp.Camera.orthographic(lens["position"], lens["target"], height=6, far=40)
    want = draw(tp.Scatter(baked_toy(), [(20, 0, 0)], yaw=90, scale=2), camera, **STAGE_LIGHTS)
    plant(stage, TOY, [(0, 0, 10)], near=NEAR_TOY, quality=FAST)
    stage.run("stage.kept.scatter.basis = Basis(Vector3.UP, PI / 2) * 2.0")
    for switch_size, meshes in ((20, 1), (200, 0)):
        stage.run("stage.kept.scatter.switch_size = size", size=switch_size)
        assert overlap(stage.picture(SIZE, lens), want) > 0.8
        assert stage.run("return stage.kept.scatter.get_drawn()")["meshes"] == meshes


def test_each_level_of_a_model_is_drawn_at_its_own_sizes(stage):
    """They are a red box and a green ball. The camera creeps, so some frames use the last one's batches."""
    code = """
        var model := Node3D.new()
        for level in [[BoxMesh.new(), Color.RED, 200.0], [SphereMesh.new(), Color.GREEN, 20.0]]:
            level[0].material = StandardMaterial3D.new()
            level[0].material.albedo_color = level[1]
            var part: Node = stage.add(MeshInstance3D.new(), {mesh = level[0]}, model)
            part.position = stage.vector(centre)
            part.set_meta("extras", {minSize = level[2]})
            part.owner = model
        var scene := PackedScene.new()
        scene.pack(model)
        model.free()
        stage.kept.scatter.near = scene
    """
    plant(stage, TREE, quality=FAST, switch_size=20)
    stage.run(code, centre=baked_tree().centre)
    for size in np.geomspace(160, 260, 25):
        lens = lens_on(baked_tree(), radii=SIZE[1] / (size * np.tan(np.radians(11))))
        red, green, _, alpha = stage.picture(SIZE, lens)[24:40, 24:40].mean(axis=(0, 1))
        assert alpha == 1
        assert 200 < size < 230 or (red > green) == (size > 200)


def test_too_many_near_instances_stay_cards(stage):
    plant(stage, TREE, field(300), quality=FAST)
    lens = {"position": (0, 30, 40), "target": (0, 0, 0), "fov": 50, "near": 1, "far": 300}
    cards = stage.picture(SIZE, lens)
    stage.run("stage.kept.scatter.near = load(path)\nstage.kept.scatter.switch_size = 1", path=NEAR_TREE)
    stage.run("stage.kept.scatter.max_near = 50")
    assert coverage(stage.picture(SIZE)) == pytest.approx(coverage(cards), rel=0.05)
    assert stage.run("return stage.kept.scatter.get_drawn()")["meshes"] == 50


# Moving


def test_cards_and_meshes_bend_in_the_wind_as_in_python(each_stage):
    spot, velocity, time = np.array([40.0, 0, -7]), (25, 0, 8), 31_557_601.5  # A year on.
    lens = lens_on(baked_tree(), azimuth=0, radii=8)
    lens |= {key: lens[key] + spot for key in ("position", "target")}
    scatter = tp.Scatter(baked_tree(), [spot], yaw=50)
    still, want = (in_python(scatter, lens, time=time, wind=wind) for wind in (None, tp.Wind(velocity)))
    assert centroid(want[..., 3])[0] > centroid(still[..., 3])[0] + 3
    code = "TrompeClock.time = time\nstage.add(TrompeWind.new(), {velocity = stage.vector(velocity)})"
    each_stage.run(code, time=time, velocity=velocity)
    for properties in ({}, {"quality": FAST}, {"near": NEAR_TREE, "switch_size": 1}):
        plant(each_stage, TREE, [spot], yaw=50, **properties)
        got = each_stage.picture(SIZE, lens)
        assert centroid(got[..., 3]) == pytest.approx(centroid(want[..., 3]), abs=1)
        assert overlap(got, want) > 0.65
        each_stage.run("stage.kept.scatter.free()")


def test_each_figure_plays_its_own_clip_near_and_far(each_stage):
    impostor = baked_walker()
    lens = lens_on(impostor, azimuth=90, elevation=0)
    plant(each_stage, WALKER, quality=FAST, near=NEAR_WALKER)
    for clip, start, speed, later, progress in [
        ("Walk", 0.25, 1, 0, 0.25),
        ("Walk", 0.25, 0.5, 0.5, 0.5),
        ("Fall", 0, 1, 0, 0),
        ("Fall", 0, 1, 5, 1),
    ]:
        code = """
            TrompeClock.time = 5000.3
            stage.kept.scatter.play(0, clip, start, speed)
            TrompeClock.time += later
        """
        each_stage.run(code, clip=clip, start=start, speed=speed, later=later)
        want = in_python(tp.Actor(impostor.clip(clip).posed(walker(), progress)), lens)
        for switch_size, least in ((1000, 0.6), (1, 0.8)):
            each_stage.run("stage.kept.scatter.switch_size = size", size=switch_size)
            assert overlap(each_stage.picture(SIZE, lens), want) > least, (clip, progress, switch_size)


def test_the_demo_plants_its_forest_and_obeys_its_panel(stage):
    code = """
        var demo: Node = stage.add(load("res://demo/forest.tscn").instantiate())
        var scatters: Array = demo.get_node("Forest").scatters
        for scatter in scatters: scatter.hide()
        var counts := []
        for stop in [5, 0]:
            demo.find_children("*", "HSlider", true, false)[0].value = stop
            await stage.process_frame
            await stage.process_frame
            counts.append(scatters.reduce(func(total, scatter): return total + scatter.count, 0))
        demo.find_children("*", "CheckButton", true, false)[0].button_pressed = true
        counts.append(scatters.filter(func(scatter): return scatter.show_cards).size())
        demo.free()
        return counts
    """
    assert stage.run(code) == [1400, 100, 3]
