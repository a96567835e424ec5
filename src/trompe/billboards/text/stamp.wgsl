// A whole label, copied pixel for pixel from its stamp and coloured: see stamps.py.

#include "billboards/text/label.wgsl"
#include "render/blending.wgsl"
#include <LabelStamp>

@group(2) @binding(0) var<storage> stamps: array<LabelStamp>;
@group(2) @binding(1) var stamp_sheet: texture_2d<f32>;

struct StampPoint {
    @builtin(position) sample: vec4f,
    @location(0) texel: vec2f,
    @location(1) @interpolate(flat) fill: vec4f,
    @location(2) @interpolate(flat) outline: vec4f,
    @location(3) @interpolate(flat) distance: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> StampPoint {
    let row = order[index / 4u];
    let stamp = stamps[row];
    let stand = stand_of(labels[row]);
    let texel = stamp.corner + quad_corner(index) * stamp.size;
    let position = clip_position(stand.origin + texel - stamp.origin, stand.distance);
    return StampPoint(position, texel, stand.fill, stand.outline, tested_distance(stand.distance));
}

@fragment
fn fragment(in: StampPoint) -> @location(0) vec4f {
    let shares = textureLoad(stamp_sheet, vec2i(in.texel), 0).rg;
    let color = in.fill * shares.r + in.outline * (shares.g - shares.r);
    return color * share_showing(in.sample.xy, in.distance, 0.0);
}
