// One level of the sort's prefix sum: see sorting.py.

#include <SortConstants>
#include <SumLevel>

@group(0) @binding(0) var<uniform> level: SumLevel;
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= level.threads { return; }
    let first = level.start + thread.x * FAN_OUT;
    var total = 0u;
    for (var index = first; index < first + FAN_OUT; index++) {
        let count = counts[index];
        counts[index] = total;
        total += count;
    }
    counts[level.start + level.threads * FAN_OUT + thread.x] = total;
}
