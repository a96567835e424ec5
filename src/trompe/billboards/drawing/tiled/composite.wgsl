// Draws the blended sprites over the picture: see blender.py.

#include "render/shading/colors.wgsl"
#include "render/shading/view.wgsl"
#include <TileConstants>

@group(1) @binding(0) var<storage> result: array<vec2u>;

// One triangle over the whole picture, at the near plane: the sprites have been tested for depth already.
@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 1.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2u(position.xy);
    let width = (u32(view.size.x) + TILE - 1u) / TILE * TILE;
    return unpacked_color(result[pixel.y * width + pixel.x]);
}
