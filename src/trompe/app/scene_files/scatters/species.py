"""Which model each item of a `[[scatter]]` gets: by its table's species, by the land cover, or at random."""

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section
from trompe.app.scene_files.placement import Placement, class_number, random_for
from trompe.app.scene_files.tables.rows import IF_GARBLED
from trompe.app.scene_files.tables.table import Table
from trompe.arguments import number
from trompe.geometry.arrays import Ints
from trompe.spelling import first_few, folded, listed, nearest, quoted

# The key of the model for every species that has none of its own.
ANY_OTHER = "*"

# The tree that is most like a species, by a word of its Latin or English name. The rest look like oaks.
_LOOKS_LIKE = {
    "spruce": "picea abies pseudotsuga tsuga larix thuja chamaecyparis cupressus cryptomeria sequoia taxus "
    "juniperus cedrus spruce fir hemlock larch cedar redcedar cypress redwood yew juniper conifer",
    "pine": "pinus pine",
    "birch": "betula populus alnus salix sorbus eucalyptus birch aspen poplar cottonwood alder willow rowan",
    "bush": "corylus sambucus viburnum rhododendron artemisia hazel bush shrub scrub sagebrush",
}
_TREE_BY_WORD = {word: tree for tree, words in _LOOKS_LIKE.items() for word in words.split()}
_EVERGREEN = ("spruce", "pine")


def with_own_trees(section: Section, placement: Placement, notes: list[str]) -> tuple[Section, Ints]:
    """For a section with no `model`: the same with one, and each item's index among its keys."""
    assert placement.table
    cells = placement.table.texts.get("species", [""])
    trees = {cell: _most_like(cell) for cell in dict.fromkeys(cells)}
    names = sorted(set(trees.values()))
    drawn = (
        f"{name} for {first_few([quoted(cell.strip()) for cell in trees if trees[cell] == name], 8)}"
        for name in names
    )
    words = "; ".join(drawn) if "species" in placement.table.texts else "oak"
    notes.append(f"{placement.table.path}: drawn as trompe's own {words}; choose others with model")
    leaves = section.switch("leaves", True)
    models = {
        name: {"tree": name} | ({} if leaves or name in _EVERGREEN else {"leaves": False}) for name in names
    }
    kinds = _for_each(cells, {cell: names.index(name) for cell, name in trees.items()})
    section = replace(section, values=section.values | {"model": models})
    return section, np.broadcast_to(kinds, len(placement.positions))


def _most_like(species: str) -> str:
    """The first word that is known decides, but a pine oak or a willow oak is an oak."""
    words = re.findall(r"[^\W\d]+", folded(species))
    if "oak" in words or "quercus" in words:
        return "oak"
    return next((_TREE_BY_WORD[word] for word in words if word in _TREE_BY_WORD), "oak")


def species_of(section: Section, placement: Placement, context: LoadContext) -> Ints:
    """For each item, the index of its species among the keys of `model`; -1 if it is left out."""
    models = section.child("model")
    if not models.values:
        raise section.error("model", 'model names no species; fill it in, as { oak = "oak.glb" }')
    names, table = list(models.values), placement.table
    if "mix" not in section and not (table and "species" in table.texts) and _are_classes(names, context):
        return _by_class(section, names, placement, context)
    if table is None or "mix" in section:
        return _mixed(section, names, len(placement.positions))
    indices: dict[str, int] = {}
    for index, name in enumerate(names):
        if indices.setdefault(_spelling(name), index) != index:
            raise models.error(name, f"the species {quoted(name)} is there twice, in two spellings; keep one")
    with section.blaming("table"):
        return _looked_up(table, indices, section, context.notes)


def _are_classes(names: list[str], context: LoadContext) -> bool:
    has_classes = context.terrain is not None and context.terrain.land_cover is not None
    return has_classes and all(name == ANY_OTHER or class_number(name) is not None for name in names)


