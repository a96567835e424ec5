// Entering slots in a sort: see sorting.py.

#include <SortConstants>

@group(3) @binding(0) var<storage, read_write> keys: array<u32>;
@group(3) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;

// `rank` runs from 0 to 1. A slot that is given none is left out.
fn set_key(slot: u32, rank: f32) {
    let bin = min(u32(saturate(rank) * f32(BINS)), BINS - 1u);
    keys[slot] = bin + 1u;
    atomicAdd(&counts[slot / BLOCK * BINS + bin], 1u);
}
