// Where each level of the depth pyramid lies in its buffer: see occlusion.py.

#include "render/shading/view.wgsl"
#include <PyramidConstants>

struct PyramidLevel {
    first: u32,
    tiles: vec2u,
    // The base-2 logarithm of a tile's side in pixels.
    shift: u32,
}

fn pyramid_level(level: u32) -> PyramidLevel {
    var found = PyramidLevel(0u, (vec2u(view.size) + TILE - 1u) / TILE, firstTrailingBit(TILE));
    for (var below = 0u; below < level; below++) {
        let first = found.first + found.tiles.x * found.tiles.y;
        found = PyramidLevel(first, (found.tiles + TILE - 1u) / TILE, found.shift + firstTrailingBit(TILE));
    }
    return found;
}

fn tile_index(level: PyramidLevel, tile: vec2u) -> u32 {
    return level.first + tile.y * level.tiles.x + tile.x;
}
