// Lays blended stamps over the picture: see stamps.py.

#include "render/shading/colors.wgsl"
#include "render/shading/view.wgsl"
#include <StampConstants>

@group(1) @binding(0) var<storage> stamped: array<vec2u>;

// One triangle over the whole picture, at the near plane: the stamps have been tested for depth already.
@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 1.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2u(position.xy);
    let width = (u32(view.size.x) + STAMP_TILE - 1u) / STAMP_TILE * STAMP_TILE;
    return unpacked_color(stamped[pixel.y * width + pixel.x]);
}
