// What differs for a patch of a terrain, as part of vertex.wgsl: see terrain.py.

#include "render/meshes/terrain_heights.wgsl"
#include <TerrainConstants>
#include <TerrainPatch>

@group(2) @binding(10) var<storage> patches: array<TerrainPatch>;
@group(1) @binding(32) var terrain_sampler: sampler;
@group(1) @binding(33) var terrain_normals: texture_2d<f32>;
#if TINT_MAP
@group(1) @binding(34) var terrain_tints: texture_2d<f32>;
#endif
#if HOLES
@group(1) @binding(35) var terrain_has_ground: texture_2d<u32>;
#endif
#if DETAIL && !CASTER
#include "render/meshes/terrain_detail.wgsl"
#endif

fn terrain_vertex(in: Vertex) -> MeshPoint {
    let node = patches[in.instance];
    let in_patch = vec2u(in.index % (PATCH_SIDE + 1u), in.index / (PATCH_SIDE + 1u));

    // A vertex that touches a coarser patch becomes one of that patch's own, so that no crack opens.
    let outer = in_patch == (node.place & vec2u(1u)) * PATCH_SIDE;
    let sides = u32(outer.x) + 2u * u32(outer.y) + 4u * u32(all(outer));
    let coarser = min(sides & node.coarser_sides, 1u);
    let level = terrain_grid.levels[node.level + coarser];
    let place = min((node.place * PATCH_SIDE + in_patch) >> vec2u(coarser), level.xy);
    let in_grid = min(place << vec2u(node.level + coarser), terrain_cells());
    let height = terrain_height(level, place);
    let from_middle = (vec2f(in_grid) - vec2f(terrain_cells()) / 2.0) * terrain_grid.cell_size;

    var filled = in;
    // A software adapter reads a placement faster at a constant index.
#if ONE_COPY
    filled.instance = 0u;
#else
    filled.instance = node.copy;
#endif
    // This seeds the dithering, which must not change with the level.
    filled.index = 0u;
    filled.position = vec3f(from_middle.x, height, from_middle.y);
#if UV0
    filled.uv0 = node.uv + vec2f(in_grid - ((node.place * PATCH_SIDE) << vec2u(node.level))) * terrain_grid.uv_step;
#endif
    var out = placed_vertex(filled);
    let axes = transpose(placements[filled.instance].world_from_model);
    out.east = axes[0];
    out.up = axes[1];
    out.south = axes[2];
    let cell = terrain_grid.cell_size * vec2f(length(axes[0]), length(axes[2]));
    let pixel = select(1.0, view_distance(out.position), view.perspective > 0.0) / view.focal_length;
    out.in_grid = vec4f(f32(in_grid.x), height, f32(in_grid.y), pixel / max(cell.x, cell.y));
    out.pixel.z -= depth_bias(out.position, axes[1] * node.overshoot);
    return out;
}

// Moves the depth back along the ray by the height that a patch may overshoot, so that it neither buries what
// lies on the true ground nor shadows it. Rays that graze would need more, but there the overshoot looks thin.
fn depth_bias(position: vec3f, overshoot: vec3f) -> f32 {
    let to_eye = eye_offset(position);
    let back = length(overshoot) / max(abs(dot(unit(overshoot), unit(to_eye))), 1.0 / 3.0);
    let in_perspective = view.near * view.far * back / max(length(to_eye) + back, 1e-20);
    return select(back, in_perspective, view.perspective > 0.0) / (view.far - view.near);
}

// The mip follows from the distance alone. The triangle's slant would blur far hills, and make them pop.
fn terrain_texel(map: texture_2d<f32>, in: MeshPoint) -> vec4f {
    let uv = (in.in_grid.xz + 0.5) / vec2f(terrain_cells() + 1u);
    return textureSampleLevel(map, terrain_sampler, uv, max(log2(max(in.in_grid.w, 1e-6)) + MIP_BIAS, 0.0));
}

#if TINT_MAP
fn terrain_tint(in: MeshPoint) -> vec4f {
    return vec4f(terrain_texel(terrain_tints, in).rgb, 1.0);
}
#endif

fn terrain_normal(in: MeshPoint) -> vec3f {
    let level = terrain_texel(terrain_normals, in).xy;
    return normal_in_world(in, vec3f(level.x, sqrt(saturate(1.0 - dot(level, level))), level.y));
}

fn normal_in_world(in: MeshPoint, normal: vec3f) -> vec3f {
    let cofactors = mat3x3f(cross(in.up, in.south), cross(in.south, in.east), cross(in.east, in.up));
    return unit(cofactors * normal) * sign(dot(in.east, cofactors[0]));
}

fn cell_under(in: MeshPoint) -> vec2u {
    return min(vec2u(max(in.in_grid.xz, vec2f(0.0))), terrain_cells() - 1u);
}

#if HOLES
fn has_ground(in: MeshPoint) -> bool {
    return textureLoad(terrain_has_ground, cell_under(in), 0).r != 0u;
}
#endif

struct Ground {
    position: vec3f,
    normal: vec3f,
}

// The triangle of the finest level above a fragment. Decals, snow and shadows are looked up there.
fn true_ground(in: MeshPoint) -> Ground {
    let cell = cell_under(in);
    let within = in.in_grid.xz - vec2f(cell);
    let is_eastern = within.x >= within.y;
    let first = true_height(cell);
    let third = true_height(cell + vec2u(u32(is_eastern), u32(!is_eastern)));
    let steps = vec2f(third - first, true_height(cell + 1u) - third);
    let rises = select(steps.yx, steps, is_eastern);
    let slopes = rises / terrain_grid.cell_size;
    let gap = first + dot(within, rises) - in.in_grid.y;
    return Ground(in.position + in.up * gap, normal_in_world(in, vec3f(-slopes.x, 1.0, -slopes.y)));
}
