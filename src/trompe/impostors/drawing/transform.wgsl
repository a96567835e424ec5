// Going between a card's model space, about the impostor's centre, and the world.

#include "render/shading/view.wgsl"
#include <Card>

const UNTRIMMED = vec2u(0u);

struct Transform {
    centre: vec3f,
    rotation: vec4f,
    scale: vec3f,
}

fn transform_of(card: Card) -> Transform {
    let rotation = vec4f(unpack2x16snorm(card.rotation.x), unpack2x16snorm(card.rotation.y));
    return Transform(card.centre, normalize(rotation), card.scale);
}

fn rotate(quaternion: vec4f, vector: vec3f) -> vec3f {
    let twice_cross = 2.0 * cross(quaternion.xyz, vector);
    return vector + quaternion.w * twice_cross + cross(quaternion.xyz, twice_cross);
}

fn world_vector(transform: Transform, vector: vec3f) -> vec3f {
    return rotate(transform.rotation, vector * transform.scale);
}

fn model_vector(transform: Transform, vector: vec3f) -> vec3f {
    return rotate(vec4f(-transform.rotation.xyz, transform.rotation.w), vector) / transform.scale;
}

// The eye in model space. It is a point if w is 1, and a direction if w is 0.
fn model_eye(transform: Transform) -> vec4f {
    let offset = eye_offset(transform.centre);
    return vec4f(model_vector(transform, select(view.back, offset, any(offset != vec3f(0.0)))), view.perspective);
}

// How far the wind has moved the top.
fn world_bend(card: Card) -> vec3f {
#if WIND
    return vec3f(card.bend.x, 0.0, card.bend.y);
#else
    return vec3f(0.0);
#endif
}

// Gives each instance a dither pattern of its own.
fn seed_of(card: Card) -> u32 {
    return card.weights & 0xffff0000u;
}

// Two numbers of 16 bits in one.
fn pack_pair(pair: vec2u) -> u32 {
    return pair.x | (pair.y << 16u);
}

fn unpack_pair(both: u32) -> vec2u {
    return vec2u(both & 0xffffu, both >> 16u);
}

fn largest(values: vec3f) -> f32 {
    return max(values.x, max(values.y, values.z));
}
