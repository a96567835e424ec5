// The vertex stage of a card: its corners, and the rays that its fragments read the atlas along.
//
// A card is an octagon cut to the silhouette if BLENDED, or else the heaviest view's rectangle. Either is
// trimmed to the pixels where it may show.

#include "impostors/drawing/atlas.wgsl"
#include <CardConstants>
#const SOFT_COVERAGE
#const WIND
#if MODIFIED
#include "impostors/drawing/shading.wgsl"
#endif

@group(1) @binding(0) var<storage> cards: array<Card>;
@group(1) @binding(1) var<storage> sorted: array<u32>;
#if BLENDED
@group(1) @binding(2) var<storage> outlines: array<vec4f>;
#endif

const CORNERS = select(4u, 8u, BLENDED);

// WebGPU promises only 16 vectors between the stages, so single numbers are packed. `values_of` names them.
struct CardPoint {
    @builtin(position) @invariant pixel: vec4f,
    // On the card, and one unit of t: in the world, and then as a rise.
    @location(0) position: vec4f,
    @location(1) stride: vec4f,
    @location(2) @interpolate(flat) id_seed_tint_material: vec4u,
    @location(3) @interpolate(flat) rotation: vec4f,
    @location(4) @interpolate(flat) scale_presence: vec4f,
    @location(5) @interpolate(flat) cell_size_levels: vec4f,
    @location(6) @interpolate(flat) radius_emission_statistics: vec4f,
    @location(7) @interpolate(flat) corners_opposite: vec4u,
    @location(8) @interpolate(flat) weights_sharpening: vec4f,
    // Each view's ray, which starts on the card. The two w's are its `bend_shift`.
    @location(9) origin0: vec4f,
    @location(10) direction0: vec4f,
#if BLENDED
    @location(11) origin1: vec4f,
    @location(12) direction1: vec4f,
    @location(13) origin2: vec4f,
    @location(14) direction2: vec4f,
#endif
#if MODIFIED || WIND
    @location(15) @interpolate(flat) receiver_leafiness_lag_bend: vec4u,
#endif
}

// What is the same all over a card.
struct CardValues {
    hit_id: u32, seed: u32, tint: u32, material: u32,
    scale: vec3f, presence: f32,
    cell_size: vec2f, level: f32, coarsest_level: f32,
    radius: f32, emission_scale: f32, softness: f32, reversal: f32,
    // Of each view's cell, from `pack_pair`.
    corners: vec3u, is_opposite: bool, unshaded_share: f32,
    second_weight: f32, third_weight: f32, sharpening: vec2f,
}

