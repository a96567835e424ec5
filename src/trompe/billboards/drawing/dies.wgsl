// Which mip level each of a picture's dies is cut from: see stamps.py.

#include "billboards/drawing/sheet.wgsl"
#include <StampConstants>

// In halves of a level. It is what a stamp as large as a tile needs.
fn first_die(cell: ImageCell) -> f32 {
    let step = 1.0 / f32(STAMP_TILE);
    return floor(2.0 * cell_level(cell, vec2f(step, 0.0), vec2f(0.0, step), MIP_BIAS));
}

fn die_for(cell: ImageCell, level: f32) -> u32 {
    return min(u32(max(ceil(2.0 * level - 0.501) - first_die(cell), 0.0)), DIES_PER_PICTURE - 1u);
}

fn level_of_die(cell: ImageCell, die: u32) -> f32 {
    return min((first_die(cell) + f32(die)) / 2.0, cell.last_level);
}
