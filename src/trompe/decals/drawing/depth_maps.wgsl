// Whether a decal can see a point: see depth_maps.py.

#include "decals/drawing/records.wgsl"

@group(0) @binding(16) var decal_depth_maps: texture_2d<u32>;

// `half_width` is the picture's there, in metres.
fn visibility(decal: Decal, point: ShadingPoint, toward: vec3f, half_width: f32) -> f32 {
    let side = f32(decal_settings.tile_side);
    // The point is moved towards the decal by the depth that the filter spans, so a surface does not hide itself.
    let facing = max(abs(dot(point.normal, toward)), 0.015);
    let lift = (1.0 + 2.5 * sqrt(saturate(1.0 - facing * facing)) / facing) * 2.0 * half_width / side;
    // An impostor's depth is inexact, and blurred over a pixel. Leaves fall on both sides of it, and need less.
    let blur = 2.0 * point.position_error + 0.5 * min(length(point.across), length(point.down)) * f32(point.position_error > 0.0);
    let local = (point.position + toward * (lift + blur * (1.0 - 0.6 * point.leafiness)) - decal.origin) * decal.decal_from_world;
    let at = (0.5 + local.xy * vec2f(0.5, -0.5) / select(1.0, local.z, decal.start > 0.0)) * side - 0.5;

    let across = decal_settings.tiles_across;
    let corner = vec2u(decal.tile % across, decal.tile / across) * decal_settings.tile_side;
    let near = corner + vec2u(clamp(floor(at), vec2f(0.0), vec2f(side - 1.0)));
    let far = corner + vec2u(clamp(floor(at) + 1.0, vec2f(0.0), vec2f(side - 1.0)));
    let top = vec2f(occluder_depth(near), occluder_depth(vec2u(far.x, near.y)));
    let seen = step(vec4f(local.z), vec4f(top, occluder_depth(vec2u(near.x, far.y)), occluder_depth(far)));
    let rows = mix(seen.xz, seen.yw, fract(at.x));
    // Partly visible counts as visible, so a photograph has no bare fringes when seen from where it was taken.
    return saturate(4.0 * mix(rows.x, rows.y, fract(at.y)) + f32(decal.tile == NO_TILE));
}

fn occluder_depth(texel: vec2u) -> f32 {
    return bitcast<f32>(textureLoad(decal_depth_maps, texel, 0).x);
}
