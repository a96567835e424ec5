// A glyph, or its outline, which is the glyph widened. With MAGNIFIED, large ones use their curves.

#include "billboards/text/hiding.wgsl"
#if MAGNIFIED
#include "billboards/text/curves.wgsl"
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
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> GlyphPoint {
    let quad = quads[index / 4u];
    let cell = cells[quad.cell];
    let step = quad.step * f32(SAMPLES_A_SIDE);
    let smoothing = 0.5 / length(step);
    let widening = min(quad.widening, vec2f(max(REACH_OUT - 0.5 - smoothing, 0.0)));
    let reach = min(widening.x + smoothing, REACH_OUT - 0.5);
    let texel = REACH_OUT - reach + quad_corner(index) * (cell.ink + 2.0 * reach);
    // A field knows only the nearest edge, so under a few samples to the em it finds too much ink.
    let ink = saturate(length(step) * TEXELS_PER_EM / 4.0);

    var out: GlyphPoint;
    out.sample = clip_position(quad.row, quad.corner + mirrored_turn(quad.step, texel), quad.distance);
    out.color = unpacked_color(quad.color) * ink;
    out.mapping = vec4f(quad.corner * f32(SAMPLES_A_SIDE), step / dot(step, step));
    out.cell_corner = cell.corner;
    out.widening = widening;
    out.samples_per_texel = length(step);
    out.distance = quad.distance;
#if MAGNIFIED
    out.curves = select(vec2u(0u), cell.curves, length(quad.step) * TEXELS_PER_EM > MAGNIFIED_EM);
#endif
#if HITS
    out.id = style.first_hit + labels[quad.row].id;
#endif
    return out;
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
    let covered = saturate(0.5 + (depth_inside(in) + in.widening) * in.samples_per_texel);
    var share = covered.x;
    if is_clear_outline(in) {
        // Just enough that, with the fill over it, the two together are as opaque as either.
        share = (covered.x - covered.y) / (1.0 - in.color.a * covered.y);
    }
    return in.color * share * share_unhidden(in.sample.xy, in.distance);
}

fn is_clear_outline(in: GlyphPoint) -> bool {
#if TRANSLUCENT
    return in.color.a < 0.99 && in.widening.x > in.widening.y;
#else
    return false;
#endif
}

// In texels, and below zero outside.
fn depth_inside(in: GlyphPoint) -> f32 {
    let texel = mirrored_turn(in.mapping.zw, in.sample.xy - in.mapping.xy);
    // Rounded so that the sum is exact, and the picture the same wherever in the sheet the cell lies.
    let at = (in.cell_corner + round(texel * 64.0) / 64.0) / vec2f(textureDimensions(fields));
    let field = textureSampleLevel(fields, field_sampler, at, 0.0).r * (REACH_OUT + REACH_IN) - REACH_OUT;
#if MAGNIFIED
    let is_near = abs(field + in.widening) < vec2f(FIELD_ERROR + 0.5 / in.samples_per_texel);
    if in.curves.y > 0u && (is_near.x || (is_near.y && is_clear_outline(in))) {
        return signed_distance(texel, in.curves);
    }
#endif
    return field;
}
