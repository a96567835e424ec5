"""COLLADA's common materials, with what 3ds Max, Maya and SketchUp add to them."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.formats.assimp import StatedMaterial
from trompe.models.formats.surfaces import Color, Surface, roughness_from_shininess, uv_transform
from trompe.models.maps import BLANK, Map
from trompe.models.material import Wrap
from trompe.models.sources import Sources

MAP_TAGS = {"color": "diffuse", "opacity": "transparent", "normal": "bump", "emissive": "emission"}
WRAPS: dict[str, Wrap] = {"CLAMP": "clamp", "BORDER": "clamp", "MIRROR": "mirror"}

# These write transparency where the format has opacity.
INVERTING_TOOL = re.compile(r"SketchUp ([1-6]\.|7\.0)")


def read_materials(root: Element, sources: Sources) -> list[StatedMaterial]:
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
        material = StatedMaterial(_surface(name, effect, is_inverted))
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


def numbers(element: Element, path: str, *defaults: float) -> list[float]:
    """As many as there are `defaults`, which stand in if they are missing or malformed."""
    with suppress(ValueError):
        values = [float(word) for word in element.findtext(path, "").replace(",", ".").split()]
        if values and all(map(math.isfinite, values)):
            return [*values, *defaults[len(values) :]][: len(defaults)]
    return list(defaults)


def _surface(name: str, effect: Element, is_inverted: bool) -> Surface:
    def color(tag: str) -> Color | None:
        red, green, blue = numbers(effect, f".//{tag}/color", math.nan, 0, 0)
        return None if math.isnan(red) else (red, green, blue)

    opacity, transparent = 1.0, effect.find(".//transparent")
    if transparent is not None:
        mode = transparent.get("opaque", "A_ONE")
        *rgb, alpha = numbers(transparent, "color", 1, 1, 1, 1)
        share = (sum(rgb) / 3 if mode.startswith("RGB") else alpha) * numbers(
            effect, ".//transparency/float", 1
        )[0]
        opacity = 1 - share if mode.endswith("ZERO") or is_inverted else share
        if mode == "RGB_ZERO" and share == 1:  # How Autodesk's exporter writes a solid material.
            opacity = 1
    return Surface(
        name=name,
        color=color("diffuse"),
        opacity=opacity,
        roughness=roughness_from_shininess(numbers(effect, ".//shininess/float", 0)[0], 100),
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
    offset = [numbers(texture, f".//offset{axis}", 0)[0] for axis in "UV"]
    scale = [numbers(texture, f".//repeat{axis}", 1)[0] or 1 for axis in "UV"]
    return Map(name, replace(BLANK, wrap=(across, down), transform=uv_transform(offset, scale)))
