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
    // The card's slot, hit id, seed and tint.
    @location(2) @interpolate(flat) names: vec4u,
    @location(3) @interpolate(flat) rotation: vec4f,
    @location(4) @interpolate(flat) scale_presence: vec4f,
    // The size of a cell, the ideal mip level and the coarsest.
    @location(5) @interpolate(flat) lens: vec4f,
    // Each view's corner, then the material's constants.
    @location(6) @interpolate(flat) corners_material: vec4u,
    // The radius, the centre's view distance, the emission's scale and the softness.
    @location(7) @interpolate(flat) traits: vec4f,
    // Each view's ray. After the origin comes the depth of the model's middle, after the direction the weight.
    @location(8) origin0: vec4f,
    @location(9) direction0: vec4f,
#if BLENDED
    @location(10) origin1: vec4f,
    @location(11) direction1: vec4f,
    @location(12) origin2: vec4f,
    @location(13) direction2: vec4f,
#endif
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) bundle: u32) -> CardPoint {
    let turn = bundle * CARDS_PER_BUNDLE + index / CORNERS;
    let count = sorted[0];
#if SUPERSAMPLED
    // Blending wants the farthest first, and the depth test the nearest.
    let slot = sorted[count - min(turn, count - 1u)];
#else
    let slot = sorted[1u + min(turn, count - 1u)];
#endif
    let card = cards[slot];
    let pose = pose_of(card);
    let kind = species[card.views.y >> 16u];
    let nearest = card.views.x & 0xffffu;
    let baked = baked_views[nearest];
    let level = ideal_level(pose, baked);
    let eye = looking_eye(pose, kind);

    // The corner is found in the nearest view's plane, then slid along its ray to the plane that faces the eye.
    let filter_reach = baked.texel_size * max(exp2(level), 1.0) * 0.75;
    let flat = corner_of(index % CORNERS, baked, nearest, eye, filter_reach);
    let in_view = baked.right * flat.x + baked.up * flat.y;
    let along = eye.xyz - in_view * eye.w;
    let origin = in_view - along * dot(in_view, eye.xyz) / max(dot(along, eye.xyz), 0.2 * dot(eye.xyz, eye.xyz));
    let direction = eye.xyz - origin * eye.w;

    var out: CardPoint;
    out.position = pose.centre + world_vector(pose, origin);
    out.stride = world_vector(pose, direction);
    out.pixel = clip_position(out.position, out.stride, (kind.floor - origin.y) / max(direction.y, 1e-20), direction.y);
    out.pixel = select(vec4f(0.0, 0.0, 2.0, 1.0), out.pixel, turn < count);
    out.names = vec4u(slot, card.hit_id, card.seed, card.tint);
    out.rotation = pose.rotation;
    out.scale_presence = vec4f(pose.scale, card.presence);
    out.lens = vec4f(kind.cell_size, level, kind.coarsest_level);
    out.corners_material = vec4u(baked.corner, 0u, 0u, kind.material);
    out.traits = vec4f(kind.radius * largest(pose.scale), view_distance(pose.centre), kind.emission_scale, kind.softness);

    let weights = unpack2x16unorm(card.weights);
    let ray = box_ray(baked, origin, direction);
    out.origin0 = vec4f(ray.origin, middle_depth(baked));
    out.direction0 = vec4f(ray.direction, 1.0 - weights.x - weights.y);
#if BLENDED
    let second = baked_views[card.views.x >> 16u];
    let second_ray = box_ray(second, origin, direction);
    out.origin1 = vec4f(second_ray.origin, middle_depth(second));
    out.direction1 = vec4f(second_ray.direction, weights.x);
    let third = baked_views[card.views.y & 0xffffu];
    let third_ray = box_ray(third, origin, direction);
    out.origin2 = vec4f(third_ray.origin, middle_depth(third));
    out.direction2 = vec4f(third_ray.direction, weights.y);
    out.corners_material = vec4u(baked.corner, second.corner, third.corner, kind.material);
#endif
    return out;
}

// A corner below the model's base takes the depth at which its ray rises above it, `to_floor` strides away.
// Otherwise the ground would cut off the near side of anything squat.
fn clip_position(position: vec3f, stride: vec3f, to_floor: f32, rise: f32) -> vec4f {
    var clip = view.clip_from_world * vec4f(position, 1.0);
#if !PARALLAX
    if to_floor > 0.0 && rise > 0.0 {
        let limit = select(to_floor, min(to_floor, 0.5), view.perspective > 0.0);
        clip.z = max(clip.z, depth_at(view_distance(position + stride * limit)) * clip.w);
    }
#endif
    return clip;
}

#if BLENDED
// Where two neighbouring edges meet.
fn corner_of(corner: u32, baked: BakedView, index: u32, eye: vec4f, margin: f32) -> vec2f {
    let seen_from = vec4f(eye.xyz * mat3x3f(baked.right, baked.up, cross(baked.right, baked.up)), eye.w);
    let angle = f32(corner) * 0.78539816;
    let first = vec2f(cos(angle), sin(angle));
    let second = vec2f(first.x - first.y, first.x + first.y) * 0.70710678;
    let to_first = edge_distance(outlines[index * 8u + corner].xyz, first, seen_from) + margin;
    let to_second = edge_distance(outlines[index * 8u + (corner + 1u) % 8u].xyz, second, seen_from) + margin;
    return first * to_first + vec2f(-first.y, first.x) * (to_second * 1.41421356 - to_first);
}

// Projects an edge's two points from the eye onto the view's plane: see `fit_outlines` in framing.py.
fn edge_distance(edge: vec3f, normal: vec2f, eye: vec4f) -> f32 {
#if PARALLAX
    let heights = edge.yz;
    let moved = (edge.x * eye.z - heights * dot(normal, eye.xy)) / max(eye.z - heights * eye.w, vec2f(0.25 * eye.z));
#else
    // Flat views do not loom in perspective.
    let moved = edge.x - edge.yz * dot(normal, eye.xy) / max(eye.z, 1e-20);
#endif
    return max(edge.x, max(moved.x, moved.y));
}
#else
fn corner_of(corner: u32, baked: BakedView, index: u32, eye: vec4f, margin: f32) -> vec2f {
    let is_high = vec2<bool>(corner == 1u || corner == 2u, corner >= 2u);
    return select(baked.low.xy - margin / 2.0, baked.high.xy + margin / 2.0, is_high);
}
#endif
