"""Assembling WGSL from files, and reading its bindings back so that Python never repeats them.

The directives, each on a line of its own:
    #include "render/shading/view.wgsl"    a file under the package, once however often it is named
    #include <View>                a struct or constants from `records`
    #if A || !B && C               with #elif, #else and #endif; a flag that is not given is false
    #const A                       declares `const A = true;` or false, once however often it is named
    #call HOOK(arguments);         calls every function that a `plug` flag has plugged into HOOK

A package declares its flags in its own flags.toml, as NAME = "meaning". Any other flag is an error,
whether it is in a directive or comes from Python, since a misspelt flag would silently be false.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

import wgpu

from trompe.gpu.records import DECLARATIONS

_DIRECTIVE = re.compile(
    r'#(el)?if !?\w+( (&&|\|\|) !?\w+)*|#else|#endif|#const \w+|#include ("[^"]+"|<\w+>)|#call \w+\(.*\);'
)
_BINDING = re.compile(r"@group\((\d)\) @binding\((\d+)\) var(?:<([\w, ]+)>)? (\w+): ([^;]+);")

_RESOURCE_LAYOUTS: dict[str, dict[str, Any]] = {
    "uniform": {"buffer": {"type": "uniform"}},
    "storage": {"buffer": {"type": "read-only-storage"}},
    "storage, read_write": {"buffer": {"type": "storage"}},
    "sampler": {"sampler": {"type": "filtering"}},
    "sampler_comparison": {"sampler": {"type": "comparison"}},
    "texture_2d<f32>": {"texture": {"sample_type": "float"}},
    "texture_2d_array<f32>": {"texture": {"sample_type": "float", "view_dimension": "2d-array"}},
    "texture_2d<u32>": {"texture": {"sample_type": "uint"}},
    # Aliases of float textures, since OpenGL cannot load from a depth type.
    "Depths": {"texture": {"sample_type": "unfilterable-float"}},
    "DepthLayers": {"texture": {"sample_type": "unfilterable-float", "view_dimension": "2d-array"}},
    "texture_depth_2d_array": {"texture": {"sample_type": "depth", "view_dimension": "2d-array"}},
}


@dataclass(frozen=True)
class Binding:
    group: int
    index: int
    name: str
    kind: str

    def layout_entry(self, stages: int) -> dict[str, Any]:
        if self.kind == "storage, read_write":
            stages &= ~wgpu.ShaderStage.VERTEX
        return {"binding": self.index, "visibility": stages, **_RESOURCE_LAYOUTS[self.kind]}


@cache
def declared_flags() -> frozenset[str]:
    paths = (package / "flags.toml" for package in files("trompe").iterdir())
    return frozenset(
        name for path in paths if path.is_file() for name in tomllib.loads(path.read_text("utf-8"))
    )


def flags_of(**switches: object) -> frozenset[str]:
    """The names of the switches that are on."""
    return frozenset(name for name, on in switches.items() if on)


def plug(hook: str, path: str, order: int) -> frozenset[str]:
    """Flags that make `#call hook` run the function that `path` is named after. A low order goes first."""
    return frozenset({f"{hook} {order:02} {path}"})


def assemble(path: str, flags: frozenset[str]) -> str:
    # Only a plug has spaces in it.
    _require_declared((flag for flag in flags if " " not in flag), path)
    included: set[str] = set()
    plugged: list[str] = []
    lines = list(_expand(path, flags, included, plugged))
    for each in plugged:
        lines += _expand(each, flags, included, plugged)
    return "\n".join(lines)


def find_bindings(code: str) -> list[Binding]:
    return [
        Binding(int(group), int(index), name, address_space or wgsl_type)
        for group, index, address_space, name, wgsl_type in _BINDING.findall(code)
    ]


@cache
def _parse(path: str) -> list[tuple[str, str, str]]:
    """Each line's first word, the rest, and the whole line. A malformed directive is an error."""
    parsed, depth = [], 0
    for number, line in enumerate(files("trompe").joinpath(path).read_text("utf-8").splitlines(), 1):
        directive, _, argument = line.strip().partition(" ")
        is_stray = directive in ("#elif", "#else", "#endif") and depth == 0
        if is_stray or (directive.startswith("#") and not _DIRECTIVE.fullmatch(line.strip())):
            raise ValueError(f"{path}, line {number}: malformed directive: {line.strip()}")
        if directive in ("#if", "#elif", "#const"):
            _require_declared(re.findall(r"\w+", argument), f"{path}, line {number}")
        depth += (directive == "#if") - (directive == "#endif")
        parsed.append((directive, argument, line))
    if depth:
        raise ValueError(f"{path}: an #if has no #endif")
    return parsed


def _require_declared(flags: Iterable[str], where: str) -> None:
    if unknown := set(flags) - declared_flags():
        raise ValueError(f"{where}: no flags.toml declares the flag {', '.join(sorted(unknown))}")


def _holds(condition: str, flags: frozenset[str]) -> bool:
    return any(
        all((term.lstrip("!") in flags) != term.startswith("!") for term in alternative.split(" && "))
        for alternative in condition.split(" || ")
    )


def _expand(path: str, flags: frozenset[str], included: set[str], plugged: list[str]) -> Iterator[str]:
    # For each open #if: whether each of its branches so far was taken.
    branches: list[list[bool]] = []
    for directive, argument, line in _parse(path):
        if directive == "#if":
            branches.append([_holds(argument, flags)])
        elif directive in ("#elif", "#else"):
            branches[-1].append(not any(branches[-1]) and (directive == "#else" or _holds(argument, flags)))
        elif directive == "#endif":
            branches.pop()
        elif not all(each[-1] for each in branches):
            continue
        elif directive == "#call":
            hook, _, arguments = argument.partition("(")
            for each in sorted(flag for flag in flags if flag.startswith(f"{hook} ")):
                plugged.append(each.split()[-1])
                yield f"{PurePosixPath(plugged[-1]).stem}({arguments}"
        elif directive not in ("#include", "#const"):
            yield line
        elif argument in included:
            continue
        elif directive == "#const":
            included.add(argument)
            yield f"const {argument} = {str(argument in flags).lower()};"
        else:
            included.add(argument)
            name = argument[1:-1]
            yield from [DECLARATIONS[name]] if argument[0] == "<" else _expand(name, flags, included, plugged)
