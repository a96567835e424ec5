// The corners of a card: an octagon cut to the silhouette if BLENDED, or else the nearest view's rectangle.

#include "impostors/atlas.wgsl"
#include <CardConstants>

@group(1) @binding(0) var<storage> cards: array<Card>;
@group(1) @binding(1) var<storage> sorted: array<u32>;
#if BLENDED
@group(1) @binding(2) var<storage> outlines: array<vec4f>;
const CORNERS = 8u;
#else
const CORNERS = 4u;
#endif

// WebGPU promises only 16 values of four numbers between the stages, hence the packing.
struct CardPoint {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    // One step along the ray, in the world.
    @location(1) stride: vec3f,
    // The hit id, the seed, the tint and the material's constants.
    @location(2) @interpolate(flat) names: vec4u,
    @location(3) @interpolate(flat) rotation: vec4f,
    @location(4) @interpolate(flat) scale_presence: vec4f,
    // The size of a cell, the mip level before rounding, and the coarsest.
    @location(5) @interpolate(flat) lens: vec4f,
    // The radius, the emission's scale, how much edges are firmed, and the normals' reversal.
    @location(6) @interpolate(flat) traits: vec4f,
    @location(7) @interpolate(flat) corners: vec3u,
    @location(8) @interpolate(flat) weights: vec3f,
    // Each view's ray, which starts on the card.
    @location(9) origin0: vec3f,
    @location(10) direction0: vec3f,
#if BLENDED
    @location(11) origin1: vec3f,
    @location(12) direction1: vec3f,
    @location(13) origin2: vec3f,
    @location(14) direction2: vec3f,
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

    // The corner is found in the nearest view's plane, then slid along its ray to the plane that faces the eye.
    let filter_reach = baked.texel_size * max(exp2(level), 1.0) * 0.6;
    let flat = corner_of(index % CORNERS, baked, nearest, eye, filter_reach, others.x);
    let in_view = baked.right * flat.x + baked.up * flat.y;
    let along = eye.xyz - in_view * eye.w;
    let slide = dot(in_view, eye.xyz) / max(dot(along, eye.xyz), 0.2 * dot(eye.xyz, eye.xyz));
    let origin = trimmed(in_view - along * slide, pose, eye.xyz, card.showing);
    let direction = eye.xyz - origin * eye.w;

    var out: CardPoint;
    out.position = pose.centre + world_vector(pose, origin);
    out.stride = world_vector(pose, direction);
    out.pixel = view.clip_from_world * vec4f(out.position, 1.0);
#if !PARALLAX
    out.pixel.z += lift_from_floor(origin, direction, pose, baked, kind);
#endif
    out.pixel = select(vec4f(0.0, 0.0, 2.0, 1.0), out.pixel, turn < count);
    out.names = vec4u(card.hit_id, seed_of(card), card.tint, kind.material);
    out.rotation = pose.rotation;
    out.scale_presence = vec4f(pose.scale, card.presence);
    out.lens = vec4f(kind.cell_size, level + LEVEL_BIAS, kind.coarsest_level);
    out.traits = vec4f(kind.radius * largest(pose.scale), kind.emission_scale, firmness(level, kind), kind.reversal);
    out.weights = vec3f(1.0 - others.x - others.y, others);

    let ray = box_ray(baked, origin, direction);
    out.corners.x = ray.corner;
    out.origin0 = ray.origin;
    out.direction0 = ray.direction;
#if BLENDED
    let second = box_ray(baked_views[card.views.x >> 16u], origin, direction);
    let third = box_ray(baked_views[card.views.y & 0xffffu], origin, direction);
    out.corners = vec3u(ray.corner, second.corner, third.corner);
    out.origin1 = second.origin;
    out.direction1 = second.direction;
    out.origin2 = third.origin;
    out.direction2 = third.direction;
#endif
    return out;
}

// Magnifying blurs an edge over several pixels. This many times narrows it again, unless the model is a veil.
fn firmness(level: f32, kind: Species) -> f32 {
#if SUPERSAMPLED
    let steepness = clamp(exp2(-level), 1.0, 4.0);
#else
    let steepness = clamp(exp2(1.5 - 2.0 * level), 1.0, 16.0);
#endif
    return mix(steepness, 1.0, kind.softness);
}