fn values_of(in: CardPoint) -> CardValues {
    let a = in.id_seed_tint_material;
    let b = in.cell_size_levels;
    let c = in.radius_emission_statistics;
    let d = unpack2x16unorm(in.corners_opposite.w);
    return CardValues(
        a.x, a.y, a.z, a.w,
        in.scale_presence.xyz, in.scale_presence.w,
        b.xy, b.z, b.w,
        c.x, c.y, c.z, c.w,
        in.corners_opposite.xyz, FROM_BELOW && d.x > 0.0, d.y,
        in.weights_sharpening.x, in.weights_sharpening.y, in.weights_sharpening.zw,
    );
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) bundle: u32) -> CardPoint {
    let order = bundle * CARDS_PER_BUNDLE + index / CORNERS;
    let count = sorted[0];
    // Blending wants the farthest first, and the depth test the nearest.
    let nearer = min(order, count - 1u);
    let card = cards[sorted[select(1u + nearer, count - nearer, SOFT_COVERAGE)]];
    let transform = transform_of(card);
    let kind = species[card.views.y >> 16u];
    let baked = baked_views[card.views.x & 0xffffu];
    let level = ideal_level_of(transform, baked);
    let eye = ray_eye_of(transform, kind);
    let is_opposite = is_behind(baked, eye);
    let weights = unpack4x8unorm(card.weights).xy;

    let bend = model_vector(transform, world_bend(card));
    let plane = CardPlane(transform, baked, eye, bend_across(bend, eye.xyz));
    let corner = card_corner(index % CORNERS, card, plane, filter_margin(baked, level));
    let origin = onto_card(baked, corner, eye);
    let direction = ray_direction(origin, eye);

    var position = transform.centre + world_vector(transform, origin);
    var stride = world_vector(transform, direction);
#if CASTER
    position += world_vector(transform, ring_lean(baked, model_eye(transform)) * (origin.y * f32(kind.is_ring)));
    // A ring knows depth only from the side. That dapples leaves well enough, but would blot a solid.
    stride *= select(1.0, kind.leafiness, kind.is_ring == 1u);
#endif
    var out: CardPoint;
    out.pixel = view.clip_from_world * vec4f(position, 1.0);
#if !PARALLAX
    out.pixel.z += lift_from_floor(origin, direction, transform, baked, kind);
#endif
    out.pixel = select(vec4f(0.0, 0.0, 2.0, 1.0), out.pixel, order < count);

    let radius = kind.radius * largest(transform.scale);
    let sharpening = alpha_sharpening(level, kind.edge, kind.softness, !SOFT_COVERAGE);
    out.id_seed_tint_material = vec4u(card.hit_id, seed_of(card), card.tint, kind.material);
    out.rotation = transform.rotation;
    out.scale_presence = vec4f(transform.scale, card.presence);
    out.cell_size_levels = vec4f(kind.cell_size, biased_level(level, PARALLAX), kind.coarsest_level);
    out.radius_emission_statistics = vec4f(radius, kind.emission_scale, kind.softness, kind.reversal);
    let opposite_unshaded = pack2x16unorm(vec2f(f32(is_opposite), kind.unshaded_share));
    out.corners_opposite = vec4u(pack_pair(vec2u(baked.corner)), 0u, 0u, opposite_unshaded);
    out.weights_sharpening = vec4f(weights, sharpening);

    let across = bend_across(bend, direction);
    let ray = ray_varyings(baked, origin, direction, across);
    out.origin0 = ray[0];
    out.direction0 = ray[1];
    // Towards the cameras of the views that are shown.
    var back = view_axes(baked)[2];
#if BLENDED
    let second = baked_views[card.views.x >> 16u];
    let third = baked_views[card.views.y & 0xffffu];
    let second_ray = ray_varyings(second, origin, direction, across);
    let third_ray = ray_varyings(third, origin, direction, across);
    out.corners_opposite.y = pack_pair(vec2u(second.corner));
    out.corners_opposite.z = pack_pair(vec2u(third.corner));
    out.origin1 = second_ray[0];
    out.direction1 = second_ray[1];
    out.origin2 = third_ray[0];
    out.direction2 = third_ray[1];
    back += (view_axes(second)[2] - back) * weights.x
        + (view_axes(third)[2] - back) * select(weights.y, 0.0, is_opposite);
#endif
#if !PARALLAX
    stride = world_vector(transform, flat_stride(direction, back));
#endif
    let rises = vec2f(rise_at(origin.y, kind.floor), rise_at(origin.y + direction.y, kind.floor));
    out.position = vec4f(position, rises.x);
    out.stride = vec4f(stride, rises.y - rises.x);
#if MODIFIED
    let lag = pack4x8snorm(vec4f(view_lag(transform, back), 0.0));
    out.receiver_leafiness_lag_bend = vec4u(receiver_of(card), bitcast<u32>(kind.cut_out_share), lag, 0u);
#endif
#if WIND
    out.receiver_leafiness_lag_bend.w = pack2x16float(card.bend / radius);
#endif
    return out;
}

fn ray_varyings(baked: BakedView, origin: vec3f, direction: vec3f, across: vec3f) -> mat2x4f {
    let ray = box_ray(baked, origin, direction);
    let shift = select(vec2f(0.0), bend_shift(baked, across), WIND);
    return mat2x4f(vec4f(ray.origin, shift.x), vec4f(ray.direction, shift.y));
}

// Seen from above, the foot of a flat card dips below the model's base, and the ground would cut off the
// near side of anything squat. This much clip-space depth leans the card forward until it clears.
fn lift_from_floor(corner: vec3f, direction: vec3f, transform: Transform, baked: BakedView, kind: Species) -> f32 {
    let sunk = max(kind.floor - baked.low.y * baked.up.y, 0.0);
    let t = select(0.0, min(sunk / direction.y, 1.0), direction.y > 0.0);
    let distance = view_distance(transform.centre);
    let cleared = view_distance(transform.centre + world_vector(transform, direction * t));
    let lifted = max(cleared, (distance + view.near) / 2.0);
    let at_foot = (depth_at(lifted) - depth_at(distance)) * select(1.0, distance, view.perspective > 0.0);
    return max(at_foot, 0.0) * (baked.high.y - dot(corner, baked.up)) / (baked.high.y - baked.low.y);
}

struct CardPlane {
    transform: Transform,
    baked: BakedView,
    // From `ray_eye`.
    eye: vec4f,
    // From `bend_across`.
    across: vec3f,
}

// How far the wind moves out the edge with that normal.
fn wind_margin(plane: CardPlane, normal: vec2f) -> f32 {
    return select(0.0, bend_margin(plane.baked, plane.across, normal), WIND);
}

