// Testing boxes against the view and, with OCCLUSION, against the depth pyramid: see occlusion.py.

#include "render/pyramid_layout.wgsl"

#if OCCLUSION
@group(0) @binding(5) var<storage> pyramid: array<f32>;
#endif

// A box is tested at the finest level of the pyramid at which it covers no more tiles than this.
const MAX_TILES = 256u;
// One that covers more of even the coarsest is taken to show: Mesa ends a thread's loops at 65,535 iterations.
const MAX_COARSEST_TILES = 4096u;

// A box as the eye sees it: the pixels that it may touch, and its least view distance.
struct Footprint {
    low: vec2f,
    high: vec2f,
    nearest: f32,
    farthest: f32,
}

// `half_size` is how far the box extends from `centre` along the view's right, up and back.
fn footprint(centre: vec3f, half_size: vec3f) -> Footprint {
    let across = across_picture(centre - view.position);
    let extent = half_size.xy * view.stretch;
    let distance = view_distance(centre);
    let near_scale = pixels_per_metre(max(distance - half_size.z, view.near));
    let far_scale = pixels_per_metre(max(distance + half_size.z, view.near));
    let low = min((across - extent) * near_scale, (across - extent) * far_scale);
    let high = max((across + extent) * near_scale, (across + extent) * far_scale);
    // Filtering spreads things by up to a pixel.
    let middle = view.principal_point;
    return Footprint(middle + low - 1.0, middle + high + 1.0, distance - half_size.z, distance + half_size.z);
}

fn upright_box_footprint(centre: vec3f, half_size: vec3f) -> Footprint {
    return footprint(centre, half_size * mat3x3f(abs(view.right), abs(view.up), abs(view.back)));
}

fn is_in_view(box: Footprint) -> bool {
    return all(box.high > view.window.xy) && all(box.low < view.window.zw)
        && box.farthest > view.near && box.nearest < view.far;
}

// The rectangle of pixels round whatever part of a box may show. It is empty if the box is occluded.
struct Showing {
    low: vec2u,
    end: vec2u,
}

fn showing_part(box: Footprint) -> Showing {
#if OCCLUSION
    let low = vec2u(clamp(box.low, vec2f(0.0), view.size - 1.0));
    let high = vec2u(clamp(box.high, vec2f(0.0), view.size - 1.0));
    let area = (high.x - low.x + TILE) * (high.y - low.y + TILE);
    let finest = MAX_TILES * TILE * TILE;
    let level = pyramid_level(u32(area > finest) + u32(area > finest * TILE * TILE));
    let first = low >> vec2u(level.shift);
    let last = high >> vec2u(level.shift);

    let tiles = last - first + 1u;
    if tiles.x * tiles.y > MAX_COARSEST_TILES { return Showing(vec2u(0u), vec2u(view.size)); }

    var showing = Showing(last + 1u, vec2u(0u));
    var tile = first;
    while tile.y <= last.y {
        let is_open = pyramid[tile_index(level, tile)] >= box.nearest;
        showing.low = select(showing.low, min(showing.low, tile), is_open);
        showing.end = select(showing.end, max(showing.end, tile + 1u), is_open);
        tile = select(tile + vec2u(1u, 0u), vec2u(first.x, tile.y + 1u), tile.x == last.x);
    }
    return Showing(showing.low << vec2u(level.shift), showing.end << vec2u(level.shift));
#else
    return Showing(vec2u(0u), vec2u(view.size));
#endif
}

fn is_occluded(box: Footprint) -> bool {
    return showing_part(box).end.x == 0u;
}
