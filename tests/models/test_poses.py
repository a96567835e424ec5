"""Poses from glTF animations, against three.js's and against formulas."""

import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from corpus import CORPUS, needs_corpus
from models.model_files import TRIANGLE, Gltf, animate, area_vectors, dae, grid, write
from numpy.testing import assert_allclose

import trompe as tp
from trompe.geometry.transforms import compose, normalize

TESTS = Path(__file__).parents[1]
needs_three = pytest.mark.skipif(
    not (shutil.which("node") and (TESTS.parent / "node_modules/three").is_dir()),
    reason="needs Node and three.js; run npm ci",
)
QUARTER_TURN = (0, 0, 0.5**0.5, 0.5**0.5)


def sliding(name="Slide"):
    return animate(Gltf(), name, (0, "translation", [0, 2], [(0, 0, 0), (4, 0, 0)]))


def puppet(interpolation):
    """A skinned sheet with two morph targets, two props that share a morphing mesh, and a still one."""
    rng = np.random.default_rng(0)
    positions, triangles = grid(3)
    weights = rng.dirichlet(np.ones(4), len(positions)).astype(np.float32)
    gltf = Gltf(positions, JOINTS_0=rng.integers(3, size=weights.shape, dtype=np.uint8), WEIGHTS_0=weights)

    def targets(count):
        return [{"POSITION": gltf.accessor(rng.normal(size=(count, 3)).tolist())} for _ in range(2)]

    gltf.primitive |= {"indices": gltf.accessor(triangles.ravel()), "targets": targets(len(positions))}
    # Its first vertex is not used, so trompe numbers the others differently.
    prop = {"attributes": {"POSITION": gltf.accessor([(9, 9, 9), *TRIANGLE])}, "targets": targets(4)}
    prop["indices"] = gltf.accessor(np.uint32([1, 2, 3]))
    gltf.json["meshes"].append({"primitives": [prop], "weights": [0.5, 0.25]})
    gltf.node |= {"skin": 0, "translation": [7, 7, 7]}
    gltf.json["nodes"] += [
        {"children": [2], "matrix": compose((1, 2, 3), QUARTER_TURN, (2, 2, 2)).T.ravel().tolist()},
        {"children": [3, 4], "translation": [0, 1, 0]},
        {"children": [5], "scale": [1, 2, 1]},
        {"mesh": 1, "scale": [-1, 1, 1]},
        {"mesh": 1},
        {"mesh": 1, "translation": [5, 0, 0], "weights": [1, 0]},
    ]
    gltf.json["scenes"][0]["nodes"] += [1, 6]
    binds = compose(rng.normal(size=(3, 3)), rng.normal(size=(3, 4))).mT.astype(np.float32)
    gltf.json["skins"] = [{"joints": [3, 1, 2], "inverseBindMatrices": gltf.accessor(binds)}]
    times, rows = [0.25, 0.5, 1.25, 2.0], 12 if interpolation == "CUBICSPLINE" else 4
    tracks = [
        (2, "rotation", normalize(rng.normal(size=(rows, 4)))),
        (2, "translation", rng.normal(size=(rows, 3))),
        (3, "scale", rng.uniform(0.5, 2, (rows, 3))),
        (3, "rotation", normalize(rng.normal(size=(rows, 4)))),
        (0, "weights", rng.random(2 * rows)),
        (5, "weights", rng.random(2 * rows)),
    ]
    return animate(
        gltf, "Dance", *((*track[:2], times, track[2].tolist(), interpolation) for track in tracks)
    )