// In the heaviest view's plane.
struct Rectangle {
    low: vec2f,
    high: vec2f,
}

#if BLENDED
fn card_corner(corner: u32, card: Card, plane: CardPlane, margin: f32) -> vec2f {
    let eye = eye_in_view(plane.baked, plane.eye, is_behind(plane.baked, plane.eye));
    let straight = edge_distances(card, plane, 0u, eye) + margin;
    let diagonal = edge_distances(card, plane, 1u, eye) + margin;
    let box = trimmed(Rectangle(-straight.zw, straight.xy), plane, card.showing);

    // Pull in any straight edge that the others keep from touching the card, or the octagon would fold.
    let sides = vec4f(box.high, -box.low);
    let sums = diagonal * sqrt(2.0);
    let tight = min(min(sides, (sums + sums.wxyz) / 2.0), min(sums + sides.wxyz, sums.wxyz + sides.yzwx));
    let bounds = vec4f(max(tight.xy, -tight.zw), tight.zw);
    let met = outline_corner(corner, bounds[(corner + 1u) / 2u % 4u], diagonal[corner / 2u]);
    return clamp(met, -bounds.zw, bounds.xy);
}

// Every other edge of the outline, anticlockwise from `first`.
fn edge_distances(card: Card, plane: CardPlane, first: u32, eye: vec4f) -> vec4f {
    return vec4f(
        edge_distance(card, plane, first, eye), edge_distance(card, plane, first + 2u, eye),
        edge_distance(card, plane, first + 4u, eye), edge_distance(card, plane, first + 6u, eye),
    );
}

fn edge_distance(card: Card, plane: CardPlane, edge: u32, eye: vec4f) -> f32 {
    let stored = outlines[(card.views.x & 0xffffu) * 8u + edge].xyz;
    let angle = f32(edge) * radians(45.0);
    return outline_distance(stored, edge, eye, unpack4x8unorm(card.weights).x, PARALLAX)
        + wind_margin(plane, vec2f(cos(angle), sin(angle)));
}
#else
fn card_corner(corner: u32, card: Card, plane: CardPlane, margin: f32) -> vec2f {
    let below = vec2f(wind_margin(plane, vec2f(-1.0, 0.0)), wind_margin(plane, vec2f(0.0, -1.0)));
    let above = vec2f(wind_margin(plane, vec2f(1.0, 0.0)), wind_margin(plane, vec2f(0.0, 1.0)));
    let whole = Rectangle(plane.baked.low.xy - below - margin / 2.0, plane.baked.high.xy + above + margin / 2.0);
    let bounds = trimmed(whole, plane, card.showing);
    return select(bounds.low, bounds.high, vec2<bool>(corner == 1u || corner == 2u, corner >= 2u));
}
#endif

// The part of a rectangle that falls in the pixels where the card may show.
fn trimmed(whole: Rectangle, plane: CardPlane, showing: vec2u) -> Rectangle {
#if OCCLUSION
    let low = vec2f(unpack_pair(showing.x));
    let end = vec2f(unpack_pair(showing.y));
    let a = under_pixel(plane, low);
    let b = under_pixel(plane, end);
    let c = under_pixel(plane, vec2f(low.x, end.y));
    let d = under_pixel(plane, vec2f(end.x, low.y));
    // Where a ray nearly misses the card, as it may a ring's from above, the card is left whole.
    if any(showing != UNTRIMMED) && min(min(a.z, b.z), min(c.z, d.z)) > 0.5 {
        let least = min(min(a.xy, b.xy), min(c.xy, d.xy));
        let most = max(max(a.xy, b.xy), max(c.xy, d.xy));
        return Rectangle(clamp(least, whole.low, whole.high), clamp(most, whole.low, whole.high));
    }
#endif
    return whole;
}

// The point of the view's plane that is drawn at a pixel, then the cosine at which its ray meets the card.
fn under_pixel(plane: CardPlane, pixel: vec2f) -> vec3f {
    let through = position_at(pixel, view_distance(plane.transform.centre));
    let origin = model_vector(plane.transform, through - plane.transform.centre);
    let direction = normalize(model_vector(plane.transform, eye_offset(through)));
    let normal = normalize(plane.eye.xyz);
    let on_card = origin - direction * (dot(origin, normal) / dot(direction, normal));

    let axes = view_axes(plane.baked);
    let along = ray_direction(on_card, plane.eye);
    let in_view = on_card - along * (dot(on_card, axes[2]) / dot(along, axes[2]));
    return vec3f((in_view * axes).xy, dot(direction, normal));
}
