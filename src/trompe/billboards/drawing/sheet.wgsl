// Reading billboards' pictures.

#include "render/image_cells.wgsl"

@group(1) @binding(6) var sheet: texture_2d<f32>;
@group(1) @binding(7) var sheet_sampler: sampler;

// Trilinear filtering blurs more than a pixel's own box does; this takes most of that back.
const MIP_BIAS = -0.75;

fn sheet_texel(cell: ImageCell, uv: vec2f, level: f32) -> vec4f {
#if SUPERSAMPLED
    let read = level;
#else
    // Two levels are mixed only in the middle third between them, so most samples read just one.
    let read = floor(level) + saturate(3.0 * fract(level) - 1.0);
#endif
    let at = cell_texel(cell, uv, read) / vec2f(textureDimensions(sheet));
    return textureSampleLevel(sheet, sheet_sampler, at, read);
}
