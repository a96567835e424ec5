// The vertex stage of a card: its corners, and the rays that its fragments read the atlas along.

#include "impostors/drawing/card_shape.wgsl"
#include <CardConstants>
#if MODIFIED
#include "impostors/drawing/shading.wgsl"
#endif

@group(1) @binding(0) var<storage> cards: array<Card>;
@group(1) @binding(1) var<storage> sorted: array<u32>;

// WebGPU promises only 16 values of four numbers between the stages, hence the packing.
struct CardPoint {
    @builtin(position) @invariant pixel: vec4f,
    @location(0) position: vec3f,
    // One step along the ray, in the world. Without parallax, towards the views' own cameras instead.
    @location(1) stride: vec3f,
    // The hit id, the seed, the tint and the material's constants.
    @location(2) @interpolate(flat) names: vec4u,
    @location(3) @interpolate(flat) rotation: vec4f,
    @location(4) @interpolate(flat) scale_presence: vec4f,
    // The size of a cell, the mip level before rounding, and the coarsest.
    @location(5) @interpolate(flat) lens: vec4f,
    // The radius, the emission's scale, the softness and the reversal.
    @location(6) @interpolate(flat) traits: vec4f,
    // Of each view's cell, then 1 if the first is seen from behind: see `with_views` in chunks.wgsl.
    @location(7) @interpolate(flat) corners: vec4u,
    // Of the second and the third view; see `firming`.
    @location(8) @interpolate(flat) weights_firming: vec4f,
    // Each view's ray, which starts on the card.
    @location(9) origin0: vec3f,
    @location(10) direction0: vec3f,
#if BLENDED
    @location(11) origin1: vec3f,
    @location(12) direction1: vec3f,
    @location(13) origin2: vec3f,
    @location(14) direction2: vec3f,
#endif
#if MODIFIED
    // The id that decals know it by, the bits of its leafiness, and its packed `view_lag`.
    @location(15) @interpolate(flat) modifying: vec3u,
#endif
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) bundle: u32) -> CardPoint {
    let turn = bundle * CARDS_PER_BUNDLE + index / CORNERS;
    let count = sorted[0];
#if SUPERSAMPLED
    // Blending wants the farthest first, and the depth test the nearest.
    let card = cards[sorted[count - min(turn, count - 1u)]];
#else
    let card = cards[sorted[1u + min(turn, count - 1u)]];
#endif
    let pose = pose_of(card);
    let kind = species[card.views.y >> 16u];
    let nearest = card.views.x & 0xffffu;
    let baked = baked_views[nearest];
    let level = ideal_level(pose, baked);
    let eye = looking_eye(pose, kind);
    let others = unpack4x8unorm(card.weights).xy;

    let plane = CardPlane(pose, baked, eye);
    let filter_reach = baked.texel_size * max(exp2(level), 1.0) * 0.6;
    let flat = card_corner(index % CORNERS, plane, nearest, filter_reach, others.x, card.showing);
    let origin = onto_card(plane, baked.right * flat.x + baked.up * flat.y);
    let direction = eye.xyz - origin * eye.w;

    var out: CardPoint;
    out.position = pose.centre + world_vector(pose, origin);
    out.stride = world_vector(pose, direction);
#if CASTER
    out.position += world_vector(pose, ring_lean(pose, baked, kind) * origin.y);
    // A ring knows depth only from the side. That dapples leaves well enough, but would blot a solid.
    out.stride *= select(1.0, kind.leafiness, kind.is_ring == 1u);
#endif
    out.pixel = view.clip_from_world * vec4f(out.position, 1.0);
#if !PARALLAX
    out.pixel.z += lift_from_floor(origin, direction, pose, baked, kind);
#endif
    out.pixel = select(vec4f(0.0, 0.0, 2.0, 1.0), out.pixel, turn < count);
    out.names = vec4u(card.hit_id, seed_of(card), card.tint, kind.material);
    out.rotation = pose.rotation;
    let is_opposite = is_behind(baked, eye);
    out.scale_presence = vec4f(pose.scale, card.presence);
    out.lens = vec4f(kind.cell_size, level + LEVEL_BIAS, kind.coarsest_level);
    out.traits = vec4f(kind.radius * largest(pose.scale), kind.emission_scale, kind.softness, kind.reversal);
    out.weights_firming = vec4f(others, firming(level, kind));

    let ray = box_ray(baked, origin, direction);
    out.corners = vec4u(ray.corner, 0u, 0u, u32(is_opposite));
    out.origin0 = ray.origin;
    out.direction0 = ray.direction;
#if BLENDED
    let second = box_ray(baked_views[card.views.x >> 16u], origin, direction);
    let third = box_ray(baked_views[card.views.y & 0xffffu], origin, direction);
    out.corners.y = second.corner;
    out.corners.z = third.corner;
    out.origin1 = second.origin;
    out.direction1 = second.direction;
    out.origin2 = third.origin;
    out.direction2 = third.direction;
#endif

    // Towards the cameras of the views that are shown.
    var back = axes_of(baked)[2];
#if BLENDED
    back += (axes_of(baked_views[card.views.x >> 16u])[2] - back) * others.x
        + (axes_of(baked_views[card.views.y & 0xffffu])[2] - back) * select(others.y, 0.0, is_opposite);
#endif
#if !PARALLAX
    // This leads to the very point that a texel shows. One beside it may be under the surface, in shadow.
    out.stride = world_vector(pose, back * (dot(direction, back) / dot(back, back)));
#endif
#if MODIFIED
    let lag = pack4x8snorm(vec4f(view_lag(pose, back), 0.0));
    out.modifying = vec3u(receiver_of(card), bitcast<u32>(kind.cut_out), lag);
#endif
    return out;
}

