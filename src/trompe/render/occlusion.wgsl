// Testing boxes against the view and, with OCCLUSION, against the depth pyramid: see occlusion.py.

#include "render/pyramid_layout.wgsl"

#if OCCLUSION
@group(0) @binding(5) var<storage> pyramid: array<f32>;
#endif

// A box as the eye sees it: the pixels that it may touch, and its least view distance.
struct Footprint {
    low: vec2f,
    high: vec2f,
    nearest: f32,
    farthest: f32,
}

// `reach` is how far the box extends from `centre` along the view's right, up and back.
fn footprint(centre: vec3f, reach: vec3f) -> Footprint {
    let offset = centre - view.position;
    let across = vec2f(dot(offset, view.right), -dot(offset, view.up));
    let distance = view_distance(centre);
    let near_scale = pixels_per_metre(max(distance - reach.z, view.near));
    let far_scale = pixels_per_metre(max(distance + reach.z, view.near));
    let low = min((across - reach.xy) * near_scale, (across - reach.xy) * far_scale);
    let high = max((across + reach.xy) * near_scale, (across + reach.xy) * far_scale);
    // Filtering spreads things by up to a pixel.
    let middle = view.size / 2.0;
    return Footprint(middle + low - 1.0, middle + high + 1.0, distance - reach.z, distance + reach.z);
}

fn upright_box_footprint(centre: vec3f, half_size: vec3f) -> Footprint {
    return footprint(centre, half_size * mat3x3f(abs(view.right), abs(view.up), abs(view.back)));
}

fn is_in_view(box: Footprint) -> bool {
    return all(box.high > vec2f(0.0)) && all(box.low < view.size)
        && box.farthest > view.near && box.nearest < view.far;
}

fn is_occluded(box: Footprint) -> bool {
#if OCCLUSION
    let low = vec2u(clamp(box.low, vec2f(0.0), view.size - 1.0));
    let high = vec2u(clamp(box.high, vec2f(0.0), view.size - 1.0));
    // The finest level at which the box covers only a dozen tiles or so.
    let area = (high.x - low.x + TILE) * (high.y - low.y + TILE);
    let level = pyramid_level(u32(area > 24u * TILE * TILE) + u32(area > 24u * TILE * TILE * TILE * TILE));
    let first = low / level.tile_side;
    let last = high / level.tile_side;
    var tile = first;
    while tile.y <= last.y && pyramid[tile_index(level, tile)] < box.nearest {
        tile = select(tile + vec2u(1u, 0u), vec2u(first.x, tile.y + 1u), tile.x == last.x);
    }
    return tile.y > last.y;
#else
    return false;
#endif
}
