// A glyph, or its outline, which is the glyph widened. With MAGNIFIED, large ones get their edges from curves.

#include "billboards/quad.wgsl"
#include "render/blending.wgsl"
#if MAGNIFIED
#include "billboards/text/curves.wgsl"
#endif
#include <Cell>
#include <FieldConstants>
#include <GlyphQuad>
#include <LabelStyle>
#include <LetteringConstants>

@group(1) @binding(1) var<uniform> style: LabelStyle;
@group(1) @binding(2) var<storage> quads: array<GlyphQuad>;
@group(1) @binding(3) var<storage> cells: array<Cell>;
@group(1) @binding(4) var fields: texture_2d<f32>;
@group(1) @binding(5) var field_sampler: sampler;

// The most by which a field is wrong, in texels.
const FIELD_ERROR = 0.8;

struct GlyphPoint {
    @builtin(position) sample: vec4f,
    @location(0) texel: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    // The cell's corner in the sheet, the samples to a texel, and the texels by which the glyph is widened.
    @location(2) @interpolate(flat) shape: vec4f,
#if MAGNIFIED
    @location(3) @interpolate(flat) curves: vec2u,
#endif
#if BEHIND_LAYER || HITS
    @location(4) @interpolate(flat) hit: vec2u,
#endif
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> GlyphPoint {
    let quad = quads[index / 4u];
    let cell = cells[quad.cell];
    let sharpness = length(quad.step) * f32(SAMPLES_A_SIDE);
    let reach = min(quad.widening + 0.5 / sharpness, REACH_OUT - 0.5);
    let texel = REACH_OUT - reach + quad_corner(index) * (cell.ink + 2.0 * reach);
    let pixel = quad.corner + quad.step * texel.x + vec2f(quad.step.y, -quad.step.x) * texel.y;
    let depth = select(1.0, depth_at(quad.distance), bool(style.depth_test));

    var out: GlyphPoint;
    out.sample = vec4f((2.0 * pixel / view.size - 1.0) * vec2f(1.0, -1.0), depth, 1.0);
    out.texel = texel;
    // A field knows only the nearest edge, so under a few samples to the em it finds too much ink.
    let ink = saturate(sharpness * TEXELS_PER_EM / 4.0);
    out.color = vec4f(unpack2x16unorm(quad.color.x), unpack2x16unorm(quad.color.y)) * ink;
    out.shape = vec4f(cell.corner, sharpness, clamp(reach - 0.5 / sharpness, 0.0, quad.widening));
#if MAGNIFIED
    out.curves = select(vec2u(0u), cell.curves, length(quad.step) * TEXELS_PER_EM > MAGNIFIED_EM);
#endif
#if BEHIND_LAYER || HITS
    out.hit = make_hit(style.first_hit + quad.label, quad.distance);
#endif
    return out;
}

#if HITS
@fragment
fn fragment(in: GlyphPoint) -> @location(0) vec2u {
    if painted(in).a < 0.5 { discard; }
    return in.hit;
}
#else
@fragment
fn fragment(in: GlyphPoint) -> @location(0) vec4f {
    return painted(in);
}
#endif

fn painted(in: GlyphPoint) -> vec4f {
    var share = saturate(0.5 + depth_inside(in) * in.shape.z);
#if BEHIND_LAYER || HITS
    share *= share_showing(in.sample.xy, bitcast<f32>(in.hit.y) * f32(style.depth_test), 0.0);
#endif
    return in.color * share;
}

// In texels, and below zero outside.
fn depth_inside(in: GlyphPoint) -> f32 {
    // Rounded so that the sum is exact, and the picture the same wherever in the sheet the cell lies.
    let at = (in.shape.xy + round(in.texel * 64.0) / 64.0) / vec2f(textureDimensions(fields));
    let field = textureSampleLevel(fields, field_sampler, at, 0.0).r * (REACH_OUT + REACH_IN) - REACH_OUT;
#if MAGNIFIED
    if in.curves.y > 0u && abs(field + in.shape.w) < FIELD_ERROR + 0.5 / in.shape.z {
        return signed_distance(in.texel, in.curves) + in.shape.w;
    }
#endif
    return field + in.shape.w;
}
