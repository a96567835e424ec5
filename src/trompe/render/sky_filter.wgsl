// Smooths each layer of the gathered cells, and puts the columns after the last layer.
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
    return select(sum / weights, textureLoad(columns, cell, 0), layer > last);
}
