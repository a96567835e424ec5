// A glyph, or its outline, which is the glyph widened. With MAGNIFIED, large ones use their curves.
// ON_PLATES, each pixel is the mean of its samples.

#include "labels/drawing/hiding.wgsl"
#if MAGNIFIED
#include "labels/drawing/curves.wgsl"
#endif
#include <GlyphCell>
#include <FieldConstants>
#include <GlyphQuad>
#include <LetteringConstants>

@group(2) @binding(1) var<storage> quads: array<GlyphQuad>;
@group(2) @binding(2) var<storage> cells: array<GlyphCell>;
@group(2) @binding(3) var fields: texture_2d<f32>;
@group(2) @binding(4) var field_sampler: sampler;

// The most by which a field is wrong, in texels.
const FIELD_ERROR = 0.8;

// How many glyphs to each side of one may overlap it. Marks count as glyphs.
const NEIGHBOURS = 2u;

struct GlyphPoint {
    @builtin(position) sample: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
    // The sample where the cell's corner falls, and the texels that one sample to the right goes.
    @location(1) @interpolate(flat) mapping: vec4f,
    @location(2) @interpolate(flat) cell_corner: vec2f,
    @location(3) @interpolate(flat) widening: vec2f,
    @location(4) @interpolate(flat) samples_per_texel: f32,
    @location(5) @interpolate(flat) distance: f32,
#if MAGNIFIED
    // None, if this glyph is not.
    @location(6) @interpolate(flat) curves: vec2u,
#endif
#if HITS
    @location(7) @interpolate(flat) id: u32,
#endif
#if TRANSLUCENT || ON_PLATES
    @location(8) @interpolate(flat) quad: u32,
#endif
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> GlyphPoint {
    let quad = quads[index / 4u];
    var out = glyph_of(index / 4u);
    var reach = reach_of(out);
#if ON_PLATES
    // A pixel's samples lie this far from its centre.
    reach += 0.5 * f32(SAMPLES_A_SIDE - 1u) / out.samples_per_texel;
#endif
    let texel = REACH_OUT - reach + quad_corner(index) * (cells[quad.cell].ink + 2.0 * reach);
    out.sample = clip_position(quad.row, quad.corner + mirrored_turn(quad.step, texel), quad.distance);
    return out;
}

// All but the sample.
fn glyph_of(index: u32) -> GlyphPoint {
    let quad = quads[index];
    let cell = cells[quad.cell];
    let step = quad.step * f32(SAMPLES_A_SIDE);
    var out: GlyphPoint;
    // A field knows only the nearest edge, so under a few samples to the em it finds too much ink.
    out.color = unpacked_color(quad.color) * saturate(length(step) * TEXELS_PER_EM / 4.0);
    out.mapping = vec4f(quad.corner * f32(SAMPLES_A_SIDE), step / dot(step, step));
    out.cell_corner = cell.corner;
    out.widening = min(quad.widening, vec2f(max(REACH_OUT - 0.5 - 0.5 / length(step), 0.0)));
    out.samples_per_texel = length(step);
    out.distance = quad.distance;
#if MAGNIFIED
    out.curves = select(vec2u(0u), cell.curves, length(quad.step) * TEXELS_PER_EM > MAGNIFIED_EM);
#endif
#if HITS
    out.id = style.first_hit + labels[quad.row].id;
#endif
#if TRANSLUCENT || ON_PLATES
    out.quad = index;
#endif
    return out;
}

// The texels by which its quad is larger than its ink, on each side.
fn reach_of(glyph: GlyphPoint) -> f32 {
    return min(glyph.widening.x + 0.5 / glyph.samples_per_texel, REACH_OUT - 0.5);
}

// Between texels, which go up, and pixels, which go down. The inverse has the same form.
fn mirrored_turn(step: vec2f, point: vec2f) -> vec2f {
    return step * point.x + vec2f(step.y, -step.x) * point.y;
}

#if HITS
@fragment
fn fragment(in: GlyphPoint) -> @location(0) vec2u {
    if painted(in).a < 0.5 { discard; }
    return make_hit(in.id, in.distance);
}
#else
@fragment
fn fragment(in: GlyphPoint) -> @location(0) vec4f {
    return painted(in);
}
#endif

fn painted(in: GlyphPoint) -> vec4f {
#if ON_PLATES
    var share = 0.0;
    for (var i = 0u; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        let sample = floor(in.sample.xy) * f32(SAMPLES_A_SIDE) + vec2f(f32(i & 1u), f32(i >> 1u)) + 0.5;
        share += covered_within_quad(in, sample).x / f32(SAMPLES_A_SIDE * SAMPLES_A_SIDE);
    }
#else
    let own = covered(in, in.sample.xy);
    var share = own.x;
#if TRANSLUCENT
    if is_translucent(in) && share > 0.0 { share = translucent_share(in, own); }
#endif
#endif
    return in.color * share * share_unhidden(in.sample.xy, in.distance);
}

fn is_translucent(glyph: GlyphPoint) -> bool {
#if TRANSLUCENT
    return glyph.color.a < 0.99;
#else
    return false;
#endif
}

#if TRANSLUCENT
// Just enough that the whole label, outlines and fills together, is nowhere more opaque than one of them.
fn translucent_share(in: GlyphPoint, own: vec2f) -> f32 {
    let is_outline = in.widening.x > in.widening.y;
    // The shares that earlier quads of its own kind leave bare, and that the fills to be drawn over it do.
    var bare = vec2f(1.0, select(1.0, 1.0 - own.y, is_outline));
    let last = min(in.quad + NEIGHBOURS * u32(is_outline), arrayLength(&quads) - 1u);
    for (var index = in.quad - min(in.quad, NEIGHBOURS); index <= last; index++) {
        let other = glyph_of(index);
        let is_alike = quads[index].row == quads[in.quad].row && (other.widening.x > other.widening.y) == is_outline;
        if is_alike && index != in.quad {
            let counts = vec2f(f32(index < in.quad), f32(is_outline));
            bare *= 1.0 - covered_within_quad(other, in.sample.xy) * counts;
        }
    }
    // What its kind covers beyond the fills, before it and with it, and the opacities that give that.
    let beyond = max(bare.y - bare.x * vec2f(1.0, 1.0 - own.x), vec2f(0.0));
    let wanted = beyond / (1.0 - in.color.a * (1.0 - bare.y));
    return (wanted.y - wanted.x) / (1.0 - in.color.a * wanted.x);
}
#endif

#if TRANSLUCENT || ON_PLATES
// As `covered`, for a sample that may lie outside the glyph's cell.
fn covered_within_quad(glyph: GlyphPoint, sample: vec2f) -> vec2f {
    let half_ink = cells[quads[glyph.quad].cell].ink / 2.0;
    if any(abs(texel_under(glyph, sample) - REACH_OUT - half_ink) > half_ink + reach_of(glyph)) { return vec2f(0.0); }
    return covered(glyph, sample);
}
#endif

// The share of a sample that it covers, and that the fill does.
fn covered(glyph: GlyphPoint, sample: vec2f) -> vec2f {
    return saturate(0.5 + (depth_inside(glyph, texel_under(glyph, sample)) + glyph.widening) * glyph.samples_per_texel);
}

fn texel_under(glyph: GlyphPoint, sample: vec2f) -> vec2f {
    return mirrored_turn(glyph.mapping.zw, sample - glyph.mapping.xy);
}

// In texels, and below zero outside.
fn depth_inside(glyph: GlyphPoint, texel: vec2f) -> f32 {
    // Rounded so that the sum is exact, and the picture the same wherever in the sheet the cell lies.
    let at = (glyph.cell_corner + round(texel * 64.0) / 64.0) / vec2f(textureDimensions(fields));
    let field = textureSampleLevel(fields, field_sampler, at, 0.0).r * (REACH_OUT + REACH_IN) - REACH_OUT;
#if MAGNIFIED
    let is_near = abs(field + glyph.widening) < vec2f(FIELD_ERROR + 0.5 / glyph.samples_per_texel);
    if glyph.curves.y > 0u && (is_near.x || (is_near.y && is_translucent(glyph))) {
        return signed_distance(texel, glyph.curves);
    }
#endif
    return field;
}
