"""One project, imported once, and one running Godot for each renderer. Starting it is what takes the time."""

import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from figures import baked_walker, walker
from shapes import toy, tree

from benchmarks.godot import engine
from godot.samples import RELEASED, bad_impostors, baked_toy, baked_tree
from trompe.hosts.godot.project import export_project
from trompe.hosts.species import Species

PRESET = """
[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter="bad/*"
[preset.0.options]
texture_format/s3tc_bptc=true
texture_format/etc2_astc=false
"""


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    """folder; pack, the game as Godot exports it; and log, what the editor said meanwhile."""
    if not engine.GODOT:
        pytest.skip("no Godot on the PATH or in $GODOT")
    scratch = tmp_path_factory.mktemp("godot")
    folder, pack = scratch / "game", scratch / "game.zip"
    species = [
        Species("toy", baked_toy(), toy()),
        Species("tree", baked_tree(), tree()),
        Species("walker", baked_walker(), walker()),
    ]
    export_project(species, folder)
    engine.install_stage(folder)
    shutil.copytree(
        RELEASED, folder / "released", ignore=shutil.ignore_patterns("*.png", "*.csv", "tree.glb")
    )
    (folder / "bad").mkdir()
    for name, (data, _) in bad_impostors().items():
        (folder / "bad" / f"{name}.impostor.glb").write_bytes(data)
    (folder / "export_presets.cfg").write_text(PRESET)
    return SimpleNamespace(folder=folder, pack=pack, log=engine.run(folder, "--export-pack", "Linux", pack))


@pytest.fixture(scope="package")
def stages(project):
    """Mobile runs the exported game, with no project beside it."""
    opened = {}
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        # The pictures are tiny, so Mesa would spend far longer optimizing shaders than running them.
        patch.setenv("GALLIVM_PERF", "nopt")

        def stage_for(renderer):
            if renderer not in opened:
                game = project.pack if renderer == "mobile" else project.folder
                opened[renderer] = stack.enter_context(engine.open_stage(game, renderer))
            opened[renderer].run("stage.reset()")
            return opened[renderer]

        yield stage_for


@pytest.fixture(params=engine.RENDERERS)
def each_stage(stages, request):
    return stages(request.param)


@pytest.fixture
def stage(stages):
    """For what does not depend on the renderer. This one compiles shaders soonest."""
    return stages("gl_compatibility")
