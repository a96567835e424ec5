"""Each section gives what the same Python would, and each slip is reported with its line."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import assert_same_frame, scene_of
from PIL import Image
from scene_files.samples import QUICK, SLOPE, refusal

import trompe as tp
from trompe.app.scene_files.document import key_lines

MANUAL = Path(__file__).parents[2] / "docs/scene-files.md"

# As version 1 was first written. It must give this scene in every later release.
EVERYTHING = """version = 1
background = { top = "#2060c0", horizon = "white" }
[sun]
direction = [1, 2, 3]
intensity = 3
[sky]
color = "#ffeedd"
[fog]
near = 5
far = 60
[terrain]
heights = 1
size = 20
color = "tan"
[[model]]
name = "post"
model = "oak.glb"
position = [-3, 0]
rotation = 20
[[model]]
model = { file = "pine.glb", scale = 0.5 }
parent = "post"
position = [0, 4, 0]
[[decals]]
image = "sign.png"
positions = [[-3, 3, 0.5]]
directions = [0, 0, -1]
size = [0.8, 0.8, 1]
attach_to = "post"
[[billboards]]
image = "sign.png"
positions = [[3, 0], [5, 0]]
lift = 1
size = 1.5
[[labels]]
texts = ["Oak"]
positions = [[0, 4, 0]]
[snow]
count = 2000
size = 0.1
[camera]
position = [0, 3, 12]
target = [0, 3, 0]
fov = 40
"""


def test_a_file_draws_what_the_same_python_does(load):
    post = tp.Actor(tp.load_model("oak.glb"), (-3, 1, 0), rotation=20)
    scene = scene_of(
        tp.Actor(tp.Terrain(np.ones((2, 2)), 20, color="tan").model),
        post,
        tp.Actor(tp.load_model("pine.glb", scale=0.5), (0, 4, 0), parent=post),
        tp.Decals("sign.png", [(-3, 3, 0.5)], (0, 0, -1), size=(0.8, 0.8, 1), attach_to=post),
        tp.Billboards("sign.png", [(3, 2, 0), (5, 2, 0)], size=1.5),
        tp.Labels(["Oak"], [(0, 4, 0)]),
        tp.Snow(2000, size=0.1),
        sun=tp.Sun((1, 2, 3), intensity=3),
        sky=tp.Sky("#ffeedd"),
        fog=tp.Fog(near=5, far=60),
        background=tp.Gradient("#2060c0", "white"),
    )
    file, renderer = load(EVERYTHING), tp.Renderer((128, 72), "fast")
    assert [type(drawable) for drawable in file.scene] == [type(drawable) for drawable in scene]
    expected = renderer.render(scene, tp.Camera((0, 3, 12), (0, 3, 0), fov=40))
    assert_same_frame(renderer.render(file.scene, file.camera), expected)


def test_the_manual_s_examples_load(load):
    page = MANUAL.read_text("utf-8")
    table = re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1]
    Image.linear_gradient("L").resize((9, 9)).save("dem.png")
    for name in ("spruce.glb", "cabin.glb"):
        Path(name).write_bytes(Path("pine.glb").read_bytes())
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert len(examples) > 4
    for example in examples:
        quick = example if "bake" in example else example.replace("[[scatter]]\n", f"[[scatter]]\n{QUICK}")
        sections = tomllib.loads(example).keys() - {
            "version",
            "camera",
            "output",
            "sun",
            "sky",
            "fog",
            "background",
        }
        assert {part.kind for part in load(quick, table).parts} == sections


def test_names_are_relative_to_the_file_as_windows_writes_them_too():
    Path("scenes").mkdir()
    Path("scenes/a.toml").write_bytes("[model]\r\nmodel = '..\\oak.glb'\r\n".encode("utf-8-sig"))
    sources = tp.load_scene("scenes/a.toml").sources
    assert {source.resolve() for source in sources} == {
        Path(name).resolve() for name in ("scenes/a.toml", "oak.glb")
    }


def test_lights_can_be_switched_off_and_on(load):
    scene = load("sun = false\nfog = true").scene
    assert (scene.sun, scene.sky, scene.fog) == (None, tp.Sky(), tp.Fog())


def test_labels_from_a_table_stand_on_its_tree_tops(load):
    text = '[[labels]]\ntable = "trees.csv"\ncolumns = { text = "id" }\nlift = 1'
    labels = load(SLOPE + text, "id,x,y,height\n007,500050,4100050,20\n").parts[1].drawable
    assert labels.texts == ["007"]
    assert_allclose(labels.positions, [(500050, 326, -4100050)], rtol=0)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[[scater]]", 1, "unknown key 'scater'; did you mean 'scatter'?"),
        (
            "[sun]\n\n# intensty = 1\nintensty = 2",
            4,
            "in [sun]: unknown key 'intensty'; did you mean 'intensity'?",
        ),
        ("[snow]\nColour = 'red'", 2, "did you mean 'color'?"),
        ("[[decals]]\nimage = 'sign.png'\nrougness = 1", 3, "did you mean 'roughness'?"),
        ("[sky]\nqqq = 1", 2, "choose from color, ground, intensity"),
        ("[camera]\nbackground = 'red'", 2, "background belongs at the top of the file"),
        ("[[scatter]]\nmodel = 'oak.glb'\n[scatter.bake]\nveiws = 3", 4, "did you mean 'views'?"),
        ("[camera]\npath = [\n{ time = 0 },\n{ time = 1, targt = 1 },\n]", 4, "did you mean 'target'?"),
        ("[[camera.path]]\ntime = 2\n[[camera.path]]\ntime = 1", 4, "must be after the one before"),
        ("[camera]\nposition = [0, 0, 1]\nfov = 200", 3, "fov must be from"),
        ("[camera]\nfov = 20\nposition = [0, 1]", 3, "position must be 3 numbers"),
        ("[sun]\nintensity = 1\ncolor = 'reddish'", 3, "must be a colour"),
        ("[sun]\nshadows = 'no'", 2, "shadows must be true or false, not 'no'"),
        ("[sun]\nintensity = true", 2, "intensity must be a number"),
        ("[[sun]]", 1, "in single brackets"),
        (
            "[[model]]\nmodel = 'oak.glb'\n[[model]]\nmodel = 'oak.glb'\nscale = 0",
            5,
            "scale must not be zero",
        ),
        ("\n[[model]]\nscale = 2", 2, "model is missing"),
        ("[[model]]\nmodel = 'oaks.glb'", 2, "no such file; did you mean 'oak.glb'?"),
        ("[[model]]\nmodel = 'sign.png'", 2, "not a kind of model"),
        ("[[model]]\nmodel = 'https://example.invalid/oak.glb'", 2, "is not fetched"),
        (
            "[[model]]\nname = 'post'\nmodel = 'oak.glb'\n[[model]]\nmodel = 'oak.glb'\nparent = 'pots'",
            6,
            "'post'?",
        ),
        ("[[scatter]]\nmodel = 'oak.glb'\ncount = 5", 1, "add a [terrain]"),
        ("[[scatter]]\nmodel = 'oak.glb'\npositions = []\ncount = 5", 4, "both say where"),
        ("[[scatter]]\nmodel = 'oak.glb'\npositions = []\nspacing = 5", 4, "does nothing without"),
        ("[[scatter]]\nmodel = 'oak.glb'\nposition = [0, 0]\nyaw = [1, 2]", 4, "there are 1 items"),
        ("[terrain]\nsize = 9\n[[scatter]]\nmodel = 'oak.glb'\ncount = 99_000_000", 5, "past the limit"),
        ("[terrain]\nsize = 9e3\n[[billboards]]\nimage = 'sign.png'\ndensity = 1", 5, "per square metre"),
        ("[[scatter]]\nmodel = 'oak.glb'\nposition = [0, 0]\n[scatter.bake]\nviews = 1", 5, "views must be"),
        ("[snow]\ncount = 1e12", 2, "past the limit"),
        ("[output]\nsize = [100000, 100000]", 2, "from 1 to 16384"),
        ("holograms = true\nversion = 2", 2, "of version 2, and this trompe reads up to 1; upgrade"),
        ("[sun]\ncolor = red", 2, "straight quotes"),
        ('[[model]]\nmodel = "C:\\models\\oak.glb"', 2, "single quotes"),
        ("[sun]\nintensity =\xa02\n", 2, "'intensity =\\xa02' is not valid TOML"),
        ("[scatter]\n[scatter]", 2, "double brackets"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_slip_is_reported_with_its_line(load, text, line, words):
    message = refusal(load, text)
    assert re.match(rf"scene.toml: line {line}\D", message), message
    assert words in message


def test_files_that_would_exhaust_the_parser_are_refused(load):
    assert "nested too deeply" in refusal(load, "a = " + "[" * 100_000)
    assert "64 dots" in refusal(load, "a." * 500_000 + "a = 1")
    assert "past the limit of 4 MiB" in refusal(load, "#" * 5_000_000)


def test_keys_are_found_past_strings_and_comments_that_look_like_them():
    text = '''a = """
[b]
c = 1 \\""""
"d.e".'f' = 'g = ['  # h = [
[[i]]
[[i]]
j = [ # ]
  [1, 2],
  { k = { l = "}" }, m = {} },
]
[[ i . n ]]
o = 1979-05-27 07:32:00'''
    tomllib.loads(text)
    lines = key_lines(text)
    expected = {
        ("a",): 1,
        ("d.e", "f"): 4,
        ("i", 0): 5,
        ("i", 1, "j", 0, 1): 8,
        ("i", 1, "j", 1, "k", "l"): 9,
    }
    expected |= {("i", 1, "j", 1, "m"): 9, ("i", 1, "n", 0, "o"): 12}
    assert {path: lines[path] for path in expected} == expected
    assert {path[0] for path in lines} == {"a", "d.e", "i"}
