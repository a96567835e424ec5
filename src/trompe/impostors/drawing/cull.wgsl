// Turns the instances of a slice that may show into cards, and enters them in the sort.
// With MESHES it picks those that are large enough to be meshes instead.

#include "gpu/sort_keys.wgsl"
#include "impostors/drawing/chunks.wgsl"
#if MESHES
#include "impostors/drawing/near_levels.wgsl"
#endif

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let share = share_of(thread.x);
    var drawn = 0u;
    var occluded = 0u;
    for (var slot = share.first; slot < share.chunk.kept; slot += THREADS_PER_CHUNK) {
        var card = card_in(share.chunk, slot);
#if MESHES
        card.presence *= mesh_presence(card);
#else
        card.presence *= 1.0 - mesh_presence(card);
#endif
        if card.presence == 0.0 { continue; }
        card.showing = UNTRIMMED;
#if CULLING
        let box = card_footprint(card);
        if !is_in_view(box) { continue; }
#if CASTER
        if falls_between_texels(box) { continue; }
#endif
#if OCCLUSION
        let showing = unhidden_part(box);
        if showing.end.x == 0u {
            // One in a cross-fade is counted once, as its card.
#if MESHES
            occluded += u32(card.presence == 1.0);
#else
            occluded++;
#endif
            continue;
        }
        let corners = vec2u(pack_pair(showing.low), pack_pair(showing.end));
        card.showing = select(UNTRIMMED, corners, box.nearest > view.near);
#endif
#endif

        var rank = rank_of(view_distance(card.centre));
#if MESHES
        let level = level_at(size_over_switch(card));
        card.views.x = bitcast<u32>(level);
        // Each stage has a whole number of the sort's bins.
        let bins = BINS / (2u * model.levels - 1u);
        rank = (f32(stage_of(level) * bins + min(u32(rank * f32(bins)), bins - 1u)) + 0.5) / f32(BINS);
#else
#if CASTER
        rank = 0.0;
#endif
        // Blending fades in above the size at which it starts, so that it does not arrive with a jump.
        let blend = scatter.blend * saturate((size_of(card) / max(run.blend_size, 1e-6) - 1.0) * 4.0);
        card = with_views(card, blend);
#endif
        cards[share.chunk.first_slot + slot] = card;
        set_key(share.chunk.first_slot + slot, rank);
        drawn++;
    }
    count(drawn, occluded);
}

// In a map of a whole landscape most trees do, and would be sorted and set up for nothing.
fn falls_between_texels(box: Footprint) -> bool {
    // The box has a texel to spare all round. A card's own margin is less than half its size.
    let half_size = 1.5 * ((box.high - box.low) / 2.0 - 1.0);
    return any(abs(fract((box.low + box.high) / 2.0) - 0.5) > half_size);
}

// It goes by distance from the scene's camera, at the origin, so that neither turning nor the sun changes it.
fn size_over_switch(card: Card) -> f32 {
    let distance = select(1.0, max(length(card.centre), 1e-6), scatter.camera_perspective > 0.0);
    return scatter.nearness * radius_of(card) / distance;
}

fn mesh_presence(card: Card) -> f32 {
    let presence = saturate((size_over_switch(card) - 1.0) / (FADE_END - 1.0));
#if CASTER
    // In a coarse cascade, the impostor's shadow is as good.
    return presence * step(scatter.switch_size, size_of(card));
#else
    return presence;
#endif
}

fn count(drawn: u32, occluded: u32) {
#if !CASTER
    if occluded > 0u { atomicAdd(&counters[INSTANCES_OCCLUDED], occluded); }
#if !MESHES
#if BLENDED
    const TRIANGLES_EACH = 6u;
#else
    const TRIANGLES_EACH = 2u;
#endif
    if drawn > 0u {
        atomicAdd(&counters[CARDS], drawn);
        atomicAdd(&counters[TRIANGLES], drawn * TRIANGLES_EACH);
    }
#endif
#endif
}
