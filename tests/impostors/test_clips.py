"""Baking clips: their loops, their root motion, their share of the budget, and their file."""

import json
from dataclasses import replace

import numpy as np
import pytest
from figures import baked_walker, walker
from msgspec.structs import replace as replace_field
from numpy.testing import assert_allclose
from PIL import Image

import trompe as tp
from trompe.app.commands.view import comparison
from trompe.app.demos.crowd.people import KEYS, keyed, person, stride
from trompe.app.outputs import is_signed
from trompe.hosts.atlas import export_atlas
from trompe.impostors.baking.motion import measure_motions, share_poses
from trompe.impostors.baking.options import BakeOptions
from trompe.impostors.clips import Clip
from trompe.models.glb import split_glb

TINY = {"views": 6, "resolution": (16, 16), "samples": 1}


def motions(model, **options):
    return measure_motions(model, BakeOptions(animations=("*",), **options))


def test_a_walk_loops_on_the_spot_and_a_fall_plays_once_where_it_is():
    walk, fall = baked_walker().clips
    assert walk == Clip("Walk", 1.0, 0, 8, True, (0, 0, 1.25))
    assert fall == Clip("Fall", 0.8, 8, 4, False, (0, 0, 0))
    assert_allclose(walk.posed(walker(), 0.999).bounds, walk.posed(walker(), 0).bounds, atol=0.01)
    moved = walk.posed(walker(), 0.6).bounds + np.multiply(walk.velocity, 0.6)
    assert_allclose(moved, walker().posed("Walk", 0.6).bounds, atol=1e-9)


def test_loops_and_travel_of_awkward_clips():
    walk = stride(1, 2, 0)
    clips = {
        "last frame dropped": walk._replace(seconds=1 - 1 / 30),
        "on the spot, last frame dropped": stride(1, 0, 0)._replace(seconds=1 - 1 / 30),
        "dive": keyed(1, (0, 0, 5 * KEYS), {"hips": (90 * KEYS, 0, 0)}),
        "one key": walk._replace(seconds=0),
    }
    dropped, standing, dive, pose = motions(person(animations=clips))
    assert (dropped.clip.loops, standing.clip.loops, dive.clip.loops) == (True, True, False)
    assert_allclose(dropped.clip.velocity, (0, 0, 2), atol=0.05)
    assert standing.clip.speed == 0
    # The feet end 0.93 m behind the hips.
    assert_allclose(dive.clip.velocity, (0, 0, 4), atol=0.2)
    assert pose.useful_poses == (1, 1)


def test_a_clip_that_moves_more_gets_more_poses():
    nod = keyed(1, (0, 0, 0), {"chest": (3 * np.sin(2 * np.pi * KEYS), 0, 0)})
    model = person(animations={"Run": stride(1, 3, 1), "Nod": nod, "Walk": stride(1, 1, 0)})
    run, nod, walk = (clip.count for clip in share_poses(motions(model), 40))
    assert run > walk > 2 * nod
    assert run + nod + walk == 40
    fixed = share_poses(motions(model, poses={"nod": 30}, loop={"W*": False}), 40)
    assert [(clip.first, clip.loops) for clip in fixed] == [(0, True), (6, True), (36, False)]


@pytest.mark.parametrize(
    ("name", "progress", "pose"), [("Walk", 0.97, 0), ("Walk", -0.7, 2), ("Fall", 2, 11)]
)
def test_a_poses_cells_are_a_still_bake_of_that_moment(name, progress, pose):
    crowd = baked_walker()
    clip = crowd.clip(name)
    assert clip.pose_at(progress) == pose
    model = clip.posed(walker(), clip.progresses[pose - clip.first])
    still, own = tp.bake(model, views=13, resolution=(24, 32)), slice(13 * pose, 13 * pose + 13)
    expected, found = (each.cells.split(each.maps["albedo"][..., 3]) for each in (still, crowd))
    assert np.abs(found[own].astype(int) - expected).mean() < 0.5
    shift = still.grid.axes @ (still.centre - crowd.centre)
    assert_allclose(crowd.frames[own], still.frames + shift[:, None], atol=1e-5)
    assert np.linalg.norm(model.meshes[0].positions - crowd.centre, axis=1).max() <= crowd.radius + 1e-6


def test_the_search_spends_the_budget_and_keeps_what_is_fixed():
    steps = []
    free = tp.bake(walker(), animations="Walk", budget="400kB", progress=lambda *step: steps.append(step))
    assert free.nbytes <= 400_000 < free.nbytes * (1 + 1 / free.clips[0].count)  # No room for one more pose.
    assert free.poses > 2
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]
    filled = tp.bake(walker(), animations="*", budget="200kB", poses={"Fall": 3}, **TINY)
    assert (filled.views, filled.resolution, filled.clip("Fall").count) == (len(filled.grid), (16, 16), 3)
    assert 170_000 < filled.nbytes <= 200_000


