"""What the name of an image says: which slot it is for, and of which material.

Shops rename textures, and engines link them outside the model. Either way, the names still share words.
"""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# Best first, where one picture comes in several formats.
IMAGE_SUFFIXES = (
    *(".png", ".tga", ".tif", ".tiff", ".webp", ".jpg", ".jpeg"),
    *(".dds", ".bmp", ".ktx2", ".psd", ".gif"),
)

_SLOT_WORDS = {
    "color": "albedo basecolor base color colour colormap diffuse diff dif col alb bc bca d c",
    "opacity": "opacity alpha transparency cutout",
    "normal": "normal normals norm nor nrm nml normalmap nm n",
    "roughness": "roughness rough",
    "metallic": "metallic metalness metal",
    "emissive": "emissive emission",
    "occlusion": "occlusion ambient ao",
    "other": "specular spec gloss glossiness smoothness height bump displacement disp cavity translucency "
    "subsurface amount sss mask orm arm rma mra dx directx s r m e h "
    "billboard impostor preview thumbnail icon",
}
SLOT_OF_WORD = {word: slot for slot, words in _SLOT_WORDS.items() for word in words.split()}
SYNONYMS = {"leaves": "leaf", "leafs": "leaf", "foliage": "leaf", "trunk": "bark", "branches": "branch"}

# "Tree_Bark" suits a pine, and "Birch_Bark" does not.
VAGUE = {"tree", "plant", "default", "common", "generic"}

# Prefixes of naming schemes, sizes, levels of detail, and the endings that programs pile up.
FILLER = re.compile(
    rf"t|tx|tex|texture|map|mi|mat|mtl|material|sm|sg|gl|opengl|\d+k|512|1024|2048|4096|lod\d+"
    rf"|exr|{'|'.join(suffix[1:] for suffix in IMAGE_SUFFIXES)}"
)
WORD = re.compile(r"lod\d+|\d+k(?![^\W\d_])|\d+|[^\W\d_]+")


class Name(NamedTuple):
    """T_OakBark_02_Normal_2K has the `subject` oak, bark, 2; the `ending` normal; and the `slot` "normal"."""

    subject: frozenset[str]
    ending: frozenset[str]
    slot: str


def parse_name(name: str) -> Name:
    """The slot is "" if the name does not say."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|\.\d{3}$", " ", name).casefold()
    words = [SYNONYMS.get(word, word.lstrip("0") or "0") for word in WORD.findall(text)]
    words = [word for word in words if not FILLER.fullmatch(word)]
    end = len(words)
    while end and (words[end - 1] in SLOT_OF_WORD or words[end - 1].isdigit()):
        end -= 1
    ending = [word for word in words[end:] if word in SLOT_OF_WORD]
    slots = [SLOT_OF_WORD[word] for word in ending]
    # In Rusty_Metal_Albedo the last word counts, but Leaf_Albedo_Alpha is a colour map too.
    slot = "color" if "color" in slots and slots[-1] != "normal" else slots[-1] if slots else ""
    if "normal" in slots and not {"dx", "directx"} & set(ending):
        slot = "normal" if slot == "other" else slot
    subject = frozenset(word for word in words if word not in ending and word != "m")
    return Name(subject, frozenset(ending), slot)


def slot_of(file_name: str) -> str:
    return parse_name(PurePosixPath(file_name.replace("\\", "/")).name).slot


def renamed(wanted: str, model: str, images: Iterable[Path]) -> Path | None:
    """The one image that is `wanted` with words added, or with words dropped or swapped for the `model`'s."""
    old, own = parse_name(wanted), parse_name(model).subject
    scores: dict[Path, tuple[int, ...]] = {}
    for path in images:
        new = parse_name(path.name)
        shared = len(old.subject & new.subject) + len(old.ending & new.ending)
        fits = (old.subject and old.subject <= new.subject) or new.subject - own <= old.subject
        is_preview = not new.slot and new.subject <= own and new.subject != old.subject
        if fits and shared and not is_preview and (old.slot or "color") == (new.slot or "color"):
            scores[path] = (shared, len(new.subject & own), -len(new.subject - old.subject - own))
    best = _best(scores)
    return best[0] if len({parse_name(path.name) for path in best}) == 1 else None


def maps_named_after(material: str, model: Path, images: Iterable[Path]) -> dict[str, Path]:
    """By slot: the colour map that best fits a material's name, or else the model's, and the maps with it."""
    wanted, own = parse_name(material).subject, parse_name(model.stem).subject
    names = {path: parse_name(path.name) for path in images}
    scores: dict[Path, tuple[int, ...]] = {}
    for path, (subject, _, slot) in names.items():
        is_preview = not slot and subject <= own and path.parent == model.parent
        if slot not in ("", "color") or is_preview:
            continue
        by_material = _letters(subject & wanted) and (wanted - own <= subject or subject - own <= wanted)
        by_model = subject <= own if slot else _letters(subject) and subject <= own
        if by_material or by_model:
            shared = len(subject & wanted) if by_material else 0
            scores[path] = (shared, len(subject & own), -len(subject - wanted - own - VAGUE), len(slot))
    if not scores:
        return {}
    color = _best(scores)[0]
    maps = {"color": color}
    for path, name in names.items():
        if name.subject == names[color].subject and name.slot not in ("", "other", "emissive"):
            maps.setdefault(name.slot, path)
    return maps


def _letters(words: frozenset[str]) -> bool:
    return not all(map(str.isdigit, words))


def _best(scores: dict[Path, tuple[int, ...]]) -> list[Path]:
    top = max(scores.values(), default=None)
    return [path for path, score in scores.items() if score == top]
