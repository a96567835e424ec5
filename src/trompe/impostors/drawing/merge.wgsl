// Merges a slice's target into the soft target: see targets.py.

#include "gpu/screen.wgsl"
#include "render/shading/hits.wgsl"

@group(0) @binding(0) var slice_color: texture_2d<f32>;
@group(0) @binding(1) var slice_hits: texture_2d<u32>;
@group(0) @binding(2) var soft_color: texture_2d<f32>;
@group(0) @binding(3) var soft_hits: texture_2d<u32>;

@fragment
fn fragment(@builtin(position) position: vec4f) -> FragmentOutput {
    let pixel = vec2u(position.xy);
    let slice = FragmentOutput(textureLoad(slice_color, pixel, 0), textureLoad(slice_hits, pixel, 0).xy);
    let soft = FragmentOutput(textureLoad(soft_color, pixel, 0), textureLoad(soft_hits, pixel, 0).xy);
    let slice_is_nearer = hit_distance(slice.hit) < hit_distance(soft.hit);
    let front = select(soft.color, slice.color, slice_is_nearer);
    let through = select(slice.color, soft.color, slice_is_nearer) * (1.0 - front.a);
    let slice_shows_most = slice_is_nearer == (front.a >= through.a);
    return FragmentOutput(front + through, select(soft.hit, slice.hit, slice_shows_most));
}
