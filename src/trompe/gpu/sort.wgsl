// The sort's last step, which puts each slot in its place: see sorting.py.

#include <SortConstants>
#include <SortJob>

@group(0) @binding(0) var<uniform> job: SortJob;
@group(0) @binding(1) var<storage> keys: array<u32>;
@group(0) @binding(2) var<storage> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted: array<u32>;
@group(0) @binding(4) var<storage> index_counts: array<u32>;
@group(0) @binding(5) var<storage, read_write> draws: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let slot = thread.x;
    if slot == 0u { sorted[0] = counts[sum_before(0u).last_level]; }
    if slot < job.draws {
        let total = counts[sum_before(0u).last_level];
        draws[5u * slot] = index_counts[slot];
        draws[5u * slot + 1u] = (total + job.items_per_instance - 1u) / job.items_per_instance;
    }
    if slot >= job.slots { return; }
    let key = keys[slot / GROUP * GROUP_WORDS + slot % GROUP];
    if key == 0u { return; }
    let bin = key - 1u;
    var place = sum_before(bin * job.blocks + slot / BLOCK).sum;
    place += countOneBits(slots_in_bin(slot / GROUP, bin) & ((1u << (slot % GROUP)) - 1u));
    for (var group = slot / BLOCK * (BLOCK / GROUP); group < slot / GROUP; group++) {
        place += countOneBits(slots_in_bin(group, bin));
    }
    sorted[1u + place] = slot;
}

// A bit for each slot of the group.
fn slots_in_bin(group: u32, bin: u32) -> u32 {
    let masks = group * GROUP_WORDS + GROUP;
    return keys[masks + bin % RADIX] & keys[masks + RADIX + bin / RADIX];
}

struct Prefix { sum: u32, last_level: u32 }

// Each level holds a part of the sum. The last has one count, which is the total.
fn sum_before(count_index: u32) -> Prefix {
    var prefix = Prefix(0u, 0u);
    var index = count_index;
    for (var size = job.blocks * job.bins; size > 1u; index /= FAN_OUT) {
        prefix.sum += counts[prefix.last_level + index];
        size = (size + FAN_OUT - 1u) / FAN_OUT;
        prefix.last_level += size * FAN_OUT;
    }
    return prefix;
}
