// Merges a slice's canvas into the layer: see targets.py.

#include "gpu/screen.wgsl"
#include "render/shading/hits.wgsl"

@group(0) @binding(0) var slice_color: texture_2d<f32>;
@group(0) @binding(1) var slice_hits: texture_2d<u32>;
@group(0) @binding(2) var layer_color: texture_2d<f32>;
@group(0) @binding(3) var layer_hits: texture_2d<u32>;

@fragment
fn fragment(@builtin(position) position: vec4f) -> FragmentOutput {
    let pixel = vec2u(position.xy);
    let slice = FragmentOutput(textureLoad(slice_color, pixel, 0), textureLoad(slice_hits, pixel, 0).xy);
    let layer = FragmentOutput(textureLoad(layer_color, pixel, 0), textureLoad(layer_hits, pixel, 0).xy);
    let slice_is_nearer = hit_distance(slice.hit) < hit_distance(layer.hit);
    let front = select(layer.color, slice.color, slice_is_nearer);
    let through = select(slice.color, layer.color, slice_is_nearer) * (1.0 - front.a);
    let slice_shows_most = slice_is_nearer == (front.a >= through.a);
    return FragmentOutput(front + through, select(layer.hit, slice.hit, slice_shows_most));
}
