"""The keys of a `[[scatter]]` that make it move: how it sways, and which clips it plays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.app.scene_files.assets import Asset
from trompe.app.scene_files.document import Section
from trompe.app.scene_files.placement import random_for
from trompe.arguments import number, per_item, regular_array
from trompe.errors import TrompeError
from trompe.impostors.scatter import Scatter
from trompe.impostors.scatter_options import OPTIONS, PLAYING
from trompe.models.animation.rig import clip_named
from trompe.models.model import Model

Motion = dict[str, NDArray[Any]]


def read_motion(section: Section, options: dict[str, Any], count: int) -> Motion:
    """Takes its keys out of `options`. Each has a row for each of `count` items, or one for all."""
    motion = {}
    for key in sorted(options.keys() & {"sway", *PLAYING}):
        with section.blaming(key):
            motion[key] = OPTIONS[key].check(key, options.pop(key), count)
    if "animation" in section:
        with section.blaming("animation"):
            motion["animation"] = _animations(section, count)
    return motion


def _animations(section: Section, count: int) -> NDArray[np.str_]:
    if isinstance(section.values["animation"], dict):
        given = section.child("animation")
        shares = np.array([given.get(name, number, 0, 1e12) for name in given.values])
        if not shares.any():
            raise TrompeError("animation gives no clip a share; write it as { Walk = 3, Run = 1 }")
        return random_for(section, "animation").choice([*given.values], count, p=shares / shares.sum())
    names = regular_array("animation", section.plain("animation"))
    if names.dtype.kind != "U" or names.shape not in ((), (1,), (count,)):
        raise TrompeError(
            f"animation must be a clip's name, a list with one for each of the {count:,} items, "
            "or shares such as { Walk = 3, Run = 1 }"
        )
    return per_item("animation", names, count)


def clips_to_bake(section: Section, asset: Asset, motion: Motion) -> dict[str, list[str]]:
    """The option of `bake` that gives the clips which are played, unless some are asked for already."""
    content, has_clips = asset.content, is_animated(section, asset)
    if "animation" not in motion:
        for key in () if has_clips else sorted(motion.keys() & PLAYING):
            raise section.error(key, f'{key} does nothing without a clip; add one, as in animation = "Walk"')
        return {}
    with section.blaming("animation"):
        known = content.playable_animations() if isinstance(content, Model) else content.animations
        names = {clip_named(name, known, str(asset.path)) for name in np.unique(motion["animation"]).tolist()}
    return {} if has_clips else {"animations": sorted(names)}


def is_animated(section: Section, asset: Asset) -> bool:
    """Whether its impostor has clips even if the section plays none by name."""
    if isinstance(asset.content, Model):
        return bool((dict(asset.content.bake_options) | section.child("bake").values).get("animations"))
    return bool(asset.content.clips)


def randomize_phases(section: Section, scatter: Scatter) -> None:
    """Only for the instances whose clips loop."""
    if clips := scatter.impostor.clips:
        loops = np.array([clip.loops for clip in clips])[scatter.items["animation"]]
        scatter.update(phase=random_for(section, "phase").random(len(scatter)) * loops)
