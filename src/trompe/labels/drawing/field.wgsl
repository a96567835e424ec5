// Glyphs' distance fields, drawn into their cells of the atlas: see glyph_atlas.py.

#include "labels/drawing/curves.wgsl"
#include <GlyphCell>
#include <FieldConstants>

@group(0) @binding(0) var<storage> cells: array<GlyphCell>;
@group(1) @binding(0) var<uniform> atlas_side: f32;

struct Texel {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) corner: vec2f,
    @location(1) @interpolate(flat) curves: vec2u,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Texel {
    let cell = cells[index / 4u];
    let corner = vec2f(vec2u(index, index >> 1u) & vec2u(1u));
    let clip = (cell.corner + corner * cell.size) / atlas_side * 2.0 - 1.0;
    return Texel(vec4f(clip.x, -clip.y, 0.0, 1.0), cell.corner, cell.curves);
}

@fragment
fn fragment(in: Texel) -> @location(0) vec4f {
    let distance = signed_distance(in.position.xy - in.corner, in.curves);
    return vec4f((distance + SPREAD_OUT) / (SPREAD_OUT + SPREAD_IN));
}
