"""What a user may choose about how a model is read, checked before the file is opened."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar, get_args

from trompe.arguments import one_of
from trompe.errors import TrompeError
from trompe.files import PathLike
from trompe.models.material import AlphaMode
from trompe.models.report import listed

T = TypeVar("T")

SLOTS = ("color", "opacity", "normal", "roughness", "metallic", "emissive", "occlusion")

NodesLike = str | Iterable[str] | None
TexturesLike = PathLike | Mapping[str, PathLike | Mapping[str, PathLike]] | None
AlphaLike = str | Mapping[str, str] | None


@dataclass(frozen=True)
class Choices:
    """Nodes and materials are given as patterns. A texture of None is to be left out."""

    nodes: tuple[str, ...] = ()
    textures: dict[str, dict[str, Path | None]] = field(default_factory=dict)
    alpha: dict[str, AlphaMode] = field(default_factory=dict)
    vertex_colors: bool | None = None

    def textures_of(self, material: str) -> dict[str, Path | None]:
        return {slot: path for slots in _matching(self.textures, material) for slot, path in slots.items()}

    def alpha_of(self, material: str) -> AlphaMode | None:
        return next(reversed(_matching(self.alpha, material)), None)

    def insists_on(self, material: str) -> bool:
        """Whether it is given an alpha mode by name. One mode for all does not ask for invisible things."""
        return any(matches(material, pattern) for pattern in self.alpha if pattern != "*")

    def check_materials(self, materials: list[str]) -> None:
        """A misspelt name would otherwise do nothing, silently."""
        for option, patterns in (("textures", self.textures), ("alpha", self.alpha)):
            for pattern in patterns:
                if not any(matches(name, pattern) for name in materials):
                    raise TrompeError(
                        f"{option} names the material '{pattern}', but it has {listed(materials, 12)}; "
                        "name one of those"
                    )


def checked_choices(
    nodes: NodesLike = None,
    textures: TexturesLike = None,
    alpha: AlphaLike = None,
    vertex_colors: bool | None = None,
) -> Choices:
    """See `load_model`."""
    names = [] if nodes is None else [nodes] if isinstance(nodes, str) else nodes
    patterns = tuple(names) if isinstance(names, Iterable) else ()
    if nodes is not None and not (patterns and all(isinstance(name, str) for name in patterns)):
        raise TrompeError(f"nodes must be a name, or a list of at least one, not {nodes!r}")
    if vertex_colors not in (None, True, False):
        raise TrompeError(f"vertex_colors must be true or false, not {vertex_colors!r}")
    return Choices(
        patterns,
        {material: _slots(slots) for material, slots in _by_material(textures).items()},
        {name: one_of("alpha", mode, get_args(AlphaMode)) for name, mode in _by_material(alpha).items()},
        vertex_colors,
    )


def matches(name: str, pattern: str) -> bool:
    """In any letter case. A name with brackets in it, such as Bark[2], also matches itself."""
    return name == pattern or fnmatchcase(name.casefold(), pattern.casefold())


def _matching(by_pattern: dict[str, T], name: str) -> list[T]:
    """The values that apply, weakest first: "*", other patterns, then the name itself."""
    patterns = [pattern for pattern in by_pattern if matches(name, pattern)]
    return [by_pattern[key] for key in sorted(patterns, key=lambda key: (key != "*", key == name))]


def _by_material(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {str(material): each for material, each in value.items()}
    return {} if value is None else {"*": value}


def _slots(value: Any) -> dict[str, Path | None]:
    slots = {}
    for slot, path in (value if isinstance(value, Mapping) else {"color": value}).items():
        if not isinstance(path, str | os.PathLike):
            raise TrompeError(f'textures must give the path of an image, or "" for none, not {path!r}')
        slots[one_of("a slot in textures", slot, SLOTS)] = Path(path) if path else None
    return slots
