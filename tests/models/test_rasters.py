"""Maps as people get them, against formulas: planes, the ellipsoid's radii, and marks at known places."""

import warnings

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose
from pictures import draw
from PIL import Image
from rasterio.enums import ColorInterp
from rasterio.transform import Affine
from rasterio.warp import transform

import trompe as tp
from trompe import Terrain, TrompeError
from trompe.models.gis import heights as terrain_heights
from trompe.models.gis.map_frames import LON_LAT, MapFrame


def from_origin(west, north, width, height):
    return Affine(width, 0, west, 0, -height, north)


UTM, WEST, NORTH = "EPSG:32633", 400_000, 5_300_000
CELLS = from_origin(WEST, NORTH, 10, 10)
ROWS, COLUMNS = np.mgrid[0:40, 0:60]
PLANE = 500 + 2.0 * COLUMNS + 3 * ROWS
US_FOOT = 1200 / 3937


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, values, placing=CELLS, crs=UTM, mask=None, palette=None, setting=None, **options):
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    options |= {"width": width, "height": height, "count": count, "dtype": bands.dtype}
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.open(name, "w", transform=placing, crs=crs, **options) as file,
    ):
        for key, value in (setting or {}).items():
            setattr(file, key, value)
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
        if palette:
            file.write_colormap(1, palette)
    return name


def plane_at(x, z):
    return 500 + 2 * ((x - WEST) / 10 - 0.5) + 3 * ((z + NORTH) / 10 - 0.5)


def assert_is_plane(terrain, atol=1e-6):
    x, z = np.random.default_rng(0).uniform((WEST + 50, 50 - NORTH), (WEST + 550, 350 - NORTH), (200, 2)).T
    assert_allclose(terrain.height_at(x, z), plane_at(x, z), atol=atol)


def colors_at(terrain, x, z):
    """What is drawn there, from straight above."""
    cameras = (
        tp.Camera.orthographic((a, 5000, b), (a, 0, b), height=0.2, up=(0, 0, -1))
        for a, b in zip(x, z, strict=True)
    )
    return np.array([draw(tp.Actor(terrain.model), each, "fast", (4, 4)).rgba[2, 2] for each in cameras])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("dem.tif", {}),
        (
            "DEM.TIFF",
            {"compress": "deflate", "predictor": 2, "endianness": "big", "tiled": True, "bigtiff": "yes"},
        ),
        ("höhe 높이.asc", {"driver": "AAIGrid"}),
        ("dem.txt", {"driver": "AAIGrid", "crs": None}),
        ("dem.img", {}),
    ],
)
def test_a_map_places_itself_with_its_samples_at_its_pixels_centres(name, options):
    terrain = Terrain(save(name, PLANE.astype(np.int16), **options))
    assert terrain.map_bounds.tolist() == [WEST + 5, NORTH - 395, WEST + 595, NORTH - 5]
    assert terrain.covers([WEST + 1, WEST - 1], 1 - NORTH).tolist() == [True, False]
    assert not terrain.notes
    assert_is_plane(terrain)


def test_an_ascii_grid_may_give_its_first_centre(tmp_path):
    header = f"NCOLS 60\r\nNROWS 40\r\nXLLCENTER {WEST + 5}\r\nYLLCENTER {NORTH - 395}\r\nCELLSIZE 10"
    np.savetxt("dem.asc", PLANE + 1e-5, "%.5f", header=header, comments="", newline="\r\n")
    assert_is_plane(Terrain("dem.asc"), 2e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "ascii"])
def test_an_ascii_grid_may_have_been_through_an_editor(tmp_path, encoding):
    path = tmp_path / save("dem.asc", PLANE + 0.25)
    path.write_text("\n" + path.read_text().replace(".", ","), encoding)
    terrain = Terrain(path)
    assert (terrain.heights == PLANE + 0.25).all()
    assert_allclose(terrain.frame.to_world(15, 0, LON_LAT), (500_000, 0), atol=1e-6)


def ascii_grid(tmp_path, middle, no_data="-9999", west="0"):
    """A plane from -10 up, with `middle` in the place of its -5."""
    header = f"ncols 4\nnrows 3\nxllcorner {west}\nyllcorner 0\ncellsize 10\nNODATA_value {no_data}\n"
    (tmp_path / "dem.asc").write_text(f"{header}-10 -9 -8 -7\n-6 {middle} -4 -3\n-2 -1 0 1\n", "utf-8")
    return Terrain("dem.asc")


