// A sky gradient, blended under the finished picture.

#include "gpu/noise.wgsl"
#include "gpu/screen.wgsl"
#include "render/shading/view.wgsl"
#include <Gradient>

@group(1) @binding(0) var<uniform> gradient: Gradient;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    // Parallel rays all see one point of the sky, so for them it runs up the picture instead.
    let ray = normalize(position_at(pixel.xy, 1.0) - view.position);
    let height = select(1.0 - pixel.y / view.size.y, ray.y, view.perspective > 0.0);
    let remaining = 1.0 - abs(height);
    let pole = select(gradient.bottom, gradient.top, height > 0.0);
    let root = mix(sqrt(pole), sqrt(gradient.horizon), remaining * remaining * remaining);
    let unbanded = root + (dither(pixel.xy, 0u) - 0.5) / 255.0 * step(1e-4, distance(pole, gradient.horizon));
    return vec4f(unbanded * unbanded, 1.0);
}
