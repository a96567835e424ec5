"""A model on the GPU: vertex buffers, materials and the shader flags that each mesh needs."""

from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import wgpu

from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.geometry.rasterizing import signed_areas
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.device import wait_until_idle
from trompe.gpu.pipelines import VertexLayout
from trompe.gpu.recorder import Recorder, Resource, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.models.levels.pieces import connected_pieces
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.render.meshes.textures import sampler_for, upload_with_mips

TRANSMISSION_SLOTS = ("diffuse_transmission", "diffuse_transmission_color")
TEXTURE_SLOTS = ("base_color", "metallic_roughness", "normal", "occlusion", "emissive", *TRANSMISSION_SLOTS)
# In a cut-out, these are weighted by their alpha, so that the colour of the holes stays out of the mips.
COLOR_SLOTS = ("base_color", "diffuse_transmission_color")
# Across a trimmed leaf, in the coarsest mip that is read.
LEAST_TEXELS = 12

MATERIAL = Record(
    "Material",
    base_color="vec4f",
    emissive="vec3f",
    alpha_cutoff="f32",
    metallic="f32",
    roughness="f32",
    normal_scale="f32",
    occlusion_strength="f32",
    diffuse_transmission_color="vec3f",
    diffuse_transmission="f32",
    lit="f32",
    # Two rows a texture: the factors of u, v and 1, and which UV set they apply to.
    **{f"{slot}_uv": "mat2x4f" for slot in TEXTURE_SLOTS},
)


@dataclass(eq=False)
class GpuMesh:
    """bounds: (2, 3), relative to the model's centre, as the vertices are."""

    mesh: Mesh
    bounds: Floats
    vertices: wgpu.GPUBuffer
    layout: VertexLayout
    flags: frozenset[str]
    resources: Resources
    _orders: dict[tuple[int, ...], wgpu.GPUBuffer] = field(default_factory=dict)

    @property
    def index_count(self) -> int:
        return self.mesh.indices.size

    @cached_property
    def coarsest_level(self) -> wgpu.GPUBuffer | None:
        """The last mip of a cut-out's base colour to read, if its leaves may be trimmed to their outlines.

        Coarser ones spread a leaf's coverage over its whole image, so a trimmed leaf would lose much of it.
        """
        mesh, texture = self.mesh, self.mesh.material.base_color_texture
        if texture is None or mesh.material.alpha_mode == "opaque" or texture.uv_set >= len(mesh.uvs):
            return None
        texels = mesh.uvs[texture.uv_set] @ np.array(texture.transform)[:, :2].T * texture.pixels.shape[1::-1]
        pieces = connected_pieces(mesh.indices, len(mesh.positions))[mesh.indices[:, 0]]
        area = np.median(np.bincount(pieces, np.abs(signed_areas(texels[mesh.indices])))[pieces])
        level = np.log2(max(np.sqrt(area) / LEAST_TEXELS, 2))
        return upload_buffer(np.full(4, level, np.float32), "UNIFORM")

    def indices(self, first_toward: Floats | None = None) -> wgpu.GPUBuffer:
        """The triangles as they came, or roughly sorted so that those furthest in a direction come first."""
        heading = (0, 0, 0)
        if first_toward is not None and first_toward.any():
            heading = tuple(np.rint(first_toward / np.abs(first_toward).max()).astype(int).tolist())
        if heading not in self._orders:
            triangles: Ints = self.mesh.indices
            if any(heading):
                heights = (self.mesh.positions @ heading)[triangles].sum(axis=1)
                triangles = triangles[np.argsort(-heights, kind="stable")]
            self._orders[heading] = upload_buffer(triangles.astype(np.uint32, copy=False), "INDEX")
        return self._orders[heading]


