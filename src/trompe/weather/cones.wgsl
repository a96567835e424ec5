// The normals that an impostor's mean normal stands for. Snow lies only on the few that face well up, so
// what lies on their mean says little. They are taken to lie on two cones round it, at four points of each.
// So few would miss the rare ones, so the points move from pixel to pixel.

#include "gpu/noise.wgsl"
#include "render/shading/lighting.wgsl"

// How well the normals on one side of two-sided leaves agree.
const ONE_SIDED_AGREEMENT = 0.9;

struct Cones {
    // The mean's direction, and the way up at right angles to it.
    axis: vec3f,
    uphill: vec3f,
    // Of each cone's angle from the axis, and its share of the normals.
    cosines: vec2f,
    sines: vec2f,
    weights: vec2f,
    // The cosines of four angles round half a cone, from uphill.
    around: vec4f,
}

fn cones_round(mean: vec3f, reversal: f32, up: vec3f, pixel: vec2f) -> Cones {
    // Above this, a normal is short only by rounding.
    let spread = saturate(0.985 - dot(mean, mean));
    let agreement = sqrt(1.0 - spread);
    // This gives the variance of a single normal, of leaves at any angle, and of a whole sphere.
    let apart = sqrt(spread * spread * spread) * dither(pixel.yx, 0u);
    let fanned = vec2f(min(agreement + apart, 1.0), agreement - apart);
    let reversed = max(fanned.x, ONE_SIDED_AGREEMENT) * vec2f(1.0, -1.0);
    let cosines = mix(fanned, reversed, reversal);
    let first = saturate((agreement - cosines.y) / max(cosines.x - cosines.y, 1e-6));
    let axis = unit(mean);
    let uphill = unit(up - axis * dot(axis, up));
    let sines = sqrt(saturate(1.0 - cosines * cosines));
    let even = cos((vec4f(0.0, 1.0, 2.0, 3.0) + dither(pixel, 0u)) * (PI / 4.0));
    // Plants have more level leaves than upright ones, so normals stray up and down more than sideways.
    let around = even * (1.15 - 0.15 * even * even);
    return Cones(axis, uphill, cosines, sines, vec2f(first, 1.0 - first), around);
}

// Of a cone's four normals, along `direction`.
fn cone_cosines(cones: Cones, cone: u32, direction: vec3f) -> vec4f {
    let middle = cones.cosines[cone] * dot(cones.axis, direction);
    return middle + cones.around * (cones.sines[cone] * dot(cones.uphill, direction));
}

// The mean over all the normals of each times its share, and then of the shares alone.
fn weighted_normal(cones: Cones, first: vec4f, second: vec4f) -> vec4f {
    let sums = vec4f(0.25) * mat2x4f(first, second) * cones.weights;
    let leans = 0.25 * cones.around * mat2x4f(first, second) * cones.weights;
    let normal = cones.axis * dot(sums, cones.cosines) + cones.uphill * dot(leans, cones.sines);
    return vec4f(normal, sums.x + sums.y);
}
