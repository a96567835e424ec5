// What billboards, labels and flakes share in placing and fading their quads: see quads.py.

#include "render/shading/colors.wgsl"
#include "render/shading/view.wgsl"

// Which corner a vertex is, from (0, 0) at the bottom left to (1, 1). Its quad is `vertex / 4`.
fn quad_corner(vertex: u32) -> vec2f {
    return vec2f(f32(vertex & 1u), f32((vertex >> 1u) & 1u));
}

// Rotated anticlockwise, as the eye sees it, by the angle whose cosine and sine are given.
fn rolled(axes: mat2x3f, rotation: vec2f) -> mat2x3f {
    return mat2x3f(axes * rotation, axes * vec2f(-rotation.y, rotation.x));
}

// What to multiply a size in pixels by.
fn metres_per_pixel(centre: vec3f) -> f32 {
    return 1.0 / pixels_per_metre(view_distance(centre));
}

// How far a point is from the eye, so that what depends on it stays the same as the camera turns.
fn range_of(point: vec3f, eye: View) -> f32 {
    return select(max(dot(-point, eye.back), 0.0), length(point), eye.perspective > 0.0);
}

// Rises from 0 to 1 between the first two limits, and falls to 0 between the last two.
fn distance_fade(distance: f32, limits: vec4f) -> f32 {
    return ramp(distance, limits.xy) * (1.0 - ramp(distance, limits.zw));
}

// From 0 at the first limit to 1 at the second, which may be the same.
fn ramp(value: f32, limits: vec2f) -> f32 {
    let span = limits.y - limits.x;
    return select(clamp(value - limits.x, 0.0, span) / max(span, 1e-30), 1.0, value >= limits.y);
}

// The position to give every corner of a quad that is not to be drawn.
const CULLED = vec4f(2.0, 2.0, 2.0, 1.0);
