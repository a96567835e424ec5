// Occlusion culling for actors' meshes: see actor_painter.py.

#include "render/shading/occlusion.wgsl"
#include <Candidate>
#include <MeshDraw>
#include <Placement>
#include <CounterIndices>

@group(1) @binding(0) var<storage, read_write> candidates: array<Candidate>;
@group(1) @binding(1) var<storage, read_write> draws: array<MeshDraw>;
@group(1) @binding(2) var<storage> placements: array<Placement>;
@group(1) @binding(3) var<storage, read_write> survivors: array<Placement>;
@group(1) @binding(4) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(64)
fn test(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&candidates) { return; }
    let box = upright_box_footprint(candidates[thread.x].centre, candidates[thread.x].half_size);
    candidates[thread.x].hidden = u32(is_occluded(box));
}

// One thread to a draw keeps the survivors in order, and so the picture repeatable.
@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&draws) { return; }
    let draw = draws[thread.x];
    var count = 0u;
    for (var i = draw.first_candidate; i < draw.first_candidate + draw.candidate_count; i++) {
        if candidates[i].hidden == 0u {
            survivors[draw.first_survivor + count] = placements[i];
            count++;
        }
    }
    draws[thread.x].instance_count = count;
    atomicAdd(&counters[ACTOR_MESHES_OCCLUDED], draw.candidate_count - count);
    atomicAdd(&counters[TRIANGLES], count * (draw.index_count / 3u));
}
