// The vertex stage of every mesh, whether it is drawn, baked or casting a shadow.

#include "gpu/noise.wgsl"
#include "render/shading/surface.wgsl"
#include "render/shading/view.wgsl"
#include <Placement>

@group(2) @binding(0) var<storage> placements: array<Placement>;

#if TERRAIN
#include "render/meshes/terrain.wgsl"
#endif
#if POSED
#include "render/meshes/poses.wgsl"
#endif
#if WIND
#include "render/shading/wind_maths.wgsl"
// The factors of a vertex's Y and of 1.
@group(2) @binding(1) var<uniform> rise_from_height: vec2f;
#endif

struct Vertex {
    @builtin(vertex_index) index: u32,
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
#if NORMALS
    @location(1) normal: vec3f,
#endif
#if TANGENTS
    @location(2) tangent: vec4f,
#endif
#if UV0
    @location(3) uv0: vec2f,
#endif
#if UV1
    @location(4) uv1: vec2f,
#endif
#if COLORS
    @location(5) color: vec4f,
#endif
#if POSED
    @location(6) origin: f32,
#endif
}

struct MeshPoint {
    pixel: vec4f,
    position: vec3f,
    normal: vec3f,
    uvs: vec4f,
    tint: u32,
    // The vertex colour and, once it is in a fragment, the tint.
    color: vec4f,
    ids: vec2u,
    // Differs between triangles, so that the holes in dithered layers do not line up.
    seed: u32,
    presence: f32,
    tangent: vec4f,
    // How far the wind has moved it along X and Z.
    bend: vec2f,
#if TERRAIN
    // The column, the height and the row, and the cells in a pixel.
    in_grid: vec4f,
    // The model's axes in the world.
    east: vec3f,
    up: vec3f,
    south: vec3f,
#endif
}

// A MeshPoint in few vectors, since a software adapter pays for each in every triangle.
struct Varyings {
    @builtin(position) pixel: vec4f,
    @location(0) uv_and_xy: vec4f,
    // The two ids, the tint, and 16 bits each of the seed and the presence.
    @location(1) @interpolate(flat) constants: vec4u,
#if !CASTER
    @location(2) normal_and_z: vec4f,
#endif
#if UV1
    @location(3) uv1: vec2f,
#endif
#if COLORS
    @location(4) color: vec4f,
#endif
#if TANGENTS && !CASTER
    @location(5) tangent: vec4f,
#endif
#if WIND && MODIFIED
    @location(6) bend: vec2f,
#endif
#if TERRAIN && !CASTER || HOLES
    @location(10) in_grid: vec4f,
#endif
#if TERRAIN && !CASTER
    @location(11) @interpolate(flat) east: vec3f,
    @location(12) @interpolate(flat) up: vec3f,
    @location(13) @interpolate(flat) south: vec3f,
#endif
}

fn varyings_of(in: MeshPoint) -> Varyings {
    var out: Varyings;
    out.pixel = in.pixel;
    out.uv_and_xy = vec4f(in.uvs.xy, in.position.xy);
    out.constants = vec4u(in.ids, in.tint, (in.seed & 0xffff0000u) | pack2x16snorm(vec2f(in.presence, 0.0)));
#if !CASTER
    out.normal_and_z = vec4f(in.normal, in.position.z);
#endif
#if UV1
    out.uv1 = in.uvs.zw;
#endif
#if COLORS
    out.color = in.color;
#endif
#if TANGENTS && !CASTER
    out.tangent = in.tangent;
#endif
#if WIND && MODIFIED
    out.bend = in.bend;
#endif
#if TERRAIN && !CASTER || HOLES
    out.in_grid = in.in_grid;
#endif
#if TERRAIN && !CASTER
    out.east = in.east;
    out.up = in.up;
    out.south = in.south;
#endif
    return out;
}

// A caster's has only what its coverage needs.
fn mesh_point(in: Varyings) -> MeshPoint {
    var out: MeshPoint;
    out.pixel = in.pixel;
    out.uvs = in.uv_and_xy.xyxy;
    out.ids = in.constants.xy;
    out.tint = in.constants.z;
    out.color = vec4f(unpack_tint(out.tint), 1.0);
    out.seed = in.constants.w & 0xffff0000u;
    out.presence = unpack2x16snorm(in.constants.w).x;
#if !CASTER
    out.position = vec3f(in.uv_and_xy.zw, in.normal_and_z.w);
    out.normal = in.normal_and_z.xyz;
#endif
#if UV1
    out.uvs = vec4f(out.uvs.xy, in.uv1);
#endif
#if COLORS
    out.color *= in.color;
#endif
#if TANGENTS && !CASTER
    out.tangent = in.tangent;
#endif
#if WIND && MODIFIED
    out.bend = in.bend;
#endif
#if TERRAIN && !CASTER || HOLES
    out.in_grid = in.in_grid;
#endif
#if TERRAIN && !CASTER
    out.east = in.east;
    out.up = in.up;
    out.south = in.south;
#endif
    return out;
}

fn hit_id_of(in: MeshPoint) -> u32 { return in.ids.x; }
fn object_id_of(in: MeshPoint) -> u32 { return in.ids.y; }

@vertex
fn vertex(in: Vertex) -> Varyings {
#if TERRAIN
    return varyings_of(terrain_vertex(in));
#elif POSED
    return varyings_of(placed_vertex(posed(in, placements[in.instance].pose)));
#else
    return varyings_of(placed_vertex(in));
#endif
}

fn placed_vertex(in: Vertex) -> MeshPoint {
    let placement = placements[in.instance];
    let rows = placement.world_from_model;
    var out: MeshPoint;
    out.position = vec4f(in.position, 1.0) * rows;
#if WIND
    out.bend = placement.bend * bend_share(dot(rise_from_height, vec2f(in.position.y, 1.0)));
    out.position += vec3f(out.bend.x, 0.0, out.bend.y);
#endif
    out.pixel = view.clip_from_world * vec4f(out.position, 1.0);
    out.tint = placement.tint;
    out.ids = vec2u(placement.hit_id, placement.object_id);
    out.seed = hash(in.index + hash(placement.seed));
    out.presence = placement.presence;

    let cofactors = mat3x3f(
        cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz),
    );
    let handedness = sign(dot(rows[0].xyz, cofactors[0]));
#if NORMALS
    out.normal = unit(in.normal * cofactors) * handedness;
#endif
#if TANGENTS
    out.tangent = vec4f(unit(vec4f(in.tangent.xyz, 0.0) * rows), in.tangent.w * handedness);
#endif
#if UV0
    out.uvs = in.uv0.xyxy;
#endif
#if UV1
    out.uvs = vec4f(out.uvs.xy, in.uv1);
#endif
#if COLORS
    out.color = in.color;
#endif
    return out;
}
