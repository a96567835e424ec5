"""The options of `load_model`, checked before the file is opened."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np

from trompe.arguments import number, one_of, positive
from trompe.errors import TrompeError
from trompe.files import PathLike
from trompe.geometry.arrays import Floats
from trompe.models.material import AlphaMode, Material
from trompe.spelling import quoted, quoted_names

# The shortest rotation that brings each axis to +Y.
Y_UP_FROM: dict[str, Floats] = {
    "x": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "y": np.eye(3),
    "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-x": np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
    "-y": np.diag([1.0, -1, -1]),
    "-z": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
}

T = TypeVar("T")

URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)

SLOTS = ("color", "opacity", "normal", "roughness", "metallic", "emissive", "occlusion")

NodesLike = str | Iterable[str] | None
TexturesLike = PathLike | Mapping[str, PathLike | Mapping[str, PathLike]] | None
AlphaLike = str | Mapping[str, str] | None
FactorsLike = float | Mapping[str, float]


@dataclass(frozen=True)
class LoadOptions:
    """See `load_model`. Nodes and materials are patterns, and a texture of None is to be left out."""

    up: str | None = None
    scale: float | None = None
    nodes: tuple[str, ...] = ()
    textures: dict[str, dict[str, Path | None]] = field(default_factory=dict)
    alpha: dict[str, AlphaMode] = field(default_factory=dict)
    vertex_colors: bool | None = None
    diffuse_transmission: FactorsLike | None = None
    animation: str | None = None
    time: float | None = None
    level: int = 0

    def over(self, weaker: "LoadOptions") -> "LoadOptions":
        """These options, with `weaker` filling the gaps: material by material, and slot by slot."""
        textures = {
            name: {slot: path for slot, path in slots.items() if slot not in self.textures_of(name)}
            for name, slots in weaker.textures.items()
        }
        for name, slots in self.textures.items():
            textures[name] = textures.get(name, {}) | slots
        alpha = {name: mode for name, mode in weaker.alpha.items() if not self.alpha_of(name)}
        return LoadOptions(
            self.up or weaker.up,
            self.scale or weaker.scale,
            self.nodes or weaker.nodes,
            textures,
            alpha | self.alpha,
            weaker.vertex_colors if self.vertex_colors is None else self.vertex_colors,
            weaker.diffuse_transmission if self.diffuse_transmission is None else self.diffuse_transmission,
            weaker.animation if self.animation is None else self.animation,
            weaker.time if self.time is None and self.animation is None else self.time,
            level=self.level,
        )

    def textures_of(self, material: str) -> dict[str, Path | None]:
        return {slot: path for slots in _matching(self.textures, material) for slot, path in slots.items()}

    def alpha_of(self, material: str) -> AlphaMode | None:
        return next(reversed(_matching(self.alpha, material)), None)

    def has_own_alpha_mode(self, material: str) -> bool:
        """Whether the user gave this material an alpha mode by name, which draws it even if invisible."""
        return any(matches(material, pattern) for pattern in self.alpha if pattern != "*")

    def check_materials(self, materials: list[str]) -> None:
        """A misspelt name would otherwise do nothing, silently."""
        for option, patterns in (("textures", self.textures), ("alpha", self.alpha)):
            _check_patterns(option, patterns, materials)


def _check_patterns(option: str, patterns: Iterable[str], materials: list[str]) -> None:
    for pattern in patterns:
        if not any(matches(name, pattern) for name in materials):
            raise TrompeError(
                f"{option} names the material '{pattern}', but it has {quoted_names(materials, 12)}; "
                "name one of those"
            )


def transmission_by_material(factors: FactorsLike, materials: Iterable[Material]) -> dict[Material, float]:
    """The materials that `factors` apply to. One number is for those with holes, which leaves have."""
    factors, names = _checked_factors(factors), {each: each.name or "default" for each in materials}
    if isinstance(factors, dict):
        _check_patterns("diffuse_transmission", factors, list(names.values()))
        return {each: found[-1] for each, name in names.items() if (found := _matching(factors, name))}
    leaves = [each for each in names if each.alpha_mode != "opaque" and each.base_color_texture]
    if factors and not leaves:
        raise TrompeError(
            "one diffuse_transmission is for cut-out materials, and the model has none; "
            f"give it by material, among {quoted_names(list(names.values()), 12)}"
        )
    return dict.fromkeys(leaves if factors else names, factors)


def _checked_factors(factors: FactorsLike) -> float | dict[str, float]:
    if isinstance(factors, Mapping):
        return {str(name): number("diffuse_transmission", each, 0, 1) for name, each in factors.items()}
    return number("diffuse_transmission", factors, 0, 1)


def checked_options(
    up: str | None = None,
    scale: float | None = None,
    nodes: NodesLike = None,
    textures: TexturesLike = None,
    alpha: AlphaLike = None,
    vertex_colors: bool | None = None,
    diffuse_transmission: FactorsLike | None = None,
    animation: str | None = None,
    time: float | None = None,
) -> LoadOptions:
    """The keywords of `load_model`, checked as far as they can be without a model."""
    names = [] if nodes is None else [nodes] if isinstance(nodes, str) else nodes
    patterns = tuple(names) if isinstance(names, Iterable) else ()
    if nodes is not None and not (patterns and all(isinstance(name, str) for name in patterns)):
        raise TrompeError(f"nodes must be a name, or a list of at least one, not {nodes!r}")
    if vertex_colors not in (None, True, False):
        raise TrompeError(f"vertex_colors must be true or false, not {vertex_colors!r}")
    if not isinstance(animation, str | None):
        raise TrompeError(f"animation must be the name of one clip, not {quoted(animation)}")
    return LoadOptions(
        None if up is None else one_of("up", str(up).removeprefix("+"), Y_UP_FROM),
        None if scale is None else positive("scale", scale),
        patterns,
        {material: _slots(slots) for material, slots in _by_material(textures).items()},
        {name: one_of("alpha", mode, get_args(AlphaMode)) for name, mode in _by_material(alpha).items()},
        vertex_colors,
        None if diffuse_transmission is None else _checked_factors(diffuse_transmission),
        animation,
        None if time is None else number("time", time, 0),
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


def with_texture_paths(options: Mapping[str, Any], change: Callable[[str], PathLike]) -> dict[str, Any]:
    """Keywords of `load_model`, with `change` applied to each path in their `textures`."""

    def changed(value: Any, depth: int) -> Any:
        if isinstance(value, Mapping) and depth < 2:
            return {key: changed(each, depth + 1) for key, each in value.items()}
        return os.fspath(change(value)) if value and isinstance(value, str) else value

    return {key: changed(value, 0) if key == "textures" else value for key, value in options.items()}


def local_path(name: str, folder: Path) -> Path:
    """A path as a TOML file in `folder` gives it, perhaps with Windows' backslashes."""
    name = name.strip().replace("\\", "/")
    # On Windows, even looking at //host/share calls the host.
    if URL.match(name) or name.startswith("//"):
        raise TrompeError(f"{quoted(name)} is on a network, and is not fetched; name a local copy")
    return folder / name
