"""Where a scatter's trees stand, how tall and which way round, and that each model is baked once."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from figures import save_person
from numpy.testing import assert_allclose, assert_array_equal
from pictures import assert_same_frame, centroid
from scene_files.samples import BY_SPECIES, FROM_TABLE, QUICK, SLOPE, refusal
from shapes import box

import trompe as tp
from trompe.app.scene_files import bake_cache

# Ten pixels to the metre, with the ground 10 pixels above the bottom.
FROM_SOUTH = "[camera]\nposition = [0, 4, 50]\ntarget = [0, 4, 0]\nheight = 10\n"


def draw(file, size=(100, 100)):
    return tp.Renderer(size, "fast").render(file.scene, file.camera)


def extent(frame):
    """West, east, bottom and top in metres, as `FROM_SOUTH` sees them."""
    rows, columns = np.nonzero(frame.rgba[..., 3] > 127)
    return np.array([columns.min() - 50, columns.max() - 49, 89 - rows.max(), 90 - rows.min()]) / 10


def test_x_is_east_y_is_north_and_z_is_else_the_terrain_s(load):
    file = load(SLOPE + FROM_TABLE, "x,y,z\n500020.25,4100070.5,\n500050,4100010,333\n")
    expected = [(500020.25, 302.025, -4100070.5), (500050, 333, -4100010)]
    assert_allclose(file.parts[1].drawable.positions, expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("near", ["true", "false"])
@pytest.mark.parametrize("centre", [(0, 2, 0), (0, 0, 0), (30, 12, -7)])
def test_a_tree_stands_on_its_spot_and_has_its_height_wherever_its_model_s_origin_is(load, centre, near):
    box((0.5, 2, 0.5), centre, color="red").save("oak.glb")
    file = load(f"{FROM_SOUTH}{FROM_TABLE}near = {near}\n", "x,y,height,yaw\n2,0,8,180\n")
    assert_allclose(extent(draw(file)), [1, 3, 0, 8], atol=0.21)


def test_roots_stay_in_the_ground(load):
    box((0.5, 2.2, 0.5), (0, 1.8, 0), color="red").save("oak.glb")
    assert_allclose(
        extent(draw(load(FROM_SOUTH + FROM_TABLE, "x,y,height\n0,0,8\n")))[2:], [-0.8, 8], atol=0.11
    )


def test_an_empty_height_is_the_section_s_or_else_the_model_s(load):
    assert extent(draw(load(FROM_SOUTH + FROM_TABLE, "x,y,height\n0,0,\n")))[3] == pytest.approx(4, abs=0.11)
    assert extent(draw(load(f"{FROM_SOUTH}{FROM_TABLE}height = 6")))[3] == pytest.approx(6, abs=0.11)


def test_yaw_turns_anticlockwise_from_above(load):
    box((0.5, 2, 1.5), (0, 2, 1), color="red").save("oak.glb")
    assert_allclose(
        extent(draw(load(FROM_SOUTH + FROM_TABLE, "x,y,yaw\n0,0,90\n")))[:2], [-0.5, 2.5], atol=0.11
    )


def test_each_species_has_its_model_in_any_spelling(load):
    file = load(FROM_SOUTH + BY_SPECIES, "x,y,species\n-3,0, OAK\n0,0,scots  pine\n3,0,Oak\n")
    assert [(part.species, part.rows.tolist()) for part in file.parts] == [
        ("oak", [2, 4]),
        ("Scots pine", [3]),
    ]
    assert draw(file).rgba[80, [20, 50, 80], :3].argmax(axis=1).tolist() == [0, 2, 0]


def test_species_codes_survive_a_spreadsheet_and_a_star_takes_the_rest(load):
    text = FROM_TABLE.replace('"oak.glb"', '{ 012 = "oak.glb", "*" = "pine.glb" }')
    file = load(text, "x,y,species\n0,0,12\n1,0,12.0\n2,0,larch\n3,0,\n")
    assert [part.rows.tolist() for part in file.parts] == [[2, 3], [4, 5]]
    assert "'larch'" in file.notes[-1]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("x,y,species\n0,0,oak\n0,0,Scotts pine\n", "row 3: the species 'Scotts pine' has no model (did you"),
        ("x,y,species\n0,0,\n", "row 2: species is empty"),
        ("x,y,kind\n0,0,oak\n", "has no species column"),
    ],
)
def test_a_species_without_a_model_is_refused(load, table, words):
    assert words in refusal(load, BY_SPECIES, table)


def test_trees_off_the_terrain_are_reported(load):
    assert "map_bounds are [500000, 4100000, 500100, 4100100]" in refusal(
        load, SLOPE + FROM_TABLE, "x,y\n1,2\n"
    )
    file = load(SLOPE + FROM_TABLE, "x,y\n500001,4100001\n500101,4100001\n")
    assert "row 3: (500101, 4100001) is off the terrain" in file.notes[-1]


def test_a_table_whose_x_is_the_northing_is_told_so(load):
    assert 'columns = { x = "Y", y = "X" }' in refusal(load, SLOPE + FROM_TABLE, "X,Y\n4100001,500001\n")


def test_a_laser_scan_s_z_is_the_height_above_the_ground(load):
    file = load(SLOPE + FROM_TABLE, "X,Y,Z\n500020,4100020,18\n500050,4100060,24\n")
    same = load(SLOPE + FROM_TABLE, "x,y,height\n500020,4100020,18\n500050,4100060,24\n")
    assert "height above" in file.notes[-1]
    assert_allclose(file.parts[1].drawable.positions[:, 1], [302, 305])
    assert_same_frame(draw(file), draw(same))


def test_a_z_that_would_hide_its_tree_is_the_ground_s_unless_the_column_is_named(load):
    table = "x,y,z,height\n" + "".join(f"500020,4100020,{z},20\n" for z in (303, 0, 270, -9999, 298))
    file = load(SLOPE + FROM_TABLE, table)
    assert_allclose(file.parts[1].drawable.positions[:, 1], [303, 302, 302, 302, 298])
    assert [note.split(": ")[1] for note in file.notes[1:]] == ["row 5", "row 3, 4", "row 6"]
    named = load(f'{SLOPE}{FROM_TABLE}columns = {{ z = "z" }}', table)
    assert_allclose(named.parts[1].drawable.positions[:, 1], [303, 0, 270, 302, 298])


@pytest.mark.parametrize("rest", [SLOPE, FROM_TABLE, "[camera]\nposition = [500000, 9, -4100000]\n"])
@pytest.mark.parametrize(
    ("section", "right"),
    [
        ('[[model]]\nmodel = "oak.glb"\nposition = [500005, 4100005]', "[500005, -4100005]"),
        ('[[labels]]\ntexts = "A"\npositions = [[500005, 310, 4100005]]', "[500005, 310, -4100005]"),
        ('[[labels]]\ntexts = "A"\nposition = [500005, 4100005, 310]', "[500005, 310, -4100005]"),
        ("[[camera.path]]\ntime = 0\ntarget = [500005, 310, 4100005]", "[500005, 310, -4100005]"),
    ],
)
def test_a_northing_as_tables_have_it_is_refused_with_the_right_position(load, rest, section, right):
    assert refusal(load, rest + section, "x,y\n500001,4100001\n").endswith(right)


def test_a_far_mountain_is_no_slip_of_the_sign(load):
    file = load('[terrain]\nsize = 500\n[[model]]\nmodel = "oak.glb"\nposition = [0, 30000]')
    assert file.parts[1].drawable.position[2] == 30000


def test_with_no_camera_map_coordinates_give_the_picture_that_local_ones_do(load):
    spots = [(0, 0), (30, 2), (4, 25), (28, 27), (15.25, 12.5)]
    frames = [
        draw(
            load(
                FROM_TABLE, "x,y\n" + "".join(f"{x + east},{y + north}\n" for x, y in spots), size=(128, 72)
            ),
            (128, 72),
        )
        for east, north in ((0, 0), (500_000, 4_100_000))
    ]
    assert np.mean(frames[0].ids != frames[1].ids) < 0.002
    items = frames[1].ids[..., 1]
    assert set(np.unique(items)) == {-1, 0, 1, 2, 3, 4}
    assert (items[[0, -1]] == -1).all()
    assert (items[:, [0, -1]] == -1).all()
    origin, east, north = (centroid(items == item) for item in range(3))
    assert east[0] > origin[0]
    assert north[1] < origin[1]


def test_a_density_is_sown_on_the_ground_alike_each_time_and_apart_in_each_section(load):
    section = BY_SPECIES.replace('table = "trees.csv"', 'density = 0.1\nmix = { oak = 3, "Scots pine" = 1 }')
    first, again = (load(SLOPE + 2 * section).parts[1:] for _ in range(2))
    oaks, pines, more_oaks, _ = (part.drawable.positions for part in first)
    assert len(oaks) + len(pines) == 1000
    assert len(oaks) == pytest.approx(750, abs=50)
    assert_allclose(oaks[:, 1], 300 + (oaks[:, 0] - 500_000) / 10, atol=1e-3)
    assert_array_equal(oaks, again[0].drawable.positions)
    assert not np.allclose(oaks[:9], more_oaks[:9], rtol=0)


def test_a_range_gives_each_tree_a_value_between_its_ends(load):
    text = f'[[scatter]]\nmodel = "oak.glb"\npositions = [[-4, 0], [0, 0], [4, 0]]\n{QUICK}'
    ranges = 'height = { from = 5, to = 8 }\ntint = { from = "white", to = "gray" }'
    frame = draw(load(FROM_SOUTH + text + ranges))
    heights = np.count_nonzero(frame.rgba[:, [10, 50, 90], 3] > 127, axis=0) / 10
    assert len(set(heights)) == len(set(frame.rgba[70, [10, 50, 90], 0])) == 3
    assert 4.9 <= heights.min() < heights.max() <= 8.1


class TestCache:
    @pytest.fixture
    def bakes(self, load, monkeypatch):
        """Loads a scene, and returns how many models that baked."""
        monkeypatch.setenv("TROMPE_CACHE", "cache")

        def count(text=FROM_TABLE):
            labels = []
            self.file = load(text, "x,y\n0,0\n", progress=lambda label: labels.append(label) or nullcontext())
            return len(labels)

        return count

    def test_content_and_options_decide_but_names_do_not(self, bakes):
        assert bakes(2 * FROM_TABLE) == 1
        shutil.copy("oak.glb", "copy.glb")
        assert bakes(FROM_TABLE.replace("oak", "copy")) == 0
        assert bakes(FROM_TABLE.replace("25", "13")) == 1
        assert bakes(FROM_TABLE.replace('"oak.glb"', '{ file = "oak.glb", scale = 2 }')) == 1
        shutil.copy("pine.glb", "oak.glb")
        assert bakes() == 1

    def test_a_cached_bake_draws_as_a_fresh_one(self, bakes):
        assert bakes(f"{FROM_TABLE}near = false") == 1
        fresh = draw(self.file)
        assert bakes(f"{FROM_TABLE}near = false") == 0
        assert_same_frame(fresh, draw(self.file))

    def test_a_damaged_bake_is_replaced(self, bakes):
        bakes()
        (kept,) = Path("cache").rglob("*.glb")
        kept.write_bytes(kept.read_bytes()[:500])
        assert (bakes(), bakes()) == (1, 0)

    def test_a_cache_that_cannot_be_written_costs_only_time(self, bakes):
        Path("cache").write_text("in the way")
        assert (bakes(), bakes()) == (1, 1)
        assert "TROMPE_CACHE" in self.file.notes[-1]

    def test_old_bakes_make_room_and_other_files_stay(self, bakes, monkeypatch):
        monkeypatch.setattr(bake_cache, "MAX_CACHE_BYTES", 1)
        bakes()
        Path("cache/impostors/mine.impostor.glb").write_text("mine")
        pine = FROM_TABLE.replace("oak", "pine")
        assert (bakes(pine), bakes(pine), bakes()) == (1, 0, 1)
        assert Path("cache/impostors/mine.impostor.glb").exists()

    def test_an_impostor_file_is_used_as_it_is(self, bakes):
        tp.bake(tp.load_model("oak.glb"), views=13, resolution=32, samples=1).save("oak.impostor.glb")
        assert bakes('[[scatter]]\nmodel = "oak.impostor.glb"\nnear = "oak.glb"\ntable = "trees.csv"') == 0
        scatter = self.file.parts[0].drawable
        assert (scatter.impostor.views, scatter.near.name) == (13, "oak")

    def test_clips_are_baked_and_models_are_posed(self, bakes):
        save_person(Path("fan.glb"))
        bakes("""
            [[model]]
            model = { file = "fan.glb", animation = "Cheer", time = 1 }
            [[scatter]]
            model = "fan.glb"
            positions = [[1, 0, 0]]
            bake = { animations = "*", loop = { Run = false }, poses = 1, views = 6, resolution = 16 }
        """)
        actor, scatter = (part.drawable for part in self.file.parts)
        assert actor.model.bounds[1, 1] > 1.9
        assert [clip.loops for clip in scatter.impostor.clips] == [True, False, True]

    def test_near_takes_a_list_of_levels(self, bakes):
        bakes(f'{FROM_TABLE}near = ["oak.glb", {{ file = "oak.glb", scale = 2 }}]\nlevels = false')
        scatter = self.file.parts[0].drawable
        assert np.allclose(2 * scatter.near[0].bounds, scatter.near[1].bounds)
        assert not scatter.levels
        assert "from 1 to 8 levels" in refusal(bakes, f"{FROM_TABLE}near = []")

    def test_a_slip_anywhere_is_reported_before_any_bake(self, bakes):
        assert "colour" in refusal(bakes, f"{FROM_TABLE}{FROM_TABLE}colour = 1")
        assert not Path("cache").exists()