@pytest.mark.parametrize("no_data", ["-9999", "NA"])
@pytest.mark.parametrize("word", ["NA", "*", "-", "-nan", "null", "#N/A", "#DIV/0!", "-1.#IND", "\u22125"])
def test_a_word_in_an_ascii_grid_is_a_gap_and_not_a_zero(tmp_path, word, no_data):
    assert_allclose(ascii_grid(tmp_path, word, no_data).heights.ravel(), np.arange(-10, 2), atol=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"middle": text}, f"line 8 has '{text}'") for text in ("1,234.5", "5-3", "5m", "1D1")),
        ({"middle": "-5 -5"}, "4 x 3 values, which is 12, but it has 13"),
        ({"middle": ""}, "but it has 11"),
        ({"middle": "-5", "west": "NA"}, "its xllcorner is 'NA'"),
    ],
)
def test_an_ascii_grid_that_would_be_misread_is_refused(tmp_path, options, message):
    with pytest.raises(TrompeError, match=message):
        ascii_grid(tmp_path, **options)


def test_north_is_minus_z_in_a_system_that_counts_to_the_south():
    frame = Terrain(save("dem.tif", PLANE, from_origin(50_000, 3_700_000, 10, 10), "EPSG:2048")).frame
    x, z = frame.to_world([18.5, 18.51], [-33.4, -33.39], LON_LAT)
    assert x[1] > x[0]
    assert z[1] < z[0]


@pytest.mark.parametrize(
    ("values", "placing"),
    [(PLANE[::-1], Affine(10, 0, WEST, 0, 10, NORTH - 400)), (PLANE.T, Affine(0, 10, WEST, -10, 0, NORTH))],
)
def test_flipped_and_turned_maps_lie_right(values, placing):
    assert_is_plane(Terrain(save("dem.tif", values, placing)))


def test_size_and_other_bounds_place_a_map_as_they_did_and_its_own_bounds_add_no_shift():
    save("dem.tif", PLANE)
    assert Terrain("dem.tif", 59).bounds[:, 0].tolist() == [-29.5, 29.5]
    assert Terrain("dem.tif", map_bounds=(0, 0, 59, 39)).height_at(0, -39) == 500
    assert_is_plane(Terrain("dem.tif", map_bounds=(WEST, NORTH - 400, WEST + 600, NORTH)))


@pytest.mark.parametrize("height_scale", [None, 1, 0.1])
def test_a_band_s_scale_and_offset_are_applied_once(height_scale):
    save("dem.tif", (10 * (PLANE - 400)).astype(np.uint16), setting={"scales": [0.1], "offsets": [400]})
    assert_is_plane(Terrain("dem.tif", height_scale=height_scale))


def test_feet_become_metres():
    placing = from_origin(1_300_000, 200_000, 10, 10)
    terrain = Terrain(save("feet.tif", PLANE, placing, "EPSG:2285"))
    assert_allclose(np.ptp(terrain.bounds, axis=0), np.array([590, 235, 390]) * US_FOOT)
    assert terrain.height_at(*terrain.frame.to_world(1_300_015, 199_995)) == pytest.approx(502 * US_FOOT)
    assert "height_scale = 3.280833" in terrain.notes[0]
    assert_allclose(Terrain("feet.tif", height_scale=3.280833).heights, PLANE, rtol=1e-6)
    assert_allclose(
        Terrain(save("mixed.tif", PLANE, placing, "EPSG:2285", setting={"units": ["m"]})).heights, PLANE
    )


@pytest.mark.parametrize("west", [10, 179.97, 350])
@pytest.mark.parametrize("form", ["stated", "no crs", "bounds"])
def test_degrees_become_true_metres(form, west):
    if form == "bounds":
        terrain = Terrain(PLANE, map_bounds=(west + 0.0005, 59.9605, west + 0.0595, 59.9995), crs=4326)
    else:
        crs = LON_LAT if form == "stated" or west > 180 else None
        terrain = Terrain(save("dem.tif", PLANE, from_origin(west, 60, 0.001, 0.001), crs))
    # At 60 degrees north, a degree is 55.8 km wide and 111.4 km high.
    assert_allclose(np.ptp(terrain.bounds, axis=0)[::2], (59 * 55.8, 39 * 111.41), rtol=2e-3)
    x, z = terrain.frame.to_world(west + (COLUMNS + 0.5) / 1000, 60 - (ROWS + 0.5) / 1000, LON_LAT)
    assert terrain.covers(x, z).all()
    assert_allclose(terrain.height_at(x, z)[2:-2, 2:-2], PLANE[2:-2, 2:-2], atol=0.05)


