"""A runtime written from the description's own words, with nothing of trompe, draws the model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pictures import decoded, difference, draw, overlap, towards
from PIL import Image
from shapes import baked, box

import trompe as tp
from trompe.hosts.atlas import export_atlas
from trompe.impostors.grid import ViewGrid

SIDE = 64
TOY = tp.Model.merged(
    [
        box((0.4, 1, 0.3), (5, 1, 0), color="#e0e0e0", unlit=True),
        box((0.2, 0.2, 0.25), (5, 1.6, 0.55), color="#e03030", unlit=True),
        box((0.35, 0.25, 0.2), (5.75, 0.7, 0), color="#3050e0", unlit=True),
    ],
    name="toy",
)


def chosen_views(atlas, toward_eye):
    if atlas["layout"] == "ring":
        turn = np.arctan2(toward_eye[0], toward_eye[2]) / (2 * np.pi) * len(atlas["views"])
        return (int(np.floor(turn)) + np.arange(2)) % len(atlas["views"]), [1 - turn % 1, turn % 1]
    directions = np.array([view["direction"] for view in atlas["views"]])
    weights = np.linalg.inv(directions[atlas["triangles"]].mT) @ toward_eye
    best = weights.min(axis=1).argmax()
    return atlas["triangles"][best], weights[best].clip(0) / weights[best].clip(0).sum()


def draw_as_described(path, camera):
    atlas = json.loads(path.read_text("utf-8"))
    albedo = np.asarray(Image.open(path.parent / atlas["maps"]["albedo"]["file"]))
    assert list(albedo.shape[1::-1]) == atlas["atlasSize"]
    right, up, toward_eye = camera.axes
    steps = ((np.arange(SIDE) + 0.5) / SIDE - 0.5) * camera.height
    card = steps[None, :, None] * right - steps[:, None, None] * up
    picture = np.zeros((SIDE, SIDE, 4))
    for index, weight in zip(*chosen_views(atlas, toward_eye), strict=True):
        view = atlas["views"][index]
        low, high, cell = view["frame"]["min"], view["frame"]["max"], view["cell"]
        points = card - toward_eye * (card @ view["direction"] / (toward_eye @ view["direction"]))[..., None]
        u = ((points @ view["right"] - low[0]) / (high[0] - low[0])).clip(0, 0.999)
        v = ((high[1] - points @ view["up"]) / (high[1] - low[1])).clip(0, 0.999)
        texels = albedo[
            (cell["y"] + v * cell["height"]).astype(int), (cell["x"] + u * cell["width"]).astype(int)
        ]
        picture += weight * texels[..., 3:] / 255 * np.dstack([decoded(texels[..., :3]), np.ones_like(u)])
    return picture


@pytest.mark.parametrize(
    ("layout", "views", "elevation"), [("hemisphere", 85, 33), ("sphere", 146, -40), ("ring", 16, 0)]
)
def test_a_stranger_can_draw_it(layout, views, elevation, tmp_path):
    *_, path = export_atlas(baked(TOY, layout=layout, views=views, resolution=48, samples=1), tmp_path)
    centre = np.array(json.loads(path.read_text("utf-8"))["centre"])
    for azimuth in (25, 130, 290):
        camera = tp.Camera.orthographic(centre + 9 * towards(azimuth, elevation), centre, height=3)
        drawn, mesh = draw_as_described(path, camera), draw(tp.Actor(TOY), camera, size=(SIDE, SIDE))
        assert overlap(drawn, mesh) > 0.8
        assert difference(drawn, mesh) < 0.12


def test_triangles_cover_a_sphere_exactly_once():
    grid = ViewGrid.densest("sphere", 146)
    inverses = np.linalg.inv(grid.axes[:, 2][np.array(grid.triangles)].mT)
    weights = inverses @ np.random.default_rng(0).normal(size=(3, 500))
    assert ((weights > 0).all(axis=1).sum(axis=0) == 1).all()


def test_maps_are_exact_and_any_name_stays_in_the_folder(tmp_path):
    impostor = replace(baked(TOY, layout="ring", views=16, resolution=48, samples=1), name="../참 나무\udcff")
    *images, description = export_atlas(impostor, tmp_path / "out")
    assert sorted(tmp_path.rglob("[!.]*.*")) == sorted([*images, description])
    assert description == tmp_path / "out" / "_참_나무_.impostor.json"
    for image, atlas in zip(images, impostor.maps.values(), strict=True):
        np.testing.assert_array_equal(Image.open(image), atlas)
    with pytest.raises(tp.TrompeError, match="is an input"):
        export_atlas(replace(impostor, sources=(images[-1],)), tmp_path / "out")


def test_an_export_replaces_its_own_files_and_no_others(tmp_path):
    plain = baked(TOY, layout="ring", views=16, resolution=48, samples=1)
    glowing = replace(plain, maps={**plain.maps, "emission": plain.maps["albedo"]})
    neighbours = export_atlas(replace(glowing, name="other"), tmp_path)
    export_atlas(glowing, tmp_path)
    paths = export_atlas(plain, tmp_path)
    assert sorted(tmp_path.glob("[!.]*")) == sorted([*neighbours, *paths])

    paths[0].write_bytes(b"retouched")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(tp.TrompeError, match=r"albedo\.png: export would replace this"):
        export_atlas(glowing, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
