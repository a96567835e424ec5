// A glyph, or its outline, which is the glyph widened. With MAGNIFIED, large ones use their curves.
// When it draws INTO_BITMAPS, each pixel is the mean of its samples.

#include "labels/drawing/hiding.wgsl"
#if MAGNIFIED
#include "labels/drawing/curves.wgsl"
#endif
#include <GlyphCell>
#include <FieldConstants>
#include <GlyphQuad>
#include <GlyphConstants>

@group(2) @binding(1) var<storage> quads: array<GlyphQuad>;
@group(2) @binding(2) var<storage> cells: array<GlyphCell>;
@group(2) @binding(3) var fields: texture_2d<f32>;
@group(2) @binding(4) var field_sampler: sampler;

// The most by which a field is wrong, in texels.
const FIELD_ERROR = 0.8;

struct Varyings {
    @builtin(position) sample: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
    // The sample where the cell's corner falls, and the texels that one sample to the right goes.
    @location(1) @interpolate(flat) corner_and_step: vec4f,
    @location(2) @interpolate(flat) cell_corner: vec2f,
    @location(3) @interpolate(flat) widening: vec2f,
    @location(4) @interpolate(flat) samples_per_texel: f32,
    @location(5) @interpolate(flat) distance: f32,
#if MAGNIFIED
    // Empty if this glyph is not magnified.
    @location(6) @interpolate(flat) curves: vec2u,
#endif
#if HITS
    @location(7) @interpolate(flat) id: u32,
#endif
#if TRANSLUCENT || INTO_BITMAPS
    @location(8) @interpolate(flat) quad: u32,
    @location(9) @interpolate(flat) overlaps: u32,
#endif
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let quad = quads[index / 4u];
    let cell = cells[quad.cell];
    let step = quad.step * f32(SAMPLES_A_SIDE);
    var out: Varyings;
    // A field knows only the nearest edge, so under a few samples to the em it finds too much ink.
    out.color = unpacked_color(quad.color) * saturate(length(step) * TEXELS_PER_EM / 4.0);
    out.corner_and_step = vec4f(quad.corner * f32(SAMPLES_A_SIDE), step / dot(step, step));
    out.cell_corner = cell.corner;
    out.widening = min(quad.widening, vec2f(max(SPREAD_OUT - 0.5 - 0.5 / length(step), 0.0)));
    out.samples_per_texel = length(step);
    out.distance = quad.distance;
#if MAGNIFIED
    out.curves = select(vec2u(0u), cell.curves, length(quad.step) * TEXELS_PER_EM > MAGNIFIED_EM);
#endif
#if HITS
    out.id = style.first_hit + labels[quad.row].id;
#endif
#if TRANSLUCENT || INTO_BITMAPS
    out.quad = index / 4u;
    out.overlaps = quad.overlaps;
#endif
    var margin = margin_of(out);
#if INTO_BITMAPS
    // A pixel's samples lie this far from its centre.
    margin += 0.5 * f32(SAMPLES_A_SIDE - 1u) / out.samples_per_texel;
#endif
    let texel = SPREAD_OUT - margin + quad_corner(index) * (cell.ink + 2.0 * margin);
    out.sample = clip_position(quad.row, quad.corner + flip_and_rotate(quad.step, texel), quad.distance);
    return out;
}

// The texels by which its quad is larger than its ink, on each side.
fn margin_of(glyph: Varyings) -> f32 {
    return min(glyph.widening.x + 0.5 / glyph.samples_per_texel, SPREAD_OUT - 0.5);
}

// Between texels, which go up, and pixels, which go down. The inverse has the same form.
fn flip_and_rotate(step: vec2f, point: vec2f) -> vec2f {
    return step * point.x + vec2f(step.y, -step.x) * point.y;
}

#if HITS
@fragment
fn fragment(in: Varyings) -> @location(0) vec2u {
    if glyph_color(in).a < 0.5 { discard; }
    return make_hit(in.id, in.distance);
}
#else
@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    return glyph_color(in);
}
#endif

