"""Making and reading levels of detail, with no GPU."""

import gc
import weakref
from itertools import pairwise

import numpy as np
import pytest
from models.model_files import area_vectors, write
from shapes import SQUARE, ball, box, cut_out, disc, lattice, leaves, quads

import trompe as tp
from trompe.models.levels.making import levels_of, sphere_of
from trompe.models.levels.pieces import connected_pieces, first_equal
from trompe.models.levels.pruning import Foliage
from trompe.models.levels.simplifying import Simplifier
from trompe.models.levels.trimming import as_triangles, trimmed
from trompe.models.report import ModelReport
from trompe.models.selection import Node, select_nodes


def area(mesh):
    return np.linalg.norm(area_vectors(mesh), axis=1).sum()


def simplified(model, tolerance):
    (mesh,) = model.meshes
    return Simplifier(mesh, mesh.indices, np.ones(len(mesh.positions))).within(tolerance)


def sheet(side, **options):
    at = np.arange(side * side).reshape(side, side)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]
    return tp.Model.from_arrays(lattice(side), np.stack([a, b, c, a, c, d], axis=-1).ravel(), **options)


def test_pieces_are_found_whatever_the_order_of_their_vertices():
    names = np.random.default_rng(0).permutation(200)
    strips = np.array([(i, i + 1, i + 2) for i in [*range(98), *range(100, 198)]])
    pieces = connected_pieces(names[strips], 200)[names]
    assert (pieces[:100] == pieces[0]).all()
    assert (pieces[100:] == 1 - pieces[0]).all()


def test_a_flat_sheet_keeps_only_its_outline():
    model = sheet(20)
    corners = model.meshes[0].positions[simplified(model, 1e-3)]
    assert len(corners) < 12
    heights = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2]
    assert (heights > 0).all()
    assert heights.sum() / 2 == pytest.approx(19 * 19)


def test_a_vertex_with_no_freedom_stays_though_moving_it_would_cost_nothing():
    slant = np.eye(4)
    slant[2, :2] = 0.37, 0.81
    (mesh,) = sheet(20).transformed(slant).meshes
    assert len(Simplifier(mesh, mesh.indices, np.zeros(400)).within(0.1)) == len(mesh.indices)


def test_a_spot_of_vertex_colour_survives_on_a_flat_sheet():
    colors = np.ones((400, 3))
    colors[210] = 0
    assert 210 in simplified(sheet(20, colors=colors), 0.01)


def test_a_simplified_ball_is_closed_and_near_the_sphere():
    model = ball(rings=32)
    positions, triangles = model.meshes[0].positions, simplified(model, 0.01)
    assert len(triangles) < model.triangle_count / 3
    assert np.linalg.norm(positions[triangles].mean(axis=1), axis=1).min() > 0.96
    points = first_equal(positions.round(9))[triangles]
    edges = {(a, b) for triangle in points.tolist() for a, b in pairwise([*triangle, triangle[0]])}
    assert edges == {(b, a) for a, b in edges}


def test_trimming_keeps_every_texel_that_shows():
    rows, columns = np.indices((128, 128))
    mask = np.abs(columns - 64) < rows / 4
    (whole,) = quads(SQUARE + 3 * lattice(3)[:, None], texture=cut_out(mask)).meshes
    mesh = trimmed(whole)
    assert area(mesh) < 0.5 * area(whole)
    corners, texels = mesh.uvs[0][:4], (np.argwhere(mask)[:, ::-1] + 0.5) / 128
    for start, end in pairwise([*corners, corners[0]]):
        assert ((texels - start) @ ((end - start)[::-1] * (1, -1)) >= 0).all()
    # The texture stays where it was.
    assert np.allclose(mesh.positions[:4, :2], corners * (2, -2) + (-4, -2), atol=1e-5)
    halved = as_triangles(whole)
    assert len(halved.indices) == 9
    assert (area_vectors(halved)[:, 2] > 0).all()


@pytest.mark.parametrize(
    "model",
    [
        quads(SQUARE * 0.4 + lattice(30)[:, None], texture=disc()),
        tp.Model.merged(box(0.2, centre) for centre in lattice(10)),
    ],
    ids=["tiles", "bricks"],
)
def test_the_parts_of_a_building_are_not_leaves(model):
    assert not any(Foliage(mesh, np.zeros(3), 20).triangles.any() for mesh in model.meshes)
    assert levels_of(model) == ()


def test_enlarged_leaves_stay_in_the_sphere_round_the_model():
    model = leaves(800, 0.08)
    centre, radius = sphere_of(model)
    kept, positions = Foliage(model.meshes[0], centre, radius).pruned(3, 0.5)
    assert kept.sum() == 200
    assert np.linalg.norm(positions[model.meshes[0].indices[kept]] - centre, axis=-1).max() < 1.02 * radius


def test_levels_get_cheaper_and_are_the_same_every_time():
    first, second = (levels_of(leaves(1500, 0.06, texture=disc(64))) for _ in range(2))
    assert first[-1].model.triangle_count <= 3000 / 4
    for finer, coarser in pairwise(first):
        assert coarser.switch_size < finer.switch_size / 1.1
        assert coarser.model.triangle_count < finer.model.triangle_count
    for ours, theirs in zip(first, second, strict=True):
        assert np.array_equal(ours.model.meshes[0].positions, theirs.model.meshes[0].positions)


@pytest.mark.parametrize("corners", [np.zeros((3000, 3)), np.arange(3000)[:, None] * (1.0, 0, 0)])
def test_a_model_with_no_area_has_no_levels(corners):
    assert levels_of(tp.Model.from_arrays(corners)) == ()


def test_levels_are_made_once_and_die_with_their_model():
    model = ball(rings=24)
    assert levels_of(model) is levels_of(model)
    level = weakref.ref(levels_of(model)[0].model)
    del model
    gc.collect()
    assert level() is None


def test_a_coarser_level_of_ones_own_switches_later():
    fine, fair, rough = levels_of([ball(rings=32), ball(rings=12), ball(rings=6), ball(rings=3)])
    assert fine.switch_size > fair.switch_size > 2 * rough.switch_size


@pytest.mark.parametrize(
    "levels",
    [
        ["Oak_LOD0 Pot", "Oak_LOD1 Pot", "Oak_LOD3 Pot", "Oak_Billboard Pot"],
        ["Trunk_LOD0 Leaves_LOD0", "Trunk_LOD1 Leaves_LOD1", "Cards_LOD2"],
        ["Oak", "Oak_LOD1"],
        ["Tyre_LOD300", "Tyre_LOD100", "Tyre_LOD2"],
        ["Rock"],
    ],
)
def test_each_level_has_its_own_nodes(levels):
    names = [*dict.fromkeys(" ".join(levels).split()), "UCX_Oak_LOD1_00"]
    nodes = [Node(name, triangles=100 - index) for index, name in enumerate(names)]
    for level, wanted in enumerate(levels):
        drawn = select_nodes(nodes, (), report := ModelReport(), level)
        assert {name for name, is_drawn in zip(names, drawn, strict=True) if is_drawn} == set(wanted.split())
        assert report.levels == len(levels)


def test_load_levels_reads_what_load_model_leaves_out(tmp_path):
    text = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\no A_LOD0\nf 1 2 3\nf 1 3 4\no A_LOD1\nf 1 2 3\n"
    levels = tp.load_levels(write(tmp_path / "a.obj", text), scale=2)
    assert [(each.triangle_count, each.bounds.max()) for each in levels] == [(2, 2), (1, 2)]
