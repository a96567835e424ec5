// Lays out the quads of each label in `order`, in the picture or else on a sheet of plates: see lettering.py.

#include "labels/drawing/label.wgsl"
#include <GlyphCell>
#include <FieldConstants>
#include <GlyphQuad>
#include <Letter>
#include <LetteringConstants>

struct Blocks {
    labels: u32,
    first_quads: array<u32>,
}

@group(2) @binding(0) var<storage> letters: array<Letter>;
@group(2) @binding(1) var<storage> cells: array<GlyphCell>;
@group(2) @binding(2) var<storage> blocks: Blocks;
@group(2) @binding(3) var<storage, read_write> quads: array<GlyphQuad>;
#if ON_PLATES
#include <LabelPlate>
@group(2) @binding(4) var<storage> plates: array<LabelPlate>;
#endif

// Under this many pixels to the em, a glyph has too little ink to give any up to glare.
const LEAST_EM_FOR_GLARE = 11.0;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= blocks.labels {
        return;
    }
    let row = order[thread.x];
    let label = labels[row];
    var stand = stand_of(label);
#if ON_PLATES
    stand = Stand(plates[row].origin, stand.pixels_from_ems, 0.5, vec4f(1.0), vec4f(0.0, 1.0, 0.0, 1.0));
#endif
    let glare = GLARE / max(length(stand.pixels_from_ems[0]), LEAST_EM_FOR_GLARE);
    let widening = (vec2f(0.0, label.outline) + label.darkness * glare) * TEXELS_PER_EM;
    let step = stand.pixels_from_ems[0] / TEXELS_PER_EM;
    let fill = packed_color(stand.fill);
    let outline = packed_color(stand.outline);
    let first = first_quad(thread.x);
    let outlines = quads_of(row) - label.letters;

    for (var i = 0u; i < label.letters; i++) {
        let letter = letters[label.first_letter + i];
        let line = vec2f((label.width - letter.line_width) * style.align, -letter.line * style.line_spacing);
        let along = vec2f(letter.x, letter.y) + cells[letter.cell].bearing / TEXELS_PER_EM;
        let from_origin = snapped(stand.pixels_from_ems * line) + stand.pixels_from_ems * along;
        // In steps that add up exactly, so that a plate is the same wherever on its sheet it lies.
        let corner = stand.origin + round(from_origin * 256.0) / 256.0;
        var quad = GlyphQuad(corner, step, outline, widening.yx, stand.distance, letter.cell, row);
        // If there is no outline, the fill takes its place.
        quads[first + i] = quad;
        quad.color = fill;
        quad.widening = widening.xx;
        quads[first + outlines + i] = quad;
    }
}

fn first_quad(turn: u32) -> u32 {
    var first = blocks.first_quads[turn / BLOCK];
    for (var earlier = turn - turn % BLOCK; earlier < turn; earlier++) {
        first += quads_of(order[earlier]);
    }
    return first;
}

fn quads_of(row: u32) -> u32 {
    return labels[row].letters * select(1u, 2u, labels[row].outline > 0.0);
}
