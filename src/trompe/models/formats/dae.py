"""COLLADA. Assimp reads it, once the lines that it would refuse are taken out."""

from graphlib import CycleError, TopologicalSorter
from xml.etree import ElementTree

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.axes import Reading
from trompe.models.formats.assimp import read_with_assimp
from trompe.models.limits import check_part_count
from trompe.models.sources import Sources

UP_AXES = {"X_UP": "x", "Z_UP": "z"}
LINES = ("lines", "linestrips")
SURFACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")


def read_dae(data: bytes, sources: Sources) -> Reading:
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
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

    def read_image(name: str) -> Bytes:
        if name.startswith("*"):
            raise TrompeError(
                "its images are inside the file, where trompe cannot read them; export it as glTF"
            )
        return sources.read_image(name)

    try:
        without_lines = ElementTree.tostring(root, "utf-8")
    except RecursionError as error:
        raise TrompeError(
            "its elements are nested too deeply; flatten the scene and export it again"
        ) from error
    up = UP_AXES.get(root.findtext("asset/up_axis", "").strip(), "y")
    return Reading(read_with_assimp(without_lines, ".dae", read_image), up)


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
