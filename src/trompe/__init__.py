"""trompe makes flat pictures pass for geometry. The README leads to the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that `import trompe` and `trompe --help` need neither NumPy nor wgpu.
_HOMES = {
    "Actor": "scene.actor",
    "Billboards": "billboards.billboards",
    "Camera": "scene.camera",
    "DecalMesh": "decals.clip",
    "Decals": "decals.decals",
    "Fog": "scene.lights",
    "Frame": "render.frame",
    "Gradient": "scene.lights",
    "Impostor": "impostors.impostor",
    "Labels": "labels.labels",
    "Material": "models.material",
    "Model": "models.model",
    "ModelWarning": "models.report",
    "Pick": "render.picking",
    "Rain": "weather.precipitation",
    "RayHits": "scene.raycasting",
    "Renderer": "render.renderer",
    "Report": "impostors.check",
    "Scatter": "impostors.scatter",
    "Scene": "scene.scene",
    "SceneFile": "app.scene_files.load",
    "Sky": "scene.lights",
    "Snow": "weather.precipitation",
    "Stats": "stats",
    "Sun": "scene.lights",
    "Terrain": "models.terrain",
    "Texture": "models.material",
    "TrompeError": "errors",
    "Wind": "scene.wind",
    "bake": "impostors.bake",
    "check": "impostors.check",
    "clip_decals": "decals.clip",
    "export_decals": "decals.export.export",
    "load_impostor": "impostors.load",
    "load_levels": "models.levels.loading",
    "load_model": "models.load",
    "load_scene": "app.scene_files.load",
    "show": "app.viewer",
    "tree": "trees.species",
}

if TYPE_CHECKING:
    from trompe.app.scene_files.load import SceneFile as SceneFile
    from trompe.app.scene_files.load import load_scene as load_scene
    from trompe.app.viewer import show as show
    from trompe.billboards.billboards import Billboards as Billboards
    from trompe.decals.clip import DecalMesh as DecalMesh
    from trompe.decals.clip import clip_decals as clip_decals
    from trompe.decals.decals import Decals as Decals
    from trompe.decals.export.export import export_decals as export_decals
    from trompe.errors import TrompeError as TrompeError
    from trompe.impostors.bake import bake as bake
    from trompe.impostors.check import Report as Report
    from trompe.impostors.check import check as check
    from trompe.impostors.impostor import Impostor as Impostor
    from trompe.impostors.load import load_impostor as load_impostor
    from trompe.impostors.scatter import Scatter as Scatter
    from trompe.labels.labels import Labels as Labels
    from trompe.models.levels.loading import load_levels as load_levels
    from trompe.models.load import load_model as load_model
    from trompe.models.material import Material as Material
    from trompe.models.material import Texture as Texture
    from trompe.models.model import Model as Model
    from trompe.models.report import ModelWarning as ModelWarning
    from trompe.models.terrain import Terrain as Terrain
    from trompe.render.frame import Frame as Frame
    from trompe.render.picking import Pick as Pick
    from trompe.render.renderer import Renderer as Renderer
    from trompe.scene.actor import Actor as Actor
    from trompe.scene.camera import Camera as Camera
    from trompe.scene.lights import Fog as Fog
    from trompe.scene.lights import Gradient as Gradient
    from trompe.scene.lights import Sky as Sky
    from trompe.scene.lights import Sun as Sun
    from trompe.scene.raycasting import RayHits as RayHits
    from trompe.scene.scene import Scene as Scene
    from trompe.scene.wind import Wind as Wind
    from trompe.stats import Stats as Stats
    from trompe.trees.species import tree as tree
    from trompe.weather.precipitation import Rain as Rain
    from trompe.weather.precipitation import Snow as Snow
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'trompe' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"trompe.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
