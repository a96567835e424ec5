// One mip level as a box filter of the one above, of any size: see textures.py.

#include "gpu/screen.wgsl"

struct Settings {
    size: vec2f,
    cutoff: f32,
}

@group(0) @binding(0) var parent: texture_2d<f32>;
@group(0) @binding(1) var<uniform> settings: Settings;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ratio = vec2f(textureDimensions(parent)) / settings.size;
    let low = floor(pixel.xy) * ratio;
    let high = min(low + ratio, vec2f(textureDimensions(parent)));
    var sum = vec4f(0.0);
    for (var y = floor(low.y); y < high.y; y += 1.0) {
        for (var x = floor(low.x); x < high.x; x += 1.0) {
            let overlap = min(vec2f(x, y) + 1.0, high) - max(vec2f(x, y), low);
            sum += weighted(textureLoad(parent, vec2u(vec2f(x, y)), 0)) * overlap.x * overlap.y;
        }
    }
    return sum / (ratio.x * ratio.y);
}

fn weighted(texel: vec4f) -> vec4f {
#if CUT_OUT
    return vec4f(texel.rgb, 1.0) * step(settings.cutoff, texel.a);
#elif PREMULTIPLY
    return vec4f(texel.rgb, 1.0) * texel.a;
#else
    return texel;
#endif
}
