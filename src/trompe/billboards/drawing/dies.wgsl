// Which mip level each of a picture's dies is cut from: see stamps.py.

#include "billboards/drawing/sheet.wgsl"
#include <StampConstants>

// The level that a quad would read, in steps from one die to the next.
fn steps_to_read(level: f32) -> f32 {
    return round(DIES_PER_LEVEL * level_to_read(level));
}

// What a stamp as large as a tile needs.
fn first_die(cell: ImageCell) -> f32 {
    let step = 1.0 / f32(STAMP_TILE);
    return steps_to_read(cell_level(cell, vec2f(step, 0.0), vec2f(0.0, step), SHEET_BIAS));
}

fn die_for(cell: ImageCell, level: f32) -> u32 {
    return min(u32(max(steps_to_read(level) - first_die(cell), 0.0)), DIES_PER_PICTURE - 1u);
}

fn level_of_die(cell: ImageCell, die: u32) -> f32 {
    return min((first_die(cell) + f32(die)) / DIES_PER_LEVEL, cell.last_level);
}
