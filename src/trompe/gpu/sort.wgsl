// The steps of the counting sort: see sorting.py.

#include <SortConstants>
#include <SortJob>

@group(0) @binding(0) var<uniform> job: SortJob;
@group(0) @binding(1) var<storage> keys: array<u32>;
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> bin_starts: array<u32>;
@group(0) @binding(4) var<storage, read_write> sorted: array<u32>;
@group(0) @binding(5) var<storage> index_counts: array<u32>;
@group(0) @binding(6) var<storage, read_write> draws: array<u32>;

// Each block's count of a bin becomes the number in that bin from earlier blocks.
@compute @workgroup_size(64)
fn scan_blocks(@builtin(global_invocation_id) thread: vec3u) {
    var total = 0u;
    for (var block = 0u; block * BLOCK < job.slots; block++) {
        let count = counts[block * BINS + thread.x];
        counts[block * BINS + thread.x] = total;
        total += count;
    }
    bin_starts[thread.x] = total;
}

@compute @workgroup_size(1)
fn scan_bins() {
    var total = 0u;
    for (var bin = 0u; bin < BINS; bin++) {
        let count = bin_starts[bin];
        bin_starts[bin] = total;
        total += count;
    }
    sorted[0] = total;
    for (var draw = 0u; draw < job.draws; draw++) {
        draws[5u * draw] = index_counts[draw];
        draws[5u * draw + 1u] = (total + job.items_per_instance - 1u) / job.items_per_instance;
    }
}

@compute @workgroup_size(64)
fn place(@builtin(global_invocation_id) thread: vec3u) {
    for (var slot = thread.x * BLOCK; slot < min((thread.x + 1u) * BLOCK, job.slots); slot++) {
        let key = keys[slot];
        if key > 0u {
            let earlier = counts[thread.x * BINS + key - 1u];
            counts[thread.x * BINS + key - 1u] = earlier + 1u;
            sorted[1u + bin_starts[key - 1u] + earlier] = slot;
        }
    }
}
