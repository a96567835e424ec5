"""Seeded damage to scene files and tables: each loads, or gives one line of TrompeError and no warning."""

import io
import os
import random
import re
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from scene_files.samples import BY_SPECIES, SLOPE, refusal
from scene_files.test_scene_files import EVERYTHING
from scene_files.test_tables import SAVED, read

import trompe as tp
from trompe.app.scene_files import assets

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# For a deeper search, set it to 20.
EFFORT = int(os.environ.get("TROMPE_FUZZ", "1"))

WOODS = f"""{SLOPE}{BY_SPECIES}columns = {{ x = "east" }}
decimal = "."
encoding = "utf-8"
scale = {{ from = 1, to = 2 }}
tint = {{ from = "red", to = "tan" }}
[[scatter]]
model = {{ a = "oak.glb", b = {{ file = "pine.glb", up = "z" }} }}
mix = {{ a = 1, b = 2 }}
density = 0.001
spacing = 2
height = 9
seed = 4
near = "oak.glb"
[rain]
wind = [1, 0, 0]
[camera]
orbit = 10
[[camera.path]]
time = 0
fov = 30
[[camera.path]]
time = 2
target = [500000, 300, -4100000]
[output]
size = [64, 48]
fps = 10
"""
MAPPED = """[sun]
bearing = 200
[terrain]
map_bounds = [499900, 5199900, 500100, 5200100]
crs = "EPSG:32632"
land_cover = [[1, 2], [2, 1]]
[[scatter]]
model = { 1 = "oak.glb", 2 = "pine.glb" }
density = 0.001
[[scatter]]
model = "oak.glb"
table = "map.geojson"
[[lines]]
file = "map.geojson"
width = 2
[[lines]]
positions = [{ lon = 9, lat = 46.953 }, { east = 500000, north = 5200000 }]
[camera]
orbit = 10
[camera.position]
lon = 9.001
lat = 46.953
above = 20
"""
GEOJSON = b"""{"features": [
{"geometry": {"type": "Point", "coordinates": [9.0002, 46.9532, 2]}, "properties": {"dbh": 30, "ht": null}},
{"geometry": {"type": "MultiPolygon", "coordinates": [[[[9, 46.953], [9.001, 46.953], [9, 46.954]]]]}}
], "crs": {"properties": {"name": "EPSG:4326"}}}"""
ODD_VALUES = (
    *(
        "0",
        "-1",
        "0.5",
        "3",
        "1e-300",
        "1e300",
        "1e14",
        "9" * 400,
        "nan",
        "inf",
        "true",
        "false",
        "1979-05-27",
    ),
    *(
        '""',
        '"."',
        '"a\\nb"',
        '"\\u0000"',
        '"idna"',
        '"sign.png"',
        '"oak.glb"',
        '"trees.csv"',
        f'"{"x" * 300}"',
    ),
    *(
        "[]",
        "[[]]",
        "[1]",
        "[0, 0]",
        "[0, 0, 0]",
        "[1e300, 1, 1e-300]",
        "[[1, 2], [3]]",
        '[1, "a"]',
        '["red"]',
    ),
    *(
        "[[[1, 1, 1]]]",
        "[{}]",
        "{}",
        "{ a = 1 }",
        "{ file = 1 }",
        "{ from = 1, to = [1, 2] }",
        "{ from = [], to = [] }",
    ),
)
SPLINTERS = (
    *(bytes([byte]) for byte in b"\0\n\r\t \"',;.-e=[]{}#\\\xff"),
    b"1e999",
    b"9" * 40,
    b"\xef\xbb\xbf",
)


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 0, 1, 8])] = rng.choice(
            [*SPLINTERS, b"", data[other : other + 30]]
        )
    return bytes(data)


