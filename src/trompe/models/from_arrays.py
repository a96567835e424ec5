"""Users' arrays and options as a mesh and a material, or as an error that names the argument."""

from typing import Any, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, instance_of, number, one_of, regular_array, require, rows
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.models.color import linear_color, linear_colors
from trompe.models.formats.polygons import triangulate
from trompe.models.images import ImageLike, load_image
from trompe.models.material import AlphaMode, Material, Texture, Wrap
from trompe.models.mesh import Mesh, tidied


class MaterialOptions(TypedDict, total=False):
    """Colours are sRGB. Each image is a path, a Pillow image, an array or a `Texture`.

    alpha_mode: by default "blend" if `opacity` is under 1, "mask" if `texture` has holes, else "opaque".
    double_sided: by default, whether `texture` has holes, as a leaf's does.
    diffuse_transmission: the share of the diffuse light that passes through, from 0 to 1.
    diffuse_transmission_color: of that light. By default it is the surface's own colour.
    """

    color: ArrayLike
    opacity: float
    texture: ImageLike | Texture | None
    normal_texture: ImageLike | Texture | None
    roughness: float
    metallic: float
    emissive: ArrayLike
    emissive_strength: float
    alpha_mode: AlphaMode
    alpha_cutoff: float
    double_sided: bool
    unlit: bool
    diffuse_transmission: float
    diffuse_transmission_color: ArrayLike | None


def chosen_material(material: Material | None, options: MaterialOptions) -> Material:
    """The one that was given, or else one made from `options`."""
    if material is None:
        return _material_from_options(options)
    if options:
        raise TrompeError(f"material already says what {', '.join(options)} would; give one or the other")
    return instance_of("material", material, Material)


def _material_from_options(options: MaterialOptions) -> Material:
    for option in options:
        if option not in MaterialOptions.__annotations__:
            raise TrompeError(
                f"{option} is no option; choose from {', '.join(MaterialOptions.__annotations__)}"
            )
    texture = as_texture("texture", options.get("texture"))
    opacity = number("opacity", options.get("opacity", 1), 0, 1)
    cutoff = number("alpha_cutoff", options.get("alpha_cutoff", 0.5), 0, 1)
    has_holes = texture is not None and bool(texture.pixels[..., 3].min() < 255 * cutoff)
    alpha_mode = options.get("alpha_mode", "blend" if opacity < 1 else "mask" if has_holes else "opaque")
    red, green, blue = linear_color("color", options.get("color", "white")).tolist()
    emissive = linear_color("emissive", options.get("emissive", "black"))
    emissive_strength = number("emissive_strength", options.get("emissive_strength", 1), 0)
    return Material(
        base_color=(red, green, blue, opacity),
        base_color_texture=texture,
        metallic=number("metallic", options.get("metallic", 0), 0, 1),
        roughness=number("roughness", options.get("roughness", 1), 0, 1),
        normal_texture=as_texture("normal_texture", options.get("normal_texture")),
        emissive=tuple((emissive * emissive_strength).tolist()),
        alpha_mode=one_of("alpha_mode", alpha_mode, get_args(AlphaMode)),
        alpha_cutoff=cutoff,
        double_sided=bool(options.get("double_sided", has_holes)),
        unlit=bool(options.get("unlit", False)),
        diffuse_transmission=number("diffuse_transmission", options.get("diffuse_transmission", 0), 0, 1),
        diffuse_transmission_color=transmitted_color(
            "diffuse_transmission_color", options.get("diffuse_transmission_color")
        ),
    )


def transmitted_color(name: str, color: ArrayLike | None) -> tuple[float, float, float] | None:
    return None if color is None else tuple(linear_color(name, color).tolist())


