// The camera of the pass. World positions are relative to the scene camera: see scene/view.py.

#include <View>

@group(0) @binding(0) var<uniform> view: View;

fn view_distance(position: vec3f) -> f32 {
    return dot(view.position - position, view.back);
}

// Towards the eye, scaled so that one step along it is one metre of view distance.
fn toward_eye(position: vec3f) -> vec3f {
    let offset = view.position - position;
    return select(view.back, offset / dot(offset, view.back), view.perspective > 0.0);
}

// As `toward_eye`, but of any length, and defined beside and behind the eye too.
fn eye_offset(position: vec3f) -> vec3f {
    return select(view.back, view.position - position, view.perspective > 0.0);
}

fn pixels_per_metre(distance: f32) -> f32 {
    return view.focal_length / select(1.0, max(distance, 1e-6), view.perspective > 0.0);
}

// The value for the depth buffer: 1 at the near plane, 0 at the far one.
fn depth_at(distance: f32) -> f32 {
    let linear = (view.far - distance) / (view.far - view.near);
    return linear * select(1.0, view.near / max(distance, view.near), view.perspective > 0.0);
}

// How far an offset goes to the right and down. Times `pixels_per_metre`, that is pixels.
fn across_picture(offset: vec3f) -> vec2f {
    return vec2f(dot(offset, view.right), -dot(offset, view.up)) * view.stretch;
}

// Where a point falls in the picture, in pixels from its top left corner.
fn pixel_of(position: vec3f) -> vec2f {
    let across = across_picture(position - view.position);
    return view.principal_point + across * pixels_per_metre(view_distance(position));
}

// The inverse of `pixel_of`.
fn position_at(pixel: vec2f, distance: f32) -> vec3f {
    let across = (pixel - view.principal_point) / (view.stretch * pixels_per_metre(distance));
    return view.position + view.right * across.x - view.up * across.y - view.back * distance;
}
