"""COLLADA. Assimp reads the geometry, from a copy without the lines and images that it would refuse.

Its materials are read here, with what 3ds Max, Maya and SketchUp add to them.
"""

import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.formats.assimp import StatedMaterial, StatedNode, label, read_with_assimp
from trompe.models.formats.legacy_materials import (
    Color,
    LegacyMaterial,
    roughness_from_shininess,
    uv_transform,
)
from trompe.models.limits import check_part_count
from trompe.models.maps import BLANK, Map
from trompe.models.material import Wrap
from trompe.models.selection import HIDDEN, Node
from trompe.models.sources import ReadResult, Sources
from trompe.text import decode_text

UP_AXES = {"X_UP": "x", "Z_UP": "z"}
LINES = ("lines", "linestrips")
SURFACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")

MAP_TAGS = {"color": "diffuse", "opacity": "transparent", "normal": "bump", "emissive": "emission"}
WRAPS: dict[str, Wrap] = {"CLAMP": "clamp", "BORDER": "clamp", "MIRROR": "mirror"}

# These write transparency where the format has opacity.
INVERTING_TOOL = re.compile(r"SketchUp ([1-6]\.|7\.0)")


def read_dae(data: bytes, sources: Sources) -> ReadResult:
    try:
        root = ElementTree.fromstring(decode_text(data).strip(" \t\r\n\0"))
    except (ElementTree.ParseError, TrompeError, ValueError) as error:
        raise TrompeError(f"not COLLADA, or cut short ({error}); export or copy it again") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "COLLADA":
        raise TrompeError("not a COLLADA file; check the file and its extension")
    for mesh in root.findall(".//mesh"):
        mesh[:] = [child for child in mesh if child.tag not in LINES]
    if not any(root.find(f".//mesh/{kind}") is not None for kind in SURFACES):
        return ReadResult([])
    _check_nodes(root)
    sources.report.animations += _animations(root)
    materials = _materials(root, sources)
    nodes = _relabel(root)
    try:
        without_lines = ElementTree.tostring(root, "utf-8")
    except RecursionError as error:
        raise TrompeError(
            "its elements are nested too deeply; flatten the scene and export it again"
        ) from error
    up = UP_AXES.get(root.findtext("asset/up_axis", "").strip(), "y")
    return ReadResult(read_with_assimp(without_lines, ".dae", nodes, materials, sources), up)


def _relabel(root: ElementTree.Element) -> list[StatedNode]:
    """Give nodes and materials labels for names, and take out what Assimp need not read."""
    uv_sets: dict[str, dict[str, int]] = {}
    # The binding gives no UV set that comes after a gap in the numbers.
    for geometry in root.iter("geometry"):
        sets = uv_sets[f"#{geometry.get('id')}"] = {}
        for each in geometry.findall(".//input[@semantic='TEXCOORD']"):
            each.set("set", str(sets.setdefault(each.get("set", "0"), len(sets))))
    nodes = list(root.iter("node"))
    # Some exporters refer to a node by its name.
    labels = {
        f"#{node.get(key)}": label(number) for key in ("name", "id") for number, node in enumerate(nodes)
    }
    for instance in root.iter("instance_node"):
        instance.set("url", f"#{labels.get(instance.get('url', ''))}")
    stated = []
    inherited: dict[ElementTree.Element, str] = {}
    for number, node in enumerate(nodes):
        is_hidden = _numbers(node, "extra/technique/visibility", 1)[0] <= 0
        name = node.get("name") or node.get("id") or inherited.get(node, "node")
        # 3ds Max puts a pivot's mesh in a child that has no name.
        inherited |= dict.fromkeys(node.findall("node"), name)
        stated.append(StatedNode(Node(name, left_out=HIDDEN if is_hidden else "")))
        for instance in node.findall("instance_geometry"):
            sets = uv_sets.get(instance.get("url", ""), {})
            for binding in instance.iter("bind_vertex_input"):
                stated[-1].uv_sets[binding.get("semantic", "")] = sets.get(binding.get("input_set", "0"), 0)
        node.attrib |= {"id": label(number), "name": label(number)}
    for number, material in enumerate(root.findall("library_materials/material")):
        material.set("name", label(number))
    for tag in ("effect", "library_images", "library_animations", "library_animation_clips"):
        for element in list(root.iter(tag)):
            element[:] = []
    return stated


def _animations(root: ElementTree.Element) -> list[tuple[str, float]]:
    """Its clips, or else all that moves as one."""
    clips = []
    with suppress(ValueError):
        for clip in root.iter("animation_clip"):
            seconds = float(clip.get("end", 0)) - float(clip.get("start", 0))
            clips.append((clip.get("name") or clip.get("id") or "animation", seconds))
        timed = (each for each in root.iter("source") if each.find(".//param[@name='TIME']") is not None)
        ends = [float(word) for each in timed for word in each.findtext("float_array", "").split()[-1:]]
        if ends and not clips:
            clips.append(("animation", max(ends)))
    return clips


