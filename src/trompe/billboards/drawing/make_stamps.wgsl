// Turns a stretch of the order into stamps, nearest first: see stamps.py.

#include "billboards/drawing/dies.wgsl"
#include "billboards/drawing/pose.wgsl"
#include <Stamp>
#include <StampJob>

@group(2) @binding(0) var<uniform> job: StampJob;
@group(2) @binding(1) var<storage> order: array<u32>;
@group(2) @binding(2) var<storage, read_write> stamps: array<Stamp>;
// The first and the last pixel of each, in 16 bits a coordinate. One that is not seen ends first.
@group(2) @binding(3) var<storage, read_write> boxes: array<vec2u>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let turn = min(thread.x, job.count - 1u);
    let slot = order[job.stop - 1u - turn];
    let look = looks[slot];
    let style = style_of(look);
    var pose = pose_of(slot, look, style);
    widen_to(metres_per_pixel(pose.centre), &pose);

    let distance = view_distance(pose.centre);
    let origin = pixel_of(pose.corner + pose.sides[1]);
    let sides = sides_on_screen(pose);
    let steps = steps_for(sides);

    let cell = cells[pose.playing.picture];
    let level = cell_level(cell, steps[0], steps[1], SHEET_BIAS);
    let die = (die_for(cell, level) | (pose.playing.picture << 16u)) * DIE_SIDE;
    let color = vec4f(pose.color.rgb, 1.0 - style.treatment.x) * pose.color.a;
    let die_steps = vec4f(steps[0], steps[1]) * f32(DIE_SIDE);
    stamps[turn] = Stamp(die_steps, origin, packed_color(color), die, depth_at(distance), distance, style.treatment.y);

    let low = origin + min(sides[0], vec2f(0.0)) + min(sides[1], vec2f(0.0));
    let first = max(ceil(low - 0.5), vec2f(0.0));
    let high = low + abs(sides[0]) + abs(sides[1]);
    let last = min(floor(high - 0.5), min(view.size - 1.0, first + f32(STAMP_TILE)));
    let shows = pose.color.a > 0.0 && all(first <= last) && distance >= view.near && distance <= view.far;
    let box = vec2u(vec2f(first.x, last.x)) | (vec2u(vec2f(first.y, last.y)) << vec2u(16u));
    boxes[turn] = select(vec2u(1u, 0u), box, shows);
}