def _by_class(section: Section, names: list[str], placement: Placement, context: LoadContext) -> Ints:
    assert context.terrain
    assert context.terrain.land_cover
    classes = context.terrain.land_cover.at(*placement.positions.T[::2])
    kinds = np.full(len(classes), names.index(ANY_OTHER) if ANY_OTHER in names else -1)
    for index, name in enumerate(names):
        kinds[classes == class_number(name)] = index
    if len(bare := classes[kinds < 0]):
        shown = listed("none" if np.isnan(each) else f"{each:g}" for each in np.unique(bare))
        fault = f"model has nothing for the land cover's classes {shown}"
        if len(bare) == len(classes):
            raise section.error("model", f'{fault}; add them, or "{ANY_OTHER}" for all others')
        context.notes.append(section.remark("model", f"{fault}, so {len(bare):,} items are left out"))
    return kinds


def _mixed(section: Section, names: list[str], count: int) -> Ints:
    mix = section.child("mix")
    mix.allow(names)
    shares = np.array([mix.get(name, number, 0, 1e9) or 0 if mix.values else 1 for name in names], float)
    if not shares.any():
        raise section.error("mix", "mix must give some species a share of more than 0")
    return random_for(section, "mix").choice(len(names), count, p=shares / shares.sum())


def _looked_up(table: Table, indices: dict[str, int], section: Section, notes: list[str]) -> Ints:
    if (cells := table.texts.get("species")) is None:
        raise section.error(
            "model",
            f"model is by species, but {table.path} has no species column; name it, as in "
            'columns = { species = "Kind" }, or give one model',
        )
    spellings = {cell: _spelling(cell) for cell in dict.fromkeys(cells)}
    keys = {cell: _key_for(spelling, indices) for cell, spelling in spellings.items()}
    others = [cell for cell, key in keys.items() if key == ANY_OTHER]
    # Under a wrong code page no name with other letters than ASCII's matches, and "*" would hide that.
    foreign = {name for name in indices if not name.isascii()}
    if table.code_page and foreign and foreign.isdisjoint(keys.values()):
        for cell in others:
            if not cell.isascii():
                fault = f"read as {table.code_page}, the species {quoted(cell.strip())} has no model"
                raise table.error(cells.index(cell), f"{fault}; {IF_GARBLED}")
    if others and ANY_OTHER not in indices:
        names = list(section.child("model").values)
        raise table.error(cells.index(others[0]), _fault(others[0].strip(), names))
    if others:
        shown = first_few([quoted(cell.strip()) for cell in others], 12)
        notes.append(f'{table.path}: drawn with the model for "{ANY_OTHER}": {shown}')
    return _for_each(cells, {cell: indices[key] for cell, key in keys.items()})


def _key_for(spelling: str, keys: Collection[str]) -> str:
    """Its own, or else the first pattern that fits it."""
    if spelling in keys:
        return spelling
    patterns = (key for key in keys if "*" in key and key != ANY_OTHER)
    return next(
        (key for key in patterns if fnmatchcase(spelling, re.sub(r"[?[]", r"[\g<0>]", key))), ANY_OTHER
    )


def _for_each(cells: list[str], numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells))


def _spelling(name: str) -> str:
    """A spreadsheet makes the code 012 into 12, or 12.0."""
    name = folded(name).strip("'\"=\0\u200b\ufeff")
    return code[1] if (code := re.fullmatch(r"0{0,9}(\d+)(?:[.,]0+)?", name)) else name


def _fault(cell: str, names: list[str]) -> str:
    if not cell:
        return f'species is empty; fill it in, or add "{ANY_OTHER}" = "tree.glb" to model for all others'
    way_out = f'add it to model, or "{ANY_OTHER}" for all others'
    if not cell.isascii():
        way_out += f"; {IF_GARBLED}"
    guess = f" (did you mean {near!r}?)" if (near := nearest(cell, names)) else ""
    return f"the species {quoted(cell)} has no model{guess}; {way_out}"
