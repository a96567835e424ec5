// From what an impostor shows to a lit colour, for cards and splats alike.

#include "impostors/drawing/maths.wgsl"
#include "impostors/drawing/transform.wgsl"
#include "render/shading/hits.wgsl"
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
fn view_lag(transform: Transform, back: vec3f) -> vec3f {
    let to_eye = unit(eye_offset(transform.centre));
    let baked = unit(world_vector(transform, back));
    return to_eye - baked * sign(dot(baked, to_eye));
}

// Adds what surface modifiers need to know.
fn modifiable(
    plain: ShadingPoint, surface: Surface, receiver: u32, leafiness: f32, lag: vec3f,
) -> ShadingPoint {
    var point = plain;
    point.object_id = receiver;
    point.leafiness = leafiness;
    // Of leaves at many angles, those that face the eye show most, so their mean follows the eye.
    point.smooth_normal += lag * (1.2 * normal_spread(surface.normal) * (1.0 - surface.reversal));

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
const POSITION_ERROR = 0.01;

fn impostor_surface(
    mean: MeanSample, transmission: vec4f, transform: Transform, tint: u32, emission_scale: f32, reversal: f32,
) -> Surface {
    // An uneven scale changes the normal's direction, but must not change its length.
    let direction = rotate(transform.rotation, unit(mean.normal * (transform.scale.x / transform.scale)));
    return Surface(
        mean.albedo * unpack_tint(tint),
        mean.coverage,
        direction * min(length(mean.normal), 1.0),
        mean.material.r, mean.material.g, mean.material.b, mean.material.a,
        mean.emission * emission_scale,
        reversal,
        transmission * vec4f(unpack_tint(tint), 1.0),
    );
}

fn impostor_point(surface: Surface, position: vec3f, radius: f32, pixel: vec2f) -> ShadingPoint {
    return plain_point(position, surface.normal, pixel, POSITION_ERROR * radius);
}

// Pixels across. A mesh has no such mean, so it comes in only below the sizes at which meshes give way.
const OWN_SHADE_SIZES = vec2f(64.0, 128.0);

// `bend` is how far the wind has moved the point. Snow and decals stay on a tree as it bends.
fn impostor_color(baked: Surface, point: ShadingPoint, bend: vec3f, radius: f32, unshaded_share: f32) -> vec3f {
    var surface = baked;
    var unbent = point;
    unbent.position -= bend;
    #call MODIFY_IMPOSTOR(&surface, unbent);
#if SKY_OCCLUSION
    // Where the sky's cells are too coarse for a model's own shade, its mean stands in: see own_shade.py.
    let size = 2.0 * radius * pixels_per_metre(view_distance(point.position));
    let smallness = 1.0 - smoothstep(OWN_SHADE_SIZES.x, OWN_SHADE_SIZES.y, size);
    surface.occlusion *= mix(1.0, unshaded_share, smallness * sky_unresolved(point.position, radius));
#endif
    return shown_color(surface, point);
}

// A slice's own target has no mesh depth to test against, so this reads the frame's hits instead.
// It is true if every sample of the pixel has a mesh in front. The resolve handles pixels where only some do.
#if BEHIND_MESHES
@group(3) @binding(0) var hits: texture_2d<u32>;

fn is_behind_meshes(pixel: vec2f, distance: f32) -> bool {
    let first = vec2u(pixel) * SAMPLES_A_SIDE;
    let last = first + (SAMPLES_A_SIDE - 1u);
    let farthest = max(
        max(mesh_distance(first), mesh_distance(vec2u(last.x, first.y))),
        max(mesh_distance(vec2u(first.x, last.y)), mesh_distance(last)),
    );
    return distance > farthest;
}

fn mesh_distance(sample: vec2u) -> f32 {
    return hit_distance(textureLoad(hits, sample, 0).xy);
}
#else
fn is_behind_meshes(pixel: vec2f, distance: f32) -> bool {
    return false;
}
#endif
