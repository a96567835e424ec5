"""`trompe bake --total-budget`."""

from pathlib import Path

import numpy as np
import pytest
from app.command_line import octahedron
from shapes import tree

import trompe as tp
from trompe.app.library.sharing import LARGEST_SHARE, ErrorCurve, share_budget

BAKE = ("bake", "assets", "--views", 25, "--samples", 1, "--no-check", "--compression", "bc7")


def test_shares_are_nearly_the_best_that_there_are():
    curves = [
        ErrorCurve(1e6, error, slope, 1e4) for error, slope in [(0.1, -0.2), (0.04, -0.3), (0.05, -0.1)]
    ]

    def squared_error(shares):
        return sum(
            (each.error * (share / 1e6) ** each.slope) ** 2
            for each, share in zip(curves, shares, strict=True)
        )

    shares = share_budget(6e6, curves)
    assert 5.99e6 < sum(shares) <= 6e6
    best = squared_error(6e6 * np.random.default_rng(0).dirichlet([1, 1, 1], 5000).T).min()
    assert squared_error(shares) < 1.005 * best
    assert share_budget(1e12, curves) == [LARGEST_SHARE] * 3


def test_one_more_model_leaves_most_shares_as_they_were():
    curves = [ErrorCurve(1e6, error, -0.2, 1e5) for error in np.linspace(0.03, 0.12, 41)]
    before, after = share_budget(4e7, curves[:-1]), share_budget(4e7, curves)
    assert np.mean(np.equal(before, after[:-1])) > 0.6


@pytest.mark.usefixtures("no_workers", "few_directions")
def test_a_plain_model_gets_less_than_a_tree_and_a_second_run_does_nothing(trompe):
    tree().save("assets/tree.glb")
    for name in ("gem", "own"):
        octahedron().save(f"assets/{name}.glb")
    Path("assets/own.glb.toml").write_text("[bake]\nresolution = [32, 32]")
    Path("assets/bad.glb").write_text("bad")

    first = trompe(*BAKE, "--total-budget", "400kB")
    sizes = {
        path.name[:3]: tp.load_impostor(path).compressed_nbytes for path in Path().glob("*/*.impostor.glb")
    }
    assert 300_000 < sum(sizes.values()) <= 400_000
    assert sizes["gem"] < 0.7 * sizes["tre"]
    assert tp.load_impostor("assets/own.impostor.glb").resolution == (32, 32)
    assert first.code == 1
    assert "Baked 3 of 4 models; 1 failed" in first.out
    assert "of 400 kB on the GPU" in first.out

    Path("assets/bad.glb").unlink()
    trompe(*BAKE, "--total-budget", "400kB")
    again = trompe(*BAKE, "--total-budget", "400kB").out
    assert "3 up to date" in again
    assert "Trial" not in again
    trompe(*BAKE, "--total-budget", "20kB").assert_refused("too small", "with their own")


@pytest.mark.parametrize(
    ("options", "words"),
    [(("lots",), "--total-budget must be a size"), (("4MB", "--max-error", "0.1"), "so would --max-error")],
)
def test_bad_totals_are_refused_at_once(trompe, options, words):
    trompe("bake", "gem.glb", "--total-budget", *options).assert_refused(words)