// Moves a corner within the card's plane, into the pixels where the card may show.
fn trimmed(corner: vec3f, pose: Pose, normal: vec3f, showing: vec2u) -> vec3f {
#if OCCLUSION
    let low = vec2f(f32(showing.x & 0xffffu), f32(showing.x >> 16u));
    let end = vec2f(f32(showing.y & 0xffffu), f32(showing.y >> 16u));
    let pixel = clamp(pixel_of(pose.centre + world_vector(pose, corner)), low, end);
    let through = position_at(pixel, view_distance(pose.centre));
    let origin = model_vector(pose, through - pose.centre);
    let direction = normalize(model_vector(pose, eye_offset(through)));
    // A ring's card seen from above is too near edge-on for this.
    let faces_eye = dot(normalize(model_eye(pose).xyz), normalize(normal)) > 0.9;
    if any(showing != UNTRIMMED) && faces_eye {
        return origin - direction * dot(origin, normal) / dot(direction, normal);
    }
#endif
    return corner;
}

// Seen from above, the foot of a flat card dips below the model's base, and the ground would cut off the
// near side of anything squat. This much clip-space depth leans the card forward until it clears.
fn lift_from_floor(corner: vec3f, direction: vec3f, pose: Pose, baked: BakedView, kind: Species) -> f32 {
    let sunk = max(kind.floor - baked.low.y * baked.up.y, 0.0);
    let strides = select(0.0, min(sunk / direction.y, 1.0), direction.y > 0.0);
    let distance = view_distance(pose.centre);
    let lifted = max(view_distance(pose.centre + world_vector(pose, direction * strides)), (distance + view.near) / 2.0);
    let at_foot = (depth_at(lifted) - depth_at(distance)) * select(1.0, distance, view.perspective > 0.0);
    return max(at_foot, 0.0) * (baked.high.y - dot(corner, baked.up)) / (baked.high.y - baked.low.y);
}

#if BLENDED
// Where two neighbouring edges meet.
fn corner_of(corner: u32, baked: BakedView, index: u32, eye: vec4f, margin: f32, blend: f32) -> vec2f {
    let seen_from = vec4f(eye.xyz * mat3x3f(baked.right, baked.up, cross(baked.right, baked.up)), eye.w);
    let angle = f32(corner) * 0.78539816;
    let first = vec2f(cos(angle), sin(angle));
    let second = vec2f(first.x - first.y, first.x + first.y) * 0.70710678;
    let to_first = edge_distance(outlines[index * 8u + corner].xyz, first, seen_from, blend) + margin;
    let to_second = edge_distance(outlines[index * 8u + (corner + 1u) % 8u].xyz, second, seen_from, blend) + margin;
    return first * to_first + vec2f(-first.y, first.x) * (to_second * 1.41421356 - to_first);
}

// Projects an edge's two points from the eye onto the view's plane: see `fit_outlines` in framing.py.
fn edge_distance(edge: vec3f, normal: vec2f, eye: vec4f, blend: f32) -> f32 {
#if PARALLAX
    let heights = edge.yz;
    let moved = (edge.x * eye.z - heights * dot(normal, eye.xy)) / max(eye.z - heights * eye.w, vec2f(0.25 * eye.z));
#else
    // A flat view never leaves its own outline; only the others that are blended in can.
    let moved = edge.x - edge.yz * dot(normal, eye.xy) / max(eye.z, 1e-20) * 2.0 * blend;
#endif
    return max(edge.x, max(moved.x, moved.y));
}
#else
fn corner_of(corner: u32, baked: BakedView, index: u32, eye: vec4f, margin: f32, blend: f32) -> vec2f {
    let is_high = vec2<bool>(corner == 1u || corner == 2u, corner >= 2u);
    return select(baked.low.xy - margin / 2.0, baked.high.xy + margin / 2.0, is_high);
}
#endif
