"""A scene file's keys come from constructors' signatures, so renaming a keyword would break saved files.

Add to these lists, but never take from them: if a keyword is renamed, go on reading its old name.
"""

from collections import defaultdict

from scene_files.samples import QUICK

from trompe.app.scene_files.document import Section

KEYS = {
    "": (
        "background billboards camera decals fog labels lines model output rain scatter sky snow sun terrain "
        "version"
    ),
    "background": "bottom horizon top",
    "billboards": (
        "alpha axis born casts_shadow color columns count crossfade decimal density encoding facing "
        "fade_far fade_near fog fps grid image image_index layers lift lit loop max_slope min_slope name "
        "normals opacity peak pivot position positions receives_shadow roll scale_by_distance seed sheet "
        "size softness spacing stretch table threshold units velocity visible wind"
    ),
    "billboards.columns": "x y z",
    "camera": "bearing distance tilt far fov height layers near orbit path position smooth target up",
    "camera.path": "fov position target time",
    "decals": (
        "aspect attach_to born bump capacity color columns count decimal density directions emission "
        "encoding fade_angles fade_ends fade_in fade_out far fov image image_index layers lifetime lift "
        "max_slope metalness min_slope name near normal_map occlusion opacity order paint paints_others "
        "peak position positions receiver_layers roll roughness seed sheet shift show_volumes size "
        "spacing table up visible"
    ),
    "decals.columns": "x y z",
    "fog": "color far near",
    "labels": (
        "align bold color columns count decimal declutter density depth_bias depth_test encoding fade_far "
        "fade_near fog font language layers lift line_spacing max_slope min_slope name offset opacity "
        "outline outline_color peak pivot position positions priority roll seed sheet size snap spacing "
        "table texts units visible"
    ),
    "labels.columns": "height text x y z",
    "lines": (
        "color crs depth emission file layers metalness name opacity order paint paints_scatters positions "
        "receiver_layers roughness visible width"
    ),
    "model": "casts_shadow facing layers lift model name parent position rotation scale visible",
    "model.model": "file scale up",
    "output": "duration fps quality size time",
    "rain": (
        "color count density distance extent layers lit opacity origin puddles seed shelter "
        "shelter_distance shelter_layers shutter size splash_size splashes spread turbulence velocity "
        "visible wetness wind"
    ),
    "scatter": (
        "bake blend casts_shadow columns count decimal density encoding height layers lift max_slope "
        "min_slope mix model name near peak position positions scale seed sheet show_cards spacing "
        "switch_size table tint visible yaw crs leaves outside within"
    ),
    "scatter.bake": "bake_lighting budget elevation layout max_error resolution samples views",
    "scatter.columns": "crown dbh height species x y yaw z",
    "scatter.yaw": "from to",
    "sky": "color ground intensity reflects",
    "snow": (
        "color count cover covers_decals density distance extent layers lit opacity origin seed shelter "
        "shelter_distance shelter_layers shutter size spread turbulence velocity visible wind"
    ),
    "sun": "bearing color direction elevation intensity shadow_distance shadows",
    "wind": "gust_size gustiness velocity",
    "terrain": (
        "alpha_cutoff alpha_mode casts_shadow centre color double_sided emissive emissive_strength "
        "height_range height_scale heights layers map_bounds metallic normal_texture opacity origin "
        "roughness size texture texture_size tint unlit visible"
    ),
}

ONE_OF_EACH = f"""
background = {{}}
fog = true
wind = true
terrain = {{ size = 10 }}
model = {{ model = {{ file = "oak.glb" }} }}
decals = {{ image = "sign.png", table = "trees.csv" }}
billboards = {{ image = "sign.png", table = "trees.csv" }}
labels = {{ texts = ["Oak"], table = "trees.csv" }}
lines = {{ positions = [[0, 0], [1, 1]] }}
snow = {{}}
rain = {{}}
camera = {{ path = [{{ time = 0 }}] }}
[scatter]
model = {{ oak = "oak.glb" }}
table = "trees.csv"
yaw = {{ from = 0, to = 1 }}
{QUICK}
"""


def test_every_section_has_the_keys_that_it_has_always_had(load, monkeypatch):
    accepted = defaultdict(set)

    def note(section, *groups):
        accepted[section.title.strip("[]")].update(*groups)

    monkeypatch.setattr(Section, "allow", note)
    load(ONE_OF_EACH, "x,y,species\n0,0,oak\n")
    lost = {section: set(keys.split()) - accepted[section] for section, keys in KEYS.items()}
    assert not any(lost.values()), lost
