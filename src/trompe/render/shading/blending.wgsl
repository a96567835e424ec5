// What a blended fragment needs to know of the things already drawn: see blending.py.

#include "render/shading/hits.wgsl"

#if BEHIND_SOFT
@group(3) @binding(0) var soft_color: texture_2d<f32>;
@group(3) @binding(1) var soft_hits: texture_2d<u32>;
#endif
#if SOFT || HITS
// A single texel, if nothing opaque was drawn.
@group(3) @binding(2) var opaque_hits: texture_2d<u32>;
#endif
#if BEHIND_GLASS || BEFORE_GLASS
@group(3) @binding(3) var glass_hits: texture_2d<u32>;
#endif

// The share of a fragment that shows. The soft target hides it as far as that is opaque, and with
// SOFT it fades out over the last `softness` metres before whatever is behind it.
fn share_showing(sample: vec2f, distance: f32, softness: f32) -> f32 {
    var share = 1.0;
#if SOFT || HITS
    let texel = min(vec2u(sample), textureDimensions(opaque_hits) - 1u);
    share = clearance(textureLoad(opaque_hits, texel, 0).xy, distance, softness);
#endif
#if BEHIND_SOFT
    let pixel = vec2u(sample) / SAMPLES_A_SIDE;
    let before_soft = clearance(textureLoad(soft_hits, pixel, 0).xy, distance, softness);
    share *= mix(1.0, before_soft, textureLoad(soft_color, pixel, 0).a);
#endif
#if BEHIND_GLASS
    share *= 1.0 - clearance(textureLoad(glass_hits, vec2u(sample), 0).xy, distance, 0.0);
#endif
#if BEFORE_GLASS
    share *= clearance(textureLoad(glass_hits, vec2u(sample), 0).xy, distance, 0.0);
#endif
    return share;
}

// 0 behind the hit, and 1 from `softness` metres before it.
fn clearance(hit: vec2u, distance: f32, softness: f32) -> f32 {
    let gap = hit_distance(hit) - distance;
    return select(clamp(gap, 0.0, softness) / max(softness, 1e-30), 1.0, gap >= softness);
}
