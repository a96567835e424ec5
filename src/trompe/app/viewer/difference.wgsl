// How far apart two pictures are, over an area of the target: black for not at all, through red, to yellow.

#include "gpu/screen.wgsl"

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;
// Left, top, width and height, in pixels.
@group(0) @binding(2) var<uniform> area: vec4f;
@group(0) @binding(3) var other: texture_2d<f32>;

// The scale ends at a difference of this share of white.
const FULL = 0.3;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let uv = (pixel.xy - area.xy) / area.zw;
    // The eye blurs a little, so one leaf that is half a pixel off should not count as a whole error.
    let step = 0.5 / vec2f(textureDimensions(picture));
    let across = vec2f(step.x, -step.y);
    let mean = (apart(uv + step) + apart(uv - step) + apart(uv + across) + apart(uv - across)) / 4.0;
    let share = saturate(max(max(abs(mean.r), abs(mean.g)), abs(mean.b)) / FULL);
    let color = saturate(vec3f(1.7 * share, 2.0 * share - 1.0, 0.55 - 1.8 * abs(share - 0.3)));
    return vec4f(pow(color, vec3f(2.2)), 1.0);
}

// Near enough in sRGB, where steps look even.
fn apart(uv: vec2f) -> vec3f {
    let first = textureSampleLevel(picture, bilinear, uv, 0.0).rgb;
    return sqrt(first) - sqrt(textureSampleLevel(other, bilinear, uv, 0.0).rgb);
}
