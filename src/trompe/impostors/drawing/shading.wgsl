// Lighting what an impostor shows, for cards and splats alike.

#include "render/lighting.wgsl"

// Premultiplied, and half transparent.
const PINK = vec4f(1.0, 0.14, 0.45, 1.0) * 0.5;

// How far an impostor's point may be from where the sun's view of it has the same surface, in radii.
const DOUBT = 0.01;

fn impostor_color(surface: Surface, position: vec3f, radius: f32, pixel: vec2f) -> vec3f {
    var sunlight = 1.0;
#if SHADOWS
    sunlight = sunlight_at(position, surface.normal, DOUBT * radius, pixel);
#endif
    return fogged(shade(surface, position, sunlight), view_distance(position));
}
