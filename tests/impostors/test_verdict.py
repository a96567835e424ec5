"""A verdict must name the fault that is planted, though the mean error is low."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageFilter
from shapes import ball, box

import trompe as tp
from trompe.impostors.checking import metrics
from trompe.impostors.checking.verdict import judge

QUICK = {"sizes": (96, 48), "directions": 4, "levels": False}


@cache
def figure(arm: bool = True) -> tp.Model:
    parts = [box((0.6, 2, 0.6), color="tan"), box((2, 0.1, 2), (0, -1, 0), color="tan")]
    return tp.Model.merged(parts + arm * [box((0.7, 0.15, 0.15), (0.6, 0.7, 0), color="tan")])


@cache
def card() -> tp.Impostor:
    return tp.bake(ball(), views=13, resolution=16)


def wall(size: int) -> np.ndarray:
    """A square with a few dark stripes."""
    picture = np.zeros((size, size, 4), np.float32)
    picture[size // 4 : -size // 4, size // 4 : -size // 4] = (0.5, 0.4, 0.3, 1)
    picture[:, :: size // 8, :3] /= 4
    return picture


def verdict(spoil, views=(2,), sizes=(96, 48), switch_size=100):
    def pair(size, view):
        is_spoilt = view in views and size in sizes
        return metrics.compare(wall(size), spoil(wall(size)) if is_spoilt else wall(size))

    pairs = {size: [pair(size, view) for view in range(4)] for size in (192, 96, 48)}
    return judge(replace(card(), switch_size=switch_size), "ABCD", pairs)


def patched(color):
    def spoil(picture):
        middle, side = len(picture) // 2 + 1, len(picture) // 8
        picture[middle : middle + side, middle : middle + side] = color
        return picture

    return spoil


def blurred(picture):
    channels = [Image.fromarray(np.uint8(each * 255)) for each in np.moveaxis(picture, -1, 0)]
    return np.dstack([each.filter(ImageFilter.BoxBlur(1)) for each in channels]) / np.float32(255)


@pytest.mark.parametrize(
    ("spoil", "views", "fault"),
    [
        (patched((0, 0, 0, 0)), [2], "lost"),
        (patched((0.1, 0.1, 0.9, 1)), [2], "torn"),
        (blurred, range(4), "blurred"),
        (lambda picture: picture * np.float32((0.7, 0.7, 0.7, 1)), range(4), "brightness"),
        (lambda picture: picture * np.float32((1.3, 0.7, 0.7, 1)), [2], "view"),
        (lambda picture: picture * np.float32(0.8), range(4), "coverage"),
    ],
)
def test_each_fault_is_named(spoil, views, fault):
    result = verdict(spoil, views)
    [finding] = [each for each in result.findings if each.fault == fault]
    assert result.grade != "good"
    assert result.advice
    assert finding.reason.endswith("from C.") == (len(views) == 1)


def test_a_shift_of_one_pixel_is_neither_a_loss_nor_a_tear():
    faults = {each.fault for each in verdict(lambda picture: np.roll(picture, 1, axis=0), range(4)).findings}
    assert not faults & {"lost", "torn", "blurred"}


def test_a_fault_counts_by_the_size_at_which_the_impostor_is_drawn():
    hole = patched((0, 0, 0, 0))
    assert verdict(hole, sizes=[192]).grade == "good"
    assert verdict(hole, sizes=[192], switch_size=200).grade == "bad"
    early = verdict(hole, sizes=[96], switch_size=60)
    assert (early.grade, early.advice[-1]) == ("doubtful", "draw it no larger than 48 px, where it is good.")
    assert verdict(hole, sizes=[48], switch_size=5).grade == "bad"


def test_a_lost_arm_is_caught_though_the_mean_error_is_low():
    whole, armless = (tp.bake(figure(arm), resolution=80, samples=2) for arm in (True, False))
    assert tp.check(whole, figure(), **QUICK).verdict.grade == "good"
    report = tp.check(armless, figure(), **QUICK)
    assert report.error < 0.08
    assert "lost" in [finding.fault for finding in report.verdict.findings]
    assert report.to_dict()["verdict"]["grade"] == report.verdict.grade != "good"
    assert "A part is missing" in str(report)


def test_the_advice_names_what_is_short():
    few_views, few_texels = (
        " ".join(tp.check(tp.bake(figure(), **options), figure(), **QUICK).verdict.advice)
        for options in ({"views": 13, "resolution": 96}, {"resolution": 16})
    )
    assert ("more than 13 views" in few_views, "resolution" in few_views) == (True, False)
    assert ("views" in few_texels, "higher resolution" in few_texels) == (False, True)
