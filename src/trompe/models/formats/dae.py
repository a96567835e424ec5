"""COLLADA. Assimp reads the geometry, from a copy without the lines and images that it would refuse."""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from xml.etree import ElementTree

from trompe.errors import TrompeError
from trompe.models.axes import Reading
from trompe.models.formats.assimp import StatedNode, label, read_with_assimp
from trompe.models.formats.dae_materials import numbers, read_materials
from trompe.models.limits import check_part_count
from trompe.models.selection import HIDDEN, Node
from trompe.models.sources import Sources
from trompe.text import decode_text

UP_AXES = {"X_UP": "x", "Z_UP": "z"}
LINES = ("lines", "linestrips")
SURFACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")


def read_dae(data: bytes, sources: Sources) -> Reading:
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
        return Reading([])
    _check_nodes(root)
    sources.report.animations += _animations(root)
    materials = read_materials(root, sources)
    nodes = _relabel(root)
    try:
        without_lines = ElementTree.tostring(root, "utf-8")
    except RecursionError as error:
        raise TrompeError(
            "its elements are nested too deeply; flatten the scene and export it again"
        ) from error
    up = UP_AXES.get(root.findtext("asset/up_axis", "").strip(), "y")
    return Reading(read_with_assimp(without_lines, ".dae", nodes, materials, sources), up)


def _relabel(root: ElementTree.Element) -> list[StatedNode]:
    """Give nodes and materials labels for names, and take out what Assimp need not read."""
    uv_sets: dict[str, dict[str, int]] = {}
    for geometry in root.iter(
        "geometry"
    ):  # The binding gives no UV set that comes after a gap in the numbers.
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
        is_hidden = numbers(node, "extra/technique/visibility", 1)[0] <= 0
        name = node.get("name") or node.get("id") or inherited.get(node, "node")
        inherited |= dict.fromkeys(
            node.findall("node"), name
        )  # 3ds Max puts a pivot's mesh in a node with none.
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
