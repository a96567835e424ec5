// Adds a slice's sheet to the layer: see layer.py.

#include "gpu/screen.wgsl"
#include "render/shading/hits.wgsl"

@group(0) @binding(0) var sheet_color: texture_2d<f32>;
@group(0) @binding(1) var sheet_hits: texture_2d<u32>;
@group(0) @binding(2) var layer_color: texture_2d<f32>;
@group(0) @binding(3) var layer_hits: texture_2d<u32>;

@fragment
fn fragment(@builtin(position) position: vec4f) -> FragmentOutput {
    let pixel = vec2u(position.xy);
    let sheet = FragmentOutput(textureLoad(sheet_color, pixel, 0), textureLoad(sheet_hits, pixel, 0).xy);
    let layer = FragmentOutput(textureLoad(layer_color, pixel, 0), textureLoad(layer_hits, pixel, 0).xy);
    let sheet_is_nearer = hit_distance(sheet.hit) < hit_distance(layer.hit);
    let front = select(layer.color, sheet.color, sheet_is_nearer);
    let through = select(sheet.color, layer.color, sheet_is_nearer) * (1.0 - front.a);
    let sheet_shows_most = sheet_is_nearer == (front.a >= through.a);
    return FragmentOutput(front + through, select(layer.hit, sheet.hit, sheet_shows_most));
}
