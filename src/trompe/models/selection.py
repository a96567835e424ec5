"""Which of a file's nodes are the model.

Game assets hold more than is ever drawn at once: coarser levels of detail (LODs), collision shapes and hidden
helpers. Few formats can mark them, so engines know them by their names, and so does this module.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from trompe.errors import TrompeError
from trompe.models.options import matches
from trompe.models.report import ModelReport, NodeEntry
from trompe.spelling import quoted_names

HIDDEN = "hidden"
COARSER = "a coarser level of detail"
COLLISION = "a collision shape"
HELPER = "an engine's helper"
OTHER_SCENE = "not in the default scene"
NOT_CHOSEN = "not chosen"

# A report names no more of a node's ancestors, so that a long chain takes linear memory.
MAX_PARENTS = 16

# These patterns see names in lower case, with "_" between words. A shape's own name may follow in an OBJ.
_SHAPE = r"(_?(mesh|hull|box|shape|geo|node|volume|convex|capsule|sphere|cube|cylinder|plane|\d+))*"
_COLLIDER = r"(collisions?|colliders?|convex_?hull|physics_?proxy|hit_?box)"
_HELPER = r"(nav_?mesh|occluder|shadow_?(proxy|caster|only|mesh))"
UNDRAWN_NAMES = {
    # Unreal's prefixes, Godot's suffixes, and plain words at either end.
    COLLISION: re.compile(
        rf"^(ucx|ubx|usp|ucp|mcdcx)(_|\d|$)|_(conv)?colonly(_|\d|$)|^\$physics|_phys(ics)?{_SHAPE}$"
        rf"|^{_COLLIDER}(_|\d)|(^|_){_COLLIDER}{_SHAPE}$"
    ),
    HELPER: re.compile(rf"_(noimp|occonly)(_|\d|$)|^\$occlusion|(^|_){_HELPER}{_SHAPE}$"),
}
# Godot draws "Rock-col", and a "Hall_Col" may be a column. Beside a node called Rock or Hall, neither is.
SHORT_COLLISION = re.compile(rf"coll?_(?P<after>.+?)(_?\d+)?|(?P<before>.+?)_(coll?|proxy){_SHAPE}")
COLLISION_MATERIAL = re.compile(rf"((mi?|mat)_)?({_COLLIDER}|ucx|no_?draw)(_?(mat|material|\d+))*")
LOD = re.compile(r"(?:^|[_$\d])lod_?(\d{1,4})")
FAR_CARD = re.compile(r"(^|_)(billboards?|impost[eo]r)(_?\d+)?$")

# Torque ends a mesh's name with the size in pixels from which it shows, and never draws a negative size.
TORQUE_MARK = re.compile(r"nulldetail\d+|bb_+autobillboard\d+|col(box|convex|sphere|capsule)-\d+")
LEAST_PIXELS = 50  # So a number as large as this after "LOD" is such a size too.
TORQUE_SIZE = re.compile(r"(.*?)(-?\d{1,4})")


class Node(NamedTuple):
    """parent: its index, or -1. left_out: why the file itself says that it is not drawn, if it does."""

    name: str
    parent: int = -1
    triangles: int = 0
    left_out: str = ""
    is_lod_group: bool = False


def select_nodes(
    nodes: list[Node], patterns: tuple[str, ...], report: ModelReport, level: int = 0
) -> list[bool]:
    """Whether to draw each node. `patterns` are the user's: see `load_model`. Level 0 is the finest."""
    tree = _Tree(nodes)
    stated = [node.left_out for node in nodes]
    by_name = _by_name(tree)
    # Maya hides all levels but the one that its camera happened to need.
    groups = {
        node.parent for node, why in zip(nodes, by_name, strict=True) if why == COARSER and not node.left_out
    }
    for index, node in enumerate(nodes):
        is_level = node.parent in groups and (
            LOD.search(_words(node.name)) or nodes[node.parent].is_lod_group
        )
        if node.left_out == HIDDEN and is_level:
            stated[index] = ""
    own = [first or second for first, second in zip(stated, by_name, strict=True)]
    if not tree.draws_any(tree.inherited(own)):  # A file with only collision shapes is read whole.
        own = stated
    reasons = _chosen(tree, own, patterns) if patterns else tree.inherited(own)
    if COARSER in own:
        levels = _levels(tree, own, patterns, reasons)
        reasons, report.levels = levels[level], len(levels)
    for index, (node, reason) in enumerate(zip(nodes, reasons, strict=True)):
        if node.triangles:
            report.nodes.append(NodeEntry(node.name, tree.parents(index), node.triangles, reason))
            if reason not in ("", NOT_CHOSEN):
                report.note(f"left out {{}}, as {reason}; the nodes option picks others", node.name)
    if report.nodes and not tree.draws_any(reasons):
        causes = " or ".join(dict.fromkeys(entry.left_out for entry in report.nodes))
        names = quoted_names([entry.name for entry in report.nodes], 12)
        raise TrompeError(f"every node is {causes}; pick from {names} with the nodes option")
    return [not reason for reason in reasons]