// Magnifying blurs an edge over several pixels. A gain and an offset narrow it again, unless it is a veil's.
fn firming(level: f32, kind: Species) -> vec2f {
#if SUPERSAMPLED
    let steepness = clamp(exp2(-level), 1.0, 4.0);
#else
    let steepness = clamp(exp2(1.5 - 2.0 * level), 1.0, 16.0);
#endif
    let gain = mix(steepness, 1.0, kind.softness);
    return vec2f(gain, kind.edge * (1.0 - gain));
}

// An upright card would cast no shadow under a high sun. To the sun, it leans back until it looks as tall
// as the model is deep. This is how far it moves for each unit of height.
fn ring_lean(pose: Pose, baked: BakedView, kind: Species) -> vec3f {
    let sun = normalize(model_eye(pose).xyz);
    let size = baked.high - baked.low;
    let lean = min(max(size.z / size.y - length(sun.xz), 0.0) / max(abs(sun.y), 1e-3), size.z / size.y);
    return normalize(looking_eye(pose, kind).xyz) * (-lean * sign(sun.y) * f32(kind.is_ring));
}

// Seen from above, the foot of a flat card dips below the model's base, and the ground would cut off the
// near side of anything squat. This much clip-space depth leans the card forward until it clears.
fn lift_from_floor(corner: vec3f, direction: vec3f, pose: Pose, baked: BakedView, kind: Species) -> f32 {
    let sunk = max(kind.floor - baked.low.y * baked.up.y, 0.0);
    let strides = select(0.0, min(sunk / direction.y, 1.0), direction.y > 0.0);
    let distance = view_distance(pose.centre);
    let cleared = view_distance(pose.centre + world_vector(pose, direction * strides));
    let lifted = max(cleared, (distance + view.near) / 2.0);
    let at_foot = (depth_at(lifted) - depth_at(distance)) * select(1.0, distance, view.perspective > 0.0);
    return max(at_foot, 0.0) * (baked.high.y - dot(corner, baked.up)) / (baked.high.y - baked.low.y);
}
