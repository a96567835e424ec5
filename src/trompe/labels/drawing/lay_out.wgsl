// Lays out the quads of each label in `order`, in the picture or INTO_BITMAPS: see glyph_quads.py.

#include "labels/drawing/label.wgsl"
#include <GlyphCell>
#include <FieldConstants>
#include <GlyphQuad>
#include <Letter>
#include <GlyphConstants>

struct Blocks {
    labels: u32,
    first_quads: array<u32>,
}

@group(2) @binding(0) var<storage> letters: array<Letter>;
@group(2) @binding(1) var<storage> cells: array<GlyphCell>;
@group(2) @binding(2) var<storage> blocks: Blocks;
@group(2) @binding(3) var<storage, read_write> quads: array<GlyphQuad>;
#if INTO_BITMAPS
#include <LabelBitmap>
@group(2) @binding(4) var<storage> bitmaps: array<LabelBitmap>;
#endif

// Under this many pixels to the em, the weight correction shrinks with the glyph, or it would erase strokes.
const MIN_CORRECTED_EM = 11.0;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= blocks.labels {
        return;
    }
    let row = order[thread.x];
    let label = labels[row];
    var shown = screen_label(label);
#if INTO_BITMAPS
    shown = ScreenLabel(bitmaps[row].origin, shown.pixels_from_ems, 0.5, vec4f(1.0), vec4f(0.0, 1.0, 0.0, 1.0));
#endif
    let correction = WEIGHT_CORRECTION / max(length(shown.pixels_from_ems[0]), MIN_CORRECTED_EM);
    let widening = (vec2f(0.0, label.outline) + label.darkness * correction) * TEXELS_PER_EM;
    let step = shown.pixels_from_ems[0] / TEXELS_PER_EM;
    let fill = packed_color(shown.fill);
    let outline = packed_color(shown.outline);
    let first = first_quad(thread.x);
    let outlines = quads_of(row) - label.letters;

    for (var i = 0u; i < label.letters; i++) {
        let letter = letters[label.first_letter + i];
        let along = vec2f(letter.x, letter.y) + cells[letter.cell].bearing / TEXELS_PER_EM;
        let from_origin = snapped(shown.pixels_from_ems * line_start(label, letter)) + shown.pixels_from_ems * along;
        // In steps that add up exactly, so that a bitmap is the same wherever in its atlas it lies.
        let corner = shown.origin + round(from_origin * 256.0) / 256.0;
        var quad = GlyphQuad(corner, step, outline, widening.yx, shown.distance, letter.cell, row, 0u);
#if TRANSLUCENT
        // A quad extends half a pixel past its widened ink, and snapping moves a line by up to as much.
        let overlaps = overlapping_neighbours(label, i, 2.0 * widening + (1.0 + f32(style.snap)) / length(step));
        quad.overlaps = overlaps.y;
#endif
        // If there is no outline, the fill takes its place.
        quads[first + i] = quad;
        quad.color = fill;
        quad.widening = widening.xx;
#if TRANSLUCENT
        // A fill looks only at the fills before it.
        quad.overlaps = overlaps.x & ((1u << NEIGHBOURS) - 1u);
#endif
        quads[first + outlines + i] = quad;
    }
}

// In ems, from the label's origin.
fn line_start(label: Label, letter: Letter) -> vec2f {
    return vec2f((label.width - letter.line_width) * style.align, -letter.line * style.line_spacing);
}

#if TRANSLUCENT
// For each of two distances in texels, a mask of the letters whose ink comes that near to this one's.
// Bit 0 is the letter that is NEIGHBOURS before it.
fn overlapping_neighbours(label: Label, index: u32, distances: vec2f) -> vec2u {
    let own = ink_box(label, index);
    var masks = vec2u(0u);
    for (var other = index - min(index, NEIGHBOURS); other < min(index + NEIGHBOURS + 1u, label.letters); other++) {
        let box = ink_box(label, other);
        let gaps = max(box.xy - own.zw, own.xy - box.zw);
        let is_near = vec2f(max(gaps.x, gaps.y)) < distances;
        masks |= vec2u(is_near) * (u32(other != index) << (other + NEIGHBOURS - index));
    }
    return masks;
}

// The least and greatest corners, in texels.
fn ink_box(label: Label, index: u32) -> vec4f {
    let letter = letters[label.first_letter + index];
    let corner = (line_start(label, letter) + vec2f(letter.x, letter.y)) * TEXELS_PER_EM + cells[letter.cell].bearing;
    return vec4f(corner, corner + cells[letter.cell].ink);
}
#endif

fn first_quad(rank: u32) -> u32 {
    var first = blocks.first_quads[rank / BLOCK];
    for (var earlier = rank - rank % BLOCK; earlier < rank; earlier++) {
        first += quads_of(order[earlier]);
    }
    return first;
}

fn quads_of(row: u32) -> u32 {
    return labels[row].letters * select(1u, 2u, labels[row].outline > 0.0);
}
