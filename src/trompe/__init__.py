"""trompe makes flat pictures pass for geometry. See the README, and docs/reference.md for every name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that `import trompe` and `trompe --help` need neither NumPy nor wgpu.
_HOMES = {
    "Actor": "render.actor",
    "Camera": "render.camera",
    "Fog": "render.lights",
    "Frame": "render.frame",
    "Gradient": "render.lights",
    "Impostor": "impostors.impostor",
    "Material": "models.material",
    "Model": "models.model",
    "Renderer": "render.renderer",
    "Report": "impostors.check",
    "Scatter": "impostors.scatter",
    "Scene": "render.scene",
    "Sky": "render.lights",
    "Stats": "render.stats",
    "Sun": "render.lights",
    "Terrain": "models.terrain",
    "Texture": "models.material",
    "TrompeError": "errors",
    "bake": "impostors.bake",
    "check": "impostors.check",
    "load_impostor": "impostors.file",
    "load_model": "models.load",
    "show": "app.viewer",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'trompe' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"trompe.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