def mesh_from_arrays(
    positions: ArrayLike,
    indices: ArrayLike | None,
    normals: ArrayLike | None,
    uvs: ArrayLike | None,
    colors: ArrayLike | None,
    material: Material,
) -> Mesh:
    """See `Model.from_arrays`."""
    points = rows("positions", positions, 3)

    def per_vertex(name: str, values: Floats) -> Floats:
        if len(values) != len(points):
            raise TrompeError(
                f"{name} must have one item for each of {len(points)} positions, not {len(values)}"
            )
        return values

    if uvs is None and material.textures:
        raise TrompeError("a texture needs uvs; give one (u, v) for each position")
    mesh = Mesh(
        points,
        _triangles(indices, points),
        material,
        normals=None if normals is None else per_vertex("normals", rows("normals", normals, 3)),
        uvs=() if uvs is None else (per_vertex("uvs", rows("uvs", uvs, 2)),),
        colors=None if colors is None else per_vertex("colors", _vertex_colors(colors)),
    )
    return tidied(mesh, "positions")


def as_texture(name: str, image: ImageLike | Texture | None, wrap: Wrap = "repeat") -> Texture | None:
    if image is None or isinstance(image, Texture):
        return image
    return Texture(load_image(image, name), (wrap, wrap))


def _triangles(indices: ArrayLike | None, points: Floats) -> Ints:
    vertex_count = len(points)
    name = "positions, without indices," if indices is None else "indices"
    corners: Floats | Ints = np.arange(vertex_count) if indices is None else finite_array(name, indices)
    if corners.size == 0:
        raise TrompeError(f"{name} must hold at least one triangle")
    if indices is not None and (polygons := _counted_polygons(corners, vertex_count)):
        return polygons[0][triangulate(points, *polygons)[0]].astype(np.uint32)
    if corners.ndim == 1 and len(corners) % 3 == 0:
        corners = corners.reshape(-1, 3)
    if corners.shape[1:] != (3,):
        raise TrompeError(f"{name} must come three to a triangle, not in shape {corners.shape}")
    valid = (corners >= 0) & (corners < vertex_count) & (corners == np.floor(corners))
    require(name, corners, valid, f"be whole numbers from 0 to {vertex_count - 1}")
    return corners.astype(np.uint32)


def _counted_polygons(values: Floats | Ints, vertex_count: int) -> tuple[Ints, Ints] | None:
    """The corners and sizes of polygons, if each follows its count of corners, as in PyVista and VTK."""
    if values.ndim == 2 and values.shape[1] > 3 and (values[:, 0] == values.shape[1] - 1).all():
        could_be_triangles = False
    elif values.ndim == 1:
        could_be_triangles = len(values) % 3 == 0
    else:
        return None
    flat = np.clip(values.ravel(), -1, 2**32).astype(np.int64)
    starts = np.arange(0, len(flat), max(flat[0], 0) + 1)
    if (flat[starts] != flat[0]).any():
        found = [0]
        while flat[found[-1]] >= 3 and (start := found[-1] + flat[found[-1]] + 1) < len(flat):
            found.append(start)
        starts = np.array(found)
    sizes, corners = flat[starts], np.delete(flat, starts)
    if sizes.min() < 3 or sizes.sum() != len(corners) or (flat != values.ravel()).any():
        return None
    if not 0 <= corners.min() <= corners.max() < vertex_count:
        return None
    if could_be_triangles and sizes.max() < vertex_count:
        # Read the wrong way, faces name a vertex twice, or a vertex goes unused.
        as_polygons = _repeats(corners, sizes) + len(np.setdiff1d(sizes, corners))
        if as_polygons > _repeats(flat, np.full(len(flat) // 3, 3)):
            return None
    return corners, sizes


def _repeats(corners: Ints, sizes: Ints) -> int:
    keys = np.sort(np.repeat(np.arange(len(sizes)), sizes) * 2**32 + corners)
    return int((keys[1:] == keys[:-1]).sum())


def _vertex_colors(colors: Any) -> Floats:
    """Linear (n, 3), or (n, 4) where alpha is given."""
    array = regular_array("colors", colors)
    if array.shape[1:] != (4,):
        return linear_colors("colors", colors).reshape(-1, 3)
    rgba = array / 255 if array.dtype == np.uint8 else finite_array("colors", array)
    require("colors", rgba, (rgba >= 0) & (rgba <= 1), "be from 0 to 1, or a uint8 array")
    return np.column_stack([linear_colors("colors", rgba[:, :3]), rgba[:, 3]])
