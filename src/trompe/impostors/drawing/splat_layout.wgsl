// Splats: instances of a few pixels, rasterized by a kernel instead of as triangles.
//
// splat.wgsl leaves in each sample the nearest card that covers it; shade_splats.wgsl then reads and lights
// that card just as if it had been drawn. Both find the card's texels here.

#include "impostors/drawing/atlas.wgsl"
#include "render/shading/hits.wgsl"

// A sample holds nearness above the card's slot, so that the greatest is the nearest. Zero is empty.
const SLOT_BITS = 20u;
const NEARNESS_STEPS = 4094.0;

fn splat_index(sample: vec2u) -> u32 {
    return sample.y * u32(view.size.x) * SAMPLES_A_SIDE + sample.x;
}

// A splat is too small for perspective to matter within it, so its cell maps evenly onto the screen.
struct Splat {
    // In pixels.
    centre: vec2f,
    right: vec2f,
    up: vec2f,
    baked: BakedView,
    mip: MipSelection,
}

// `card.presence` is how many instances it stands for, and so how much wider it is drawn.
fn splat_of(card: Card) -> Splat {
    let pose = pose_of(card);
    let kind = species[card.views.y >> 16u];
    let baked = baked_views[card.views.x & 0xffffu];
    let eye = normalize(ray_eye_of(pose, kind).xyz);
    // A ring's card faces the eye, and is foreshortened only from above.
    let right = select(baked.right, cross(baked.up, eye), kind.is_ring == 1u);
    let widen = vec2f(card.presence, 1.0);
    let level = ideal_level_of(pose, baked) - f32(SAMPLES_A_SIDE - 1u);
    return Splat(
        pixel_of(pose.centre),
        pixel_step(pose.centre, world_vector(pose, right)) * widen,
        pixel_step(pose.centre, world_vector(pose, baked.up)) * widen,
        baked,
        select_mip(kind.cell_size, biased_level(level, PARALLAX), kind.coarsest_level),
    );
}

// How far a small step from `position` moves on the screen.
fn pixel_step(position: vec3f, step: vec3f) -> vec2f {
    let level = step - toward_eye(position) * dot(step, view.back);
    return vec2f(dot(level, view.right), -dot(level, view.up)) * pixels_per_metre(view_distance(position));
}

// The point of the splat's cell at a pixel, as a ray that stands still there.
fn splat_ray(splat: Splat, pixel: vec2f) -> BoxRay {
    let offset = pixel - splat.centre;
    let flat = vec2f(wedge(offset, splat.up), wedge(splat.right, offset)) / wedge(splat.right, splat.up);
    let size = splat.baked.high - splat.baked.low;
    let in_box = (vec3f(flat, 0.0) - splat.baked.low) / size;
    let origin = vec3f(in_box.x, 1.0 - in_box.y, in_box.z);
    return BoxRay(origin, vec3f(0.0, 0.0, 1.0 / size.z), splat.baked.corner);
}

fn wedge(a: vec2f, b: vec2f) -> f32 {
    return a.x * b.y - a.y * b.x;
}

fn sample_position(sample: vec2u) -> vec2f {
    return (vec2f(sample) + 0.5) / f32(SAMPLES_A_SIDE);
}
