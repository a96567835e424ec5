// Lays out the quads of each label that is drawn, in pixels: see lettering.py.

#include "billboards/quad.wgsl"
#if FOG
#include "render/lighting.wgsl"
#endif
#include <Cell>
#include <FieldConstants>
#include <GlyphQuad>
#include <Label>
#include <LabelStyle>
#include <Letter>
#include <LetteringConstants>

@group(1) @binding(0) var<uniform> style: LabelStyle;
@group(1) @binding(1) var<storage> labels: array<Label>;
@group(1) @binding(2) var<storage> letters: array<Letter>;
@group(1) @binding(3) var<storage> cells: array<Cell>;
@group(1) @binding(4) var<storage> order: array<u32>;
@group(1) @binding(5) var<storage> block_starts: array<u32>;
@group(1) @binding(6) var<storage, read_write> quads: array<GlyphQuad>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= style.count {
        return;
    }
    let label = labels[order[thread.x]];
    let centre = (label.coarse - style.eye_coarse) + (label.fine - style.eye_fine);
    let distance = view_distance(centre);
    let pixels_per_unit = select(1.0, pixels_per_metre(distance), bool(style.in_metres));
    let anchor = pixel_of(centre) + label.offset * vec2f(1.0, -1.0) * pixels_per_unit;
    let em = label.size * pixels_per_unit;
    let pixels_from_ems = mat2x2f(label.turn.x, -label.turn.y, -label.turn.y, -label.turn.x) * em;

    let box = vec2f(label.width, ASCENT + DESCENT + (label.lines - 1.0) * style.line_spacing);
    let first_baseline = vec2f(0.0, box.y - ASCENT) - label.pivot * box;
    let color = shown(label.color, distance);
    let outline_color = shown(label.outline_color, distance);
    let step = pixels_from_ems[0] / TEXELS_PER_EM;
    let drawn_at = max(distance - style.depth_bias, view.near);

    let first_outline = first_quad(thread.x);
    let first_fill = first_outline + select(0u, label.letters, label.outline > 0.0);
    for (var i = 0u; i < label.letters; i++) {
        let letter = letters[label.first_letter + i];
        let baseline = vec2f((label.width - letter.line_width) * style.align, -letter.line * style.line_spacing);
        var start = anchor + pixels_from_ems * (first_baseline + baseline);
        start = select(start, floor(start + SNAP), bool(style.snap));
        let along = vec2f(letter.x, letter.y) + cells[letter.cell].bearing / TEXELS_PER_EM;
        let corner = start + pixels_from_ems * along;
        let widening = label.outline * TEXELS_PER_EM;
        if first_fill > first_outline {
            quads[first_outline + i] = GlyphQuad(corner, step, outline_color, drawn_at, widening, letter.cell, label.id);
        }
        quads[first_fill + i] = GlyphQuad(corner, step, color, drawn_at, 0.0, letter.cell, label.id);
    }
}

// Not quite a half, or a label at the middle of a pixel would waver between two with rounding.
const SNAP = 0.51;

fn first_quad(turn: u32) -> u32 {
    var first = block_starts[turn / BLOCK];
    for (var earlier = turn - turn % BLOCK; earlier < turn; earlier++) {
        let row = order[earlier];
        first += labels[row].letters * select(1u, 2u, labels[row].outline > 0.0);
    }
    return first;
}

// Fogged, faded and premultiplied.
fn shown(packed: vec2u, distance: f32) -> vec2u {
    var color = vec4f(unpack2x16unorm(packed.x), unpack2x16unorm(packed.y));
#if FOG
    color = vec4f(fogged(color.rgb, distance), color.a);
#endif
    color = vec4f(color.rgb, 1.0) * color.a * distance_fade(distance, style.fade);
    return vec2u(pack2x16unorm(color.xy), pack2x16unorm(color.zw));
}