def test_bounds_are_degrees_only_if_metres_would_be_absurd():
    assert np.ptp(Terrain(PLANE, map_bounds=(-113.24, 37.13, -112.85, 37.51)).bounds[:, 0]) > 34_000
    for bounds in ((0, 0, 0.5, 0.5), (10, 20, 70, 60)):
        assert Terrain(PLANE, map_bounds=bounds).frame == MapFrame()


def test_web_mercator_is_brought_to_scale():
    terrain = Terrain(save("dem.tif", PLANE, from_origin(1e6, 8_399_938, 10, 10), "EPSG:3857"))
    assert_allclose(np.ptp(terrain.bounds, axis=0)[::2], (295, 195), rtol=0.005)  # cos(60) is a half.


def test_crs_names_the_system_of_a_map_that_has_none_and_projects_one_that_has():
    named = Terrain(save("bare.tif", PLANE, crs=None), crs=32633)
    assert_allclose(named.frame.to_world(15, 0, LON_LAT), (500_000, 0), atol=1e-6)
    moved = Terrain(save("dem.tif", PLANE), crs="EPSG:32632")
    east, north = transform(UTM, "EPSG:32632", [WEST + 305], [NORTH - 205])
    assert moved.height_at(east[0], -north[0]) == pytest.approx(PLANE[20, 30], abs=0.05)
    assert named.frame.north_at(WEST, -NORTH) == pytest.approx(1.337 * np.sin(np.radians(47.85)), abs=0.01)


def test_a_map_past_the_limit_is_scaled_down_in_place(monkeypatch):
    monkeypatch.setattr(terrain_heights, "MAX_CELLS", 29 * 19 + 25)
    terrain = Terrain(save("dem.tif", PLANE))
    assert terrain.heights.shape == (20, 30)
    assert "scaled down" in terrain.notes[0]
    assert_is_plane(terrain)


GAPS = (np.hypot(ROWS, COLUMNS) < 15) | ((abs(ROWS - 25) < 2) & (abs(COLUMNS - 40) < 2))


@pytest.mark.parametrize(
    "source",
    [
        lambda: save("dem.tif", np.where(GAPS, 7, PLANE).astype(np.int16), nodata=7),
        lambda: save("dem.tif", np.where(GAPS, -3.4e38, PLANE).astype(np.float32), nodata=-3.4e38),
        lambda: save("dem.tif", np.where(GAPS, 0.1, PLANE).astype(np.float32), nodata=0.1),
        lambda: save("dem.tif", np.where(GAPS, 0, PLANE), mask=~GAPS),
        lambda: save("dem.asc", np.where(GAPS, -9999, PLANE)),
        lambda: save("dem.tif", np.where(GAPS, 65535, PLANE).astype(np.uint16)),
        lambda: np.where(GAPS, np.nan, PLANE),
        lambda: np.ma.array(PLANE, mask=GAPS),
    ],
)
def test_small_gaps_are_filled_and_large_ones_have_no_ground(source):
    terrain = Terrain(source(), (590, 390), origin=(0, 0))
    assert_allclose(terrain.heights[15:], PLANE[15:], atol=0.01)
    assert PLANE.min() < terrain.heights.min() < terrain.heights.max() == PLANE.max()
    assert len(terrain.notes) == 2

    has_ground = (np.hypot(ROWS, COLUMNS) >= 15)[:-1, :-1]
    x, z = 10 * COLUMNS[:-1, :-1] + 3, 10 * ROWS[:-1, :-1] + 6
    assert (terrain.covers(x, z) == has_ground).all()
    assert (
        terrain.model.triangle_count
        == sum(len(mesh.indices) for mesh in terrain.model.meshes)
        == 2 * has_ground.sum()
    )
    scene = tp.Scene()
    scene.add(tp.Actor(terrain.model))
    hits = scene.raycast(np.column_stack([x.ravel(), np.full(x.size, 999), z.ravel()]), (0, -1, 0))
    assert (hits.hit == has_ground.ravel()).all()
    points = terrain.scatter(0.01)
    assert len(points) == has_ground.sum()
    assert np.hypot(points[:, 0], points[:, 2]).min() >= 150


def test_scatter_keeps_its_density_in_a_small_part_of_a_large_terrain():
    terrain = Terrain(np.zeros((2, 2)), 40_000)
    options = {"where": lambda x, z: np.hypot(x - 9000, z) < 50, "region": [(8950, -50), (9050, 50)]}
    assert len(terrain.scatter(0.1, **options)) == pytest.approx(785, abs=2)
    x, _, z = terrain.scatter([[0.0], [0.1]], **options).T
    assert len(x) == pytest.approx(393, abs=2)
    assert z.min() >= 0
    assert np.hypot(x - 9000, z).max() < 50


