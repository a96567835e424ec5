"""Dense meshes are simplified for an animated bake."""

import numpy as np
from models.model_files import Gltf, animate, write

import trompe as tp
from trompe.impostors.baking import stand_ins


def test_a_stand_in_is_far_lighter_and_bakes_a_fold_that_only_the_clip_shows(tmp_path, monkeypatch):
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, 51)] * 2))
    at = np.arange(51 * 51, dtype=np.uint32).reshape(51, 51)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]
    gltf = Gltf(np.float32([x, y, 0 * x]).T.copy()).material(doubleSided=True)
    gltf.primitive["indices"] = gltf.accessor(np.stack([a, b, c, a, c, d], axis=-1).ravel())
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(np.float32([0 * x, -abs(x), 0 * x]).T.copy())}]
    animate(gltf, "Fold", (0, "weights", [0, 1], [0, 1]))
    model = tp.load_model(write(tmp_path / "sheet.glb", gltf.glb()))
    options = {"animations": ["Fold"], "poses": 2, "views": 5, "resolution": 32}

    quick = tp.bake(model, **options)
    assert quick.source_triangles == 5000
    assert stand_ins.StandIns(model, quick.clips).for_cells((32, 32)).triangle_count < 500
    monkeypatch.setattr(stand_ins, "LEAST_TRIANGLES", 10**6)
    whole = tp.bake(model, **options)
    assert np.abs(quick.maps["albedo"][..., 3].astype(int) - whole.maps["albedo"][..., 3]).max() < 64
