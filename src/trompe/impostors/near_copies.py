"""Where a scatter's near model stands, for rays and for clipping."""

from typing import TYPE_CHECKING

import numpy as np

from trompe.geometry.bvh import Bvh
from trompe.scene.drawable import Copies, Search

if TYPE_CHECKING:
    from trompe.impostors.scatter import Scatter


def near_copies(scatter: "Scatter", search: Search) -> Copies | None:
    """The instances of every chunk that `search` finds."""
    if scatter.near is None or not scatter.count:
        return None
    chunks, impostor = scatter.instances.chunks, scatter.impostor
    # Chunks are fitted to the impostor's sphere, which the model may reach out of.
    reach = np.linalg.norm(np.abs(scatter.near.bounds - impostor.centre).max(axis=0))
    half_sizes = chunks.half_sizes + chunks.radii * max(reach / impostor.radius - 1, 0)
    _, found = search(Bvh((chunks.centres - half_sizes).T, (chunks.centres + half_sizes).T))
    ids, matrices = scatter.instances.placements(np.unique(found))
    drawn = ids < (scatter.ids[scatter.count] if scatter.count < len(scatter) else np.inf)
    return Copies(scatter.near, ids[drawn], matrices[drawn])
