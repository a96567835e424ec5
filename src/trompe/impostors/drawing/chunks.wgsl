// Walking the chunks of a slice, for the kernels that turn instances into cards: see gpu_scatter.py.

#include "gpu/noise.wgsl"
#include "impostors/drawing/baked_views.wgsl"
#include "impostors/drawing/transform.wgsl"
#include "render/shading/occlusion.wgsl"
#include <ChunkRef>
#include <Run>
#include <Scatter>
#include <ScatterConstants>
#include <ScatterCounters>

@group(1) @binding(0) var<uniform> scatter: Scatter;
@group(1) @binding(1) var<uniform> grid: Grid;
@group(1) @binding(2) var<uniform> run: Run;
@group(1) @binding(3) var<storage> chunk_refs: array<ChunkRef>;
@group(1) @binding(5) var<storage, read_write> cards: array<Card>;
@group(1) @binding(6) var<storage, read_write> counters: array<atomic<u32>>;
#if WIND
@group(1) @binding(7) var<uniform> wind: Wind;
#endif

#if CROWD
#include "impostors/drawing/crowd.wgsl"
#else
#include <Instance>
@group(1) @binding(4) var<storage> instances: array<Instance>;

// The card's place and looks, with the instance's id as its `hit_id`.
fn stored_card(chunk: ChunkRef, slot: u32) -> Card {
    let instance = instances[chunk.index * CHUNK + slot];
    var card: Card;
    let offset = vec3i(instance.offset[0], instance.offset[1], instance.offset[2]);
    card.centre = chunk.anchor + vec3f(offset - chunk.anchor_steps) * chunk.step_size;
    card.scale = vec3f(instance.scale[0], instance.scale[1], instance.scale[2]);
    card.rotation = instance.rotation;
    card.tint = instance.tint;
    card.hit_id = instance.item;
    return card;
}
#endif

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
    var card = stored_card(chunk, slot);
#if WIND
    let root = f32(card.tint >> 24u) / SWAY_STEPS;
    let height = 2.0 * scatter.half_size.y * card.scale.y;
    card.bend = height * wind_lean(wind, card.centre.xz, height, root * root);
#endif
    let item = card.hit_id;
    card.tint = (card.tint & 0xffffffu) | (scatter.show_cards * 0xff000000u);
    card.hit_id += scatter.first_hit_id;
    card.weights = hash(item - chunk.first_item + hash(chunk.object_id)) & 0xffff0000u;
    card.presence = f32(item < scatter.id_limit && is_in_slice(view_distance(card.centre)));
    return card;
}

fn radius_of(card: Card) -> f32 {
    return scatter.radius * largest(card.scale);
}

// Its diameter on screen, in pixels.
fn size_of(card: Card) -> f32 {
    return 2.0 * radius_of(card) * pixels_per_metre(view_distance(card.centre));
}

// `card` with the views that face the eye. `blend` runs from 0, the heaviest view alone, to 1.
fn with_views(card: Card, blend: f32) -> Card {
    let eye = model_eye(transform_of(card));
    let direction = normalize(eye.xyz);
    let is_ring = grid.rows == 1u;
    let oversize = size_of(card) / scatter.baked_size;
#if CROWD
    let first_view = scatter.first_view + u32(card.pose) * crowd.views;
#else
    let first_view = scatter.first_view;
#endif
    var around = views_around(grid, direction, is_ring);
    if PARALLAX && !is_ring {
        let at = first_view + around.views;
        around = favor_reliable(around, baked_views[at.x], baked_views[at.y], baked_views[at.z], direction);
    }
    around.weights = sharpen_weights(around.weights, oversize, PARALLAX, is_ring) * blend;
#if FROM_BELOW
    let opposite = opposite_views(grid, eye, scatter.radius, BLENDED);
    if opposite.is_shown && !is_ring {
        let far = views_around(grid, -direction, false);
        let second = sharpen_weights(far.weights, oversize, PARALLAX, false).y * blend;
        around.views = vec3u(far.views.xy, around.views.x);
        around.weights = vec3f(0.0, second, opposite.near_side_weight);
    }
#endif
    let views = first_view + around.views;
    var chosen = card;
    chosen.views = vec2u(pack_pair(views.xy), pack_pair(vec2u(views.z, scatter.species)));
    chosen.weights |= pack4x8unorm(vec4f(around.weights.yz, 0.0, 0.0));
    return chosen;
}

// Where a card may show. A view seen from off its own direction can overhang the box round the model.
fn card_footprint(card: Card) -> Footprint {
    let transform = transform_of(card);
    let inverse = vec4f(-transform.rotation.xyz, transform.rotation.w);
    let half_size = (scatter.half_size + scatter.overhang) * card.scale;
    let extent = half_size * mat2x3f(abs(rotate(inverse, view.right)), abs(rotate(inverse, view.up)));
    let radius = radius_of(card) * OVERHANG;
    // The foot stays and the top moves, so the box's middle moves by half of that.
    let half_bend = 0.5 * world_bend(card);
    let growth = abs(half_bend * mat3x3f(view.right, view.up, view.back));
    return footprint(card.centre + half_bend, vec3f(min(extent, vec2f(radius)), radius) + growth);
}

// From 0 at the slice's near end to 1 at its far one. In perspective, near distances get finer steps.
fn rank_of(distance: f32) -> f32 {
    let knee = max(run.nearest, (run.farthest - run.nearest) / 32.0) + 1e-20;
    let beyond = max(vec2f(distance, run.farthest) - run.nearest, vec2f(0.0));
    let warped = select(beyond, log2(1.0 + beyond / knee), view.perspective > 0.0);
    return saturate(warped.x / max(warped.y, 1e-20));
}
