"""Which model each item of a scatter is a copy of."""

import re

import numpy as np

from trompe.app.scene_files.placement import Placement
from trompe.app.scene_files.section import Section
from trompe.app.scene_files.tables.sheets import IF_GARBLED
from trompe.app.scene_files.tables.table import Table
from trompe.app.scene_files.variation import random_for
from trompe.arguments import number
from trompe.geometry.arrays import Ints
from trompe.spelling import folded, listed, nearest, quoted

# The key of the model for every species that has none of its own.
ANY_OTHER = "*"


def species_of(section: Section, placement: Placement, notes: list[str]) -> Ints:
    """For each item, the place of its species among the keys of `model`."""
    models = section.child("model")
    if not models.values:
        raise section.error("model", 'model names no species; fill it in, as { oak = "oak.glb" }')
    if placement.table is None or "mix" in section:
        return _mixed(section, list(models.values), len(placement.positions))
    places: dict[str, int] = {}
    for place, name in enumerate(models.values):
        if places.setdefault(_spelling(name), place) != place:
            raise models.error(name, f"the species {quoted(name)} is there twice, in two spellings; keep one")
    with section.blaming("table"):
        return _looked_up(placement.table, places, section, notes)


def _mixed(section: Section, names: list[str], count: int) -> Ints:
    mix = section.child("mix")
    mix.allow(names)
    shares = np.array([mix.get(name, number, 0, 1e9) or 0 if mix.values else 1 for name in names], float)
    if not shares.any():
        raise section.error("mix", "mix must give some species a share of more than 0")
    return random_for(section, "mix").choice(len(names), count, p=shares / shares.sum())


def _looked_up(table: Table, places: dict[str, int], section: Section, notes: list[str]) -> Ints:
    if (cells := table.texts.get("species")) is None:
        raise section.error(
            "model",
            f"model is by species, but {table.path} has no species column; name it, as in "
            'columns = { species = "Kind" }, or give one model',
        )
    spellings = {cell: _spelling(cell) for cell in dict.fromkeys(cells)}
    others = [cell for cell, spelling in spellings.items() if spelling not in places]
    # Under a wrong code page no name with other letters than ASCII's matches, and "*" would hide that.
    foreign = {name for name in places if not name.isascii()}
    if table.code_page and foreign and foreign.isdisjoint(spellings.values()):
        for cell in others:
            if not cell.isascii():
                fault = f"read as {table.code_page}, the species {quoted(cell.strip())} has no model"
                raise table.error(cells.index(cell), f"{fault}; {IF_GARBLED}")
    if others and ANY_OTHER not in places:
        names = list(section.child("model").values)
        raise table.error(cells.index(others[0]), _fault(others[0].strip(), names))
    if others:
        shown = listed(quoted(cell.strip()) for cell in others)
        notes.append(f'{table.path}: drawn with the model for "{ANY_OTHER}": {shown}')
    known = {cell: places[name if name in places else ANY_OTHER] for cell, name in spellings.items()}
    return np.fromiter(map(known.__getitem__, cells), np.int64, len(cells))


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
