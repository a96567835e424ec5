"""Map data in scene files. Places are checked against a textbook formula, not against PROJ."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose
from scene_files.samples import FROM_TABLE, QUICK, SLOPE, refusal
from shapes import baked, box

import trompe as tp
from trompe.app.scene_files import assets

# UTM zone 32N, whose middle is 9 degrees east. Its northing of 5,200,000 m is at this latitude.
UTM, LATITUDE = "EPSG:32632", 46.95352920
# 200 m a side, from (499,900, 5,199,900). It rises 1 m for every 10 m east, and is 510 m in the middle.
DEM = '[terrain]\nheights = "dem.tif"\n'
POSTS = f'[[scatter]]\nmodel = "oak.glb"\n{QUICK}'
MIDDLE = np.array([500_000, 510, -5_200_000])


def lon_lat(east, north):
    """Of a place so many metres from the terrain's middle, by the ellipsoid's radii of curvature."""
    squared = 1 - 0.00669438 * np.sin(np.radians(LATITUDE)) ** 2
    across, along = (
        0.9996 * 6378137 / squared**0.5 * np.array([np.cos(np.radians(LATITUDE)), 0.99330562 / squared])
    )
    return [
        round(9 + float(np.degrees(east / across)), 8),
        round(LATITUDE + float(np.degrees(north / along)), 8),
    ]


def place(east, north, more=""):
    return "{{ lon = {}, lat = {}{} }}".format(*lon_lat(east, north), more and f", {more}")


def rows(*spots, header="lon,lat"):
    return (
        header + "\n" + "".join(",".join(map(str, [*lon_lat(*spot[:2]), *spot[2:]])) + "\n" for spot in spots)
    )


def ring(west, south, east, north):
    return [
        lon_lat(*each) for each in ((west, south), (east, south), (east, north), (west, north), (west, south))
    ]


def save_features(name, *geometries, properties=(), **members):
    features = [
        {
            "type": "Feature",
            "properties": dict(own),
            "geometry": shape and {"type": shape[0], "coordinates": shape[1]},
        }
        for shape, own in zip(geometries, properties or [{}] * len(geometries), strict=True)
    ]
    Path(name).write_text(
        json.dumps({"type": "FeatureCollection", "features": features, **members}, indent=1)
    )


def save_map(name, values, crs=UTM):
    side = 200 / len(values)
    transform = rasterio.Affine(side, 0, 499_900, 0, -side, 5_200_100)
    with rasterio.open(name, "w", "GTiff", *values.shape[::-1], 1, crs, transform, values.dtype) as file:
        file.write(values, 1)


@pytest.fixture(autouse=True)
def dem(folder):
    save_map("dem.tif", np.tile(500.25 + np.arange(40, dtype=np.float32) / 2, (40, 1)))


def offsets(part):
    """East, up and north of the terrain's middle."""
    return (part.drawable.positions - MIDDLE) * (1, 1, -1)


@pytest.mark.parametrize(
    ("keys", "table"),
    [
        ("", rows((30, -50), (-70, 20))),
        ("", rows((30, -50), (-70, 20), header="Longitude (°),Latitude (°)")),
        ("", rows((30, -50), (-70, 20), header="X,Y")),
        ("", rows((30, -50), (-70, 20)).replace(",", ";").replace(".", ",")),
        ("", rows((30, -50, 3, 4), (-70, 20, 8, 1), header="long,lat,x,y")),
        ("", rows((30, -50, 560), (-70, 20, 549), header="lon,lat,altitude")),
        ("", rows((30, -50), (-70, 20)) + "0,0\n"),
        ('columns = { x = "a", y = "b" }\ncrs = 4326', rows((30, -50), (-70, 20), header="a,b")),
        ("", "x,y\n500030,5199950\n499930,5200020\n"),
        (
            'crs = "+proj=utm +zone=32 +datum=WGS84 +units=ft"',
            "x,y\n1640518.37,17060203.41\n1640190.29,17060433.07",
        ),
        ('crs = "+proj=utm +zone=32 +datum=WGS84 +units=ft"', "x_m,y_m\n500030,5199950\n499930,5200020\n"),
    ],
)
def test_a_table_in_any_system_stands_on_the_terrain(load, keys, table):
    assert_allclose(
        offsets(load(DEM + FROM_TABLE + keys, table).parts[1]), [(30, 3, -50), (-70, -7, 20)], atol=0.02
    )