def with_an_odd_value(text, rng):
    """Half the time, it goes to a key that the file does not have."""
    value = rng.choice(ODD_VALUES)
    if rng.random() < 0.5:
        spot = rng.choice(list(re.finditer(r'= ("[^"]*"|\[[^\n=]*\]|[\d.]+|\{.*\})', text)))
        return f"{text[: spot.start(1)]}{value}{text[spot.end(1) :]}"
    header = rng.choice(list(re.finditer(r"^\[.*\]\n", text, re.MULTILINE)))
    return f"{text[: header.end()]}{rng.choice(keys_under(header[0]))} = {value}\n{text[header.end() :]}"


@cache
def keys_under(header):
    Path("keys.toml").write_text(f"{header}qqq = 1")
    return refusal(tp.load_scene, "keys.toml").partition("choose from ")[2].split(", ")


def outcome(function, content):
    try:
        function(content)
    except tp.TrompeError as error:
        return "refused" if str(error).isprintable() else pytest.fail(f"not one line: {error!r}")
    except Exception as error:
        error.add_note(f"from {content!r}")
        raise
    return "loaded"


@pytest.mark.parametrize("text", [EVERYTHING, WOODS, MAPPED], ids=["everything", "woods", "mapped"])
def test_damaged_scene_files(text, monkeypatch):
    impostor = tp.bake(tp.load_model("oak.glb"), views=13, resolution=32, samples=1)
    monkeypatch.setattr(assets, "cached_impostor", lambda digest: impostor)
    Path("trees.csv").write_text("east,y,height,species\n500001,4100001,9,oak\n500002,4100002,,Scots pine\n")
    Path("map.geojson").write_bytes(GEOJSON)

    def load(data):
        Path("scene.toml").write_bytes(data)
        tp.load_scene("scene.toml").camera_at(1)

    load(text.encode())
    rng = random.Random(1)
    variants = [with_an_odd_value(text, rng).encode() for _ in range(150 * EFFORT)]
    variants += [damaged(text.encode(), rng) for _ in range(60 * EFFORT)]
    assert Counter(outcome(load, variant) for variant in variants).keys() == {"loaded", "refused"}


def test_damaged_geojson():
    Path("scene.toml").write_text(
        '[[lines]]\nfile = "a.json"\n[[labels]]\ntexts = "A"\ntable = "a.json"\nwithin = "a.json"\n'
    )

    def load(data):
        Path("a.json").write_bytes(data)
        tp.load_scene("scene.toml")

    rng = random.Random(3)
    values = list(re.finditer(rb'[\d.]+|"\w+"(?!:)|\[[^][]*\]|\{[^{}]*\}', GEOJSON))
    odd = (b"null", b"true", b"[]", b"[[]]", b"{}", b'"a"', b"1e300", b"0", b"[1]", b'{"a": 1}', b"9" * 400)
    variants = [damaged(GEOJSON, rng) for _ in range(30 * EFFORT)] + [
        GEOJSON[: spot.start()] + rng.choice(odd) + GEOJSON[spot.end() :] for spot in values * 6 * EFFORT
    ]
    assert Counter(outcome(load, variant) for variant in variants).keys() == {"loaded", "refused"}


def test_damaged_tables():
    rng = random.Random(2)
    tables = [form if isinstance(form, bytes) else form.encode() for form in SAVED.values()]
    outcomes = Counter(outcome(read, damaged(table, rng)) for table in tables for _ in range(15 * EFFORT))
    assert outcomes.keys() == {"loaded", "refused"}


def rewritten(change):
    """The workbook, with its table's XML changed."""
    source, file = zipfile.ZipFile(io.BytesIO(SAVED["workbook"])), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, change(source.read(name)) if "sheet3" in name else source.read(name))
    return file.getvalue()


def test_damaged_worksheets():
    rng = random.Random(3)
    outcomes = Counter(outcome(read, rewritten(lambda xml: damaged(xml, rng))) for _ in range(30 * EFFORT))
    assert "refused" in outcomes


def test_what_a_worksheet_declares_costs_nothing():
    vast = rewritten(lambda xml: re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1:XFD1048576"', xml))
    assert len(read(vast).rows) == 3
    assert "rows" in refusal(read, rewritten(lambda xml: xml.replace(b'<row r="6"', b'<row r="9999999999"')))
