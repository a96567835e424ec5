// Entering slots in a sort: see sorting.py.

#include <SortConstants>

@group(3) @binding(0) var<storage, read_write> keys: array<atomic<u32>>;
@group(3) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(3) @binding(2) var<uniform> sort_blocks: u32;

// `rank` runs from 0 to 1. A slot that is given none is left out.
fn set_key(slot: u32, rank: f32) {
    let bin = min(u32(saturate(rank) * f32(BINS)), BINS - 1u);
    let group = slot / GROUP * GROUP_WORDS;
    let bit = 1u << (slot % GROUP);
    atomicStore(&keys[group + slot % GROUP], bin + 1u);
    atomicOr(&keys[group + GROUP + bin % RADIX], bit);
    atomicOr(&keys[group + GROUP + RADIX + bin / RADIX], bit);
    atomicAdd(&counts[bin * sort_blocks + slot / BLOCK], 1u);
}
