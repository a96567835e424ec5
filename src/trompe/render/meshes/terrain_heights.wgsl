// The heights of a terrain's levels: see terrain.py.

#include <TerrainGrid>

@group(1) @binding(30) var<uniform> terrain_grid: TerrainGrid;
@group(1) @binding(31) var<storage> terrain_heights: array<f32>;

fn terrain_cells() -> vec2u {
    return terrain_grid.levels[0].xy;
}

// `level` is a row of `terrain_grid.levels`.
fn terrain_height(level: vec4u, place: vec2u) -> f32 {
    return terrain_heights[level.z + place.y * (level.x + 1u) + place.x];
}

fn true_height(place: vec2u) -> f32 {
    return terrain_height(terrain_grid.levels[0], place);
}
