// Turning a quad to the view.

#include "render/shading/surface.wgsl"
#include "render/shading/view.wgsl"
#include <Facings>

// A quad's right and up, of unit length. `axis` is the unit vector that it turns about with FACE_AXIS, and
// that it keeps upward with FACE_EYE. Seen along the axis, or from its own centre, it follows the view.
fn quad_axes(facing: u32, centre: vec3f, axis: vec3f) -> mat2x3f {
    if facing == FACE_VIEW {
        return mat2x3f(view.right, view.up);
    }
    let to_eye = direction_or(eye_offset(centre), 1e-30, view.back);
    let up = select(axis, to_eye, facing == FACE_EYE);
    let fallback = direction_or(view.right - up * dot(view.right, up), 1e-8, view.up);
    let right = direction_or(cross(axis, to_eye), 1e-8, fallback);
    return mat2x3f(right, select(axis, cross(to_eye, right), facing == FACE_EYE));
}

fn direction_or(vector: vec3f, least_squared: f32, fallback: vec3f) -> vec3f {
    return select(fallback, unit(vector), dot(vector, vector) > least_squared);
}
