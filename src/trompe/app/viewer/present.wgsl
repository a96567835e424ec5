// A frame, put in its place on the canvas over the backdrop.

#include "gpu/screen.wgsl"
#include <Presentation>

@group(0) @binding(0) var<uniform> presentation: Presentation;
@group(0) @binding(1) var picture: texture_2d<f32>;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let color = textureLoad(picture, vec2i(pixel.xy - presentation.corner), 0);
    return vec4f(color.rgb + (1.0 - color.a) * presentation.backdrop, 1.0);
}
