// Walking the lists of bins.py.

#include "decals/drawing/records.wgsl"
#include <BinConstants>
#include <BinHash>

@group(0) @binding(11) var decal_bins: texture_2d<u32>;

const NO_DECAL = 0xFFFFFFFFu;
const BOX_MASK = (1u << BOX_BITS) - 1u;

struct BinEntry {
    slot: u32,
    key: u32,
    aabb: u32,
    next: u32,
}

struct BinWalk {
    steps: vec3u,
    key: u32,
    next: u32,
    // The current decal and the one after it, or NO_DECAL past the end.
    slot: u32,
    ahead: u32,
}

fn bin_entry(index: u32) -> BinEntry {
    let words = texel_at(decal_bins, index);
    return BinEntry(words.x, words.y, words.z, words.w);
}

fn start_walk(position: vec3f, receiver: u32, grid: u32) -> BinWalk {
    let eye_fraction = decal_settings.eye_within_step[grid].xyz;
    let has_layers = f32(decal_settings.eye_steps[grid].w);
    let steps_per_metre = decal_settings.eye_within_step[grid].w * vec3f(1.0, has_layers, 1.0);
    let from_eye = vec3i(floor(position * steps_per_metre + eye_fraction));
    let steps = decal_settings.eye_steps[grid].xyz + bitcast<vec3u>(from_eye);
    let key = 1u + receiver * MAX_GRIDS + grid;
    let cell = steps >> vec3u(STEP_BITS);
    let hashes = (cell >> vec3u(2u)) * vec3u(HASH_X, HASH_Y, HASH_Z);
    let in_patch = (cell.xy + cell.z) & vec2u(3u);
    let first = (hashes.x + hashes.y + hashes.z + key * HASH_KEY) >> decal_settings.bucket_shift;
    return BinWalk(steps, key, first ^ in_patch.x ^ (in_patch.y << 2u), NO_DECAL, NO_DECAL);
}

// Advances to the next decal whose AABB holds the point. Looking one ahead tells the caller when to stop.
//
// Loops here test at their ends, because a software rasterizer runs a whole body even if no lane needs it.
// Mesa's OpenGL loses entries if that test is a plain `if` and `break`.
fn walk_on(start: BinWalk) -> BinWalk {
    var walk = BinWalk(start.steps, start.key, start.next, start.ahead, NO_DECAL);
    loop {
        let has_ended = walk.next == NO_DECAL;
        let entry = bin_entry(select(walk.next, 0u, has_ended));
        let first = vec3u(entry.aabb) >> (BOX_BITS * vec3u(0u, 1u, 2u));
        let last = (first >> vec3u(3u * BOX_BITS)) & vec3u(BOX_MASK);
        let is_inside = all(((walk.steps - first) & vec3u(BOX_MASK)) <= last);
        let found = select(NO_DECAL, entry.slot, is_inside & (entry.key == walk.key) & !has_ended);
        walk.ahead = select(found, NO_DECAL, walk.slot == NO_DECAL);
        walk.slot = select(walk.slot, found, walk.slot == NO_DECAL);
        walk.next = select(entry.next, NO_DECAL, (entry.next == 0u) | has_ended);
        continuing { break if (walk.ahead != NO_DECAL) | (walk.next == NO_DECAL); }
    }
    return walk;
}
