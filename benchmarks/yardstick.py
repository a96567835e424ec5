"""Scoring pictures against the yardstick's references, with the yardstick's own scorer."""

from __future__ import annotations

import importlib.util
import json
import os
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import trompe as tp

CORPUS = Path(os.environ.get("TROMPE_CORPUS", Path(__file__).parents[2] / "shared"))
REFERENCES = CORPUS / "yardstick" / "references"
SIDES = (192, 48)


def names() -> list[str]:
    return sorted(path.stem for path in REFERENCES.glob("*.json"))


def model_path(name: str) -> Path:
    return CORPUS / "data" / "models" / _description(name)["model"]


@cache
def model(name: str) -> tp.Model:
    return tp.load_model(model_path(name))


@cache
def impostor(name: str) -> tp.Impostor:
    """Baked at the defaults."""
    return tp.bake(model(name))


def strip(name: str, drawable: tp.Actor | tp.Scatter, side: int, quality: str) -> np.ndarray:
    """The reference's twelve views of `drawable`, side by side."""
    scene, renderer = tp.Scene(sky=tp.Sky(reflects=False)), tp.Renderer((side, side), quality)
    scene.add(drawable)
    pictures = []
    for view in _description(name)["views"]:
        scene.sun = tp.Sun(view["sun"])
        camera = tp.Camera(
            view["position"], view["target"], fov=view["fov"], near=view["near"], far=view["far"]
        )
        pictures.append(renderer.render(scene, camera).rgba)
    return np.hstack(pictures)


def score(name: str, pictures: np.ndarray) -> dict[str, float]:
    """flip, coverage, brightness and worst_view."""
    reference = np.asarray(Image.open(REFERENCES / f"{name}.png").convert("RGBA"))
    return script("score.py").score(reference, pictures, len(pictures))


def _description(name: str) -> dict:
    return json.loads((REFERENCES / f"{name}.json").read_text())


@cache
def script(name: str):
    """One of the yardstick's own scorers, as a module."""
    spec = importlib.util.spec_from_file_location(Path(name).stem, CORPUS / "yardstick" / name)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
