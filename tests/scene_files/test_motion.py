"""Wind and crowds in scene files."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from figures import save_person
from scene_files.samples import QUICK, SLOPE, refusal

import trompe as tp

BAKE = "bake = { views = 13, resolution = 16, poses = 2 }\n"
CROWD = f'{SLOPE}[[scatter]]\nmodel = "fox.glb"\ncount = 200\n{BAKE}'


@pytest.fixture(autouse=True)
def figure(folder):
    save_person(Path("fox.glb"))


def test_wind_and_each_species_share_of_a_range_of_sways(load):
    trees = 'model = { a = "oak.glb", b = "pine.glb" }\ncount = 50\nsway = { from = 1, to = 2 }\n'
    file = load(f"[wind]\nvelocity = [0, 0, 9]\ngustiness = 0.2\n{SLOPE}[[scatter]]\n{trees}{QUICK}")
    assert file.scene.wind == tp.Wind((0, 0, 9), gustiness=0.2)
    sways = np.concatenate([part.drawable.sway for part in file.parts[1:]])
    assert len(set(sways)) == 50
    assert 1 <= sways.min() < sways.max() <= 2
    assert (load("wind = true").scene.wind, load("wind = false").scene.wind) == (tp.Wind(), None)


def test_the_clips_that_are_played_are_baked_and_start_out_of_step(load):
    crowd = (
        load(CROWD + "animation = { Walk = 3, run = 1 }\nspeed = { from = 0.9, to = 1.1 }").parts[1].drawable
    )
    assert set(crowd.impostor.animations) == {"Walk", "Run"}
    assert 130 < Counter(crowd.animation.tolist())["Walk"] < 170
    assert crowd.phase.std() > 0.2 > crowd.speed.std() > 0
    # On a slope, a tree would have been given roots.
    assert crowd.near.triangle_count == tp.load_model("fox.glb").triangle_count
    crowd.impostor.save("fox.impostor.glb")
    listed = '[[scatter]]\nmodel = "fox.impostor.glb"\npositions = [[0, 0, 0], [1, 0, 0]]\nnear = "fox.glb"\n'
    pair = load(listed + 'animation = ["Run", "Walk"]').parts[0].drawable
    assert (pair.animation.tolist(), pair.phase.tolist()) == (["Run", "Walk"], [0, 0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('animation = "Swim"', "no animation 'Swim'; choose from"),
        ('animation = ["Walk", "Run"]', "shares such as"),
        ("animation = { Walk = 0 }", "gives no clip a share"),
        ("animation = 3", "must be a clip's name"),
        ("speed = 2", "does nothing without a clip"),
        ("sway = 20", "sway must be from 0 to 10"),
    ],
)
def test_mistakes_are_found_before_any_bake(load, monkeypatch, line, message):
    monkeypatch.delattr("trompe.app.scene_files.assets.bake")
    said = refusal(load, CROWD + line)
    assert message in said
    assert "line 8" in said
