// Notes for each label in `order` whether anything opaque hides its anchor: see batch.py.

#include "labels/drawing/anchor.wgsl"
#include "labels/drawing/label.wgsl"
#include <LabelCounters>

@group(2) @binding(0) var<uniform> count: u32;
@group(2) @binding(1) var<uniform> impostor_ids: vec2u;
@group(3) @binding(0) var<storage, read_write> clear_anchors: array<u32>;
@group(3) @binding(1) var opaque_hits: texture_2d<u32>;
#if SOFT_TARGET
@group(3) @binding(2) var soft_color: texture_2d<f32>;
@group(3) @binding(3) var soft_hits: texture_2d<u32>;
#endif
#if COUNTED
@group(3) @binding(4) var<storage, read_write> counters: array<atomic<u32>>;
#endif

// An impostor's surface may be this many pixel widths nearer than its model's.
const IMPOSTOR_ERROR = 4.0;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= count { return; }
    let row = order[thread.x];
    let centre = centre_of(labels[row]);
    let is_clear = is_point_clear(pixel_of(centre), tested_distance(centre));
    clear_anchors[style.first_anchor + row] = u32(is_clear);
#if COUNTED
    atomicAdd(&counters[LABELS], u32(is_clear));
#endif
}

// As in `Frame.ids`, the soft target counts where it is at least half opaque.
fn hit_at(sample: vec2u) -> vec2u {
    var hit = textureLoad(opaque_hits, min(sample, textureDimensions(opaque_hits) - 1u), 0).xy;
#if SOFT_TARGET
    let pixel = sample / SAMPLES_A_SIDE;
    let soft = textureLoad(soft_hits, pixel, 0).xy;
    let is_solid = textureLoad(soft_color, pixel, 0).a >= 0.5;
    hit = select(hit, soft, is_solid && hit_distance(soft) < hit_distance(hit));
#endif
    let distance = hit_distance(hit);
    let is_impostor = hit.x >= impostor_ids.x && hit.x < impostor_ids.y;
    return select(hit, make_hit(hit.x, distance + IMPOSTOR_ERROR / pixels_per_metre(distance)), is_impostor);
}
