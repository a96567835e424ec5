// Turns a chunk of the blending order into sprites, nearest first: see blender.py.

#include "billboards/drawing/tiled/cache.wgsl"
#include "billboards/drawing/quad.wgsl"
#include <Sprite>
#include <TileJob>

@group(2) @binding(0) var<uniform> job: TileJob;
@group(2) @binding(1) var<storage> order: array<u32>;
@group(2) @binding(2) var<storage, read_write> sprites: array<Sprite>;
// The first and the last pixel of each, in 16 bits a coordinate. For one that is not visible, last < first.
@group(2) @binding(3) var<storage, read_write> boxes: array<vec2u>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = min(thread.x, job.count - 1u);
    let slot = order[job.stop - 1u - index];
    let billboard = billboards[slot];
    let style = style_of(billboard);
    var quad = quad_of(slot, billboard, style);
    widen_to(metres_per_pixel(quad.centre), &quad);

    let distance = view_distance(quad.centre);
    let origin = pixel_of(quad.corner + quad.sides[1]);
    let sides = sides_on_screen(quad);
    let steps = uv_steps(sides);

    let cell = cells[quad.flipbook.picture];
    let level = cell_level(cell, steps[0], steps[1], ATLAS_BIAS);
    let cache_corner = (copy_for(cell, level) | (quad.flipbook.picture << 16u)) * CACHE_SIDE;
    let color = vec4f(quad.color.rgb, 1.0 - style.additive) * quad.color.a;
    let texel_steps = vec4f(steps[0], steps[1]) * f32(CACHE_SIDE);
    sprites[index] = Sprite(texel_steps, origin, packed_color(color), cache_corner, depth_at(distance), distance, style.softness);

    let low = origin + min(sides[0], vec2f(0.0)) + min(sides[1], vec2f(0.0));
    let first = max(ceil(low - 0.5), vec2f(0.0));
    let high = low + abs(sides[0]) + abs(sides[1]);
    let last = min(floor(high - 0.5), min(view.size - 1.0, first + f32(TILE)));
    let is_visible = quad.color.a > 0.0 && all(first <= last) && distance >= view.near && distance <= view.far;
    let box = vec2u(vec2f(first.x, last.x)) | (vec2u(vec2f(first.y, last.y)) << vec2u(16u));
    boxes[index] = select(vec2u(1u, 0u), box, is_visible);
}
