// Where in the picture a surface lies. Surface modifiers are given this: see `FrameJob.modify_surfaces`.

#include "render/shading/lighting.wgsl"

struct ShadingPoint {
    position: vec3f,
    // Of the shape rather than the shading, on the side that is seen.
    normal: vec3f,
    pixel: vec2f,
    // How many metres the position may be out by.
    position_error: f32,
    // These are known on meshes only: the object's id, the normal that its vertices give, and the steps to
    // the next sample across and down.
    object_id: u32,
    smooth_normal: vec3f,
    across: vec3f,
    down: vec3f,
    // 1 for foliage, into which weather sifts, and 0 for a solid.
    leafiness: f32,
}

// For what is not a mesh.
fn plain_point(position: vec3f, normal: vec3f, pixel: vec2f, position_error: f32) -> ShadingPoint {
    return ShadingPoint(position, normal, pixel, position_error, 0u, normal, vec3f(0.0), vec3f(0.0), 1.0);
}

// Shadowed, lit and fogged.
fn shown_color(surface: Surface, point: ShadingPoint) -> vec3f {
    let sunlight = sunlight_at(point.position, point.normal, point.position_error, point.pixel);
    return fogged(shade(surface, point.position, sunlight), view_distance(point.position));
}
