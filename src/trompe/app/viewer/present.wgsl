// Copies a picture to a target of another format.

#include "gpu/screen.wgsl"

@group(0) @binding(0) var picture: texture_2d<f32>;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureLoad(picture, vec2i(pixel.xy), 0);
}
