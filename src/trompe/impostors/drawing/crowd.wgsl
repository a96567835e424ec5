// Reading a crowd's columns, and the pose that each instance has now: see crowd_table.py.

#include <Crowd>
#include <CrowdConstants>

@group(1) @binding(4) var<storage> instances: array<u32>;
@group(1) @binding(10) var<uniform> crowd: Crowd;

// The card's place, looks and pose, with the instance's id as its `hit_id`.
fn stored_card(chunk: ChunkRef, slot: u32) -> Card {
    let member = instances[chunk.index * CHUNK + slot];
    let row = min(member, crowd.count - 1u);
    let x = crowd.steps + row;
    let steps = vec3i(vec3u(instances[x], instances[x + crowd.count], instances[x + 2u * crowd.count]));
    let at = crowd.rotations + 4u * row;
    let rotation = vec4f(floats_at(at), bitcast<f32>(instances[at + 3u]));
    var card: Card;
    card.scale = floats_at(crowd.scales + 3u * row);
    card.centre = crowd.anchor + vec3f(steps - crowd.anchor_steps) * crowd.step_size
        + rotate(rotation, crowd.centre * card.scale);
    card.rotation = vec2u(pack2x16snorm(rotation.xy), pack2x16snorm(rotation.zw));
    card.tint = instances[crowd.tints + row];
    card.hit_id = select(member, instances[crowd.items + row], member == row);
    card.pose = pose_now(crowd.playing + 6u * row);
    return card;
}

fn floats_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(instances[word], instances[word + 1u], instances[word + 2u]));
}

// A baked pose or, for MESHES, a place among the near model's samples.
fn pose_now(word: u32) -> f32 {
    let seconds = crowd.seconds - i32(instances[word + 1u]);
    let rate = bitcast<f32>(instances[word + 2u]);
    let poses = unpack_pair(instances[word + 4u]);
    let loops = poses.y >= LOOPS;
    // Whole plays overflow and are lost, so a loop is as smooth after a year as in its first second.
    let looped = f32((instances[word + 3u] * u32(seconds)) >> 8u) / f32(1u << 24u);
    let progress = bitcast<f32>(instances[word]) + rate * crowd.rest + select(rate * f32(seconds), looped, loops);
#if MESHES
    let samples = vec2f(unpack_pair(instances[word + 5u]));
    return samples.x + samples.y * select(saturate(progress), fract(progress), loops);
#else
    return f32(pose_at(poses.x, poses.y % LOOPS, loops, progress));
#endif
}
