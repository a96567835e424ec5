"""Calibrated cameras, lists of poses, normals and the legend: what is written leads back to the scene."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scene_files.samples import QUICK

import trompe as tp

K = [[90, 0, 30.5], [0, 70, 41.25], [0, 0, 1]]
POSES = np.array(
    [
        [[1, 0, 0, 0.5], [0, -1, 0, 1.5], [0, 0, -1, 9], [0, 0, 0, 1]],
        [[0, 0, -1, 8], [0, -1, 0, 1], [-1, 0, 0, 0.25], [0, 0, 0, 1]],
        [[0, -1, 0, 0.25], [0, 0, -1, 11], [1, 0, 0, 0], [0, 0, 0, 1]],
    ]
)
POST = '[output]\nsize = [96, 64]\nquality = "fast"\n[[model]]\nmodel = "oak.glb"\n[camera]\n'


def test_each_pose_is_a_frame_whose_maps_reproject_onto_the_post(trompe):
    Path("s.toml").write_text(f"{POST}intrinsics = {K}\nposes = {POSES.tolist()}\n")
    outcome = trompe(
        "render", "s.toml", "-o", "c##.png", "--depth", "d##.npy", "--normals", "n##.npy", "--fps", "7"
    )
    assert outcome.code == 0, outcome.err
    assert len([*Path().glob("c*.png")]) == 3
    for index, (pose, axis, level) in enumerate(zip(POSES, (2, 0, 1), (0.5, 0.5, 4), strict=True)):
        depth, camera = np.load(f"d0{index}.npy"), json.loads(Path(f"d0{index}.json").read_text())["camera"]
        assert_allclose(camera["intrinsics"], K, atol=1e-9)
        assert_allclose(camera["world_from_camera"], pose, atol=1e-9)
        v, u = np.nonzero(np.isfinite(depth))
        points = (pose[:3, :3] @ (np.linalg.solve(K, [u, v, np.ones(len(u))]) * depth[v, u])).T + pose[:3, 3]
        assert_allclose(points[:, axis], level, atol=1e-3)
        assert np.abs(points[:, [0, 2]]).max() < 0.501
        assert_allclose(np.load(f"n0{index}.npy")[v, u], np.eye(3)[[axis] * len(u)], atol=1e-3)


def test_normals_as_a_picture_replace_only_an_earlier_one(trompe):
    Path("s.toml").write_text(f"{POST}position = [0, 2, 9]\n")
    for name in ("n.png", "n.npy") * 2:
        assert trompe("render", "s.toml", "--normals", name).code == 0
    pixels = np.asarray(Image.open("n.png"))
    assert_allclose([pixels[32, 48], pixels[0, 0]], [(127.5, 127.5, 255), (0, 0, 0)], atol=0.5)
    trompe("render", "s.toml", "--normals", "sign.png").assert_refused("not an earlier result")
    trompe("render", "s.toml", "--normals", "n.tif").assert_refused(".npy, .png")


FILES = {
    "poses.npy": lambda path: np.save(path, POSES),
    "kitti.txt": lambda path: np.savetxt(path, POSES[:, :3].reshape(3, 12)),
    "rows.txt": lambda path: np.savetxt(path, POSES.reshape(12, 4), header="camera to world", newline="\r\n"),
    "flat.csv": lambda path: np.savetxt(path, POSES.reshape(3, 16), delimiter=",", encoding="utf-8-sig"),
}


@pytest.mark.parametrize("name", FILES)
def test_poses_are_read_from_files(load, name):
    FILES[name](name)
    file = load(f'{POST}poses = "{name}"')
    assert file.duration * file.fps == pytest.approx(3)
    assert_allclose([file.camera_at(frame / file.fps).pose for frame in (0, 1, 2, 9)], POSES[[0, 1, 2, 2]])


def test_poses_may_be_tables_or_opengls(load):
    file = load(
        f"{POST}target = [0, 2, 0]\n"
        "poses = [{ position = [0, 2, 9] }, { position = [9, 2, 0], fov = 20 }]"
    )
    second = file.camera_at(1 / file.fps)
    assert (second.position.tolist(), second.target.tolist(), second.fov) == ([9, 2, 0], [0, 2, 0], 20)
    file = load(f'{POST}convention = "opengl"\nposes = {(POSES[1] * (1, -1, -1, 1)).tolist()}')
    assert_allclose(file.camera.pose, POSES[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"[camera]\nintrinsics = {K}", r"line 2.*add size"),
        (f"{POST}intrinsics = {K}\nfov = 40", "intrinsics and fov"),
        (f"{POST}intrinsics = [1, 2]", r"line 7.*shape \(3, 3\)"),
        (f"{POST}poses = []", r"shape \(4, 4\)"),
        (f"{POST}poses = {POSES.tolist()}\norbit = 3", "poses and orbit"),
        (f"{POST}poses = {(2 * POSES).tolist()}", "no scale"),
        (f"{POST}poses = [{{ target = [0, 0, 0] }}]", "position is missing"),
        (f'{POST}poses = "sign.png"', "sign.png"),
        (f'{POST}poses = "trees.csv"', "1 rows of 7 numbers"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(tp.TrompeError, match=message):
        load(text, "1 2 3 0 0 0 1\n")


def test_the_legend_has_heights_and_yaws(trompe):
    Path("trees.csv").write_text("x,y,height,yaw\n-6,0,7.3,-40\n6,0,,200\n")
    Path("s.toml").write_text(
        "[output]\nsize = [96, 64]\n[terrain]\nsize = 20\n"
        '[[model]]\nmodel = "pine.glb"\nrotation = 250\nscale = 3\n'
        f'[[scatter]]\nmodel = "oak.glb"\ntable = "trees.csv"\n{QUICK}'
    )
    assert trompe("render", "s.toml", "--ids", "ids.png").code == 0
    found = [(each["height"], each["yaw"]) for each in json.loads(Path("ids.json").read_text())["instances"]]
    assert found == [(None, None), (6, 250), (7.3, 320), (4, 200)]
