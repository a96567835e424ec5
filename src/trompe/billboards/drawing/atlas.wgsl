// Reading billboards' pictures.

#include "render/shading/image_cells.wgsl"

@group(1) @binding(6) var atlas: texture_2d<f32>;
@group(1) @binding(7) var atlas_sampler: sampler;
// 1 / width and 1 / height.
@group(1) @binding(8) var<uniform> atlas_scale: vec4f;

#if !CUT_OUT || SUPERSAMPLED || CASTER
// Trilinear filtering blurs more than a pixel's own box does; this bias undoes most of that.
const ATLAS_BIAS = -0.75;
#else
// Blurred alpha is dithered, which makes edges noisy at one sample a pixel. So cut-outs read sharper mips.
const ATLAS_BIAS = -1.75;
#endif

// The mip level to sample, given the ideal one from `cell_level`.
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

fn atlas_color(texel: vec2f, level: f32) -> vec4f {
    return textureSampleLevel(atlas, atlas_sampler, texel * atlas_scale.xy, level);
}
