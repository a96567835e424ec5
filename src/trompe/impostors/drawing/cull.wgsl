// Turns the instances of a slice that may show into cards, and enters them in the sort.
// With MESHES it picks those that are large enough to be meshes instead.

#include "gpu/sort_keys.wgsl"
#include "impostors/drawing/chunks.wgsl"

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

        // Blending fades in above the size at which it starts, so that it does not arrive with a jump.
        let blend = scatter.blend * saturate((size_of(card) / max(run.blend_size, 1e-6) - 1.0) * 4.0);
        cards[share.chunk.first_slot + slot] = with_views(card, blend);
        set_key(share.chunk.first_slot + slot, rank_of(view_distance(card.centre)));
        drawn++;
    }
    count(drawn, occluded);
}

// It goes by distance from the scene's camera, at the origin, so that neither turning nor the sun changes it.
fn mesh_presence(card: Card) -> f32 {
    let distance = select(1.0, max(length(card.centre), 1e-6), scatter.camera_perspective > 0.0);
    let presence = saturate((scatter.nearness * radius_of(card) / distance - 1.0) / (FADE_END - 1.0));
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
