// Rasterizes the tiniest instances: see splat_layout.wgsl.

#include "impostors/drawing/chunks.wgsl"
#include "impostors/drawing/splat_layout.wgsl"

@group(3) @binding(0) var<storage, read_write> splats: array<atomic<u32>>;
@group(3) @binding(1) var unfiltered: sampler;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let share = share_of(thread.x);
    var drawn = 0u;
    for (var slot = share.first; slot < share.chunk.kept; slot += THREADS_PER_CHUNK) {
        var card = card_in(share.chunk, slot);
        let distance = view_distance(card.centre);
        if card.presence == 0.0 || distance < view.near || distance > view.far { continue; }
        card = with_views(card, 0.0);
        card.presence = f32(CHUNK) / f32(share.chunk.kept);
        let nearness = 1u + u32((1.0 - rank_of(distance)) * NEARNESS_STEPS);
        if rasterize(card, (nearness << SLOT_BITS) | (share.chunk.first_slot + slot), share.showing) {
            cards[share.chunk.first_slot + slot] = card;
        }
        drawn++;
    }
    if drawn > 0u { atomicAdd(&counters[SPLATS], drawn); }
}

// Of the nearest texel alone, since dithering blurs it anyway.
fn nearest_coverage(ray: BoxRay, mip: MipSelection) -> f32 {
    let coverage = textureSampleLevel(albedo_atlas, unfiltered, atlas_uv(ray, 0.0, mip), mip.level).a;
    return coverage * f32(all(abs(ray.origin.xy - 0.5) <= vec2f(0.5)));
}

// Returns whether the card was the nearest so far in any sample.
fn rasterize(card: Card, claim: u32, showing: Showing) -> bool {
    let splat = splat_of(card);
    let middle = (splat.baked.low.xy + splat.baked.high.xy) / 2.0;
    let half_size = (splat.baked.high.xy - splat.baked.low.xy) / 2.0;
    let centre = splat.centre + splat.right * middle.x + splat.up * middle.y;
    let extent = abs(splat.right) * half_size.x + abs(splat.up) * half_size.y;
    let corner = nearest_sample(centre - extent);
    let first = max(corner, showing.low * SAMPLES_A_SIDE);
    let end = min(nearest_sample(centre + extent), showing.end * SAMPLES_A_SIDE);

    var shows = false;
    var sample = select(end, first, first.x < end.x);
    while sample.y < end.y {
        let ray = splat_ray(splat, sample_position(sample));
        if nearest_coverage(ray, splat.mip) > dither(vec2f(sample - corner), seed_of(card)) {
            shows |= atomicMax(&splats[splat_index(sample)], claim) < claim;
        }
        sample = select(sample + vec2u(1u, 0u), vec2u(first.x, sample.y + 1u), sample.x + 1u == end.x);
    }
    return shows;
}

fn nearest_sample(pixel: vec2f) -> vec2u {
    return vec2u(round(clamp(pixel, vec2f(0.0), view.size) * f32(SAMPLES_A_SIDE)));
}