fn glyph_color(in: Varyings) -> vec4f {
#if INTO_BITMAPS
    var share = 0.0;
    for (var i = 0u; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        let sample = floor(in.sample.xy) * f32(SAMPLES_A_SIDE) + vec2f(f32(i & 1u), f32(i >> 1u)) + 0.5;
        share += coverage_of_quad(in, in.quad, sample).x / f32(SAMPLES_A_SIDE * SAMPLES_A_SIDE);
    }
#else
    let own = coverage(in, in.sample.xy);
    var share = own.x;
#if TRANSLUCENT
    if is_translucent(in) && share > 0.0 { share = translucent_share(in, own); }
#endif
#endif
    return in.color * share * share_unhidden(in.sample.xy, in.distance);
}

fn is_translucent(glyph: Varyings) -> bool {
#if TRANSLUCENT
    return glyph.color.a < 0.99;
#else
    return false;
#endif
}

#if TRANSLUCENT
// Overlapping quads would make dark blots. So each adds only as much as brings the whole label, outlines and
// fills together, to its opacity. `own` is this quad's `coverage`.
fn translucent_share(in: Varyings, own: vec2f) -> f32 {
    let is_outline = in.widening.x > in.widening.y;
    // What is not covered by the earlier quads of this kind, and by the fills that will be drawn over this one.
    var bare = vec2f(1.0, select(1.0, 1.0 - own.y, is_outline));
    for (var others = in.overlaps; others > 0u; others &= others - 1u) {
        let index = in.quad + firstTrailingBit(others) - NEIGHBOURS;
        let counts = vec2f(f32(index < in.quad), f32(is_outline));
        bare *= 1.0 - coverage_of_quad(in, index, in.sample.xy) * counts;
    }
    // What this kind covers outside the fills, without and with this quad, and the opacity that each needs.
    let beyond = max(bare.y - bare.x * vec2f(1.0, 1.0 - own.x), vec2f(0.0));
    let wanted = beyond / (1.0 - in.color.a * (1.0 - bare.y));
    return (wanted.y - wanted.x) / (1.0 - in.color.a * wanted.x);
}
#endif

#if TRANSLUCENT || INTO_BITMAPS
// As `coverage`, for any quad of the same label and kind, and for a sample that may lie outside that quad.
fn coverage_of_quad(in: Varyings, index: u32, sample: vec2f) -> vec2f {
    let cell = cells[quads[index].cell];
    var glyph = in;
    glyph.corner_and_step = vec4f(quads[index].corner * f32(SAMPLES_A_SIDE), in.corner_and_step.zw);
    glyph.cell_corner = cell.corner;
#if MAGNIFIED
    glyph.curves = select(vec2u(0u), cell.curves, in.curves.y > 0u);
#endif
    let from_middle = abs(texel_under(glyph, sample) - SPREAD_OUT - cell.ink / 2.0);
    if any(from_middle > cell.ink / 2.0 + margin_of(glyph)) { return vec2f(0.0); }
    return coverage(glyph, sample);
}
#endif

// The share of a sample that the quad's shape covers, and the share that the glyph's fill covers.
fn coverage(glyph: Varyings, sample: vec2f) -> vec2f {
    return saturate(0.5 + (depth_inside(glyph, texel_under(glyph, sample)) + glyph.widening) * glyph.samples_per_texel);
}

fn texel_under(glyph: Varyings, sample: vec2f) -> vec2f {
    return flip_and_rotate(glyph.corner_and_step.zw, sample - glyph.corner_and_step.xy);
}

// In texels, and below zero outside.
fn depth_inside(glyph: Varyings, texel: vec2f) -> f32 {
    // Rounded so that the sum is exact, and the picture the same wherever in the atlas the cell lies.
    let at = (glyph.cell_corner + round(texel * 64.0) / 64.0) / vec2f(textureDimensions(fields));
    let field = textureSampleLevel(fields, field_sampler, at, 0.0).r * (SPREAD_OUT + SPREAD_IN) - SPREAD_OUT;
#if MAGNIFIED
    let is_near = abs(field + glyph.widening) < vec2f(FIELD_ERROR + 0.5 / glyph.samples_per_texel);
    if glyph.curves.y > 0u && (is_near.x || (is_near.y && is_translucent(glyph))) {
        return signed_distance(texel, glyph.curves);
    }
#endif
    return field;
}
