// Where a label stands in the picture, and the colours that it shows.

#include "render/shading/quad.wgsl"
#if FOG
#include "render/shading/lighting.wgsl"
#endif
#include <Label>
#include <LabelConstants>
#include <LabelStyle>

@group(1) @binding(0) var<uniform> style: LabelStyle;
@group(1) @binding(1) var<storage> labels: array<Label>;
@group(1) @binding(2) var<storage> order: array<u32>;

struct ScreenLabel {
    // The pixel where the text's box meets its first baseline.
    origin: vec2f,
    pixels_from_ems: mat2x2f,
    // The view distance for the depth test.
    distance: f32,
    // Fogged, faded and premultiplied.
    fill: vec4f,
    outline: vec4f,
}

fn centre_of(label: Label) -> vec3f {
    return vec3f(label.metres - style.eye_metres) + (label.rest - style.eye_rest);
}

fn tested_distance(centre: vec3f) -> f32 {
    return max(view_distance(centre) - style.depth_bias, view.near);
}

fn screen_label(label: Label) -> ScreenLabel {
    let centre = centre_of(label);
    let distance = view_distance(centre);
    // Letters keep their shape where pixels are not square, and their true height.
    let per_metre = pixels_per_metre(distance) * view.stretch.y;
    let pixels_per_unit = select(per_metre, style.pixel_ratio, style.pixel_ratio > 0.0);
    let anchor = pixel_of(centre) + label.offset * vec2f(1.0, -1.0) * pixels_per_unit;
    let rotation = label.rotation * label.size * pixels_per_unit;
    let pixels_from_ems = mat2x2f(rotation.x, -rotation.y, -rotation.y, -rotation.x);
    let box = vec2f(label.width, ASCENT + DESCENT + (label.lines - 1.0) * style.line_spacing);
    return ScreenLabel(
        snapped(anchor + pixels_from_ems * (vec2f(0.0, box.y - ASCENT) - label.pivot * box)),
        pixels_from_ems,
        tested_distance(centre),
        faded_color(label.color, centre),
        faded_color(label.outline_color, centre),
    );
}

// It does not round at exactly a half: round numbers often land there, and would jump between two pixels.
fn snapped(pixel: vec2f) -> vec2f {
    return select(pixel, floor(pixel + 0.505), bool(style.snap));
}

fn faded_color(packed: vec2u, centre: vec3f) -> vec4f {
    var color = unpacked_color(packed);
#if FOG
    color = vec4f(fogged(color.rgb, view_distance(centre)), color.a);
#endif
    return vec4f(color.rgb, 1.0) * color.a * distance_fade(range_of(centre, view), style.fade);
}
