"""A check must find the faults that are planted, and no others."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image
from shapes import ball, box

import trompe as tp
from trompe.impostors.checking import metrics
from trompe.impostors.checking.comparer import band_of, unbaked_viewpoints
from trompe.impostors.checking.flip import flip
from trompe.impostors.grid import ViewGrid
from trompe.models.color import to_linear, to_srgb

QUICK = {"sizes": (64, 32), "directions": 4}


@cache
def tent() -> tp.Model:
    corners = [(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1), (0.3, 2, 0)]
    faces = [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4), (0, 2, 1), (0, 3, 2)]
    return tp.Model.from_arrays(corners, faces, color="#c08040", name="tent")


@cache
def impostor() -> tp.Impostor:
    return tp.bake(tent(), views=61, resolution=48, samples=2)


@cache
def report() -> tp.Report:
    return tp.check(impostor(), tent(), **QUICK)


def square(alpha: float = 1, grey: float = 0.5, side: int = 20) -> np.ndarray:
    picture = np.zeros((96, 96, 4), np.float32)
    picture[30 : 30 + side, 40 : 40 + side] = np.array([grey, grey, grey, 1]) * alpha
    return picture


def test_a_good_bake_scores_well():
    assert list(report()) == [64, 32]
    assert 0 < report().error == max(report()[64].flip, report()[32].flip) < 0.12
    assert report().coverage[64] == pytest.approx(1, abs=0.05)
    assert report().brightness[64] == pytest.approx(1, abs=0.06)


def test_a_darkened_impostor_is_found_out():
    albedo = impostor().maps["albedo"].copy()
    albedo[..., :3] = np.rint(255 * to_srgb(to_linear(albedo[..., :3] / 255) / 2))
    dark = tp.check(replace(impostor(), maps={**impostor().maps, "albedo": albedo}), tent(), **QUICK)
    assert dark[64].brightness == pytest.approx(0.5, abs=0.06)
    assert dark[64].coverage == pytest.approx(report()[64].coverage)
    assert dark[64].worst_view > 0.45
    assert dark.error > 1.5 * report().error


def test_baked_light_is_judged_under_its_own_sun():
    sun = tp.Sun((-5, 2, -5), intensity=1)
    default, other = (
        tp.bake(tent(), views=61, resolution=48, bake_lighting=True, sun=s) for s in (None, sun)
    )
    assert tp.check(default, tent(), **QUICK)[64].worst_view < 0.12
    assert tp.check(other, tent(), sun=sun, **QUICK)[64].worst_view < 0.12
    assert tp.check(other, tent(), **QUICK)[64].worst_view > 0.3


def test_scores_follow_their_definitions():
    pairs = [metrics.compare(square(), square(alpha=0.5, grey=0.25)), metrics.compare(square(), square())]
    score = metrics.score(pairs)
    assert (score.coverage, score.brightness, score.worst_view) == pytest.approx((0.75, 5 / 6, 0.5))
    whole = [flip(*(metrics.over(p, back) for p in pairs[0][:2])) for back in (metrics.SKY, metrics.FOLIAGE)]
    assert score.flip == pytest.approx(np.mean(whole, axis=0)[30:50, 40:60].mean() / 2, rel=1e-4)


def test_empty_edge_on_and_black_views_give_no_nan():
    black, nothing = square(grey=0), square(alpha=0)
    views = [(black, black), (nothing, nothing), (square(grey=0, side=1), nothing), (nothing, black / 100)]
    score = metrics.score([metrics.compare(*view) for view in views])
    assert 0 < score.flip < 1
    assert (score.coverage, score.brightness, score.worst_view) == pytest.approx((1, 1, 0), abs=0.01)


def test_a_one_sided_sheet_is_judged_where_it_shows():
    sheet = tp.Model.from_arrays([(-1, 0, 0), (1, 0, 0), (0, 2, 0)])
    result = tp.check(tp.bake(sheet, views=25, resolution=32), sheet, **QUICK)
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.sheet.shape[2] == 4
    turned = tp.Model.from_arrays([(1, 0, 0), (-1, 0, 0), (0, 2, 0)])
    with pytest.raises(tp.TrompeError, match="nothing of the model shows"):
        tp.check(tp.bake(turned, views=25, resolution=32), turned, sizes=32, directions=1)


@pytest.mark.parametrize(
    "grid",
    [
        ViewGrid.densest("hemisphere", 145),
        ViewGrid.densest("hemisphere", 60, (5, 20)),
        ViewGrid.densest("sphere", 18),
        ViewGrid.densest("ring", 8),
    ],
)
def test_viewpoints_keep_within_the_band_and_away_from_baked_views(grid):
    low, high = band_of(grid)
    viewpoints = unbaked_viewpoints(grid, 40, (low, high))
    elevations = [viewpoint.elevation for viewpoint in viewpoints]
    assert low <= min(elevations) < low + (high - low) / 4 < high - (high - low) / 4 < max(elevations) <= high
    nearest = (np.array([viewpoint.direction for viewpoint in viewpoints]) @ grid.axes[:, 2].T).max()
    assert np.degrees(np.arccos(nearest)) > 0.24 * grid.spacing


def test_the_report_prints_and_saves(tmp_path):
    assert json.loads(json.dumps(report().to_dict()))["sizes"]["32"]["flip"] == report().flip[32]
    assert f"32 px  {report()[32].flip:.3f}" in str(report())
    report().save_sheet(tmp_path / "sheet.png")
    np.testing.assert_array_equal(Image.open(tmp_path / "sheet.png"), report().sheet)
    red, green, blue, _ = np.moveaxis(report().sheet.astype(int), 2, 0)
    tent_rows = ((red > green + 20) & (green > blue + 20) & (red < 200)).any(axis=1)
    assert (np.diff(tent_rows.astype(int)) == 1).sum() >= 4


def test_progress_counts_every_picture():
    calls = []
    tp.check(impostor(), tent(), progress=lambda *call: calls.append(call), **QUICK)
    assert calls == [(done, 8) for done in range(1, 9)]


@pytest.mark.parametrize("matrix", [np.diag([2, 2, 2, 1]), np.eye(4)[[0, 2, 1, 3]]])
def test_another_scale_or_up_is_refused(matrix):
    with pytest.raises(tp.TrompeError, match=r"not the model of the impostor 'tent'.*same up and scale"):
        tp.check(impostor(), tent().transformed(matrix))


@pytest.mark.parametrize(
    "bad",
    [{"sizes": ()}, {"sizes": (4,)}, {"sizes": "big"}, {"directions": 0}, {"quality": "best"}, {"sun": 1}],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(tp.TrompeError, match=f"^{next(iter(bad))} must"):
        tp.check(impostor(), tent(), **bad)


def test_a_thin_model_that_is_missing_does_not_pass():
    post = tp.Model.merged([box((0.02, 3, 0.02)), box((1, 0.02, 0.02), (1, 3, 0))])
    card = tp.bake(post, views=25, resolution=32)
    empty = tp.check(
        replace(card, maps={name: 0 * atlas for name, atlas in card.maps.items()}), post, **QUICK
    )
    assert max(empty.flip.values()) < 0.15
    assert empty.error == pytest.approx(0.95)


@pytest.mark.parametrize("bake_lighting", [False, True])
def test_metal_is_baked_and_judged_under_a_sky_that_it_reflects(bake_lighting):
    steel = ball(color="silver", metallic=1, roughness=0.3)
    result = tp.check(tp.bake(steel, views=61, resolution=48, bake_lighting=bake_lighting), steel, **QUICK)
    mesh = np.hsplit(result.worst_picture, 3)[0]
    assert mesh.max(axis=-1).min() > 50
    assert result.error < 0.1
