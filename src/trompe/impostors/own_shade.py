"""How much an impostor shades itself, measured from its atlas.

Each baked view is a depth map. So a point that one view shows can be tested against another, as if a light
stood there. Far away, the sky's volumes are too coarse to hold this shade, and its mean stands in.
"""

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.impostors.impostor import Impostor

PROBES = 1 << 15
# A point is lifted this many texels off its surface and towards the light, so that it does not hide itself.
LIFT = 1.0


def unshaded_share(impostor: Impostor) -> float:
    """The share of the light that reaches what is seen, as a mean over all views and lights. 1 if convex."""
    if "normal" not in impostor.maps:
        return 1.0
    rng, cells, axes = np.random.default_rng(0), impostor.cells, impostor.axes
    coverage, normal_and_depth = impostor.maps["albedo"][..., 3], impostor.maps["normal"]
    low, size = impostor.frames[:, 0], impostor.frames[:, 1] - impostor.frames[:, 0]

    def read(views: Ints, in_box: Floats) -> tuple[Floats, Floats]:
        left, top = cells.corners(views)
        across, up = np.clip(in_box[:, :2], 0, 0.9999).T
        x, y = left + (across * cells.size[0]).astype(int), top + ((0.9999 - up) * cells.size[1]).astype(int)
        return coverage[y, x] / 255, normal_and_depth[y, x] / 255

    eyes, lights = rng.integers(impostor.views, size=(2, PROBES))
    in_box = rng.random((PROBES, 3))
    first_cells = impostor.views * rng.integers(impostor.poses, size=PROBES)
    eyes, lights = first_cells + eyes, first_cells + lights
    seen, texels = read(eyes, in_box)
    in_box[:, 2], normals = texels[:, 3], 2 * texels[:, :3] - 1
    points = np.einsum("ni,nij->nj", low[eyes] + in_box * size[eyes], axes[eyes])

    to_light = axes[lights, 2]
    points += LIFT * (size[:, :2] / cells.size).mean() * (normals + to_light)
    in_box = (np.einsum("nj,nij->ni", points, axes[lights]) - low[lights]) / size[lights]
    hiding, texels = read(lights, in_box)
    facing = np.einsum("ni,ni->n", normals, to_light)
    # The light that a mean normal receives, as docs/format.md gives it.
    spread = np.maximum(0.985 - (normals**2).sum(axis=1), 0)
    weights = seen * (facing + np.hypot(facing, spread / 2))
    hidden = hiding * (texels[:, 3] > in_box[:, 2])
    return float(1 - hidden @ weights / max(weights.sum(), 1e-9))
