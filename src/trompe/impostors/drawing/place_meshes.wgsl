// Turns sorted cards into placements of the near mesh: a list for each level, and the draws for them.

#include "impostors/drawing/transform.wgsl"
#include "impostors/drawing/near_levels.wgsl"
#include <Placement>
#include <ScatterCounters>

@group(1) @binding(0) var<storage> cards: array<Card>;
@group(1) @binding(1) var<storage> sorted: array<u32>;
@group(1) @binding(2) var<storage, read_write> placements: array<Placement>;
@group(1) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;
@group(1) @binding(4) var<storage, read_write> draws: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < model.levels {
        let count = count_before(2u * thread.x + 2u) - first_of(thread.x);
        for (var draw = levels[thread.x].first_draw; draw < levels[thread.x].end_draw; draw++) {
            draws[5u * draw + 1u] = count;
        }
    }
    if thread.x >= sorted[0] { return; }
    let card = cards[sorted[1u + thread.x]];
    let transform = transform_of(card);
    let columns = mat4x3f(
        world_vector(transform, vec3f(1.0, 0.0, 0.0)),
        world_vector(transform, vec3f(0.0, 1.0, 0.0)),
        world_vector(transform, vec3f(0.0, 0.0, 1.0)),
        world_vector(transform, model.offset) + transform.centre,
    );
    let rows = transpose(columns);
    var placement = Placement(
        rows, card.tint, card.hit_id, seed_of(card), card.presence, model.object_id, card.pose, card.bend,
    );
    let level = u32(level_of(card));
    let fade = fract(level_of(card));
    placement.presence *= 1.0 - fade;
    place(placement, level, thread.x);
    if fade > 0.0 {
        // The coarser level takes the pixels that the finer one leaves.
        placement.presence = -placement.presence;
        place(placement, level + 1u, thread.x);
    }
#if !CASTER
    atomicAdd(&counters[NEAR_MESHES], 1u);
#endif
}

fn place(placement: Placement, level: u32, index: u32) {
    placements[level * model.slots + index - first_of(level)] = placement;
#if !CASTER
    atomicAdd(&counters[TRIANGLES], levels[level].triangles);
#endif
}

// Where a level's cards start in the sort, with those that are fading into it.
fn first_of(level: u32) -> u32 {
    return count_before(max(2u * level, 1u) - 1u);
}

// How many cards are at earlier stages, by a binary search.
fn count_before(stage: u32) -> u32 {
    let total = sorted[0];
    var count = 0u;
    for (var step = 1u << firstLeadingBit(total | 1u); step > 0u; step >>= 1u) {
        let card = cards[sorted[min(count + step, total)]];
        count += select(0u, step, count + step <= total && stage_of(level_of(card)) < stage);
    }
    return count;
}
