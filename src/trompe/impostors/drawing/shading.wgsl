// Lighting what an impostor shows, for cards and splats alike.

#include "render/spot.wgsl"

// Premultiplied, and half transparent.
const PINK = vec4f(1.0, 0.14, 0.45, 1.0) * 0.5;

// How far an impostor's point may be from where the sun's view of it has the same surface, in radii.
const DOUBT = 0.01;

fn impostor_color(baked: Surface, position: vec3f, radius: f32, pixel: vec2f) -> vec3f {
    let spot = plain_spot(position, baked.normal, pixel, DOUBT * radius);
    var surface = baked;
    #call MODIFY_IMPOSTOR(&surface, spot);
    return shown_color(surface, spot);
}
