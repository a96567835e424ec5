// What hides a label as it is drawn: each fragment's own depth (PER_PIXEL), or else its anchor's.
//
// With ANCHORED, a kernel has tested the anchors against all that is opaque. Glass is tested here, since it is
// drawn later, and decides only in which of two draws a label shows: see render/blending.py.

#include "labels/drawing/label.wgsl"
#include "render/shading/blending.wgsl"

#if ANCHORED
@group(0) @binding(9) var<storage> clear_anchors: array<u32>;
#endif

// For a corner of the label in `row`.
fn clip_position(row: u32, pixel: vec2f, distance: f32) -> vec4f {
#if PER_PIXEL || HITS
    let depth = select(1.0, depth_at(distance), bool(style.depth_test));
#else
    let depth = 1.0;
#endif
    var is_drawn = true;
#if ANCHORED
    is_drawn = bool(clear_anchors[style.first_anchor + row]);
#endif
#if !PER_PIXEL
#if BEHIND_GLASS
    is_drawn &= !is_point_clear(pixel_of(centre_of(labels[row])), distance);
#endif
#if BEFORE_GLASS
    is_drawn &= is_point_clear(pixel_of(centre_of(labels[row])), distance);
#endif
#endif
    return select(CULLED, vec4f((2.0 * pixel / view.size - 1.0) * vec2f(1.0, -1.0), depth, 1.0), is_drawn);
}

fn share_unhidden(sample: vec2f, distance: f32) -> f32 {
#if PER_PIXEL
    return share_showing(sample, distance, 0.0);
#else
    return 1.0;
#endif
}

#if BEHIND_GLASS || BEFORE_GLASS
#include "labels/drawing/anchor.wgsl"

fn hit_at(sample: vec2u) -> vec2u {
    return textureLoad(glass_hits, sample, 0).xy;
}
#endif
