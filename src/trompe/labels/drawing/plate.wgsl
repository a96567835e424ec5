// A whole label, copied pixel for pixel from its plate and coloured: see plates.py.

#include "labels/drawing/hiding.wgsl"
#include <LabelPlate>

@group(2) @binding(0) var<storage> plates: array<LabelPlate>;
@group(2) @binding(1) var plate_sheet: texture_2d<f32>;

struct PlatePoint {
    @builtin(position) sample: vec4f,
    @location(0) texel: vec2f,
    @location(1) @interpolate(flat) fill: vec4f,
    @location(2) @interpolate(flat) outline: vec4f,
    @location(3) @interpolate(flat) distance: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> PlatePoint {
    let row = order[index / 4u];
    let plate = plates[row];
    let stand = stand_of(labels[row]);
    let texel = plate.corner + quad_corner(index) * plate.size;
    let position = clip_position(row, stand.origin + texel - plate.origin, stand.distance);
    return PlatePoint(position, texel, stand.fill, stand.outline, stand.distance);
}

@fragment
fn fragment(in: PlatePoint) -> @location(0) vec4f {
    let shares = textureLoad(plate_sheet, vec2i(in.texel), 0).rg;
    let color = in.fill * shares.r + in.outline * (shares.g - shares.r);
    return color * share_unhidden(in.sample.xy, in.distance);
}
