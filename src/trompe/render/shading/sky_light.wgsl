// The sky's light where the scene hides some of it: see sky_occlusion.py.

#include "render/shading/sky_layers.wgsl"
#include <SkyLevels>

@group(0) @binding(6) var<uniform> sky_levels: SkyLevels;
@group(0) @binding(7) var sky_volumes: texture_2d_array<f32>;
@group(0) @binding(8) var sky_sampler: sampler;

// The last part of each level, as a share of its end, over which it gives way to the next.
const SKY_HANDOVER = 0.3;
// A lookup steps this many cells out from a wall, which is as far as the filter spreads its other side.
const SKY_STEP_OUT = 1.5;
const SKY_LAST_CELL = 0.5 - 0.5 / f32(SKY_CELLS);
// How bright the surroundings of a place that sees no sky are, beside those of one in the open.
const DEEP_SHADE = 0.2;

fn occluded_sky_light(position: vec3f, normal: vec3f) -> SkyLight {
    let between = sky_level_at(position);
    var level = u32(between);
    var weights = vec2f(1.0 - fract(between), fract(between));
    var open = vec2f(0.0);
    loop {
        open += weights.x * sky_openness(level, position, normal);
        weights = vec2f(weights.y, 0.0);
        level++;
        continuing { break if weights.x == 0.0; }
    }
    // What hides the sky is taken to be like the ground: as bright as it in the open, and darker in shade.
    let surroundings = light.below * mix(DEEP_SHADE, 1.0, open.y);
    return SkyLight(mix(surroundings, light.above, open.x), surroundings);
}

// The level that is used there, plus how far it has given way to the next.
fn sky_level_at(position: vec3f) -> f32 {
    let passed = saturate((length(position) / sky_levels.ends - 1.0) / SKY_HANDOVER + 1.0);
    return dot(passed, vec4f(1.0));
}

// How much of what a thing of that radius hides from itself is too fine for the cells there.
// It is 0 in cells of a metre or less. There, impostors must match the meshes beside them.
fn sky_unresolved(position: vec3f, radius: f32) -> f32 {
    let between = sky_level_at(position);
    let cells_a_metre = vec2f(sky_levels.places[u32(between)].w, sky_levels.places[u32(ceil(between))].w);
    let lost = saturate((1.0 / (radius * cells_a_metre) - 0.15) / 0.25) * saturate(1.0 / cells_a_metre - 1.0);
    return mix(lost.x, lost.y, fract(between));
}

// The share that a surface gets of the sky that it faces, and the share that its surroundings get.
fn sky_openness(level: u32, position: vec3f, normal: vec3f) -> vec2f {
    let place = sky_levels.places[level];
    let at = (position - place.xyz) * place.w;
    let slot = u32(sky_levels.slots[level].x);
    let column = sky_cells_at(at.xz, f32(SKY_LAYERS), slot);
    // Half a layer out, but the ground itself stays on the first.
    let own_layer = layer_at_height((at.y - column.x) / column.y);
    let layer = clamp(own_layer + 0.5 * normal.y * saturate(own_layer), 0.0, f32(SKY_LAYERS) - 1.001);
    let beside = at.xz + normal.xz * SKY_STEP_OUT;
    let below = floor(layer);
    let seen = mix(sky_cells_at(beside, below, slot), sky_cells_at(beside, below + 1.0, slot), layer - below);

    // The weights of an ambient cube. An averaged normal is short, and the rest of it points every way.
    let on_walls = saturate(seen.y + dot(seen.zw, normal.xz));
    let upward = max(normal.y, 0.0) * normal.y + saturate(1.0 - dot(normal, normal)) / 2.0;
    let open = mix(on_walls, seen.x, upward);
    // A treetop is in the open, but what lies below it is not. With no ground, nothing hides the lower sky.
    return vec2f(open, max(min(max(seen.x, open), column.w), column.z));
}

// tile: a layer, as sky_gather.wgsl gives it; or after the last, as sky_columns.wgsl does.
fn sky_cells_at(at: vec2f, tile: f32, slot: u32) -> vec4f {
    let cell = clamp(at / f32(SKY_CELLS), vec2f(-SKY_LAST_CELL), vec2f(SKY_LAST_CELL)) + 0.5;
    let uv = vec2f((cell.x + tile) / f32(SKY_LAYERS + 1), cell.y);
    return textureSampleLevel(sky_volumes, sky_sampler, uv, slot, 0.0);
}
