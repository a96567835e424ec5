// What runs on pygfx's device. A "pixel" is trompe's; pygfx has several "samples" to each.

#include "gpu/screen.wgsl"
#include <PictureFit>

@group(0) @binding(0) var<uniform> fit: PictureFit;
@group(0) @binding(1) var their_depth: texture_depth_2d;
@group(0) @binding(2) var their_color: texture_2d<f32>;
@group(0) @binding(3) var our_color: texture_2d<f32>;
@group(0) @binding(4) var our_distances: texture_2d<u32>;

const NOTHING_THERE = 3e38;

fn their_distance(sample: vec2i) -> f32 {
    let depth = textureLoad(their_depth, sample, 0);
    let terms = fit.distance_from_depth;
    // With nothing to draw, pygfx leaves its depth buffer as it was made, at 0.
    let drawn = depth > 0.0 && depth < 1.0;
    return select(NOTHING_THERE, (terms.x * depth + terms.y) / (terms.z * depth + terms.w), drawn);
}

// The farthest of a pixel's samples, so that trompe draws whatever any of them may show.
@fragment
fn measure(@builtin(position) position: vec4f) -> @location(0) u32 {
    let one_corner = fit.corner + floor(position.xy) * fit.samples_a_pixel;
    let other_corner = one_corner + fit.samples_a_pixel;
    let edge = vec2i(textureDimensions(their_depth)) - 1;
    let first = clamp(vec2i(round(min(one_corner, other_corner))), vec2i(0), edge);
    let last = clamp(vec2i(round(max(one_corner, other_corner))) - 1, first, edge);
    var farthest = 0.0;
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            farthest = max(farthest, their_distance(vec2i(x, y)));
        }
    }
    return bitcast<u32>(farthest);
}

// `our_distances` is 0 where nothing solid of ours shows. What is soft there has passed the holdout already.
@fragment
fn combine(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let sample = vec2i(position.xy);
    let theirs = textureLoad(their_color, sample, 0);
    let pixel = vec2i(floor((position.xy - fit.corner) / fit.samples_a_pixel));
    if any(pixel < vec2i(0)) || any(pixel >= vec2i(textureDimensions(our_color))) {
        return theirs;
    }
    let ours = textureLoad(our_color, pixel, 0);
    let hidden = bitcast<f32>(textureLoad(our_distances, pixel, 0).x) > their_distance(sample);
    return mix(theirs, vec4f(ours.rgb, 1.0), select(ours.a, 0.0, hidden));
}
