// Reading billboards' pictures.

#include "render/shading/image_cells.wgsl"

@group(1) @binding(6) var sheet: texture_2d<f32>;
@group(1) @binding(7) var sheet_sampler: sampler;
// One over its width and its height.
@group(1) @binding(8) var<uniform> sheet_scale: vec4f;

#if !CUT_OUT || SUPERSAMPLED || CASTER
// Trilinear filtering blurs more than a pixel's own box does; this takes most of that back.
const SHEET_BIAS = -0.75;
#else
// What is blurred is then dithered, which at one sample a pixel frays every edge.
const SHEET_BIAS = -1.75;
#endif

// The level to read where `cell_level` gives this one.
fn level_to_read(level: f32) -> f32 {
#if SUPERSAMPLED
    var read = level;
#else
    // Two levels are mixed only in the middle third between them, so most samples read just one.
    var read = floor(level) + saturate(3.0 * fract(level) - 1.0);
#endif
#if CUT_OUT
    // The top level holds alpha and the others coverage, and a mixture of the two would mean neither.
    read = select(0.0, max(read, 1.0), level > 0.5);
#endif
    return read;
}

fn sheet_color(texel: vec2f, level: f32) -> vec4f {
    return textureSampleLevel(sheet, sheet_sampler, texel * sheet_scale.xy, level);
}
