"""What the tests' project holds."""

import json
from functools import cache
from pathlib import Path

from shapes import baked, toy, tree
from web import bad_files

from trompe.models.glb import join_glb, split_glb

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
TOY, TREE, WALKER = (f"res://impostors/{name}.impostor.glb" for name in ("toy", "tree", "walker"))
NEAR_TOY, NEAR_TREE, NEAR_WALKER = (f"res://impostors/{name}.near.glb" for name in ("toy", "tree", "walker"))


@cache
def baked_toy():
    return baked(toy(), views=41, resolution=48)


@cache
def baked_tree():
    return baked(tree(), views=41, resolution=48)


def bad_impostors():
    """By name: the file, and what the editor must say of it."""
    text, binary = split_glb(bad_files.whole(), "")
    no_images = join_glb(json.dumps(json.loads(text) | {"images": 3}).encode(), binary)
    changed = bad_files.with_parameters
    clip = {"name": "Walk", "seconds": 1, "first": 2, "count": 1, "loops": True, "velocity": [0, 0, 0]}
    return {
        "empty": (b"", "not an impostor"),
        "cut": (bad_files.whole()[:-100], "damaged: the file is cut short"),
        "model": (bad_files.a_model(), "a model, not an impostor"),
        "newer": (changed(version=99), "version 99, and this add-on reads up to 2; upgrade trompe"),
        "radius": (changed(radius="big"), "its radius is missing or out of range"),
        "rows": (changed(rows=[1, 5, 7]), "make no hemisphere"),
        "cells": (changed(cellSize=[64, 64]), "its albedo map is not a PNG of"),
        "frames": (changed(frames=99), "its frames or outlines are missing"),
        "clips": (changed(clips=[clip]), "its clips overlap, or leave a gap"),
        "images": (no_images, "its albedo map is not a PNG of"),
    }
