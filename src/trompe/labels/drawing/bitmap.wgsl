// A whole label, copied pixel for pixel from its bitmap and coloured: see bitmap_cache.py.

#include "labels/drawing/hiding.wgsl"
#include <LabelBitmap>

@group(2) @binding(0) var<storage> bitmaps: array<LabelBitmap>;
@group(2) @binding(1) var bitmap_atlas: texture_2d<f32>;

struct Varyings {
    @builtin(position) sample: vec4f,
    @location(0) texel: vec2f,
    @location(1) @interpolate(flat) fill: vec4f,
    @location(2) @interpolate(flat) outline: vec4f,
    @location(3) @interpolate(flat) distance: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let row = order[index / 4u];
    let bitmap = bitmaps[row];
    let shown = screen_label(labels[row]);
    let texel = bitmap.corner + quad_corner(index) * bitmap.size;
    let position = clip_position(row, shown.origin + texel - bitmap.origin, shown.distance);
    return Varyings(position, texel, shown.fill, shown.outline, shown.distance);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let coverage = textureLoad(bitmap_atlas, vec2i(in.texel), 0).rg;
    let color = in.fill * coverage.r + in.outline * (coverage.g - coverage.r);
    return color * share_unhidden(in.sample.xy, in.distance);
}