def in_degrees(name, value_at, **options):
    """Its pixels are about 1 m, and reach beyond the terrain. `value_at` takes eastings and northings."""
    placing = from_origin(13.66, 47.848, 2e-5, 1e-5)
    rows, columns = np.mgrid[0:750, 0:700] + 0.5
    east, north = np.reshape(
        transform(LON_LAT, UTM, 13.66 + 2e-5 * columns.ravel(), 47.848 - 1e-5 * rows.ravel()),
        (2, *rows.shape),
    )
    return save(name, value_at(east, north).astype(np.uint8), placing, LON_LAT, **options)


def test_classes_keep_their_borders_in_any_projection():
    aligned = save("aligned.tif", np.uint8(1 + (COLUMNS >= 30) + 2 * (ROWS >= 10)))
    projected = in_degrees(
        "degrees.tif", lambda east, north: 1 + (east > WEST + 300) + 2 * (north < NORTH - 100)
    )
    x, z = WEST + np.array([298, 302, 298, 302]), np.array([98, 98, 102, 102]) - NORTH
    for source in (aligned, projected):
        colors = {1: "red", 2: "lime", 3: "blue"}
        terrain = Terrain(
            save("dem.tif", PLANE), land_cover=source, class_colors=colors, color="white", unlit=True
        )
        assert terrain.land_cover.at(x, z).tolist() == [1, 2, 3, 4]
        assert np.isnan(terrain.land_cover.at(0, 0))
        shown = colors_at(terrain, x + np.array([-4, 4, -4, 4]), z + np.array([-4, -4, 4, 4]))[:, :3]
        assert_allclose(shown, [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)], atol=2)
        points = terrain.scatter(terrain.land_cover.values == 2, count=3000)
        assert_allclose(points.min(axis=0)[0], WEST + 300, atol=1.5)
        assert_allclose(points.max(axis=0)[2], 100 - NORTH, atol=1.5)


def test_a_palette_gives_classes_their_colours():
    classes = np.uint8(COLUMNS >= 30)
    image = Image.fromarray(classes).convert("P")
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.save("cover.png")
    save("cover.tif", classes, palette={0: (255, 0, 0), 1: (0, 0, 255)})
    for options in ({"land_cover": "cover.png"}, {"land_cover": "cover.tif"}, {"texture": "cover.tif"}):
        terrain = Terrain(save("dem.tif", PLANE), unlit=True, **options)
        shown = colors_at(terrain, [WEST + 280, WEST + 320], [200 - NORTH] * 2)
        assert shown[:, :3].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_a_density_map_lies_in_its_true_place():
    small = save("density.tif", np.float32([[0.1, np.nan]]), from_origin(WEST + 100, NORTH - 200, 50, 50))
    x, _, z = Terrain(save("dem.tif", PLANE)).scatter(small).T
    assert len(x) == pytest.approx(250, rel=0.1)
    assert_allclose(
        [x.min() - WEST, x.max() - WEST, z.min() + NORTH, z.max() + NORTH], [100, 150, 200, 250], atol=3
    )


@pytest.mark.parametrize("key", ["texture", "tint"])
def test_a_photo_in_another_projection_drapes_in_place(key):
    radius = 3 if key == "texture" else 30
    photo = in_degrees(
        "photo.tif", lambda east, north: 255 * (np.hypot(east - WEST - 205, north - NORTH + 105) < radius)
    )
    terrain = Terrain(save("dem.tif", PLANE), color="white", unlit=True, **{key: photo})
    x, z = 2 * radius * np.array([(0, 1, -1, 0, 0), (0, 0, 0, 1, -1)])
    assert_allclose(colors_at(terrain, WEST + 205 + x, 105 - NORTH + z)[:, 0], [255, 0, 0, 0, 0], atol=2)


def test_a_small_photo_keeps_its_pixels_and_the_ground_goes_on_beyond_it():
    pixels = np.zeros((4, 8, 8), np.uint8)
    pixels[0, :, ::2] = pixels[3, :4] = 255
    terrain = Terrain(
        save("dem.tif", PLANE),
        texture=save("photo.tif", pixels, from_origin(WEST + 100, NORTH - 100, 1, 1)),
        unlit=True,
    )
    x, z = np.array([(100.55, 101.5), (101.45, 101.5), (103.5, 106.5), (300, 101.5), (50, 300)]).T
    shown = colors_at(terrain, WEST + x, z - NORTH)
    assert shown[0, 0] > 230 > 100 > shown[1, 0]
    assert shown[2:].tolist() == [[0x7D, 0x94, 0x58, 255]] * 3


