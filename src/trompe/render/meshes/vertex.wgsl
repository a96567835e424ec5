// The vertex stage of every mesh, whether it is drawn, baked or casting a shadow.

#include "gpu/noise.wgsl"
#include "render/shading/surface.wgsl"
#include "render/shading/view.wgsl"
#include <Placement>

@group(2) @binding(0) var<storage> placements: array<Placement>;

#if TERRAIN
#include "render/meshes/terrain.wgsl"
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
}

struct MeshPoint {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) ids: vec2u,
    // Differs between triangles, so that the holes in dithered layers do not line up.
    @location(5) @interpolate(flat) seed: u32,
    @location(6) @interpolate(flat) presence: f32,
#if TANGENTS
    @location(7) tangent: vec4f,
#endif
#if TRANSLUCENT && !TRANSMITS_BASE_COLOR
    @location(8) @interpolate(flat) tint: vec3f,
#endif
#if TERRAIN
    // The column, the height and the row, and the cells in a pixel.
    @location(10) in_grid: vec4f,
    // The model's axes in the world.
    @location(11) @interpolate(flat) east: vec3f,
    @location(12) @interpolate(flat) up: vec3f,
    @location(13) @interpolate(flat) south: vec3f,
#endif
}

fn hit_id_of(in: MeshPoint) -> u32 { return in.ids.x; }
fn object_id_of(in: MeshPoint) -> u32 { return in.ids.y; }

@vertex
fn vertex(in: Vertex) -> MeshPoint {
#if TERRAIN
    return terrain_vertex(in);
#else
    return placed_vertex(in);
#endif
}

fn placed_vertex(in: Vertex) -> MeshPoint {
    let placement = placements[in.instance];
    let rows = placement.world_from_model;
    var out: MeshPoint;
    out.position = vec4f(in.position, 1.0) * rows;
    out.pixel = view.clip_from_world * vec4f(out.position, 1.0);
    out.color = vec4f(unpack_tint(placement.tint), 1.0);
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
#if TRANSLUCENT && !TRANSMITS_BASE_COLOR
    out.tint = out.color.rgb;
#endif
#if COLORS
    out.color *= in.color;
#endif
    return out;
}