def test_minutes_seconds_and_hemispheres_are_read(load):
    plain = load(FROM_TABLE, "lat,lon\n-33.51,-70.6025\n-33.505,-70.6\n-33.5,-70.61\n")
    spelt = load(FROM_TABLE, "lat;lon\n33°30'36\"S;70° 36′ 9″ W\nS 33 30,3;W70:36:00\n33.5 S;-70.61°\n")  # noqa: RUF001
    assert_allclose(spelt.parts[0].drawable.positions, plain.parts[0].drawable.positions, atol=1e-3)


@pytest.mark.parametrize("ground", ["", "[terrain]\nsize = 300\n"])
def test_with_no_map_under_them_degrees_get_a_local_system_that_all_sections_share(load, ground):
    label = f'[[labels]]\ntexts = "A"\nposition = {place(30, -50, "above = 7")}'
    *_, trees, labels = load(ground + FROM_TABLE + label, rows((30, -50), (-70, 20))).parts
    assert_allclose(np.diff(trees.drawable.positions, axis=0), [(-100.04, 0, -70.03)], atol=0.02)
    assert_allclose(labels.drawable.positions - trees.drawable.positions[0], [(0, 7, 0)], atol=1e-6)
    assert np.abs(trees.drawable.positions).max() < 150


def test_geojson_points_are_a_table(load):
    save_features(
        "trees.geojson",
        ("Point", lon_lat(30, -50)),
        None,
        ("LineString", ring(0, 0, 9, 9)),
        ("MultiPoint", [lon_lat(-70, 20), lon_lat(0, 0)]),
        properties=[{"Height": 12.125, "x": 1}, {}, {}, {"Height": float("nan")}],
    )
    file = load(f'{DEM}{POSTS}table = "trees.geojson"')
    assert_allclose(offsets(file.parts[1]), [(30, 3, -50), (-70, -7, 20), (0, 0, 0)], atol=0.02)
    assert_allclose(file.parts[1].drawable.height, [12.125, 4, 4], rtol=1e-3)
    assert file.parts[1].rows.tolist() == [1, 4, 4]
    assert "feature 2, 3: left out, as it is no point" in file.notes[-1]


