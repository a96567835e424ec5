// Lighting what an impostor shows, for cards and splats alike.

#include "impostors/drawing/pose.wgsl"
#include "render/spot.wgsl"

#if MODIFIED
// Rising runs of hit ids: where each ends, and its receiver. See `Scene.shared_receivers`.
@group(1) @binding(3) var<storage> receivers: array<vec2u>;

fn receiver_of(card: Card) -> u32 {
    var run = 0u;
    while card.hit_id >= receivers[run].x { run++; }
    return receivers[run].y;
}
#endif

// Premultiplied, and half transparent.
const PINK = vec4f(1.0, 0.14, 0.45, 1.0) * 0.5;

// How far an impostor's point may be from where the sun's view of it has the same surface, in radii.
const DOUBT = 0.01;

fn impostor_spot(surface: Surface, position: vec3f, radius: f32, pixel: vec2f) -> Spot {
    var spot = plain_spot(position, surface.normal, pixel, DOUBT * radius);
#if MODIFIED
    // Baked depth jumps from pixel to pixel, so the steps come from the normal and not from derivatives.
    let along = toward_eye(position);
    let normal = unit(surface.normal);
    let facing = dot(normal, along);
    let slope = normal * (sign(facing) / max(abs(facing), 0.25));
    let step = 1.0 / pixels_per_metre(view_distance(position));
    spot.across = (view.right - along * dot(view.right, slope)) * step;
    spot.down = (along * dot(view.up, slope) - view.up) * step;
#endif
    return spot;
}

fn impostor_color(baked: Surface, spot: Spot) -> vec3f {
    var surface = baked;
    #call MODIFY_IMPOSTOR(&surface, spot);
    return shown_color(surface, spot);
}
