"""How far a scene extends. Distances that the user leaves out are fitted to this."""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.scene.actor_table import NOWHERE
from trompe.scene.camera import ALL_LAYERS, NO_FAR_PLANE, USUAL_FAR
from trompe.scene.scene import Scene
from trompe.scene.view import View

_known: WeakKeyDictionary[Scene, tuple[object, Floats]] = WeakKeyDictionary()


def solid_bounds(scene: Scene, layers: int = ALL_LAYERS) -> Floats:
    """The (2, 3) AABB round the actors and scatters that are shown on `layers`; NOWHERE if there are none.

    It does not depend on the camera, and is worked out again only after a change.
    """
    rows = scene.actors.refreshed().rows
    others = {each: id for each, id in scene.others().items() if each.visible and each.layers & layers}
    state = layers, rows.revision, [(id, each.solid_state()) for each, id in others.items()]
    if scene not in _known or _known[scene][0] != state:
        boxes = [rows["bounds"][rows["layers"] & layers != 0], *(each.solid_boxes() for each in others)]
        _known[scene] = state, union(np.concatenate(boxes))
    return _known[scene][1]


def lit_bounds(scene: Scene, camera: View) -> Floats:
    """As `solid_bounds`, but round all that a shadow can fall on."""
    shown = (each for each in scene.others() if each.visible and each.layers & camera.layers)
    boxes = [solid_bounds(scene, camera.layers)[None], *(each.shadowed_boxes(camera) for each in shown)]
    return union(np.concatenate(boxes))


def union(boxes: Floats) -> Floats:
    """(2, 3), round (n, 2, 3) boxes."""
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]) if len(boxes) else NOWHERE


def fitted(view: View, scene: Scene) -> View:
    """With parallel rays depth has even steps, so it should span no more than the scene does."""
    if view.perspective:
        return view
    distances = [each.farthest(view) for each in scene.others()]
    bounds = scene.actors.refreshed(view).rows["bounds"] - view.origin
    corners = np.where(view.axes[2] > 0, bounds[:, 0], bounds[:, 1])[np.isfinite(bounds[:, 0, 0])]
    farthest = view.distances(corners.T).max(initial=max([view.near, *filter(math.isfinite, distances)]))
    if math.inf in distances:
        if view.far < NO_FAR_PLANE:
            return view
        farthest = max(farthest, USUAL_FAR / 2)
    # A power of two, with room to spare, stays the same while things move about.
    return replace(view, farthest=float(np.exp2(np.ceil(np.log2(farthest)) + 1)))
