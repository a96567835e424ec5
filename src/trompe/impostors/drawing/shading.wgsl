// Lighting what an impostor shows, for cards and splats alike.

#include "impostors/drawing/pose.wgsl"
#include "render/shading/point.wgsl"

#if MODIFIED
// Rising runs of hit ids: where each ends, and its receiver. See `Scene.shared_receivers`.
@group(1) @binding(3) var<storage> receivers: array<vec2u>;

fn receiver_of(card: Card) -> u32 {
    var next = 0u;
    var run: vec2u;
    // Mesa's OpenGL loses the result of a plain `while` here.
    loop {
        run = receivers[next];
        next++;
        continuing { break if card.hit_id < run.x; }
    }
    return run.y;
}

// From the direction that a view was baked from, in the model, to that of the eye.
fn view_lag(pose: Pose, back: vec3f) -> vec3f {
    let to_eye = unit(eye_offset(pose.centre));
    let baked = unit(world_vector(pose, back));
    return to_eye - baked * sign(dot(baked, to_eye));
}

// With all that modifiers ask of a spot.
fn modifiable(plain: ShadingPoint, surface: Surface, receiver: u32, leafiness: f32, lag: vec3f) -> ShadingPoint {
    var point = plain;
    point.object_id = receiver;
    point.leafiness = leafiness;
    // Of leaves at many angles, those that face the eye show most, so their mean turns with it.
    let spread = saturate(0.985 - dot(surface.normal, surface.normal));
    point.smooth_normal += lag * (1.2 * spread * (1.0 - surface.reversal));

    // Baked depth jumps from pixel to pixel, so the steps come from the normal and not from derivatives.
    let along = toward_eye(point.position);
    let normal = unit(surface.normal);
    let facing = dot(normal, along);
    let slope = normal * (sign(facing) / max(abs(facing), 0.25));
    let pixel = 1.0 / pixels_per_metre(view_distance(point.position));
    point.across = (view.right - along * dot(view.right, slope)) * pixel;
    point.down = (along * dot(view.up, slope) - view.up) * pixel;
    return point;
}
#endif

// Premultiplied, and half transparent.
const PINK = vec4f(1.0, 0.14, 0.45, 1.0) * 0.5;

// How far an impostor's point may be from where the sun's view of it has the same surface, in radii.
const DOUBT = 0.01;

fn impostor_point(surface: Surface, position: vec3f, radius: f32, pixel: vec2f) -> ShadingPoint {
    return plain_point(position, surface.normal, pixel, DOUBT * radius);
}

fn impostor_color(baked: Surface, point: ShadingPoint) -> vec3f {
    var surface = baked;
    #call MODIFY_IMPOSTOR(&surface, point);
    return shown_color(surface, point);
}
