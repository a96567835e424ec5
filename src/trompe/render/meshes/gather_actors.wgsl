// Shares the meshes that passed cull_actors.wgsl out among their draws, in their first order.

#include <ActorCounters>
#include <Candidate>
#include <MeshDraw>
#include <Placement>

@group(0) @binding(0) var<storage> candidates: array<Candidate>;
@group(0) @binding(1) var<storage> sorted: array<u32>;
@group(0) @binding(2) var<storage> placements: array<Placement>;
@group(0) @binding(3) var<storage, read_write> survivors: array<Placement>;
@group(0) @binding(4) var<storage, read_write> draws: array<MeshDraw>;
@group(0) @binding(5) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < sorted[0] {
        let candidate = sorted[1u + thread.x];
        let draw = candidates[candidate].draw;
        let index = thread.x - survivors_before(draws[draw].first_candidate);
        survivors[draws[draw].first_survivor + index] = placements[candidate];
    }
    if thread.x < arrayLength(&draws) {
        let draw = draws[thread.x];
        let end = draw.first_candidate + draw.candidate_count;
        let count = survivors_before(end) - survivors_before(draw.first_candidate);
        draws[thread.x].instance_count = count;
        atomicAdd(&counters[ACTOR_MESHES_OCCLUDED], draw.candidate_count - count);
        atomicAdd(&counters[TRIANGLES], count * (draw.index_count / 3u));
    }
}

// A binary search.
fn survivors_before(candidate: u32) -> u32 {
    var low = 0u;
    var high = sorted[0];
    while low < high {
        let middle = (low + high) / 2u;
        if sorted[1u + middle] < candidate { low = middle + 1u; } else { high = middle; }
    }
    return low;
}
