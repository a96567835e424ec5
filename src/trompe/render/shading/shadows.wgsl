// Reading the sun's shadow maps: see shadows.py.

#include "gpu/noise.wgsl"
#include <Cascades>
#include <ShadowConstants>

@group(0) @binding(2) var<uniform> cascades: Cascades;
@group(0) @binding(3) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(4) var shadow_sampler: sampler_comparison;

// The share of the sun that reaches `position`, on a surface whose shape has the given `normal`.
// `position_error` is how many metres the position may be out by.
fn shadowed_sunlight(position: vec3f, normal: vec3f, position_error: f32, pixel: vec2f) -> f32 {
    let distance = view_distance(position) - view.near;
    let handover = cascades.ends * (1.0 - HANDOVER * dither(pixel, 0u));
    let cascade = u32(dot(step(handover.xyz, vec3f(distance)), vec3f(1.0)));

    // Lifting the point by the filter's width keeps a surface from shadowing itself.
    let texel = cascades.texel_sizes[cascade];
    let facing = dot(normal, light.to_sun);
    let lift = normal * sign(facing) * sqrt(saturate(1.0 - facing * facing)) * (2.0 * texel + position_error);
    let lifted = position + lift + light.to_sun * (0.75 * texel + position_error);
    let at = vec4f(lifted, 1.0) * cascades.map_from_world[cascade];

    let step = 0.5 / vec2f(textureDimensions(shadow_maps));
    let lit = shadow_tap(at, cascade, step) + shadow_tap(at, cascade, -step)
        + shadow_tap(at, cascade, vec2f(step.x, -step.y)) + shadow_tap(at, cascade, vec2f(-step.x, step.y));
    return mix(lit / 4.0, 1.0, smoothstep(0.7 * cascades.ends.w, cascades.ends.w, distance));
}

fn shadow_tap(at: vec3f, cascade: u32, offset: vec2f) -> f32 {
    return textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + offset, cascade, at.z);
}
