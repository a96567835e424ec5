"""`trompe export --to godot`. These need no engine."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from app.conftest import trompe  # noqa: F401 (the fixture)
from shapes import disc, panel
from web.bad_files import whole

from trompe.hosts.godot.near_model import padded

OWN_SETTINGS = 'config_version=5\n[application]\nconfig/name="Mine"\n'


@pytest.fixture
def export(trompe):  # noqa: F811
    for name in ("oak", "elm"):
        Path(f"{name}.impostor.glb").write_bytes(whole())
    return lambda *arguments: trompe("export", *arguments, "--to", "godot")


def own_project(settings=OWN_SETTINGS):
    Path("game").mkdir()
    Path("game/project.godot").write_text(settings)


def names_in(folder):
    return {path.name for path in Path(folder).iterdir() if not path.name.startswith(".")}


def test_a_new_project_has_a_scatter_for_each_species(export):
    outcome = export("oak.impostor.glb", "elm.impostor.glb", "-o", "game")
    assert (outcome.code, names_in("game")) == (0, {"project.godot", "addons", "impostors", "demo"})
    scene = Path("game/demo/forest.tscn").read_text()
    assert all(f"res://impostors/{name}.impostor.glb" in scene for name in ("oak", "elm"))


def test_a_users_project_gains_only_the_addon_and_the_assets(export):
    own_project()
    outcome = export("oak.impostor.glb", "elm.impostor.glb", "-o", "game")
    assert "enable trompe" in outcome.out
    assert names_in("game") == {"project.godot", "addons", "impostors"}
    assert Path("game/project.godot").read_text() == OWN_SETTINGS

    assert export("oak.impostor.glb", "-o", "game").code == 0
    assert names_in("game/impostors") >= {"oak.impostor.glb", "elm.impostor.glb"}


@pytest.mark.parametrize("name", ["addons/trompe/scatter.gd", "impostors/oak.impostor.glb"])
def test_a_file_that_the_user_changed_is_not_replaced(export, name):
    export("oak.impostor.glb", "elm.impostor.glb", "-o", "game")
    Path("game", name).write_text("mine")
    outcome = export("oak.impostor.glb", "elm.impostor.glb", "-o", "game")
    assert outcome.code == 1
    assert "you made or changed it" in outcome.err
    assert Path("game", name).read_text() == "mine"


def test_impostors_that_were_baked_into_the_project_stay_as_they_are(export):
    own_project()
    Path("game/impostors").mkdir()
    Path("oak.impostor.glb").rename("game/impostors/oak.impostor.glb")
    assert export("game/impostors", "-o", "game").code == 0
    assert Path("game/impostors/oak.impostor.glb").read_bytes() == whole()


@pytest.mark.parametrize(
    ("settings", "folder", "cause"),
    [("config_version=4\n", "game", "Godot 3"), (OWN_SETTINGS, "game/trees", "inside a Godot project")],
)
def test_places_where_it_could_not_work_are_refused(export, settings, folder, cause):
    own_project(settings)
    assert cause in export("oak.impostor.glb", "-o", folder).err
    assert names_in("game") == {"project.godot"}


def test_padding_colours_only_what_is_transparent():
    (mesh,) = padded(panel(texture=disc())).meshes
    pixels = mesh.material.base_color_texture.pixels
    np.testing.assert_array_equal(pixels[..., 3], disc()[..., 3])
    assert disc()[0, 0, 0] == 0
    assert pixels[..., :3].min() > 245


def test_the_generated_maths_is_current():
    generator = runpy.run_path(Path(__file__).parents[2] / "scripts" / "generate_glsl.py")
    assert generator["GODOT_INCLUDE"].read_text("utf-8") == generator["godot_include"](), (
        "run `make generate`"
    )
