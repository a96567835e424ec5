// What is written to a slice's sheet: see layer.py.

#include "render/hits.wgsl"

struct Sheet {
    @location(0) color: vec4f,
    // The nearest thing in the pixel, however faint.
    @location(1) hit: vec2u,
    // The nearest that is not faint, in a form that blending can choose by: its card's slot in two parts,
    // and its distance beyond that card's centre.
    @location(2) pick: vec4f,
}

const FAINT = 0.3;
// A 16-bit float holds whole numbers below this exactly.
const PICK_BASE = 2048u;

fn make_pick(slot: u32, beyond_centre: f32, alpha: f32) -> vec4f {
    let parts = vec2f(f32(slot % PICK_BASE), f32(slot / PICK_BASE));
    return vec4f(parts, clamp(beyond_centre, -6e4, 6e4), step(FAINT, alpha));
}

fn picked_slot(pick: vec4f) -> u32 {
    return u32(pick.x) + u32(pick.y) * PICK_BASE;
}

#if BEHIND_MESHES
@group(3) @binding(0) var hits: texture_2d<u32>;
#endif

// Whether every sample of a pixel has a mesh in front. The resolve sorts out the pixels where only some do.
fn is_behind_meshes(pixel: vec2f, distance: f32) -> bool {
#if BEHIND_MESHES
    let first = vec2u(pixel) * SAMPLES_A_SIDE;
    let farthest = max(
        max(mesh_distance(first), mesh_distance(first + vec2u(1u, 0u))),
        max(mesh_distance(first + vec2u(0u, 1u)), mesh_distance(first + vec2u(1u, 1u))),
    );
    return distance > farthest;
#else
    return false;
#endif
}

#if BEHIND_MESHES
fn mesh_distance(sample: vec2u) -> f32 {
    return hit_distance(textureLoad(hits, sample, 0).xy);
}
#endif
