// Blends a round of each tile's sprites, near to far, on a patch of 4 x 4 pixels a thread: see blender.py.

#include "render/shading/colors.wgsl"
#include "render/shading/hits.wgsl"
#include <Sprite>
#include <TileConstants>
#include <TileJob>

@group(0) @binding(0) var<uniform> job: TileJob;
@group(0) @binding(1) var<storage> sprites: array<Sprite>;
@group(0) @binding(2) var<storage> lists: array<vec2u>;
@group(0) @binding(3) var<storage> entries: array<u32>;
@group(0) @binding(4) var sprite_cache: texture_2d<f32>;
// Rows of whole tiles, premultiplied, in 16 bits a channel.
@group(0) @binding(5) var<storage, read_write> result: array<vec2u>;
// Rounds after the first are only for these tiles: see bin.wgsl.
@group(0) @binding(6) var<storage> crowded: array<u32>;
#if OPAQUE_TARGET
#include "gpu/depths.wgsl"
@group(0) @binding(7) var depths: Depths;
#endif
#if SOFT
@group(0) @binding(8) var opaque_hits: texture_2d<u32>;
#endif

const ACROSS = vec4f(0.0, 1.0, 2.0, 3.0);
const OPAQUE = 0.999;

// Four pixels side by side. A column of `colors` is one channel of all four.
struct Row {
    colors: mat4x4f,
    depths: vec4f,
    opaque_distances: vec4f,
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    var tile = thread.x / 16u;
    if tile >= select(job.tiles.x * job.tiles.y, crowded[0], job.skipped > 0u) { return; }
    if job.skipped > 0u { tile = crowded[1u + tile]; }
    let start = lists[tile].x + job.skipped;
    let end = min(lists[tile].y, start + ROUND);

    let within = vec2u(thread.x, thread.x / 4u) % 4u;
    let pixel = TILE * vec2u(tile % job.tiles.x, tile / job.tiles.x) + 4u * within;
    let own_bits = (1u << within.x) | (16u << within.y);
    var rows = array(load_row(pixel, 0u), load_row(pixel, 1u), load_row(pixel, 2u), load_row(pixel, 3u));

    // Threads run in step. Each first picks its own out of 32 entries, so none waits through another's sprites.
    var is_open = true;
    for (var first = start; first < end && is_open; first += 32u) {
        var own = 0u;
        for (var entry = 0u; entry < min(end - first, 32u); entry++) {
            own |= u32((entries[first + entry] & own_bits) == own_bits) << entry;
        }
        for (; own > 0u; own &= own - 1u) {
            let sprite = sprites[entries[first + firstTrailingBit(own)] >> 8u];
            let color = unpacked_color(sprite.color);
            let offset = vec2f(pixel) + 0.5 - sprite.origin;
            let at = sprite.steps.xy * offset.x + sprite.steps.zw * offset.y;
            rows[0].colors += added_by(sprite, color, at, rows[0]);
            rows[1].colors += added_by(sprite, color, at + sprite.steps.zw, rows[1]);
            rows[2].colors += added_by(sprite, color, at + 2.0 * sprite.steps.zw, rows[2]);
            rows[3].colors += added_by(sprite, color, at + 3.0 * sprite.steps.zw, rows[3]);
        }
        let upper = min(rows[0].colors[3], rows[1].colors[3]);
        is_open = any(min(upper, min(rows[2].colors[3], rows[3].colors[3])) < vec4f(OPAQUE));
    }
    store_row(pixel, 0u, rows[0]);
    store_row(pixel, 1u, rows[1]);
    store_row(pixel, 2u, rows[2]);
    store_row(pixel, 3u, rows[3]);
}

// `at` is where the row's first pixel falls on the copy.
fn added_by(sprite: Sprite, color: vec4f, at: vec2f, row: Row) -> mat4x4f {
    // Negative values wrap round, so one test covers all four sides of the copy.
    let x = vec4u(vec4i(floor(at.x + ACROSS * sprite.steps.x)));
    let y = vec4u(vec4i(floor(at.y + ACROSS * sprite.steps.y)));
    let is_inside = (x | y) < vec4u(CACHE_SIDE);
    let cache_x = x % CACHE_SIDE + (sprite.cache_corner & 0xffffu);
    let cache_y = y % CACHE_SIDE + (sprite.cache_corner >> 16u);
    let texels = transpose(mat4x4f(
        textureLoad(sprite_cache, vec2u(cache_x.x, cache_y.x), 0), textureLoad(sprite_cache, vec2u(cache_x.y, cache_y.y), 0),
        textureLoad(sprite_cache, vec2u(cache_x.z, cache_y.z), 0), textureLoad(sprite_cache, vec2u(cache_x.w, cache_y.w), 0),
    ));

    var share = select(vec4f(0.0), 1.0 - row.colors[3], is_inside);
#if OPAQUE_TARGET
    share *= step(row.depths, vec4f(sprite.depth));
#endif
#if SOFT
    let softness = max(sprite.softness, 1e-6);
    share *= clamp(row.opaque_distances - sprite.distance + 1e-6, vec4f(0.0), vec4f(softness)) / softness;
#endif
    return mat4x4f(
        texels[0] * texels[0] * color.r * share, texels[1] * texels[1] * color.g * share,
        texels[2] * texels[2] * color.b * share, texels[3] * color.a * share,
    );
}

fn load_row(corner: vec2u, down: u32) -> Row {
    var row: Row;
    if job.resumes > 0u {
        let at = index_of(corner, down);
        row.colors = transpose(mat4x4f(stored(at), stored(at + 1u), stored(at + 2u), stored(at + 3u)));
    }
#if OPAQUE_TARGET
    for (var across = 0u; across < 4u; across++) {
        let pixel = min(corner + vec2u(across, down), textureDimensions(depths) - 1u);
        row.depths[across] = textureLoad(depths, pixel, 0).r;
#if SOFT
        row.opaque_distances[across] = hit_distance(textureLoad(opaque_hits, pixel, 0).xy);
#endif
    }
#endif
    return row;
}

fn store_row(corner: vec2u, down: u32, row: Row) {
    let at = index_of(corner, down);
    let pixels = transpose(row.colors);
    result[at] = packed_color(pixels[0]);
    result[at + 1u] = packed_color(pixels[1]);
    result[at + 2u] = packed_color(pixels[2]);
    result[at + 3u] = packed_color(pixels[3]);
}

fn stored(index: u32) -> vec4f {
    return unpacked_color(result[index]);
}

fn index_of(corner: vec2u, down: u32) -> u32 {
    return (corner.y + down) * job.tiles.x * TILE + corner.x;
}