def _check_nodes(root: ElementTree.Element) -> None:
    """Assimp copies every instanced node, so a cycle overflows its stack, and a few that nest fill memory."""
    nodes = [*root.iter("node"), *root.iter("visual_scene")]
    by_url = {f"#{node.get(key)}": node for key in ("name", "id") for node in nodes}
    children = {}
    for node in nodes:
        urls = (each.get("url", "") for each in node.findall("instance_node"))
        children[node] = [*node.findall("node"), *(by_url[url] for url in urls if url in by_url)]
    sizes: dict[ElementTree.Element, int] = {}
    try:
        for node in TopologicalSorter(children).static_order():
            sizes[node] = 1 + sum(sizes[child] for child in children[node])
            check_part_count(sizes[node])
    except CycleError as error:
        raise TrompeError("a node is an instance of itself, in a cycle; export it again") from error


def _materials(root: Element, sources: Sources) -> list[StatedMaterial]:
    """In the order of the file's materials."""
    effects = {f"#{effect.get('id')}": effect for effect in root.iter("effect")}
    images = {image.get(key): image for key in ("name", "id") for image in root.iter("image")}
    is_inverted = bool(INVERTING_TOOL.search(root.findtext("asset/contributor/authoring_tool", "")))

    @cache
    def decode(digits: str) -> Bytes:
        try:
            return sources.open_image(bytes.fromhex(digits), "an embedded texture").decode()
        except ValueError as error:
            raise TrompeError("an embedded texture is damaged; export the file again") from error

    materials = []
    for element in root.findall("library_materials/material"):
        urls = (each.get("url", "") for each in element.findall("instance_effect"))
        effect = effects.get(next(urls, ""), Element("effect"))
        name = element.get("name") or element.get("id") or "material"
        material = StatedMaterial(_legacy_material(name, effect, is_inverted))
        for slot, tag in MAP_TAGS.items():
            for texture in effect.findall(f".//{tag}/texture"):
                sampler, key = _follow(effect, texture.get("texture", ""))
                image = images.get(key, Element("image"))
                path = (image.findtext("init_from/ref") or image.findtext("init_from") or "").strip()
                digits = image.findtext("init_from/hex") or image.findtext("data")
                if path or digits:
                    found = _map(unquote(path, errors="surrogateescape") or key, texture, sampler)
                    embedded = partial(decode, digits) if digits else None
                    material.add_map(slot, found._replace(embedded=embedded), texture.get("texcoord", ""))
        materials.append(material)
    return materials


def _numbers(element: Element, path: str, *defaults: float) -> list[float]:
    """As many as there are `defaults`, which stand in if they are missing or malformed."""
    with suppress(ValueError):
        values = [float(word) for word in element.findtext(path, "").replace(",", ".").split()]
        if values and all(map(math.isfinite, values)):
            return [*values, *defaults[len(values) :]][: len(defaults)]
    return list(defaults)


def _legacy_material(name: str, effect: Element, is_inverted: bool) -> LegacyMaterial:
    def color(tag: str) -> Color | None:
        red, green, blue = _numbers(effect, f".//{tag}/color", math.nan, 0, 0)
        return None if math.isnan(red) else (red, green, blue)

    opacity, transparent = 1.0, effect.find(".//transparent")
    if transparent is not None:
        mode = transparent.get("opaque", "A_ONE")
        *rgb, alpha = _numbers(transparent, "color", 1, 1, 1, 1)
        (factor,) = _numbers(effect, ".//transparency/float", 1)
        share = factor * (sum(rgb) / 3 if mode.startswith("RGB") else alpha)
        opacity = 1 - share if mode.endswith("ZERO") or is_inverted else share
        if mode == "RGB_ZERO" and share == 1:  # How Autodesk's exporter writes a solid material.
            opacity = 1
    return LegacyMaterial(
        name=name,
        color=color("diffuse"),
        opacity=opacity,
        roughness=roughness_from_shininess(_numbers(effect, ".//shininess/float", 0)[0], 100),
        emissive=color("emission") or (0, 0, 0),
    )


def _follow(effect: Element, key: str) -> tuple[Element, str]:
    """From a texture to its sampler, then through a surface to its image's id. Files may skip a step."""
    parameters = {each.get("sid"): each for each in effect.iter("newparam")}
    sampler = parameters.get(key, Element("newparam"))
    urls = (each.get("url", "").removeprefix("#") for each in sampler.iter("instance_image"))
    key = next(urls, None) or sampler.findtext("sampler2D/source", key).strip()
    return sampler, parameters.get(key, sampler).findtext("surface/init_from", key).strip()


def _map(name: str, texture: Element, sampler: Element) -> Map:
    across, down = (WRAPS.get(sampler.findtext(f".//wrap_{axis}", "").strip(), "repeat") for axis in "st")
    offset = [_numbers(texture, f".//offset{axis}", 0)[0] for axis in "UV"]
    scale = [_numbers(texture, f".//repeat{axis}", 1)[0] or 1 for axis in "UV"]
    return Map(name, replace(BLANK, wrap=(across, down), transform=uv_transform(offset, scale)))