def assert_posed_as_in_three(path, shares):
    model = tp.load_model(path)
    clips = list(model.animations.items())
    moments = [(index, share * seconds) for index, (_, seconds) in enumerate(clips) for share in shares]
    command = ["node", TESTS / "three_poses.mjs", path, json.dumps(moments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    directions = normalize(np.random.default_rng(0).normal(size=(8, 3))).T
    for (clip, time), theirs in zip(moments, json.loads(done.stdout), strict=True):
        meshes = model.posed(clips[clip][0], time).meshes
        ours = np.concatenate([mesh.positions[mesh.indices.ravel()] for mesh in meshes])
        # The two order their triangles differently.
        found, expected = (np.sort(corners @ directions, axis=0) for corners in (ours, np.array(theirs)))
        assert_allclose(found, expected, atol=1e-4 * np.ptp(ours), err_msg=f"{clips[clip][0]} at {time}")


@needs_three
@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_skins_morphs_and_nodes_are_posed_as_in_three(tmp_path, interpolation):
    assert_posed_as_in_three(puppet(interpolation).save(tmp_path), (0, 0.2, 0.25, 0.4, 0.9, 1, 3))


@needs_three
@needs_corpus
@pytest.mark.parametrize(
    "name", ["Fox.glb", "kaykit_knight.glb", "quaternius_shark.glb", "kenney_character/character.glb"]
)
def test_real_characters_are_posed_as_in_three(name):
    assert_posed_as_in_three(CORPUS / "data/animated" / name, (0.23, 0.71))


def test_normals_and_tangents_turn_with_the_pose(tmp_path):
    gltf = Gltf(NORMAL=[(0, 0, 1)] * 3, TANGENT=[(1, 0, 0, -1)] * 3, TEXCOORD_0=TRIANGLE[:, :2].copy())
    gltf.material(np.full((1, 1, 3), (128, 128, 255), np.uint8), normalTexture={"index": 0})
    turn = (0, "rotation", [0, 1], [(0, 0, 0, 1), (0, 1, 0, 0)])
    shrink = (0, "scale", [0, 1], [(1, 1, 1), (0, 0, 0)])
    model = animate(gltf, "Turn", turn, shrink).load(tmp_path)
    (mesh,) = model.posed("Turn", 0.5).meshes
    assert_allclose(mesh.normals, np.tile(normalize(area_vectors(mesh)), (3, 1)), atol=1e-6)
    assert_allclose(mesh.tangents, [(0, 0, -1, -1)] * 3, atol=1e-6)
    # Scaled to nothing, it still has every attribute, so that poses can be interpolated.
    (gone,) = model.posed("Turn", 1).meshes
    assert (gone.positions == 0).all()
    assert_allclose(np.linalg.norm(gone.normals, axis=1), 1)
    assert gone.material is mesh.material
    assert gone.indices is mesh.indices


def test_a_pose_follows_the_options_and_later_transforms(tmp_path):
    gltf = sliding()
    still = gltf.load(tmp_path, animation="slide", time=0.5, up="x", scale=10)
    assert_allclose(still.bounds, [(-10, 10, 0), (0, 20, 0)])
    moved = pickle.loads(pickle.dumps(still)).transformed(compose((0, 0, 3)))
    assert moved.animations == {"Slide": 2}
    assert_allclose(moved.posed("Slide", 99).bounds, [(-10, 40, 3), (0, 50, 3)])
    with pytest.raises(tp.TrompeError, match="several copies"):
        still.transformed(compose([(0, 0, 0), (1, 0, 0)])).posed("Slide")


def test_a_settings_file_gives_a_pose(tmp_path):
    gltf = animate(sliding(), "Rise", (0, "translation", [0, 1], [(0, 3, 0), (0, 4, 0)]))
    write(tmp_path / "thing.glb.toml", 'animation = "Slide"\ntime = 1')
    assert gltf.load(tmp_path).bounds[0].tolist() == [2, 0, 0]
    assert gltf.load(tmp_path, time=2).bounds[0].tolist() == [4, 0, 0]
    assert gltf.load(tmp_path, animation="Rise").bounds[0].tolist() == [0, 3, 0]


def test_gpu_instances_and_pointers_move_too(tmp_path):
    gltf = sliding()
    places = {"TRANSLATION": gltf.accessor([(0, 0, 0), (0, 0, 5)])}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": places}}
    (clip,) = gltf.json["animations"]
    clip["channels"] = [
        {
            "sampler": 0,
            "target": {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": to}}},
        }
        for to in ("/nodes/0/translation", "/materials/0/emissiveFactor")
    ]
    assert gltf.load(tmp_path, animation="Slide", time=1).bounds.tolist() == [[2, 0, 0], [3, 1, 5]]


def test_clips_are_found_by_name_and_an_unknown_one_lists_them(tmp_path):
    gltf = sliding("Armature|Slide")
    for name in ("Rise", "Rise", None):
        animate(gltf, name, (0, "translation", [1], [(0, 3, 0)]))
    assert gltf.load(tmp_path, animation="slide", time=1).bounds[0, 0] == 2
    with pytest.raises(
        tp.TrompeError, match=r"no animation 'Run'.*Armature\|Slide, Rise, Rise 2, animation 3"
    ):
        gltf.load(tmp_path, animation="Run")
    with pytest.raises(tp.TrompeError, match="name that too, one of Armature"):
        gltf.load(tmp_path, time=1)
    with pytest.raises(tp.TrompeError, match="it has none"):
        Gltf().load(tmp_path, animation="Run")


@pytest.mark.parametrize(
    ("track", "cause"),
    [
        ((0, "translation", [0, 1], [(0, 0, 0)] * 3), "3 values for 2 times"),
        ((0, "translation", [1, 0], [(0, 0, 0)] * 2), "not in order"),
        ((0, "translation", [0, 1], [(0, np.nan, 0)] * 2), "NaN"),
        ((0, "rotation", [0, 1], [(0, 0, 0)] * 2), "VEC3"),
        ((7, "scale", [0, 1], [(1, 1, 1)] * 2), "node 7"),
        ((0, "scale", [0, 1], [(1, 1, 1)] * 2, "SMOOTH"), "SMOOTH"),
    ],
)
def test_a_bad_animation_is_an_error_only_when_it_is_played(tmp_path, track, cause):
    model = animate(Gltf(), "Bad", track).load(tmp_path)
    assert model.triangle_count == 1
    with pytest.raises(tp.TrompeError, match=f"cannot be played: .*{cause}"):
        model.posed("Bad")


def test_other_formats_say_to_convert(tmp_path):
    clip = '<library_animation_clips><animation_clip name="Sway" end="3"/></library_animation_clips>'
    path = write(tmp_path / "a.dae", dae().replace("<scene>", f"{clip}<scene>"))
    with pytest.raises(tp.TrompeError, match="convert it to glTF"):
        tp.load_model(path, textures="", animation="Sway")