@pytest.mark.parametrize("size", [None, 100])
@pytest.mark.parametrize("fourth", [ColorInterp.alpha, ColorInterp.undefined])
def test_infrared_is_not_alpha(fourth, size):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 40, 60), np.uint8)
    roles = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, fourth]
    terrain = Terrain(
        save("dem.tif", PLANE), size, texture=save("photo.tif", pixels, setting={"colorinterp": roles})
    )
    material = terrain.model.meshes.material
    assert material.alpha_mode == "opaque"
    assert (material.base_color_texture.pixels[..., :3] == np.moveaxis(pixels[:3], 0, 2)).all()


@pytest.mark.parametrize("names", [("B02", "B03", "B04", "B08"), ("Blue", "Green", "Red", "NIR")])
def test_a_satellite_s_bands_are_known_by_their_names(names):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 40, 60), np.uint8)
    photo = save("photo.tif", pixels, setting={"descriptions": names}, photometric="minisblack")
    texture = Terrain(save("dem.tif", PLANE), texture=photo).model.meshes.material.base_color_texture
    assert (texture.pixels[..., :3] == np.moveaxis(pixels[2::-1], 0, 2)).all()


def test_a_photo_of_12_bits_is_not_black():
    terrain = Terrain(save("dem.tif", PLANE), texture=save("photo.tif", np.uint16([COLUMNS * 60] * 3)))
    assert_allclose(
        terrain.model.meshes.material.base_color_texture.pixels[..., 0], COLUMNS / 59 * 255, atol=1
    )


FAR = from_origin(10_000, 50_000, 10, 10)


@pytest.mark.parametrize("key", ["texture", "land_cover", "tint"])
@pytest.mark.parametrize(
    ("dem", "other", "message"),
    [
        ({}, {"crs": "EPSG:32612"}, "other.tif does not overlap the terrain.* in WGS 84 / UTM zone 12N"),
        ({}, {"crs": None, "placing": FAR}, "its projection is unknown"),
        (
            {"crs": None},
            {"crs": LON_LAT, "placing": from_origin(13, 48, 0.1, 0.1)},
            "terrain's projection is unknown",
        ),
    ],
)
def test_maps_that_do_not_meet_are_refused(key, dem, other, message):
    with pytest.raises(TrompeError, match=message):
        Terrain(save("dem.tif", PLANE, **dem), **{key: save("other.tif", np.uint8(ROWS), **other)})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"heights": "none.tif"}, "no such file"),
        ({"heights": "cut.tif"}, "cut.tif: not a whole GeoTIFF"),
        ({"heights": "mosaic.vrt"}, "save it again as a GeoTIFF"),
        ({"crs": "EPSG:99"}, "crs must be a known map projection"),
        ({"crs": "./dem.prj"}, "crs must be a known map projection"),
        ({"crs": 4326, "size": 10}, "crs is in degrees"),
        (
            {"heights": PLANE, "map_bounds": (WEST, 0, NORTH, 1), "crs": 4326},
            "not a longitude and a latitude",
        ),
        ({"heights": PLANE, "map_bounds": (-180, -60, 180, 60), "crs": 4326}, "degrees of longitude"),
        ({"centre": (0, 0)}, "give size too"),
        ({"class_colors": {1: "red"}}, "needs a land_cover"),
        ({"land_cover": np.ones((2, 2)), "class_colors": {41: "red"}}, "none of class_colors .* has 1"),
    ],
)
def test_bad_maps_are_refused(tmp_path, arguments, message, capfd):
    save("dem.tif", PLANE)
    (tmp_path / "cut.tif").write_bytes((tmp_path / "dem.tif").read_bytes()[:5000])
    (tmp_path / "mosaic.vrt").write_text(
        '<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand/></VRTDataset>'
    )
    with pytest.raises(TrompeError, match=message):
        Terrain(**{"heights": "dem.tif"} | arguments)
    assert not capfd.readouterr().err


def test_a_scene_file_needs_only_the_names_of_its_maps(tmp_path):
    save("dem.tif", np.where(GAPS, np.nan, PLANE))
    save("cover.tif", np.uint8(ROWS // 10))
    (tmp_path / "a.toml").write_text(
        '[terrain]\nheights = "dem.tif"\nland_cover = "cover.tif"\nclass_colors = { 2 = "red" }'
    )
    file = tp.load_scene("a.toml", size=(200, 150))
    red, green, _, alpha = np.moveaxis(
        tp.Renderer(file.size).render(file.scene, file.camera).rgba.astype(int), 2, 0
    )
    assert 0.15 < (red > 2 * green).sum() / (alpha > 0).sum() < 0.3
    assert alpha.mean() > 50
    assert not alpha[[0, -1]].any()
    assert any("left out" in note for note in file.notes)
