"""What importing trompe does, and does not do."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest

import trompe as tp


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_importing_loads_neither_numpy_nor_wgpu():
    run("import sys, trompe; assert not {'numpy', 'wgpu'} & set(sys.modules)")


def test_what_users_describe_imports_no_gpu_code():
    run(
        "import sys\n"
        "from trompe import Actor, Billboards, Camera, Decals, Labels, Rain, Scatter, Scene, Snow, Terrain\n"
        "from trompe import clip_decals, export_decals, load_impostor, load_model\n"
        "assert not [name for name in sys.modules if name.startswith(('wgpu', 'trompe.gpu'))]"
    )


def test_no_modules_import_each_other_in_a_circle():
    """Imports within functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("trompe", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len([*TopologicalSorter(imports).static_order()]) > 100


@pytest.mark.parametrize("name", tp.__all__)
def test_every_public_name_is_what_it_says(name):
    assert getattr(tp, name).__name__ == name


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(tp, "Imposter")
