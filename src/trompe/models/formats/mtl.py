"""OBJ's material libraries."""

import math
import re
from pathlib import Path

from trompe.errors import TrompeError
from trompe.models.formats.statements import statements
from trompe.models.formats.surfaces import CLAY, Color, Surface, roughness_from_shininess
from trompe.models.material import Material, Texture, Wrap
from trompe.models.sources import Sources

# What exporters write after `usemtl` for faces that have no material.
NO_MATERIAL = {"", "none", "(null)", "default", "initialshadinggroup"}

# Each comes before the file name of a map, with up to three numbers or one word.
MAP_OPTION = re.compile(
    r"-(?:(o|s|t|mm|bm|boost|texres)((?:\s+[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?=\s)){1,3})"
    r"|(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+))\s+",
    re.IGNORECASE,
)

Entry = dict[str, str]  # One material's statements, by keyword in lower case.


def read_materials(names: list[str], libraries: list[str], sources: Sources) -> dict[str, Material]:
    """The materials among `names` that the `mtllib` statements define. Images of others are not read."""
    wanted = [name for name in names if name.lower() not in NO_MATERIAL]
    entries: dict[str, tuple[Entry, Path]] = {}
    for path in _find_libraries(libraries, sources, required=bool(wanted)):
        entries |= {name: (entry, path) for name, entry in _entries(path, sources).items()}
    if libraries and (missing := [name for name in wanted if name not in entries]):
        raise TrompeError(
            f"material '{missing[0]}' is not in {', '.join(libraries)}; export both files again"
        )
    return {name: _surface(name, *entries[name], sources).material() for name in names if name in entries}


def _find_libraries(libraries: list[str], sources: Sources, *, required: bool) -> list[Path]:
    """One statement names either several files or one with spaces. A renamed OBJ's library is renamed too."""
    paths = []
    for statement in libraries:
        for name in re.split(r"(?<=\.mtl)\s+", statement.replace('"', ""), flags=re.IGNORECASE):
            path = sources.find(name) or sources.find(f"{sources.path.stem}.mtl")
            if path and path.suffix.lower() == ".mtl":
                paths.append(path)
            elif required:
                raise TrompeError(
                    f"its material library '{name}' is missing, or is no .mtl file; put it beside the model, "
                    "or delete the mtllib line to do without"
                )
    return paths


def _entries(path: Path, sources: Sources) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    entry: Entry = {}
    data = sources.read(path)
    try:
        for _, keyword, rest in statements(data):
            if keyword.lower() == "newmtl":
                entry = entries[rest] = {}
            elif rest:
                entry[keyword.lower()] = rest
    except TrompeError as error:
        raise TrompeError(f"{path.name}: {error}") from error
    return entries


def _surface(name: str, entry: Entry, path: Path, sources: Sources) -> Surface:
    def numbers(keyword: str, text: str) -> list[float]:
        try:
            values = [float(word) for word in text.partition("#")[0].replace("-halo", "").split()]
        except ValueError:
            values = []
        if not values or not all(map(math.isfinite, values)):
            raise TrompeError(f"{path.name}: '{keyword} {text}' in material '{name}' needs numbers; mend it")
        return values

    def number(keyword: str, default: float) -> float:
        return numbers(keyword, entry[keyword])[0] if keyword in entry else default

    def color(keyword: str, default: Color) -> Color:
        if keyword not in entry:
            return default
        red, green, blue, *_ = 3 * numbers(keyword, entry[keyword])  # One number is a grey.
        return red, green, blue

    def texture(*keywords: str) -> Texture | None:
        keyword = next((keyword for keyword in keywords if keyword in entry), None)
        if keyword is None:
            return None
        options, file_name = _split_options(entry[keyword])
        u, v, *_ = *numbers("-o", options.get("o", "0")), 0
        width, height, *_ = *numbers("-s", options.get("s", "1")), 1
        wrap: Wrap = "clamp" if options.get("clamp") == "on" else "repeat"
        transform = ((width, 0, u), (0, height, 1 - height - v))  # For a v that has been flipped.
        return Texture(sources.read_image(file_name, path.parent), (wrap, wrap), transform=transform)

    bump = next((keyword for keyword in ("norm", "map_kn", "map_bump", "bump") if keyword in entry), "")
    is_matte = not any(color("ks", (1, 1, 1)))
    return Surface(
        name=name,
        color=color("kd", CLAY),
        opacity=number("d", 1 - number("tr", 0)),
        roughness=number("pr", 1 if is_matte else roughness_from_shininess(number("ns", 0), 1000)),
        metallic=number("pm", 0),
        emissive=color("ke", (0, 0, 0)),
        bump_strength=numbers("-bm", _split_options(entry.get(bump, ""))[0].get("bm", "1"))[0],
        color_map=texture("map_kd"),
        opacity_map=texture("map_d"),
        roughness_map=texture("map_pr"),
        metallic_map=texture("map_pm"),
        emissive_map=texture("map_ke"),
        bump_map=texture(bump),
    )


def _split_options(text: str) -> tuple[dict[str, str], str]:
    """A map's options, and its file name, which may have spaces."""
    options = {}
    while match := MAP_OPTION.match(text):
        options[(match[1] or match[3]).lower()] = (match[2] or match[4]).lower()
        text = text[match.end() :]
    return options, text.strip('"')
