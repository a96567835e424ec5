"""The options of `load_model` as one value, and how two sets of them combine."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trompe.arguments import one_of, positive
from trompe.errors import TrompeError
from trompe.files import PathLike
from trompe.models.axes import Y_UP_FROM
from trompe.models.choices import Choices, checked_choices, matches
from trompe.models.sources import URL
from trompe.spelling import quoted


class LoadOptions(NamedTuple):
    """None is an option that was not given."""

    up: str | None
    scale: float | None
    choices: Choices

    def over(self, weaker: "LoadOptions") -> "LoadOptions":
        """These, and `weaker` wherever these say nothing: material by material, and slot by slot."""
        own, other = self.choices, weaker.choices
        textures = {
            name: {slot: path for slot, path in slots.items() if slot not in own.textures_of(name)}
            for name, slots in other.textures.items()
        }
        for name, slots in own.textures.items():
            textures[name] = textures.get(name, {}) | slots
        alpha = {
            name: mode
            for name, mode in other.alpha.items()
            if not any(matches(name, pattern) for pattern in own.alpha)
        }
        vertex_colors = other.vertex_colors if own.vertex_colors is None else own.vertex_colors
        choices = Choices(own.nodes or other.nodes, textures, alpha | own.alpha, vertex_colors)
        return LoadOptions(self.up or weaker.up, self.scale or weaker.scale, choices)


def checked_options(options: Mapping[str, Any]) -> LoadOptions:
    """From keywords of `load_model`, as far as they can be judged without a model."""
    choices = dict(options)
    up, scale = choices.pop("up", None), choices.pop("scale", None)
    return LoadOptions(
        None if up is None else one_of("up", str(up).removeprefix("+"), Y_UP_FROM),
        None if scale is None else positive("scale", scale),
        checked_choices(**choices),
    )


def with_texture_paths(options: Mapping[str, Any], change: Callable[[str], PathLike]) -> dict[str, Any]:
    """Keywords of `load_model`, with `change` applied to each path in their `textures`."""

    def changed(value: Any, depth: int) -> Any:
        if isinstance(value, Mapping) and depth < 2:
            return {key: changed(each, depth + 1) for key, each in value.items()}
        return os.fspath(change(value)) if value and isinstance(value, str) else value

    return {key: changed(value, 0) if key == "textures" else value for key, value in options.items()}


def local_path(name: str, folder: Path) -> Path:
    """A texture's path, as a file in `folder` gives it."""
    name = name.strip().replace("\\", "/")
    # On Windows, even looking at //host/share calls the host.
    if URL.match(name) or name.startswith("//"):
        raise TrompeError(
            f"the texture {quoted(name)} is on a network, and is not fetched; name a local copy"
        )
    return folder / name
