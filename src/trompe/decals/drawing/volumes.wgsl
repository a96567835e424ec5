// The twelve edges of each decal's volume, as lines.

#include "decals/drawing/records.wgsl"
#include "render/shading/view.wgsl"

const BOX_COLOR = vec4f(1.0, 0.7, 0.0, 1.0);
const PROJECTOR_COLOR = vec4f(0.0, 0.8, 1.0, 1.0);

struct EdgePoint {
    @builtin(position) pixel: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> EdgePoint {
    let decal = decal_at(index / 24u);
    // Eight ends for each axis: the lowest bit runs along it, and the others choose the edge.
    let bits = (index % 8u) << (index / 8u % 3u);
    let corner = vec3f((vec3u(bits | (bits >> 3u)) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
    let z = max(corner.z, decal.start);
    let local = vec3f((corner.xy * 2.0 - 1.0) * select(1.0, z, decal.start > 0.0), z);

    let rows = decal.decal_from_world;
    let axes = mat3x3f(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    let position = decal.origin + axes * local / dot(rows[0], axes[0]);
    let color = select(BOX_COLOR, PROJECTOR_COLOR, decal.start > 0.0);
    let pixel = view.clip_from_world * vec4f(position, 1.0);
    return EdgePoint(select(pixel, vec4f(2.0, 2.0, 2.0, 1.0), decal.opacity == 0.0), color);
}

@fragment
fn fragment(in: EdgePoint) -> @location(0) vec4f {
    return in.color;
}
