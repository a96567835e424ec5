// Lists the sprites that touch each tile, in their order: see blender.py.
//
// Each thread goes through one block of the sprites twice: to `count` them by tile, and to `place` them.

#include <TileConstants>
#include <TileJob>

@group(0) @binding(0) var<uniform> job: TileJob;
@group(0) @binding(1) var<storage> boxes: array<vec2u>;
// For each block and tile, the number of sprites. After `allocate`, the number in all earlier blocks.
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> entries_used: atomic<u32>;
// Where each tile's entries start and end.
@group(0) @binding(4) var<storage, read_write> lists: array<vec2u>;
// A sprite's index in 24 bits, then 4 for the rows and 4 for the columns of patches that it touches.
@group(0) @binding(5) var<storage, read_write> entries: array<u32>;
// The number of tiles whose list is longer than one round, and then those tiles.
@group(0) @binding(6) var<storage, read_write> crowded: array<atomic<u32>>;

@compute @workgroup_size(64)
fn count(@builtin(global_invocation_id) thread: vec3u) {
    take_block(thread.x, false);
}

@compute @workgroup_size(64)
fn allocate(@builtin(global_invocation_id) thread: vec3u) {
    let tiles = job.tiles.x * job.tiles.y;
    if thread.x >= tiles { return; }
    var total = 0u;
    for (var block = 0u; block < BLOCKS; block++) {
        let count = counts[block * tiles + thread.x];
        counts[block * tiles + thread.x] = total;
        total += count;
    }
    lists[thread.x] = atomicAdd(&entries_used, total) + vec2u(0u, total);
    if total > ROUND {
        atomicStore(&crowded[1u + atomicAdd(&crowded[0], 1u)], thread.x);
    }
}

@compute @workgroup_size(64)
fn place(@builtin(global_invocation_id) thread: vec3u) {
    take_block(thread.x, true);
}

fn take_block(block: u32, is_placing: bool) {
    let block_length = (job.count + BLOCKS - 1u) / BLOCKS;
    let end = min((block + 1u) * block_length, job.count);
    for (var sprite = block * block_length; sprite < end; sprite++) {
        let box = boxes[sprite];
        let patches = ((box.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu)) / 4u;
        let tile = patches.xy / 4u;
        // A bit for each patch from the first tile's corner on, across and down.
        let touched = (vec2u(2u) << (patches.zw - 4u * tile)) - (vec2u(1u) << (patches.xy - 4u * tile));
        let near = select(vec2u(0u), touched & vec2u(15u), box.x <= box.y);
        let far = touched >> vec2u(4u);
        enter(block, sprite, tile, near, is_placing);
        enter(block, sprite, tile + vec2u(1u, 0u), vec2u(far.x, near.y), is_placing);
        enter(block, sprite, tile + vec2u(0u, 1u), vec2u(near.x, far.y), is_placing);
        enter(block, sprite, tile + vec2u(1u, 1u), far, is_placing);
    }
}

fn enter(block: u32, sprite: u32, tile: vec2u, touched: vec2u, is_placing: bool) {
    if all(touched > vec2u(0u)) {
        let index = tile.y * job.tiles.x + tile.x;
        let counter = block * job.tiles.x * job.tiles.y + index;
        let earlier = counts[counter];
        counts[counter] = earlier + 1u;
        if is_placing {
            entries[lists[index].x + earlier] = (sprite << 8u) | (touched.y << 4u) | touched.x;
        }
    }
}
