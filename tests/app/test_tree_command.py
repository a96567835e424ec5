"""`trompe tree`."""

from pathlib import Path

import numpy as np

import trompe as tp


def test_the_file_is_the_tree_and_loads_with_no_guesses(trompe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert trompe("tree", "Bush", "--seed", "2", "--no-leaves", "-o", "plants").code == 0
    loaded, grown = tp.load_model("plants/bush-2-bare.glb"), tp.tree("bush", seed=2, leaves=False)
    assert loaded.triangle_count == grown.triangle_count
    assert not loaded.report.notes
    for read, made in zip(loaded.meshes, grown.meshes, strict=True):
        np.testing.assert_allclose(read.positions, made.positions, atol=1e-5)
        np.testing.assert_allclose(read.colors, made.colors, atol=0.005)


def test_it_replaces_only_its_own_trees(trompe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [trompe("tree", "bush").code for _ in range(2)] == [0, 0]
    tp.load_model("bush.glb").transformed(np.diag([2, 2, 2, 1])).save("mine.glb")
    mine = Path("mine.glb").read_bytes()
    trompe("tree", "bush", "-o", "mine.glb").assert_refused("not an earlier result")
    assert Path("mine.glb").read_bytes() == mine
    trompe("tree", "bush", "-o", "bush.obj").assert_refused(".glb")
    trompe("tree", "elm").assert_refused("oak, spruce, pine, birch, bush")
