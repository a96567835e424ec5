"""What an inventory leaves out: heights, crowns and models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scene_files.samples import BY_SPECIES, FROM_TABLE, QUICK
from shapes import box

from trompe.app.scene_files import assets


def heights(file):
    by_row = {
        row: height
        for part in file.parts
        for row, height in zip(part.rows, part.drawable.height, strict=True)
    }
    return np.array([by_row[row] for row in sorted(by_row)])


@pytest.mark.parametrize(
    ("heading", "factor"),
    [("DBH", 1), ("dbh_cm", 1), ("dbh", 10), ("Diameter (in)", 1 / 2.54), ("d1.3", 0.01)],
)
def test_diameters_give_plausible_heights_and_a_note(load, heading, factor):
    file = load(
        FROM_TABLE, f"x,y,{heading}\n" + "".join(f"{d},0,{d * factor:.4f}\n" for d in (2, 10, 30, 100))
    )
    # What yield tables for temperate forests allow.
    assert (heights(file) > [1.3, 8, 18, 28]).all()
    assert (heights(file) < [5, 13, 27, 40]).all()
    assert "4 heights are estimates, not measurements" in file.notes[-1]


def test_measured_heights_are_kept_and_shape_each_species_own_curve(load):
    diameters = np.tile(np.linspace(8, 70, 60), 2)
    # Not the kind of curve that is fitted.
    true = 1.3 + np.repeat([18, 42], 60) * (1 - np.exp(-0.045 * diameters)) ** 1.2
    cells = [f"{height:.2f}" if index % 3 == 0 else "" for index, height in enumerate(true)]
    cells[30] = "2"
    names = np.repeat(["oak", "Scots pine"], 60)
    table = "".join(f"0,0,{d:.2f},{h},{name}\n" for d, h, name in zip(diameters, cells, names, strict=True))
    file = load(BY_SPECIES, "x,y,dbh,height,species\n" + table)
    assert heights(file)[30] == pytest.approx(2, abs=0.01)
    assert_allclose(np.delete(heights(file), 30), np.delete(true, 30), rtol=0.05)
    assert "80 heights are estimates" in file.notes[-1]


def test_the_section_s_height_wins_and_an_odd_diameter_stops_nothing(load):
    assert_allclose(heights(load(FROM_TABLE + "height = 7", "x,y,dbh\n0,0,30\n")), [7], rtol=1e-3)
    file = load(FROM_TABLE, "x,y,dbh\n0,0,12/14\n1,0,30 cm\n")
    assert_allclose(heights(file), [22, 22], atol=1)
    assert "row 2: dbh is taken as empty: '12/14'" in file.notes[1]


@pytest.mark.parametrize(
    ("headings", "rows", "metres"),
    [
        ("Tree Height,DBH", "100,30 80,20 ,30", (30.48, 24.38, 30)),
        ("Height (ft),DBH", "100,30 80,20 ,30", (30.48, 24.38, 30)),
        ("Height (m),DBH", "100,30 80,20", (100, 80)),
        ("Height,DBH (cm)", "100,30 80,20", (100, 80)),
        ("Height,DBH", "25,20 18,11", (25, 18)),
        ("Height,DBH", "3,1 4,1.5", (3, 4)),
    ],
)
def test_feet_and_inches_are_known_by_the_trees_proportions(load, headings, rows, metres):
    file = load(FROM_TABLE, f"x,y,{headings}\n" + "".join(f"0,0,{row}\n" for row in rows.split()))
    assert_allclose(heights(file), metres, rtol=0.08)
    assert any("DBH in inches" in note for note in file.notes) == (len(metres) == 3)


def test_a_crown_s_width_is_drawn(load):
    scales = load(FROM_TABLE, "x,y,height,Crown width (m)\n0,0,8,5\n9,0,8,\n").parts[0].drawable.scale
    assert_allclose(scales, [(5, 2, 5), (2, 2, 2)], rtol=1e-3)


def test_a_pattern_takes_the_species_that_have_no_key_of_their_own(load):
    text = FROM_TABLE.replace('"oak.glb"', '{ "Pi*" = "pine.glb", pist = "oak.glb", "*" = "oak.glb" }')
    file = load(text, "x,y,species\n0,0,PIVI\n1,0,pist\n2,0,api\n")
    assert [(part.species, part.rows.tolist()) for part in file.parts] == [
        ("Pi*", [2]),
        ("pist", [3]),
        ("*", [4]),
    ]


def test_with_no_model_a_species_name_chooses_a_tree(load, monkeypatch):
    grown = {}
    monkeypatch.setattr(
        assets, "tree", lambda name, leaves=True: grown.update({name: leaves}) or box((1, 2, 1))
    )
    names = ["Picea abies", "Scots pine", "willow oak", "Betula pendula", "litu", "Douglas-fir"]
    table = "x,y,species\n" + "".join(f"0,0,{name}\n" for name in names)
    file = load(f'[[scatter]]\ntable = "trees.csv"\nleaves = false\n{QUICK}', table)
    found = {part.species: part.rows.tolist() for part in file.parts}
    assert found == {"birch": [5], "oak": [4, 6], "pine": [3], "spruce": [2, 7]}
    assert grown == {"birch": False, "oak": False, "pine": True, "spruce": True}
    assert "oak for 'willow oak', 'litu'" in file.notes[-1]
    assert np.ptp(file.parts[1].drawable.yaw) > 0