def test_clips_are_saved_as_version_2_and_stills_as_version_1(tmp_path):
    path, crowd = tmp_path / "a.glb", baked_walker()
    for impostor, version in ((tp.bake(walker(), **TINY), 1), (crowd, 2)):
        impostor.save(path)
        stated = json.loads(split_glb(path.read_bytes(), "it")[0])["extensions"]["TROMPE_impostor"]
        assert (stated["version"], "clips" in stated) == (version, version == 2)
    read = tp.load_impostor(path)
    assert (read.clips, read.cells, read.animations) == (crowd.clips, crowd.cells, {"Walk": 1, "Fall": 0.8})
    assert (read.outlines == crowd.outlines).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"first": 7}, "starts at pose 7"),
        ({"name": "Walk"}, "same name"),
        ({"count": 5}, "frames hold"),
        ({"count": 16_000}, "past the limit"),
    ],
)
def test_a_file_whose_clips_disagree_is_refused(tmp_path, change, cause):
    walk, fall = baked_walker().clips
    replace(baked_walker(), clips=(walk, replace_field(fall, **change))).save(tmp_path / "a.glb")
    with pytest.raises(tp.TrompeError, match=cause):
        tp.load_impostor(tmp_path / "a.glb")


def test_the_plain_atlas_describes_every_pose(tmp_path):
    atlas = json.loads(export_atlas(baked_walker(), tmp_path)[-1].read_text("utf-8"))
    views, (_, fall) = atlas["views"], atlas["clips"]
    level = atlas["viewsPerPose"] - 1
    first, last = (views[pose * atlas["viewsPerPose"] + level] for pose in (fall["first"], 11))
    assert first["direction"] == last["direction"]
    assert first["cell"] != last["cell"]
    heights = [view["frame"]["max"][1] - view["frame"]["min"][1] for view in (first, last)]
    assert heights[0] > 1.7 > 1 > heights[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"animations": ["Walk", "Swim"]}, "no animation 'Swim'; choose from Walk, Fall"),
        ({"animations": "Walk", "loop": {"Fall": True}}, "no animation 'Fall'; choose from Walk"),
        ({"animations": True}, "names of clips"),
        ({"animations": "Walk", "loop": "yes"}, "true or false"),
        ({"animations": "Walk", "poses": 0}, "poses must be"),
        ({"animations": "Walk", "poses": 9000, **TINY}, "16,384 cells"),
        ({"animations": "Walk", "poses": 9000}, "16,384 cells"),
        ({"animations": "Walk", "budget": "1kB"}, "fits nothing"),
        ({"poses": 4}, "name the animations"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        tp.bake(walker(), **options)


def test_check_judges_moments_between_the_poses():
    options = {"animations": "Walk", "views": 41, "resolution": (24, 40), "samples": 2}
    jerky, smooth = (
        tp.check(tp.bake(walker(), poses=poses, **options), walker(), sizes=48, levels=False)
        for poses in (2, 12)
    )
    steps = np.array([each.progress for each in smooth.viewpoints]) * 12
    assert np.abs(steps - np.rint(steps)).min() > 0.01
    assert np.abs(steps - np.rint(steps)).max() > 0.45
    assert jerky.flip[48] > 1.2 * smooth.flip[48]
    assert "s into Walk" in jerky.verdict.findings[0].reason
    assert jerky.verdict.grade == "bad"
    assert smooth.flip[48] < 0.12
    assert_allclose([smooth.coverage[48], smooth.brightness[48]], 1, atol=0.05)


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_the_sheet_moves(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("trompe.impostors.checking.report.FILM_FRAMES", 2)
    report = tp.check(baked_walker(), walker(), sizes=24, directions=1, levels=False)
    assert (len(report.viewpoints), list(report.to_dict()["clips"])) == (12, ["Walk", "Fall"])
    report.save_sheet(path := tmp_path / f"sheet{suffix}")
    assert is_signed(path)
    with Image.open(path) as film:
        first = np.asarray(film.convert("L"), int)
        film.seek(1)
        assert (np.abs(np.asarray(film.convert("L")) - first) > 50).sum() > 1000


def test_check_refuses_a_model_that_moves_otherwise():
    other = person(animations={"Walk": stride(1, 3, 0), "Fall": stride(0.8, 0, 0)})
    with pytest.raises(tp.TrompeError, match="not the model of the impostor"):
        tp.check(baked_walker(), other)


def test_the_viewer_plays_each_clip_on_both_sides():
    content, renderer = comparison(baked_walker(), walker(), "walker"), tp.Renderer((48, 48))
    # Walk takes the first 3 s, and Fall then ends at 3.8 s.
    for time, stands in ((2.5, True), (3.79, False)):
        content.animate(time)
        for pane in content.panes:
            camera = tp.Camera((9, 1, 0), (0, 1, 0), fov=25, layers=pane.layers)
            rows = (renderer.render(content.scene, camera, time).ids[..., 0] >= 0).any(axis=1).sum()
            assert (rows > 17) == stands
