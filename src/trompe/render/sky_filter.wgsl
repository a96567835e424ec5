// Smooths each layer of the gathered cells. After the last come the columns, with the light on their ground.
//
// A cell that sees no sky at all is most likely buried in a solid. It is left out, or it would darken the
// surfaces round it.

#include "gpu/screen.wgsl"
#include <SkyConstants>

@group(0) @binding(0) var gathered: texture_2d<f32>;
@group(0) @binding(1) var columns: texture_2d<f32>;

// What a buried cell counts for, and the cell above, beside a neighbour's 1 to 4.
const BURIED = 0.01;
const ABOVE = 0.2;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let side = i32(SKY_CELLS);
    let cell = vec2i(pixel.xy) % side;
    let layer = i32(pixel.x) / side;
    let last = i32(SKY_LAYERS) - 1;
    var sum = textureLoad(gathered, cell + vec2i(min(layer + 1, last) * side, 0), 0) * ABOVE;
    var weights = select(BURIED, ABOVE, sum.x > 0.0);
    for (var z = -1; z <= 1; z++) {
        for (var x = -1; x <= 1; x++) {
            let beside = clamp(cell + vec2i(x, z), vec2i(0), vec2i(side - 1));
            let value = textureLoad(gathered, beside + vec2i(min(layer, last) * side, 0), 0);
            let weight = select(BURIED, f32((2 - abs(x)) * (2 - abs(z))), value.x > 0.0);
            sum += value * weight;
            weights += weight;
        }
    }
    if layer > last { return vec4f(textureLoad(columns, cell, 0).xyz, light_on_ground(cell)); }
    return sum / weights;
}

// How much of the sky the ground round a column gets, and so can give back.
fn light_on_ground(cell: vec2i) -> f32 {
    var sum = vec2f(0.0);
    for (var z = -2; z <= 2; z++) {
        for (var x = -2; x <= 2; x++) {
            let beside = clamp(cell + 2 * vec2i(x, z), vec2i(0), vec2i(i32(SKY_CELLS) - 1));
            let value = textureLoad(gathered, beside, 0).x;
            sum += vec2f(value, select(BURIED, 1.0, value > 0.0));
        }
    }
    return sum.x / sum.y;
}
