// What the opaque passes write beside colour: which thing a sample shows, and how far away it is.

#include "gpu/noise.wgsl"

#if SUPERSAMPLED
const SAMPLES_A_SIDE = 2u;
#else
const SAMPLES_A_SIDE = 1u;
#endif

const NOTHING = 0u;
const INFINITELY_FAR = 3e38;

struct FragmentOutput {
    @location(0) color: vec4f,
    @location(1) hit: vec2u,
}

fn make_hit(id: u32, distance: f32) -> vec2u {
    return vec2u(id, bitcast<u32>(distance));
}

fn hit_distance(hit: vec2u) -> f32 {
    return select(bitcast<f32>(hit.y), INFINITELY_FAR, hit.x == NOTHING);
}

// In a cross-fade, one thing takes the pixels where its presence is above this, and the other the rest.
fn fade_threshold(pixel: vec2f) -> f32 {
    return dither(pixel.yx, 0u);
}
