// Resamples every picture at each level that a stamp may need, in a row of dies: see stamps.py.

#include "billboards/drawing/dies.wgsl"
#include "gpu/screen.wgsl"

@group(1) @binding(5) var<storage> cells: array<ImageCell>;

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let place = position.xy / f32(DIE_SIDE);
    let cell = cells[u32(place.y)];
    let level = level_of_die(cell, u32(place.x));
    let texel = sheet_color(cell_texel(cell, fract(place), level), level);
    // Square roots spend the 8 bits evenly to the eye.
    return vec4f(sqrt(texel.rgb), texel.a);
}
