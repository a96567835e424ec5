// Gives each billboard in view a sort key, so that they are drawn from near to far.

#include "billboards/drawing/quad.wgsl"
#include "gpu/sort_keys.wgsl"
#include "render/shading/occlusion.wgsl"

@group(2) @binding(0) var<uniform> slots: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let slot = min(thread.x, slots - 1u);
    let billboard = billboards[slot];
    let quad = quad_of(slot, billboard, style_of(billboard));
    let view_axes = mat3x3f(view.right, view.up, view.back);
    let half_size = (abs(quad.sides[0] * view_axes) + abs(quad.sides[1] * view_axes)) / 2.0;
    let box = footprint(quad.corner + quad.sides * vec2f(0.5), half_size);
    if thread.x < slots && quad.color.a > 0.0 && is_in_view(box) {
        set_key(slot, log2(1.0 + max(view_distance(quad.centre), 0.0)) / log2(1.0 + view.far));
    }
}