class GpuModel:
    """Vertices are stored relative to `centre`, so that a model far from its origin keeps its precision."""

    def __init__(self, model: Model) -> None:
        self.centre: Floats = model.bounds.mean(axis=0)
        self._textures: dict[tuple[object, ...], wgpu.GPUTextureView] = {}
        self._materials: dict[Material, tuple[frozenset[str], Resources]] = {}
        self.meshes = [self.upload_mesh(mesh) for mesh in model.meshes]

    def upload_mesh(self, mesh: Mesh) -> GpuMesh:
        attributes = _attributes(mesh, self.centre)
        positions, present = attributes[0], list(attributes.items())
        offsets = np.cumsum([0] + [4 * array.shape[1] for _, array in present]).tolist()
        formats = tuple(
            (location, f"float32x{array.shape[1]}".removesuffix("x1"), offset)
            for (location, array), offset in zip(present, offsets, strict=False)
        )
        names = ("NORMALS", "TANGENTS", "UV0", "UV1", "COLORS", "POSED")
        if mesh.material not in self._materials:
            self._materials[mesh.material] = self._upload_material(mesh.material)
        flags, resources = self._materials[mesh.material]
        return GpuMesh(
            mesh=mesh,
            bounds=np.array([positions.min(axis=0), positions.max(axis=0)], np.float64),
            vertices=upload_buffer(np.hstack([array for _, array in present], dtype=np.float32), "VERTEX"),
            layout=VertexLayout(offsets[-1], formats),
            flags=flags | {names[location - 1] for location, _ in present[1:]},
            resources=resources,
        )

    def _upload_material(self, material: Material) -> tuple[frozenset[str], Resources]:
        texture_cutoff = material.alpha_cutoff / max(material.base_color[3], 1e-6)
        record = MATERIAL.pack(
            base_color=material.base_color,
            emissive=(0, 0, 0) if material.unlit else material.emissive,
            alpha_cutoff=material.alpha_cutoff,
            metallic=material.metallic,
            roughness=material.roughness,
            normal_scale=material.normal_scale,
            occlusion_strength=material.occlusion_strength,
            diffuse_transmission_color=material.diffuse_transmission_color or (1, 1, 1),
            diffuse_transmission=material.diffuse_transmission,
            lit=not material.unlit,
        )
        flags = set(flags_of(MASK=material.alpha_mode == "mask", BLEND=material.alpha_mode == "blend"))
        if material.is_translucent:
            flags |= flags_of(TRANSLUCENT=True, TRANSMITS_BASE_COLOR=material.transmits_base_color)
        resources: dict[str, Resource] = {}
        for slot in TEXTURE_SLOTS:
            texture: Texture | None = getattr(material, f"{slot}_texture")
            if texture is None or (slot in TRANSMISSION_SLOTS and not material.is_translucent):
                continue
            srgb = slot in (*COLOR_SLOTS, "emissive")
            has_alpha = slot in COLOR_SLOTS and material.alpha_mode != "opaque"
            cutoff = texture_cutoff if has_alpha and material.alpha_mode == "mask" else None
            key = (id(texture.pixels), srgb, has_alpha, cutoff)
            if key not in self._textures:
                self._textures[key] = upload_now(texture.pixels, srgb, has_alpha, cutoff)
                wait_until_idle()
            resources |= {f"{slot}_map": self._textures[key], f"{slot}_sampler": sampler_for(texture)}
            record[f"{slot}_uv"] = [(*row, texture.uv_set) for row in texture.transform]
            flags.add(f"{slot.upper()}_MAP")
        return frozenset(flags), resources | {"material": upload_buffer(record, "UNIFORM")}


def _attributes(mesh: Mesh, centre: Floats) -> dict[int, Floats]:
    """By their locations in vertex.wgsl."""
    uvs = (*mesh.uvs, None, None)
    tangents = mesh.tangents if mesh.material.normal_texture and mesh.normals is not None else None
    arrays = [(mesh.positions - centre).astype(np.float32), mesh.normals, tangents, *uvs[:2], mesh.colors]
    arrays.append(None if mesh.origins is None else mesh.origins[:, None].astype(np.float32))
    return {location: array for location, array in enumerate(arrays) if array is not None}


def upload_now(pixels: Bytes, srgb: bool, has_alpha: bool, cutoff: float | None) -> wgpu.GPUTextureView:
    """Two spare copies of the image last as long as the recorder does, and then until the GPU is idle."""
    recorder = Recorder()
    view = upload_with_mips(recorder, pixels, srgb=srgb, has_alpha=has_alpha, cutoff=cutoff)
    recorder.submit()
    return view


_uploaded: WeakKeyDictionary[Model, GpuModel] = WeakKeyDictionary()


def on_gpu(model: Model) -> GpuModel:
    """The model's one copy on the GPU, which lives as long as the model does."""
    if model not in _uploaded:
        _uploaded[model] = GpuModel(model)
    return _uploaded[model]
