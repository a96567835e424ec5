// A sample or a texel in each of an impostor's maps, as docs/format.md describes them.

#include "render/shading/surface.wgsl"
#include <Capture>

@group(3) @binding(0) var<uniform> capture: Capture;

struct Texel {
    @location(0) albedo: vec4f,
#if WITH_NORMAL
    @location(1) normal: vec4f,
#endif
#if WITH_MATERIAL
    @location(2) material: vec4f,
#endif
#if WITH_EMISSION
    @location(3) emission: vec4f,
#elif WITH_TRANSMISSION
    @location(3) transmission: vec4f,
#endif
#if GLASS && !CLEAR_PART
    @builtin(frag_depth) depth: f32,
#endif
}

// A bright sample's normal decides more of the light than a dark one's. `albedo` is premultiplied.
fn normal_weight(albedo: vec4f) -> f32 {
    return dot(albedo.rgb, LUMINANCE) + 0.02 * albedo.a;
}
