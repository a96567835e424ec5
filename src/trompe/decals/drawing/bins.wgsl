// Walking the lists of bins.py.

#include "gpu/texel_array.wgsl"
#include <BinConstants>
#include "decals/drawing/settings.wgsl"
#include <GridConstants>

@group(0) @binding(11) var decal_bins: texture_2d<u32>;

const NO_DECAL = 0xFFFFFFFFu;
const BOX_MASK = (1u << BOX_BITS) - 1u;

struct BinWalk {
    steps: vec3u,
    key: u32,
    next: u32,
    // The decal that it has come to and the one after, or NO_DECAL past the end.
    slot: u32,
    ahead: u32,
}

fn start_walk(position: vec3f, receiver: u32, grid: u32) -> BinWalk {
    let within = decal_settings.eye_within_step[grid];
    let from_eye = vec3i(floor(position * within.w + within.xyz));
    let steps = decal_settings.eye_steps[grid].xyz + bitcast<vec3u>(from_eye);
    let key = 1u + receiver * MAX_GRIDS + grid;
    let cell = steps >> vec3u(STEP_BITS);
    let spread = (cell >> vec3u(2u)) * vec3u(SPREAD_X, SPREAD_Y, SPREAD_Z);
    let in_patch = (cell.xy + cell.z) & vec2u(3u);
    let first = (spread.x + spread.y + spread.z + key * SPREAD_KEY) >> decal_settings.bucket_shift;
    return BinWalk(steps, key, first ^ in_patch.x ^ (in_patch.y << 2u), NO_DECAL, NO_DECAL);
}

// On to the next decal whose upright box holds the point. Looking one ahead tells the caller when to stop.
//
// Loops here test at their ends, because a software rasterizer runs a whole body even if no lane needs it.
// Mesa's OpenGL loses entries if that test is a plain `if` and `break`.
fn walk_on(start: BinWalk) -> BinWalk {
    var walk = BinWalk(start.steps, start.key, start.next, start.ahead, NO_DECAL);
    loop {
        let has_ended = walk.next == NO_DECAL;
        let entry = texel_at(decal_bins, select(walk.next, 0u, has_ended));
        let first = vec3u(entry.z) >> (BOX_BITS * vec3u(0u, 1u, 2u));
        let last = (first >> vec3u(3u * BOX_BITS)) & vec3u(BOX_MASK);
        let is_inside = all(((walk.steps - first) & vec3u(BOX_MASK)) <= last);
        let found = select(NO_DECAL, entry.x, is_inside & (entry.y == walk.key) & !has_ended);
        walk.ahead = select(found, NO_DECAL, walk.slot == NO_DECAL);
        walk.slot = select(walk.slot, found, walk.slot == NO_DECAL);
        walk.next = select(entry.w, NO_DECAL, (entry.w == 0u) | has_ended);
        continuing { break if (walk.ahead != NO_DECAL) | (walk.next == NO_DECAL); }
    }
    return walk;
}
