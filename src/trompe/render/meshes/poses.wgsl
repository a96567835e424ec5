// Moving a vertex between two samples of an animation: see impostors/near_poses.py.

#include <PoseLayout>

// For each sample, and each vertex of the model: its move, its normal and its tangent.
@group(2) @binding(2) var<storage> poses: array<vec4u>;
@group(2) @binding(3) var<uniform> pose_layout: PoseLayout;

fn posed(still: Vertex, pose: f32) -> Vertex {
    let samples = min(u32(pose) + vec2u(0u, 1u), vec2u(pose_layout.last));
    let rows = samples * pose_layout.vertices + u32(still.origin);
    let before = poses[rows.x];
    let after = poses[rows.y];
    var moved = still;
    moved.position += mix(move_of(before), move_of(after), fract(pose)) * pose_layout.longest_move;
#if NORMALS
    moved.normal = mix(unpack4x8snorm(before.z), unpack4x8snorm(after.z), fract(pose)).xyz;
#endif
#if TANGENTS
    let tangent = mix(unpack4x8snorm(before.w), unpack4x8snorm(after.w), fract(pose));
    moved.tangent = vec4f(tangent.xyz, still.tangent.w);
#endif
    return moved;
}

fn move_of(row: vec4u) -> vec3f {
    return vec3f(unpack2x16snorm(row.x), unpack2x16snorm(row.y).x);
}
