// Walking the chunks of a slice, for the kernels that turn instances into cards: see sweep.py.

#include "gpu/noise.wgsl"
#include "impostors/drawing/baked_views.wgsl"
#include "impostors/drawing/grid.wgsl"
#include "impostors/drawing/pose.wgsl"
#include "render/shading/occlusion.wgsl"
#include <ChunkConstants>
#include <ChunkRef>
#include <Instance>
#include <ResidentConstants>
#include <Run>
#include <Scatter>
#include <ScatterCounters>

@group(1) @binding(0) var<uniform> scatter: Scatter;
@group(1) @binding(1) var<uniform> grid: Grid;
@group(1) @binding(2) var<uniform> run: Run;
@group(1) @binding(3) var<storage> chunk_refs: array<ChunkRef>;
@group(1) @binding(4) var<storage> instances: array<Instance>;
@group(1) @binding(5) var<storage, read_write> cards: array<Card>;
@group(1) @binding(6) var<storage, read_write> counters: array<atomic<u32>>;

// In radians outside the baked elevations. With no second view, the opposite one takes over later.
#if BLENDED
const LEAST_EXCESS = OPPOSITE_FROM;
#else
const LEAST_EXCESS = 3.0 * OPPOSITE_FROM;
#endif
const NEAR_SIDE_FADE = vec2f(0.4, 1.3);

// The slots of a chunk that one thread takes are `first`, and every THREADS_PER_CHUNK after it.
struct Share {
    chunk: ChunkRef,
    first: u32,
    showing: Showing,
}

// A thread with nothing to do, or whose whole chunk is hidden, gets no slots.
fn share_of(thread: u32) -> Share {
    let index = thread / THREADS_PER_CHUNK;
    var chunk = chunk_refs[min(index, run.chunks - 1u)];
    let first = thread % THREADS_PER_CHUNK;
    let showing = unhidden_part(upright_box_footprint(chunk.centre, chunk.half_size));
    let is_hidden = showing.end.x == 0u;
#if !MESHES
    // A chunk may be in several slices, and is counted in the one that has its centre.
    if is_hidden && index < run.chunks && first == 0u && is_in_slice(view_distance(chunk.centre)) {
        atomicAdd(&counters[INSTANCES_OCCLUDED], chunk.count);
    }
#endif
    chunk.kept = select(chunk.kept, 0u, is_hidden || index >= run.chunks);
    return Share(chunk, first, showing);
}

fn unhidden_part(box: Footprint) -> Showing {
    return showing_part(Footprint(box.low, box.high, box.nearest - run.slack, box.farthest));
}

fn is_in_slice(distance: f32) -> bool {
    return distance >= run.start && distance < run.end;
}

// The card for a slot, but for its views. A slot with nothing to draw has no presence.
fn card_in(chunk: ChunkRef, slot: u32) -> Card {
    let instance = instances[chunk.index * CHUNK + slot];
    var card: Card;
    let offset = vec3i(instance.offset[0], instance.offset[1], instance.offset[2]);
    card.centre = chunk.anchor + vec3f(offset - chunk.anchor_steps) * chunk.step_size;
    card.scale = vec3f(instance.scale[0], instance.scale[1], instance.scale[2]);
    card.rotation = instance.rotation;
    card.tint = instance.tint | (scatter.show_cards * 0xff000000u);
    card.hit_id = scatter.first_hit_id + instance.item;
    card.weights = hash(instance.item + hash(scatter.seed)) & 0xffff0000u;
    card.presence = f32(instance.item < scatter.id_limit && is_in_slice(view_distance(card.centre)));
    return card;
}

fn radius_of(card: Card) -> f32 {
    return scatter.radius * largest(card.scale);
}

// Its diameter on screen, in pixels.
fn size_of(card: Card) -> f32 {
    return 2.0 * radius_of(card) * pixels_per_metre(view_distance(card.centre));
}

// `card` with the views that face the eye. `blend` runs from 0, the nearest view alone, to 1.
//
// From far outside the baked elevations, as from below, the nearest view would tear. The one from the opposite
// direction has the very outline that is wanted, so that is shown from behind. The third view is then the
// nearest on the eye's own side, and its weight says how much it may add: see `with_near_side` in card.wgsl.
fn with_views(card: Card, blend: f32) -> Card {
    let eye = model_eye(pose_of(card));
    let direction = normalize(eye.xyz);
    var around = views_around(grid, direction);
#if PARALLAX
    let baked = scatter.first_view + around.views;
    let reliability = vec3f(
        view_reliability(baked_views[baked.x], direction),
        view_reliability(baked_views[baked.y], direction),
        view_reliability(baked_views[baked.z], direction),
    );
    // A ring is always read along the horizon, whatever the direction.
    around.weights *= select(reliability, vec3f(1.0), grid.rows == 1u);
    around = heaviest_first(around);
#endif
    around.weights = sharpened(around.weights, size_of(card)) * blend;
#if FROM_BELOW
    // A near eye sees part of the model from nearer the baked elevations than its centre.
    let excess = angle_outside(grid, direction) - 0.5 * eye.w * scatter.radius / length(eye.xyz);
    if excess > LEAST_EXCESS + angle_outside(grid, -direction) {
        let opposite = views_around(grid, -direction);
        let second = sharpened(opposite.weights, size_of(card)).y * blend;
        let near_side = 1.0 - smoothstep(NEAR_SIDE_FADE.x, NEAR_SIDE_FADE.y, excess);
        around = ViewBlend(vec3u(opposite.views.xy, around.views.x), vec3f(0.0, second, near_side));
    }
#endif
    let views = scatter.first_view + around.views;
    var chosen = card;
    chosen.views = vec2u(pack_pair(views.xy), pack_pair(vec2u(views.z, scatter.species)));
    chosen.weights |= pack4x8unorm(vec4f(around.weights.yz, 0.0, 0.0));
    return chosen;
}

// Drops the views that weigh less than a share of the heaviest. That ghosts less, and spares most cards a
// view or two. Without parallax, or far past the size that it was baked for, little is gained by blending.
fn sharpened(weights: vec3f, size: f32) -> vec3f {
#if PARALLAX
    let least = mix(0.2, 0.75, smoothstep(1.0, 1.6, size / scatter.baked_size));
#else
    let least = 0.75;
#endif
    // A ring's sides are too far apart for anything but a steady blend.
    let kept = max(weights - select(least, 0.0, grid.rows == 1u) * weights.x, vec3f(0.0));
    return kept / (kept.x + kept.y + kept.z);
}

// Where a card may show. A view seen from off its own direction can overhang the box round the model.
fn card_footprint(card: Card) -> Footprint {
    let pose = pose_of(card);
    let inverse = vec4f(-pose.rotation.xyz, pose.rotation.w);
    let half_size = (scatter.half_size + scatter.overhang) * card.scale;
    let reach = half_size * mat2x3f(abs(rotate(inverse, view.right)), abs(rotate(inverse, view.up)));
    let radius = radius_of(card) * OVERHANG;
    return footprint(card.centre, vec3f(min(reach, vec2f(radius)), radius));
}

// From 0 at the slice's near end to 1 at its far one. In perspective, near distances get finer steps.
fn rank_of(distance: f32) -> f32 {
    let knee = max(run.nearest, (run.farthest - run.nearest) / 32.0) + 1e-20;
    let beyond = max(vec2f(distance, run.farthest) - run.nearest, vec2f(0.0));
    let warped = select(beyond, log2(1.0 + beyond / knee), view.perspective > 0.0);
    return saturate(warped.x / max(warped.y, 1e-20));
}
