"""The search: its strategy on a made-up error whose optimum is known, and its promises on real bakes."""

import math
import re
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

import trompe as tp
from trompe.impostors.baking.candidates import candidates_for
from trompe.impostors.baking.framing import Hull
from trompe.impostors.baking.options import BakeOptions
from trompe.impostors.baking.plan import BakeInput
from trompe.impostors.baking.search import Search


@cache
def tent() -> tp.Model:
    corners = [(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1), (0.3, 2, 0)]
    faces = [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4), (0, 2, 1), (0, 3, 2)]
    return tp.Model.from_arrays(corners, faces, color="#c08040", name="tent")


def source() -> BakeInput:
    return BakeInput(tent(), Hull.of(tent()), None)


def search(options):
    return Search(source(), options).run()


@pytest.fixture
def pretend(monkeypatch):
    """Replaces baking and measuring by a formula: ghosting from few views, and blur from few texels."""
    world = SimpleNamespace(ghosting=0.5, ring_handicap=1.0, bakes=0)
    pattern = tp.bake(tent(), views=13, resolution=8)

    def error(impostor, size=192):
        blur = 3 / math.sqrt(math.prod(impostor.cells.size))
        handicap = world.ring_handicap if impostor.grid.layout == "ring" else 1
        return math.hypot(world.ghosting / math.sqrt(len(impostor.grid)), blur) * handicap * size / 192

    def build_impostor(source, plan, progress):
        world.bakes += 1
        return tp.Impostor(**vars(pattern) | {"grid": plan.grid, "cells": plan.cells})

    monkeypatch.setattr("trompe.impostors.baking.search.build_impostor", build_impostor)
    monkeypatch.setattr(Search, "_error", lambda self, impostor, size: error(impostor, size))
    world.error = error
    return world


@pytest.mark.parametrize("ghosting", [0.1, 0.5, 2])
@pytest.mark.parametrize("budget", [2e5, 4e6])
def test_a_budget_is_spent_as_well_as_by_trying_everything(pretend, ghosting, budget):
    pretend.ghosting, options = ghosting, BakeOptions(budget=budget)
    found = search(options)
    best = min(map(pretend.error, candidates_for(source(), options)[0].within(budget)))
    assert found.nbytes <= budget
    assert pretend.error(found) <= 1.05 * best
    assert pretend.bakes <= 7


@pytest.mark.parametrize("max_error", [0.04, 0.06, 0.1, 0.2])
def test_an_error_is_reached_in_nearly_the_fewest_bytes(pretend, max_error):
    found = search(BakeOptions(max_error=max_error))
    candidates = candidates_for(source(), BakeOptions())[0]
    assert pretend.error(found) <= max_error < min(map(pretend.error, candidates.within(found.nbytes / 1.4)))
    assert pretend.bakes <= 14


@pytest.mark.parametrize(
    ("options", "ring_handicap", "layout"),
    [
        ({}, 0.1, "hemisphere"),
        ({"elevation": (0, 40)}, 0.1, "hemisphere"),
        ({"elevation": (-60, 40)}, 0.1, "sphere"),
        ({"elevation": (-5, 10)}, 0.1, "ring"),
        ({"elevation": (-5, 10)}, 10, "hemisphere"),
        ({"elevation": (-5, 10), "layout": "hemisphere"}, 0.1, "hemisphere"),
        ({"views": 3}, 10, "ring"),
        ({"layout": "ring"}, 10, "ring"),
    ],
)
def test_a_ring_competes_only_where_it_can_serve(pretend, options, ring_handicap, layout):
    pretend.ring_handicap = ring_handicap
    found = search(BakeOptions(budget=5e5, **options))
    assert found.layout == layout
    if layout != "ring" and "elevation" in options:
        assert (found.grid.low, found.grid.high) == options["elevation"]


@pytest.mark.parametrize("goal", [{"budget": 2e6}, {"max_error": 0.15}])
def test_what_is_fixed_stays_fixed(pretend, goal):
    assert search(BakeOptions(views=25, **goal)).views == 25
    assert search(BakeOptions(resolution=(24, 40), **goal)).resolution == (24, 40)


@pytest.mark.parametrize("fixed", [{}, {"views": 41, "resolution": 32}, {"layout": "sphere"}])
def test_too_small_a_budget_names_the_least_that_does(pretend, fixed):
    with pytest.raises(tp.TrompeError, match="fits nothing") as caught:
        tp.bake(tent(), budget=100, **fixed)
    least = int(re.search(r"least is ([\d,]+)", str(caught.value))[1].replace(",", ""))
    assert tp.bake(tent(), budget=least, **fixed).nbytes == least
    with pytest.raises(tp.TrompeError, match="fits nothing"):
        tp.bake(tent(), budget=least - 1, **fixed)


@pytest.mark.parametrize("max_error", [0, 0.05])
def test_an_error_out_of_reach_names_the_best_found(pretend, max_error):
    with pytest.raises(tp.TrompeError, match=r"the best has 0\.1\d\d in \d+ kB .*raise the budget"):
        tp.bake(tent(), budget="300kB", max_error=max_error)


def test_a_real_search_measures_exactly_what_check_does():
    fixed, calls = {"views": 25, "resolution": 32, "samples": 2}, []
    plain = tp.bake(tent(), **fixed)
    error = tp.check(plain, tent()).error
    with pytest.raises(tp.TrompeError, match="no impostor was found"):
        tp.bake(tent(), max_error=error - 1e-6, **fixed)
    found = tp.bake(tent(), max_error=error, progress=lambda *call: calls.append(call), **fixed)
    assert found.switch_size == plain.switch_size
    done, totals = np.transpose(calls)
    assert (np.diff(done) >= 0).all()
    assert (totals == done[-1]).all()
