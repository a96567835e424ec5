// Depth and hits from another renderer's picture, with no colour.

#include "gpu/screen.wgsl"
#include "render/shading/hits.wgsl"
#include "render/shading/view.wgsl"

@group(1) @binding(0) var<uniform> hit_id: vec4u;
@group(1) @binding(1) var<storage> distances: array<f32>;

struct HeldOut {
    @location(0) color: vec4f,
    @location(1) hit: vec2u,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> HeldOut {
    let pixel = vec2u(position.xy) / SAMPLES_A_SIDE;
    let distance = distances[pixel.y * u32(view.size.x) + pixel.x];
    if distance >= view.far {
        discard;
    }
    return HeldOut(vec4f(0.0), make_hit(hit_id.x, distance), depth_at(distance));
}
