// Where a label stands in the picture, and the colours that it shows.

#include "billboards/quad.wgsl"
#if FOG
#include "render/lighting.wgsl"
#endif
#include <Label>
#include <LabelConstants>
#include <LabelStyle>

@group(1) @binding(0) var<uniform> style: LabelStyle;
@group(1) @binding(1) var<storage> labels: array<Label>;
@group(1) @binding(2) var<storage> order: array<u32>;

struct Stand {
    // The pixel where the text's box meets its first baseline.
    origin: vec2f,
    pixels_from_ems: mat2x2f,
    // At which it is tested for depth.
    distance: f32,
    // Fogged, faded and premultiplied.
    fill: vec4f,
    outline: vec4f,
}

fn stand_of(label: Label) -> Stand {
    let centre = (label.coarse - style.eye_coarse) + (label.fine - style.eye_fine);
    let distance = view_distance(centre);
    let pixels_per_unit = select(pixels_per_metre(distance), style.pixel_ratio, style.pixel_ratio > 0.0);
    let anchor = pixel_of(centre) + label.offset * vec2f(1.0, -1.0) * pixels_per_unit;
    let turn = label.turn * label.size * pixels_per_unit;
    let pixels_from_ems = mat2x2f(turn.x, -turn.y, -turn.y, -turn.x);
    let box = vec2f(label.width, ASCENT + DESCENT + (label.lines - 1.0) * style.line_spacing);
    return Stand(
        snapped(anchor + pixels_from_ems * (vec2f(0.0, box.y - ASCENT) - label.pivot * box)),
        pixels_from_ems,
        max(distance - style.depth_bias, view.near),
        shown(label.color, centre),
        shown(label.outline_color, centre),
    );
}

// Not at quite a half, where round numbers land and would waver between two pixels.
fn snapped(pixel: vec2f) -> vec2f {
    return select(pixel, floor(pixel + 0.505), bool(style.snap));
}

fn shown(packed: vec2u, centre: vec3f) -> vec4f {
    var color = unpacked_color(packed);
#if FOG
    color = vec4f(fogged(color.rgb, view_distance(centre)), color.a);
#endif
    return vec4f(color.rgb, 1.0) * color.a * distance_fade(range_of(centre, view), style.fade);
}

fn clip_position(pixel: vec2f, distance: f32) -> vec4f {
    let depth = select(1.0, depth_at(distance), bool(style.depth_test));
    return vec4f((2.0 * pixel / view.size - 1.0) * vec2f(1.0, -1.0), depth, 1.0);
}

// For `share_showing`, to which nothing is nearer than 0.
fn tested_distance(distance: f32) -> f32 {
    return distance * f32(style.depth_test);
}
