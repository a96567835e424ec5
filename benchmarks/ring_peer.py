"""The peer that forest speed is measured against: three.js in Chromium, drawing the cheapest impostors.

They are unlit, upright, instanced cards from 8 baked sides, two blended, alpha-tested at 0.5 and sorted
near to far once. The drawing is in `pages/ring/`; this module drives it.
"""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks.browser import Routes, open_page, start
from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE, TREE_HEIGHT, Forest, View, camera_pose


class RingPeer:
    """Bakes a self-contained .glb in the browser on entry, then times forests of it.

    adapter: WebGL's name for what it draws on. A ratio means something only if wgpu draws there too.
    page, routes: its browser tab and what that is served, for others that draw in turn with it.
    """

    adapter: str

    def __init__(self, model_path: str | Path) -> None:
        self._model_path = Path(model_path)
        self._planted: tuple[Forest, View] | None = None

    def __enter__(self) -> Self:
        self.routes: Routes = {"/model.glb": self._model_path.read_bytes()}
        with ExitStack() as stack:
            self.page = stack.enter_context(open_page(self.routes))
            settings = {"size": list(SIZE), "fov": FOV, "near": NEAR, "far": FAR, "treeHeight": TREE_HEIGHT}
            self._peer = start(self.page, "ring/peer.js", settings)
            self.adapter = self._peer.evaluate("peer => peer.adapter")
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def frame_times(self, forest: Forest, view: View, frames: int, warmup: int) -> list[float]:
        """Milliseconds to update, render and wait for each of `frames` camera poses after the first `warmup`.

        A new forest or view is uploaded during its first frame, so give that a warm-up of at least 1.
        """
        if self._planted != (forest, view):
            self.routes["/trees.bin"] = near_to_far_records(forest, view)
            self._peer.evaluate("peer => peer.plant()")
            self._planted = (forest, view)
        poses = [camera_pose(view, forest.side, frame) for frame in range(warmup + frames)]
        times = self._peer.evaluate("(peer, poses) => peer.frameTimes(poses)", np.array(poses).tolist())
        return [float(time) for time in times[warmup:]]


def near_to_far_records(forest: Forest, view: View) -> bytes:
    """(n, 5) float32: x, y, z, yaw in radians, scale. The camera only turns, so one sort lasts."""
    eye, _ = camera_pose(view, forest.side, frame=0)
    order = np.argsort(np.linalg.norm(forest.positions - eye, axis=1))
    records = np.column_stack([forest.positions, np.radians(forest.yaw), forest.scale])
    return records[order].astype("<f4").tobytes()
