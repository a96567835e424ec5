// The sprite cache has a row for each picture, with copies of it from different mip levels: see blender.py.
// With FILL_CACHE, this shader draws the cache.

#include "billboards/drawing/atlas.wgsl"
#include <TileConstants>

// The level that a quad would read, in steps from one copy to the next.
fn steps_to_read(level: f32) -> f32 {
    return round(COPIES_PER_LEVEL * level_to_read(level));
}

// The step that a sprite as large as a tile reads.
fn first_copy(cell: ImageCell) -> f32 {
    let step = 1.0 / f32(TILE);
    return steps_to_read(cell_level(cell, vec2f(step, 0.0), vec2f(0.0, step), ATLAS_BIAS));
}

fn copy_for(cell: ImageCell, level: f32) -> u32 {
    return min(u32(max(steps_to_read(level) - first_copy(cell), 0.0)), COPIES_PER_PICTURE - 1u);
}

fn level_of_copy(cell: ImageCell, copy: u32) -> f32 {
    return min((first_copy(cell) + f32(copy)) / COPIES_PER_LEVEL, cell.last_level);
}

#if FILL_CACHE
#include "gpu/screen.wgsl"

@group(1) @binding(5) var<storage> cells: array<ImageCell>;

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let place = position.xy / f32(CACHE_SIDE);
    let cell = cells[u32(place.y)];
    let level = level_of_copy(cell, u32(place.x));
    let texel = atlas_color(cell_texel(cell, fract(place), level), level);
    // Storing square roots keeps dark colours precise in 8 bits.
    return vec4f(sqrt(texel.rgb), texel.a);
}
#endif
