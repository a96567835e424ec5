"""OBJ's material libraries, and the line syntax that the two formats share."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from trompe.errors import TrompeError, prefixed
from trompe.models.formats.legacy_materials import (
    Color,
    LegacyMaterial,
    roughness_from_shininess,
    uv_transform,
)
from trompe.models.maps import BLANK, Map
from trompe.models.material import Wrap
from trompe.models.search import same_bytes
from trompe.models.sources import Sources
from trompe.models.texture_names import slot_of
from trompe.text import decode_text, encoding_of

# What exporters write after `usemtl` for faces that have no material.
NO_MATERIAL = {"", "none", "(null)", "default", "initialshadinggroup"}

# Each comes before the file name of a map, with up to three numbers or one word.
MAP_OPTION = re.compile(
    r"-(?:(o|s|t|mm|bm|boost|texres)((?:\s+[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?=\s)){1,3})"
    r"|(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+))\s+",
    re.IGNORECASE,
)

# The best first. Blender writes a roughness map as map_Ns, and a metallic one as map_refl.
MAP_KEYWORDS = {
    "color": ("map_kd",),
    "opacity": ("map_d", "map_opacity"),
    "normal": ("norm", "map_norm", "map_kn", "map_normal", "map_bump", "bump"),
    "roughness": ("map_pr", "map_ns"),
    "metallic": ("map_pm", "map_refl", "refl"),
    "emissive": ("map_ke", "map_emissive"),
    "occlusion": ("map_ao",),
}

Entry = dict[str, str]  # One material's lines, by keyword in lower case.


def keyword_lines(data: bytes) -> Iterator[tuple[int, str, str]]:
    """(line number, keyword, rest) for each line that is no comment. A final backslash continues a line.

    Only ASCII's own spaces and line ends count: in a misjudged code page, letters may look like others.
    """
    text = decode_text(data, encoding_of(data.rstrip(b"\0"))).rstrip("\0")
    if "\0" in text:
        raise TrompeError("not text; check the file and its extension")
    begun = ""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\t", " ").split("\n")
    for number, line in enumerate(lines, 1):
        if line.endswith("\\") and "#" not in line and line.isascii():
            begun += line[:-1] + " "
            continue
        (keyword, _, rest), begun = (begun + line).strip(" ").partition(" "), ""
        if keyword and keyword[0] != "#":
            yield number, keyword, rest.lstrip(" ")


def read_materials(names: list[str], libraries: list[str], sources: Sources) -> dict[str, LegacyMaterial]:
    """The materials called `names`, from the files that the `mtllib` lines name."""
    wanted = [name for name in names if name.lower() not in NO_MATERIAL]
    paths, lost = _find_libraries(libraries, sources)
    entries = {name: (entry, path) for path in paths for name, entry in _entries(path, sources).items()}
    for name in set(names) - set(entries):  # The code pages of the two files are judged apart.
        namesakes = [other for other in entries if not name.isascii() and same_bytes(name, other)]
        if len(namesakes) == 1:
            entries[name] = entries[namesakes[0]]
    missing = [name for name in wanted if name not in entries]
    has_textures = (sources.options.textures_of(name) or sources.find_named_after(name) for name in missing)
    if libraries and missing and (lost or missing == wanted) and not all(has_textures):
        if lost:
            raise TrompeError(
                f"its material library '{lost[0]}' is missing, or is no .mtl file; put it beside the model, "
                "or delete the mtllib line to do without"
            )
        raise TrompeError(
            f"material '{missing[0]}' is not in {', '.join(libraries)}; export both files again"
        )
    for name in missing:
        sources.report.note("no MTL file defines {}; the textures option gives a material its maps", name)
    defined = {name: _legacy_material(name, *entries[name], sources) for name in names if name in entries}
    return defined | {name: LegacyMaterial(name=name) for name in missing}


def _find_libraries(libraries: list[str], sources: Sources) -> tuple[list[Path], list[str]]:
    """Those that are there, and the names of the rest.

    One line names either several files or one with spaces. A renamed OBJ's library is renamed too.
    """
    paths, lost, own = [], [], f"{sources.path.stem}.mtl"
    for line in libraries or [own]:
        for name in re.split(r"(?<=\.mtl)\s+", line.replace('"', ""), flags=re.IGNORECASE):
            path = sources.find(name) or sources.find(own)
            if path and path.suffix.lower() == ".mtl":
                paths.append(path)
            else:
                lost.append(name)
    return paths, lost


def _entries(path: Path, sources: Sources) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    entry: Entry = {}
    data = sources.read(path)
    with prefixed(path.name):
        for _, keyword, rest in keyword_lines(data):
            if keyword.lower() == "newmtl":
                entry = entries[rest] = {}
            elif rest:
                entry[keyword.lower()] = rest
    return entries


def _legacy_material(name: str, entry: Entry, path: Path, sources: Sources) -> LegacyMaterial:
    def numbers(keyword: str, text: str | None) -> list[float]:
        words = (text or "").partition("#")[0].replace("-halo", "").replace(", ", " ").replace(",", ".")
        try:
            values = [float(word) for word in words.split()]
        except ValueError:
            values = [math.nan]
        if all(map(math.isfinite, values)):
            return values
        sources.report.note(
            f"{path.name} lacks numbers in {{}}, so the defaults are used", f"{keyword} {text}"
        )
        return []

    def number(keyword: str, default: float) -> float:
        return [*numbers(keyword, entry.get(keyword)), default][0]

    def color(keyword: str) -> Color | None:
        values = 3 * numbers(keyword, entry.get(keyword))  # One number is a grey.
        return (values[0], values[1], values[2]) if values else None

    maps, bump_strength = {}, 1.0
    for slot, keywords in MAP_KEYWORDS.items():
        keyword = next((keyword for keyword in keywords if keyword in entry), "")
        options, file_name = _split_options(entry.get(keyword, ""))
        # Other programs keep gloss and pictures of the surroundings in those two.
        is_gloss = keyword == "map_ns" and slot_of(file_name) not in ("", "roughness")
        is_mirrored = "refl" in keyword and slot_of(file_name) != "metallic"
        if is_gloss or is_mirrored or not file_name.strip("./\\"):
            continue
        wrap: Wrap = "clamp" if options.get("clamp") == "on" else "repeat"
        offset, scale = numbers("-o", options.get("o")), numbers("-s", options.get("s"))
        transform = uv_transform([*offset, 0, 0], [*scale, 1, 1])
        maps[slot] = Map(file_name, replace(BLANK, wrap=(wrap, wrap), transform=transform), path.parent)
        if slot == "normal":
            bump_strength = [*numbers("-bm", options.get("bm")), 1][0]

    is_matte = color("ks") == (0, 0, 0)
    return LegacyMaterial(
        name=name,
        color=color("kd"),
        opacity=number("d", 1 - number("tr", 0)),
        roughness=number("pr", 1 if is_matte else roughness_from_shininess(number("ns", 0), 1000)),
        metallic=number("pm", 0),
        emissive=color("ke") or (0, 0, 0),
        bump_strength=bump_strength,
        maps=maps,
    )


def _split_options(text: str) -> tuple[dict[str, str], str]:
    """A map's options, and its file name, which may have spaces."""
    options = {}
    while match := MAP_OPTION.match(text):
        options[(match[1] or match[3]).lower()] = (match[2] or match[4]).lower()
        text = text[match.end() :]
    return options, text.strip('"')
