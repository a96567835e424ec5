"""Putting decals' triangles into a glTF.

They become further primitives of the mesh that they lie on, so whatever moves, skins or morphs that mesh does
the same to them, and no node or animation need change.
"""

from collections import Counter
from copy import deepcopy

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.export.overlay import Attributes, Corners, surface_attributes, winding
from trompe.decals.export.overlay_materials import Look, OverlayMaterials
from trompe.decals.export.parts import Part
from trompe.decals.export.patch import Patch
from trompe.geometry.arrays import Floats, Ints
from trompe.models.glb import ARRAY_BUFFER, Json
from trompe.models.gltf.nodes import instance_matrices

# In the extras of each such primitive: how far it stands off the surface.
LIFT = "trompe_decal_lift"


def lift_of(patch: Patch, part: Part) -> float | None:
    """None, unless the part is decals that were put on the model earlier."""
    mesh, place = part.place
    extras = patch.document["meshes"][mesh]["primitives"][place].get("extras")
    lift = extras.get(LIFT) if isinstance(extras, dict) else None
    return lift if isinstance(lift, int | float) and lift >= 0 else None


class OverlayMeshes:
    """opacities: for each of the decals' rows."""

    def __init__(self, patch: Patch, decals: Decals, opacities: Floats) -> None:
        self._patch, self._decals, self._materials = patch, decals, OverlayMaterials(patch, decals)
        self._colors = np.column_stack([decals.items["color"], opacities * decals.items["paint"]])
        self._users = Counter(node.mesh for node in patch.buffers.document.nodes)
        self._meshes: dict[tuple[int, int], Json] = {}

    def add(self, part: Part, corners: Corners) -> None:
        copies = part.copies_of(corners.triangles[::3])
        order = np.lexsort((corners.ranks[::3], copies))
        for triangles in np.split(order, np.flatnonzero(np.diff(copies[order])) + 1):
            mesh = self._own_mesh(*part.copies[copies[triangles[0]]])
            mesh["primitives"] += self._primitives(part, corners.take(triangles))

    def _primitives(self, part: Part, corners: Corners) -> list[Json]:
        """One for each run of decals that look alike.

        They share their vertices. Viewers that sort blended things by their bounds then find a tie, and keep
        the order.
        """
        materials, bumpy = self._materials, self._decals.normal_maps is not None
        own, *targets = surface_attributes(part, corners, materials.uv_set(part), bumpy=bumpy)
        own["TEXCOORD_0"] = materials.uvs(part, corners.rows, corners.uvs)
        colors = self._colors[corners.rows]
        colors[:, 3] *= corners.fades
        if (colors < 1).any():
            own["COLOR_0"] = colors

        kept, numbers = _welded([own, *targets])
        attributes, *morphs = (
            {name: self._patch.add_accessor(values[kept], ARRAY_BUFFER) for name, values in each.items()}
            for each in (own, *targets)
        )
        lift = float(np.vecdot(corners.lifts, corners.normals).max(initial=0))
        looks = materials.looks(corners.rows[::3])
        starts = np.flatnonzero(np.diff(looks, axis=0, prepend=np.nan).any(axis=1))
        return [
            {
                "attributes": attributes,
                "indices": self._patch.add_indices(indices, len(kept)),
                "material": materials.index(part, Look(*look)),
                "extras": {LIFT: lift},
                **({"targets": morphs} if morphs else {}),
            }
            for look, indices in zip(
                looks[starts].tolist(), np.split(numbers[winding(part, corners)], starts[1:]), strict=True
            )
        ]

    def _own_mesh(self, node: int, instance: int) -> Json:
        """A mesh that shows only where that node's instance does."""
        if (node, instance) in self._meshes:
            return self._meshes[node, instance]
        patch, spec = self._patch, self._patch.buffers.document.nodes[node]
        parent: Json = patch.document["nodes"][node]
        mesh: Json = patch.document["meshes"][spec.mesh]
        if spec.extensions.instancing:
            weights = parent.get("weights", mesh.get("weights"))
            mesh = {"primitives": [], **({"weights": weights} if weights else {})}
            child = {"name": "decals", "mesh": patch.add("meshes", mesh)}
            matrix = instance_matrices(spec, patch.buffers)[instance]
            child |= {} if np.array_equal(matrix, np.eye(4)) else {"matrix": matrix.T.ravel().tolist()}
            parent.setdefault("children", []).append(patch.add("nodes", child))
        elif self._users[spec.mesh] > 1:
            # Only its JSON is copied; the vertices are still shared.
            self._users[spec.mesh] -= 1
            parent["mesh"] = patch.add("meshes", mesh := deepcopy(mesh))
        self._meshes[node, instance] = mesh
        return mesh


def _welded(attributes: list[Attributes]) -> tuple[Ints, Ints]:
    """One of each set of corners that are alike in everything, and each corner's place among those."""
    columns = np.hstack([values for each in attributes for values in each.values()], dtype=np.float32)
    _, kept, numbers = np.unique(
        columns.view(f"V{columns[0].nbytes}")[:, 0], return_index=True, return_inverse=True
    )
    return kept, numbers