def is_for_collision(material: str) -> bool:
    return bool(COLLISION_MATERIAL.fullmatch(_words(material)))


class _Tree:
    """order: parents before their children. filled: whether a node, or one below it, has triangles."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self.children: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(nodes):
            self.children[node.parent].append(index)
        self.order = list(self.children[-1])
        for index in self.order:
            self.order += self.children.get(index, ())
        self.filled = [node.triangles > 0 for node in nodes]
        for index in reversed(self.order):
            if self.filled[index] and nodes[index].parent >= 0:
                self.filled[nodes[index].parent] = True

    def inherited(self, own: list[str], tops: set[int] | None = None) -> list[str]:
        """Each node's reason, or else its parent's. With `tops`, only they and those below them are drawn."""
        reasons = [*own, "" if tops is None else NOT_CHOSEN]  # The roots' parent is -1.
        for index in self.order:
            reasons[index] = "" if tops and index in tops else reasons[self.nodes[index].parent] or own[index]
        return reasons[:-1]

    def draws_any(self, reasons: list[str]) -> bool:
        return any(node.triangles and not reason for node, reason in zip(self.nodes, reasons, strict=True))

    def parents(self, index: int) -> tuple[str, ...]:
        names: list[str] = []
        while (index := self.nodes[index].parent) >= 0 and len(names) < MAX_PARENTS:
            names.append(self.nodes[index].name)
        return tuple(reversed(names))


def _chosen(tree: _Tree, own: list[str], patterns: tuple[str, ...]) -> list[str]:
    """A pattern adds nodes that are usually left out only if it matches no other. "Oak*" adds no LODs."""
    usual = tree.inherited(own)
    tops: set[int] = set()
    dropped: set[int] = set()
    for pattern in patterns:
        wanted = pattern.removeprefix("!")
        found = {i for i, node in enumerate(tree.nodes) if tree.filled[i] and matches(node.name, wanted)}
        if not found:
            names = quoted_names([node.name for node in tree.nodes if node.triangles], 12)
            raise TrompeError(f"no node with triangles is called '{wanted}'; it has {names}")
        if wanted != pattern:
            dropped |= found
        else:
            tops |= found if pattern == "*" else {index for index in found if not usual[index]} or found
    reasons = tree.inherited(own, tops or None)
    excluded = tree.inherited([NOT_CHOSEN if index in dropped else "" for index in range(len(own))])
    return [first or second for first, second in zip(excluded, reasons, strict=True)]


def _levels(tree: _Tree, own: list[str], patterns: tuple[str, ...], finest: list[str]) -> list[list[str]]:
    """For each level of detail, starting with `finest`, why each node is left out of it."""
    others = ["" if reason == COARSER else reason for reason in own]
    unwanted = _chosen(tree, others, patterns) if patterns else tree.inherited(others)
    words = [_words(node.name) for node in tree.nodes]
    numbers = {i: int(match[1]) for i, name in enumerate(words) if (match := LOD.search(name))}
    if max(numbers.values(), default=0) >= LEAST_PIXELS:
        numbers = {}
    coarser = [index for index, reason in enumerate(own) if reason == COARSER]
    # Those that have no number come last, by falling size among their siblings.
    last = dict.fromkeys(
        (tree.nodes[i].parent for i in coarser if i not in numbers), max([0, *numbers.values()])
    )
    families = {_before_lod(words[index]) for index in coarser}
    for index in sorted(set(coarser) - set(numbers), key=lambda i: (-tree.nodes[i].triangles, i)):
        numbers[index] = last[tree.nodes[index].parent] = last[tree.nodes[index].parent] + 1
    level_of: dict[int, int | None] = {-1: None}
    for index in tree.order:
        node = tree.nodes[index]
        is_finest = words[index] in families or (
            node.parent in last
            and (tree.nodes[node.parent].is_lod_group or bool(TORQUE_SIZE.fullmatch(words[index])))
        )
        is_finest |= bool(node.triangles) and any(
            own[child] == COARSER for child in tree.children.get(index, ())
        )
        inherited = level_of[node.parent]
        level_of[index] = numbers.get(index, 0 if inherited is None and is_finest else inherited)
    found = {
        level_of[i] for i, node in enumerate(tree.nodes) if node.triangles and finest[i] and not unwanted[i]
    }
    return [finest] + [
        [why or ("" if level_of[i] in (level, None) else NOT_CHOSEN) for i, why in enumerate(unwanted)]
        for level in sorted(number for number in found if number)
    ]


def _by_name(tree: _Tree) -> list[str]:
    words = {index: _words(node.name) for index, node in enumerate(tree.nodes) if tree.filled[index]}
    subjects = {_before_lod(name) for name in words.values()}
    reasons = [""] * len(tree.nodes)
    for index, name in words.items():
        reasons[index] = next((reason for reason, rule in UNDRAWN_NAMES.items() if rule.search(name)), "")
        short = SHORT_COLLISION.fullmatch(name)
        if short and (short["before"] or short["after"]) in subjects and "-col" not in tree.nodes[index].name:
            reasons[index] = COLLISION
    names = {node.name.lower() for node in tree.nodes}
    if any(map(TORQUE_MARK.fullmatch, names)) or any({f"base0{n}", f"start0{n}"} <= names for n in "01"):
        for index, reason in _undrawn_in_torque(tree).items():
            reasons[index] = reason
    else:
        # A collision shape that is named after a LOD is not a LOD.
        for index in _coarser_levels(tree, {i: name for i, name in words.items() if not reasons[i]}):
            reasons[index] = COARSER
    return reasons


def _coarser_levels(tree: _Tree, words: dict[int, str]) -> set[int]:
    """The levels of one thing have the same name up to "LOD", or else are the children of one node."""
    families: dict[str | int, dict[int, int]] = defaultdict(dict)
    for index, name in words.items():
        if match := LOD.search(name):
            families[_before_lod(name) or tree.nodes[index].parent][index] = int(match[1])
    for family in families.values():
        if max(family.values()) >= LEAST_PIXELS and min(family.values()) > 0:
            family |= {index: max(family.values()) - size for index, size in family.items()}
    levels = {index: level for family in families.values() for index, level in family.items()}
    finest_below: dict[int, int] = {}
    for index, level in levels.items():
        parent = tree.nodes[index].parent
        finest_below[parent] = min(level, finest_below.get(parent, level))

    above_levels = set(finest_below)
    for index in reversed(tree.order):
        if index in above_levels:
            above_levels.add(tree.nodes[index].parent)

    coarser = set()
    for index, name in words.items():
        node = tree.nodes[index]
        if index in levels:
            continue
        if FAR_CARD.search(name) and node.parent in finest_below:
            coarser.add(index)
        # "Oak" is the finest level of "Oak_LOD1", and so is the mesh that a bare "LOD1" hangs from.
        for key in (name, index):
            if key in families and (node.triangles or (key == name and index not in above_levels)):
                families[key][index] = 0
    for family in families.values():
        finest, is_alone = min(family.values()), len(set(family.values())) == 1
        for index, level in family.items():
            # "Billboard_LOD3" beside "Trunk_LOD0" has no finer level of its own name.
            if level > (finest_below.get(tree.nodes[index].parent, level) if is_alone else finest):
                coarser.add(index)
    for index, node in enumerate(tree.nodes):
        if node.is_lod_group:
            members = [child for child in tree.children[index] if child in words]
            if not all(child in levels for child in members):
                coarser = coarser.difference(members[:1]).union(members[1:])
    return coarser


def _undrawn_in_torque(tree: _Tree) -> dict[int, str]:
    reasons, sizes = {}, {}
    for index, node in enumerate(tree.nodes):
        if node.name.lower() == "bounds":
            reasons[index] = HELPER
        elif tree.filled[index] and (match := TORQUE_SIZE.fullmatch(node.name.lower())):
            if match[2].startswith("-") and match[1].startswith(("col", "los")):
                reasons[index] = COLLISION
            else:
                sizes[index] = match[1], int(match[2])
    largest = dict(sorted(sizes.values()))
    return reasons | {index: COARSER for index, (name, size) in sizes.items() if size < largest[name]}


def _words(name: str) -> str:
    """Turns pack:OakTree-LOD1 into oak_tree_lod1. The patterns stay quick, as a name is cut short."""
    name = name.rpartition(":")[2][:200]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s._|-]+|(?<=.)\$", "_", name).lower()
    return re.sub(
        r"(?<=lod_)(hi|high|med|medium|mid|lo|low)(?![a-z])", lambda word: str("hml".index(word[0][0])), words
    )


def _before_lod(words: str) -> str:
    match = LOD.search(words)
    return words[: words.index("lod", match.start())].rstrip("_$") if match else words