@pytest.mark.parametrize("members", [{}, {"crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}}])
def test_geojson_may_be_in_metres(load, members):
    save_features("trees.geojson", ("Point", [500_030, 5_199_950]), **members)
    assert_allclose(offsets(load(f'{DEM}{POSTS}table = "trees.geojson"').parts[1]), [(30, 3, -50)], atol=1e-4)


def test_rows_beyond_a_map_s_edge_are_left_out(load):
    with pytest.warns(UserWarning, match="row 3: left out, as the terrain has no ground there"):
        assert load(DEM + FROM_TABLE, rows((0, 0), (500, 0), (9, 9))).parts[1].rows.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("text", "table", "words"),
    [
        (DEM + FROM_TABLE, rows((9000, 0)), "as is every row; in EPSG:4326 the data do not overlap"),
        (DEM + FROM_TABLE, rows((0, 0), header="lat,lon"), "x is the northing here"),
        (DEM + FROM_TABLE, rows((0, 0)).replace("9.0", "-9.0"), "a sign is wrong"),
        (DEM + FROM_TABLE, "x,y\n9,46.953\n", 'add crs = "EPSG:4326"'),
        (DEM + FROM_TABLE, "x,y,z\n20,30,510\n", "give their true crs"),
        (DEM + FROM_TABLE, "lon,lat\n500000,5200000\n", "is not a longitude and a latitude"),
        (DEM + FROM_TABLE + 'crs = "UTM"', "x,y\n1,2\n", "crs must be a known map projection"),
        (SLOPE + FROM_TABLE, rows((0, 0)), "the terrain's projection is unknown"),
        (
            f"{FROM_TABLE}[camera]\nposition = {place(0, 0)}",
            "x,y\n1,2\n",
            "projection of those before is unknown",
        ),
        (f"{FROM_TABLE}[camera]\nposition = {{ lon = 47, lat = 9 }}", rows((0, 0)), "data do not overlap"),
        (DEM + "[camera]\nposition = { lon = 46.9535, lat = 9 }", None, "east and north have changed places"),
        (DEM + "[camera]\nposition = { lon = 9 }", None, "a place on a map is"),
        (DEM + f"[camera]\nposition = {place(0, 0, 'above = 1, elevation = 2')}", None, "both say how high"),
        (DEM + f"[camera]\nposition = {place(0, 0)}\ndistance = 5", None, "distance does nothing"),
        (DEM + '[[lines]]\nfile = "trees.csv"', "\n\nx,y\n", "invalid character, in line 3"),
        (DEM + '[[lines]]\nfile = "trees.csv"', '{"a": 1}', "is JSON, but not GeoJSON"),
        (
            DEM + '[[lines]]\nfile = "trees.csv"',
            '{"type": "Point", "coordinates": [1, 2]}',
            "has Points, but no",
        ),
        (
            DEM + '[[lines]]\nfile = "trees.csv"',
            '{"type": "LineString", "coordinates": [1, 2]}',
            "not a list of",
        ),
        (
            DEM + '[[lines]]\nfile = "trees.csv"',
            json.dumps({"type": "LineString", "coordinates": ring(900, 0, 990, 9)}),
            "as is all the rest; in EPSG:4326 the data do not overlap",
        ),
        (DEM + POSTS + "density = { 41 = 0.1 }", None, "needs a land_cover"),
        ("[sun]\ndirection = [1, 1, 1]\nbearing = 90", None, "both say where the sun stands"),
    ],
)
def test_a_slip_in_map_data_is_named(load, text, table, words):
    assert words in refusal(load, text, table)


def test_a_shapefile_is_refused_with_the_way_to_convert_it(load):
    Path("roads.shp").write_bytes(b"\0\0\x27\x0a")
    assert "ogr2ogr roads.geojson roads.shp" in refusal(load, DEM + '[[lines]]\nfile = "roads.shp"')


def test_everything_that_has_a_place_takes_one_from_a_map(load):
    file = load(
        f"""{DEM}
        [[model]]
        model = "oak.glb"
        position = {place(30, -50)}
        [[billboards]]
        image = "sign.png"
        positions = [{place(30, -50, "elevation = 600")}, {{ east = 499930, north = 5200020, above = 2 }}]
        [snow]
        origin = {place(30, -50)}
        extent = 5
        [camera]
        position = {place(30, -50, "above = 1.7")}
        target = {{ east = 9, north = {LATITUDE}, crs = "EPSG:4326" }}
        """
    )
    _, model, billboards, snow = file.parts
    assert_allclose(offsets(billboards), [(30, 90, -50), (-70, -5, 20)], atol=0.02)
    places = [model.drawable.position, snow.drawable.origin, file.camera.position, file.camera.target]
    assert_allclose(places - MIDDLE, [(30, 3, 50), (30, 3, 50), (30, 4.7, 50), (0, 0, 0)], atol=0.02)


def test_a_camera_looks_along_a_bearing(load):
    standing = load(f"{DEM}[camera]\nposition = {place(0, 0, 'above = 2')}\nbearing = 90").camera
    assert_allclose(standing.axes[2], (-1, 0, 0), atol=1e-9)
    aimed = load(f"{DEM}[camera]\ntarget = {place(0, 0)}\nbearing = 180\ntilt = 30\ndistance = 80").camera
    assert_allclose(aimed.position - MIDDLE, (0, 40, -69.28), atol=0.02)
    assert_allclose(load(f"{DEM}[camera]\nbearing = 0\ntilt = 90").camera.axes[1], (0, 0, -1), atol=1e-6)


@pytest.mark.parametrize(
    "motion",
    [
        f"path = [{{ time = 0, position = {place(0, -80, 'above = 20')} }}, "
        f"{{ time = 8, position = {place(0, 80, 'above = 20')} }}]",
        f"position = {place(0, -80, 'above = 20')}\norbit = 45",
    ],
)
def test_a_camera_above_the_ground_flies_over_the_hills_on_its_way(load, motion):
    save_map("dem.tif", np.tile(500 + 90 * np.exp(-((np.arange(40.0) - 16) ** 2) / 20), (40, 1)).T.copy())
    file = load(f"{DEM}[camera]\ntarget = {place(0, 0)}\n{motion}")
    x, y, z = np.array([file.camera_at(time).position for time in np.linspace(0, 8, 201)]).T
    heights = y - file.terrain.height_at(x, z)
    assert_allclose(heights[[0, -1]], 20, atol=1e-6)
    assert heights.min() == pytest.approx(15, abs=0.5)
    assert np.abs(np.diff(y, 2)).max() < 1


def test_a_small_plot_on_a_large_map_is_framed_by_itself(load):
    assert np.linalg.norm(load(DEM + FROM_TABLE, rows((-5, -5), (5, 5))).camera.position - MIDDLE) < 40


def test_on_a_map_the_sun_casts_shadows_and_only_buildings_keep_off_snow(load):
    file = load(DEM + "[snow]")
    assert (file.scene.sun.shadows, file.parts[1].drawable.shelter) == (True, False)
    file = load(
        DEM + f'[snow]\n[sun]\nshadows = false\n[[model]]\nmodel = "oak.glb"\nposition = {place(0, 0)}'
    )
    assert (file.scene.sun.shadows, file.parts[2].drawable.shelter) == (False, True)


def test_fine_metres_near_the_origin_are_not_taken_for_degrees(load):
    file = load(FROM_TABLE, "x,y\n2.01234,3.02345\n2.05678,3.06789\n")
    assert_allclose(file.parts[0].drawable.positions[0], (2.01234, 0, -3.02345), atol=1e-4)


def test_the_sun_s_bearing_is_from_true_north(load):
    ground = f'[terrain]\nmap_bounds = [652000, 5202000, 652100, 5202100]\ncrs = "{UTM}"\n'
    x, _, z = load(ground + "[sun]\nbearing = 0\nelevation = 20").scene.sun.direction
    # Meridians lean towards the zone's middle, which is 2 degrees to the west.
    assert np.degrees(np.arctan2(x, -z)) == pytest.approx(-2 * np.sin(np.radians(LATITUDE)), abs=0.02)


def test_fog_with_no_distances_does_not_hide_a_large_terrain(load):
    file = load("fog = true\n[terrain]\nsize = 9000")
    assert file.scene.fog.far > 2 * np.linalg.norm(file.camera.position)
    assert load("[fog]\nfar = 90\n[terrain]\nsize = 9000").scene.fog.far == 90


def test_lines_and_outlines_are_painted_where_the_map_has_them(load):
    road = [lon_lat(-9000, 60), lon_lat(-8000, 60), lon_lat(9000, 60)]
    save_features(
        "map.geojson",
        ("MultiLineString", [[lon_lat(-300, 60), lon_lat(300, 60)], road[:2]]),
        ("Polygon", [ring(-40, -40, 40, 0)]),
    )
    file = load(
        f'{DEM}unlit = true\ncolor = "black"\n[[lines]]\nfile = "map.geojson"\nwidth = 8\ncolor = "red"\n'
        f'[[lines]]\npositions = [{place(80, -200)}, {place(80, 200)}]\nwidth = 4\ncolor = "lime"'
    )
    camera = tp.Camera.orthographic(np.add(MIDDLE, (0, 99, 0)), MIDDLE, height=200, up=(0, 0, -1))
    red, green = np.moveaxis(
        tp.Renderer((100, 100), "fast").render(file.scene, camera).rgba[..., :2] > 128, 2, 0
    )
    assert np.flatnonzero(red[:, 50]).tolist() == [*range(18, 22), *range(48, 52), *range(68, 72)]
    assert np.flatnonzero(red[60]).tolist() == [*range(28, 32), *range(68, 72)]
    assert np.flatnonzero(green[20]).tolist() == [89, 90]
    assert len(file.parts[1].drawable) < 25


def test_polygons_limit_where_trees_are_planted(load):
    save_features(
        "stand.geojson",
        ("MultiPolygon", [[ring(-60, -60, 0, 0), ring(-40, -40, -20, -20)], [ring(50, 50, 500, 60)]]),
    )
    save_features("pond.geojson", ("Polygon", [ring(-10, -70, 10, 10)[:-1]]))
    limits = 'within = "stand.geojson"\noutside = "pond.geojson"\n'
    east, _, north = offsets(load(f"{DEM}{POSTS}{limits}density = 0.5").parts[1]).T
    assert len(east) == pytest.approx(0.5 * (50 * 60 - 20 * 20 + 47.5 * 10), rel=0.02)
    in_first = (np.abs(east + 35) < 25.1) & (np.abs(north + 30) < 30.1)
    assert (in_first | ((east > 49.9) & (np.abs(north - 55) < 5.1))).all()
    assert np.maximum(np.abs(east + 30), np.abs(north + 30)).min() > 9.9
    assert len(load(f"{DEM}{POSTS}{limits}count = 77").parts[1].drawable) == 77
    table = rows((-50, -50), (-30, -30), (-5, -50), (70, 55), (70, 0))
    assert load(DEM + FROM_TABLE + limits, table).parts[1].rows.tolist() == [2, 5]
    assert "do not overlap" in refusal(load, DEM + FROM_TABLE + limits, rows((70, 0)))


def test_classes_choose_the_species_and_the_density(load):
    save_map("cover.tif", np.array([[41, 42], [11, 11]], np.uint8))
    wood = (
        f'{DEM}land_cover = "cover.tif"\n[[scatter]]\nmodel = {{ 41 = "oak.glb", 42 = "pine.glb" }}\n{QUICK}'
    )
    _, oaks, pines = load(wood + "density = { 41 = 0.1, 42 = 0.02 }").parts
    assert (len(oaks.drawable), len(pines.drawable)) == pytest.approx((950, 190), rel=0.15)
    assert (offsets(oaks)[:, ::2] * (-1, 1) > 0).all()
    assert (offsets(pines)[:, ::2] > 0).all()
    file = load(wood + 'table = "trees.csv"', rows((9, 9), (-9, 9), (9, -9)))
    assert [part.rows.tolist() for part in file.parts[1:]] == [[3], [2]]
    assert "classes 11, so 1 items are left out" in file.notes[-1]
    assert "no class 43 on the terrain; it has 11, 41, 42" in refusal(load, wood + "density = { 43 = 0.1 }")


def test_the_manual_s_examples_draw_the_sample_plot(load, monkeypatch):
    pages = [
        (Path(__file__).parents[2] / "docs" / name).read_text("utf-8")
        for name in ("forest-plot.md", "places.md")
    ]
    exec(re.search(r"```python\n(.*?)```", pages[0], re.DOTALL)[1], {})
    save_map("cover.tif", np.array([[41, 42], [11, 11]], np.uint8))
    post = box((1, 9, 1), (0, 9, 0))
    impostor = baked(post)
    monkeypatch.setattr(assets, "tree", lambda name, **options: post)
    monkeypatch.setattr(assets.Assets, "impostor", lambda *_: impostor)
    files = [load(example) for example in re.findall(r"```toml\n(.*?)```", "".join(pages), re.DOTALL)]
    assert "\n".join(files[0].notes) in pages[0]
    assert len(files) == 7
    files[1].scene.sun = None
    shown = tp.Renderer((96, 54), "fast").render(files[1].scene, files[1].camera).ids[..., 0]
    assert np.unique(shown).tolist() == [-1, 0, 1, 2, 3]  # The sky, the ground and three species.


def test_a_short_line_on_a_large_terrain_is_not_a_blot(load):
    text = "[terrain]\nsize = 60000\n[[lines]]\ncolor = 'red'\nemission = 1\npositions = [[-50, 0], [50, 0]]"
    camera = tp.Camera.orthographic((0, 99, 0), (0, 0, 0), height=40, up=(0, 0, -1))
    red, green = tp.Renderer((40, 40), "fast").render(load(text).scene, camera).rgba[:, 20, :2].T.astype(int)
    assert np.count_nonzero(red > green + 100) == 4
