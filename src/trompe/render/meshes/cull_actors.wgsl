// Occlusion culling for actors' meshes: enters those that may show in a compaction. See painter.py.

#include "gpu/sort_keys.wgsl"
#include "render/shading/occlusion.wgsl"
#include <Candidate>

@group(1) @binding(0) var<storage> candidates: array<Candidate>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&candidates) { return; }
    let candidate = candidates[thread.x];
    if !is_occluded(upright_box_footprint(candidate.centre, candidate.half_size)) { set_key(thread.x, 0.0); }
}
