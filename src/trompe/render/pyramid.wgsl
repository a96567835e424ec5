// Building the depth pyramid: see occlusion.py.

#include "render/shading/hits.wgsl"
#include "render/pyramid_layout.wgsl"

@group(1) @binding(0) var<storage, read_write> pyramid: array<f32>;
@group(1) @binding(4) var<uniform> first_tile: u32;
#if OPAQUE_TARGET
@group(1) @binding(1) var hits: texture_2d<u32>;
#endif
#if SOFT_TARGET
@group(1) @binding(2) var soft_color: texture_2d<f32>;
@group(1) @binding(3) var soft_hits: texture_2d<u32>;
#endif

// What shows through this much cover is lost in rounding.
const SATURATED = 0.998;

@compute @workgroup_size(64)
fn fine(@builtin(global_invocation_id) thread: vec3u) {
    let level = pyramid_level(0u);
    let index = first_tile + thread.x;
    let tile = vec2u(index % level.tiles.x, index / level.tiles.x);
    if tile.y >= level.tiles.y { return; }
    var farthest = 0.0;
    for (var i = 0u; i < TILE * TILE; i++) {
        let pixel = min(tile * TILE + vec2u(i % TILE, i / TILE), vec2u(view.size) - 1u);
        farthest = max(farthest, farthest_in(pixel));
    }
    pyramid[index] = farthest;
}

fn farthest_in(pixel: vec2u) -> f32 {
    var farthest = INFINITELY_FAR;
#if OPAQUE_TARGET
    farthest = 0.0;
    for (var i = 0u; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        let hit = textureLoad(hits, pixel * SAMPLES_A_SIDE + vec2u(i & 1u, i >> 1u), 0);
        farthest = max(farthest, hit_distance(hit.xy));
    }
#endif
#if SOFT_TARGET
    let is_saturated = textureLoad(soft_color, pixel, 0).a >= SATURATED;
    let covered_from = hit_distance(textureLoad(soft_hits, pixel, 0).xy);
    farthest = min(farthest, select(INFINITELY_FAR, covered_from, is_saturated));
#endif
    return farthest;
}

@compute @workgroup_size(64)
fn middle(@builtin(global_invocation_id) thread: vec3u) {
    reduce(thread.x, 1u);
}

@compute @workgroup_size(64)
fn coarse(@builtin(global_invocation_id) thread: vec3u) {
    reduce(thread.x, 2u);
}

fn reduce(index: u32, level_number: u32) {
    let level = pyramid_level(level_number);
    let below = pyramid_level(level_number - 1u);
    let tile = vec2u(index % level.tiles.x, index / level.tiles.x);
    if tile.y >= level.tiles.y { return; }
    var farthest = 0.0;
    for (var i = 0u; i < TILE * TILE; i++) {
        let part = min(tile * TILE + vec2u(i % TILE, i / TILE), below.tiles - 1u);
        farthest = max(farthest, pyramid[tile_index(below, part)]);
    }
    pyramid[level.first + index] = farthest;
}
