// Turns sorted cards into placements of the near mesh.

#include "impostors/drawing/pose.wgsl"
#include <NearModel>
#include <Placement>
#include <ScatterCounters>

@group(1) @binding(0) var<uniform> model: NearModel;
@group(1) @binding(1) var<storage> cards: array<Card>;
@group(1) @binding(2) var<storage> sorted: array<u32>;
@group(1) @binding(3) var<storage, read_write> placements: array<Placement>;
@group(1) @binding(4) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= sorted[0] { return; }
    let card = cards[sorted[1u + thread.x]];
    let pose = pose_of(card);
    let columns = mat4x3f(
        world_vector(pose, vec3f(1.0, 0.0, 0.0)),
        world_vector(pose, vec3f(0.0, 1.0, 0.0)),
        world_vector(pose, vec3f(0.0, 0.0, 1.0)),
        world_vector(pose, model.offset) + pose.centre,
    );
    let rows = transpose(columns);
    let seed = seed_of(card);
    placements[thread.x] = Placement(rows, card.tint, card.hit_id, seed, card.presence, model.object_id);
#if !CASTER
    atomicAdd(&counters[NEAR_MESHES], 1u);
    atomicAdd(&counters[TRIANGLES], model.triangles);
#endif
}
