// Stretches a small picture over an area of the target.

#include "gpu/screen.wgsl"

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;
// Left, top, width and height, in pixels.
@group(0) @binding(2) var<uniform> area: vec4f;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(picture, bilinear, (pixel.xy - area.xy) / area.zw, 0.0);
}
