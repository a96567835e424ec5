// Reading the sun's shadow maps: see shadows.py.

#include "gpu/noise.wgsl"
#include <Cascades>
#include <ShadowConstants>

@group(0) @binding(2) var<uniform> cascades: Cascades;
@group(0) @binding(3) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(4) var shadow_sampler: sampler_comparison;

// Texels. Only so far round the view are the maps sure to be drawn.
const MOST_LIFT = 12.0;

// The share of the sun that reaches `position`, which must be in view, on a surface whose shape has the given
// `normal`. `position_error` is how many metres the position may be out by.
fn shadowed_sunlight(position: vec3f, normal: vec3f, position_error: f32, pixel: vec2f) -> f32 {
    let layer = shadow_layer(position, dither(pixel, 0u));
    let map = cascades.maps[layer];

    // Lifting the point by the filter's width keeps a surface from shadowing itself.
    let texel = cascades.texel / map.w;
    let facing = dot(normal, light.to_sun);
    let height = sqrt(saturate(1.0 - facing * facing)) * min(2.0 * texel + position_error, MOST_LIFT * texel);
    let lifted = position + normal * (sign(facing) * height) + light.to_sun * (0.75 * texel + position_error);
    let at = vec4f(lifted, 0.0) * cascades.map_from_world * map.w + map.xyz;

    let step = vec2f(0.5 * cascades.texel);
    let lit = shadow_tap(at, layer, step) + shadow_tap(at, layer, -step)
        + shadow_tap(at, layer, vec2f(step.x, -step.y)) + shadow_tap(at, layer, vec2f(-step.x, step.y));
    let distance = view_distance(position) - view.near;
    return mix(lit / 4.0, 1.0, smoothstep(0.7, 1.0, distance / cascades.shadow_distance));
}

// The layer of a point's cascade. With `handover` at 1, the next cascade takes over as early as it may.
fn shadow_layer(position: vec3f, handover: f32) -> u32 {
    let distance = select(view_distance(position) - cascades.start, length(position), view.perspective > 0.0);
    let ends = max(distance / (cascades.first_end * (1.0 - HANDOVER * handover)), 1.0);
    let layer = cascades.first_layer + min(ceil(log2(ends) / log2(CASCADE_RATIO)), cascades.last);
    return u32(layer - cascades.layers * step(cascades.layers, layer));
}

// The widest that a texel may be at a point, in metres.
fn shadow_texel(position: vec3f) -> f32 {
    return cascades.texel / cascades.maps[shadow_layer(position, 1.0)].w;
}

fn shadow_tap(at: vec3f, layer: u32, offset: vec2f) -> f32 {
    return textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + offset, layer, at.z);
}
