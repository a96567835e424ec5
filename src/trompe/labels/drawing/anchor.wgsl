// Whether a point is hidden by the hits of a picture, which the includer reads in `hit_at(sample)`.
//
// A point that lies on a surface must not be hidden by it, however slanted that is. So the point shows if any
// of the four pixels round it is clear, or would be if its surface were extended as a plane to the point.
// That also handles a point outside the picture.

#include "render/shading/hits.wgsl"
#include "render/shading/view.wgsl"

// How far behind a surface rounding may put a point, as a share of its distance; but never over a pixel.
const DEPTH_TOLERANCE = 1e-3;

// `at` is in pixels.
fn is_point_clear(at: vec2f, distance: f32) -> bool {
    let tolerance = min(DEPTH_TOLERANCE * distance, 1.0 / pixels_per_metre(distance));
    let own = nearness(distance - tolerance);
    // Each pixel is read at its first sample.
    let point = at - 0.5 / f32(SAMPLES_A_SIDE);
    var is_clear = false;
    for (var i = 0; i < 4 && !is_clear; i++) {
        let corner = vec2i(i & 1, i >> 1u);
        let pixel = vec2i(clamp(floor(point) + vec2f(corner), vec2f(0.0), view.size - 1.0));
        is_clear = is_pixel_clear(pixel, 2 * corner - 1, point, own);
    }
    return is_clear;
}

// The slope is measured `away` from the point, since the surface may fold on the other side.
fn is_pixel_clear(pixel: vec2i, away: vec2i, point: vec2f, own: f32) -> bool {
    let hit = hit_of(pixel);
    let surface = nearness(hit_distance(hit));
    if surface <= own { return true; }
    let step = select(-away, away, vec2u(pixel + away) < vec2u(view.size));
    let slope = vec2f(rise(hit, pixel + vec2i(step.x, 0)), rise(hit, pixel + vec2i(0, step.y))) * vec2f(step);
    return surface + dot(slope, point - vec2f(pixel)) <= own;
}

// The change in nearness from a hit to a pixel beside it, or 0 if that shows another object.
fn rise(hit: vec2u, pixel: vec2i) -> f32 {
    let next = hit_of(clamp(pixel, vec2i(0), vec2i(view.size) - 1));
    return select(0.0, nearness(hit_distance(next)) - nearness(hit_distance(hit)), next.x == hit.x);
}

fn hit_of(pixel: vec2i) -> vec2u {
    return hit_at(vec2u(pixel) * SAMPLES_A_SIDE);
}

// Unlike distance, this is linear in pixels across a flat surface.
fn nearness(distance: f32) -> f32 {
    return select(-distance, 1.0 / distance, view.perspective > 0.0);
}
