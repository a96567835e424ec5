// Whether a decal can see a point: see sight.py.

#include "decals/drawing/records.wgsl"

@group(0) @binding(16) var decal_sight: texture_2d<u32>;

// `half_width` is the picture's there, in metres.
fn share_in_sight(decal: Decal, spot: Spot, toward: vec3f, half_width: f32) -> f32 {
    let side = f32(decal_settings.tile_side);
    // Lifting the point by the filter's width keeps a surface from hiding itself.
    let texel = 2.0 * half_width / side;
    let facing = dot(spot.normal, toward);
    let lift = spot.normal * sign(facing) * 2.0 * sqrt(saturate(1.0 - facing * facing)) + toward;
    let local = (spot.position + lift * texel - decal.origin) * decal.decal_from_world;
    let at = (0.5 + local.xy * vec2f(0.5, -0.5) / select(1.0, local.z, decal.start > 0.0)) * side - 0.5;

    let across = decal_settings.tiles_across;
    let corner = vec2u(decal.tile % across, decal.tile / across) * decal_settings.tile_side;
    let near = corner + vec2u(clamp(floor(at), vec2f(0.0), vec2f(side - 1.0)));
    let far = corner + vec2u(clamp(floor(at) + 1.0, vec2f(0.0), vec2f(side - 1.0)));
    let reaches = vec4f(reach_at(near), reach_at(vec2u(far.x, near.y)), reach_at(vec2u(near.x, far.y)), reach_at(far));
    let seen = step(vec4f(local.z), reaches);
    let rows = mix(seen.xz, seen.yw, fract(at.x));
    return select(mix(rows.x, rows.y, fract(at.y)), 1.0, decal.tile == NO_TILE);
}

fn reach_at(texel: vec2u) -> f32 {
    return bitcast<f32>(textureLoad(decal_sight, texel, 0).x);
}
