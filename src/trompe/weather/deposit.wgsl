// What lying snow and wetness share: how exposed a point is, and the normals that an impostor's point stands for.

#include "render/shading/lighting.wgsl"
#include "render/shading/point.wgsl"
#include "weather/random.wgsl"
#include <Deposit>
#include <DepositConstants>
#if DEPOSITS_SHELTERED
#include "weather/shelter.wgsl"

@group(0) @binding(21) var shelter_maps: texture_depth_2d_array;
@group(0) @binding(22) var shelter_sampler: sampler_comparison;
#endif

// Weather drifts round what is much narrower than this many metres.
const DRIFT = 0.33;
// It sifts this far into foliage.
const SIFT_ACROSS = 1.0;
const SIFT_DOWN = 0.4;
// The leaves behind one point of an impostor are spread over this many times its position_error, each way.
const LEAF_SCATTER = 20.0;

// From 0 under shelter or outside the volume, to 1 in the open.
fn exposure(deposit: Deposit, point: ShadingPoint) -> f32 {
    let inside = min(point.position - deposit.low, deposit.high - point.position).xz;
    let rim = min(0.05 * (deposit.high - deposit.low).xz, vec2f(1.0));
    let within = saturate(inside / rim);
    var exposed = within.x * within.y * step(point.position.y, deposit.high.y);
#if DEPOSITS_SHELTERED
    let open = openness(deposit.shelter % MAX_SHELTERS, deposit.upwind, point);
    exposed *= select(open, 1.0, deposit.shelter == NO_SHELTER);
#endif
    return exposed;
}

// From 1 for a detail of that size that covers several pixels, to 0 for one that is smaller than a pixel.
fn sharpness_of(metres: f32, point: ShadingPoint) -> f32 {
    let slant = sqrt(max(abs(dot(unit(point.normal), unit(eye_offset(point.position)))), 0.05));
    return saturate(0.5 * metres * pixels_per_metre(view_distance(point.position)) * slant - 0.5);
}

// Whether it is an impostor's or a billboard's, and so the mean of many points.
fn is_averaged(point: ShadingPoint) -> bool {
    return point.position_error > 0.0;
}

// Cut-outs are assumed to be leaves.
fn is_leafy(point: ShadingPoint) -> bool {
#if MASK
    return true;
#else
    return point.leafiness > 0.5;
#endif
}

#if DEPOSITS_SHELTERED
// The map is read at the point itself, which keeps a room dry right up to its walls, and on a ring round it.
fn openness(shelter: u32, upwind: vec3f, point: ShadingPoint) -> f32 {
    let distance = distance_across(shelter, point.position);
    let map = map_for(shelter, distance * (1.0 + 0.1 * dither(point.pixel, 0u)));
    let texel = map_width(shelter, map) / MAP_SIDE;
    let outward = unit(point.normal);
    let normal = vec4f(outward, 0.0) * shelters[shelter].axes;
    let leafy = is_leafy(point);

    // Lifting the point by the filter's width keeps a surface from sheltering itself.
    let lift = outward * texel * (0.5 + 1.5 * length(normal.xy)) + upwind * select(0.0, SIFT_DOWN, leafy);
    let at = map_point(shelter, map, point.position + lift + impostor_offset(point));
    let radius = max(select(DRIFT, SIFT_ACROSS, leafy), 1.2 * texel);
    let slope = select(-normal.xy / max(normal.z, 0.35), vec2f(0.0), leafy);
    let rise = vec3f(slope.x, -slope.y, 0.2) * (radius / at.depth_range);
    let square = open_across(at, vec2f(1.0, 0.0), radius, rise);
    let diagonal = open_across(at, vec2f(0.70710678), radius, rise);
    let around = dot(square + diagonal, vec4f(0.125));

    // Even a roof's corner covers two neighbours on the ring. Anything that covers less is thin, as a rail is.
    let neighbours = (1.0 - diagonal) * (2.0 - square - square.yzwx);
    let is_thin = 1.0 - saturate(dot(neighbours, vec4f(1.1)));
    let on_solid = max(open_at(at, vec2f(0.0), 0.0) * around * around, is_thin);
    let open = select(on_solid, saturate(5.0 * around - 0.15), leafy);
    return mix(open, 1.0, smoothstep(FADE_START, 1.0, distance / shelters[shelter].used_distance));
}

// The offset from an impostor's mean point to one that is as exposed as the real surface. Zero on a mesh.
fn impostor_offset(point: ShadingPoint) -> vec3f {
    // Normals that disagree are a sign of an edge, where the mean depth is under the surface.
    let disagreement = sqrt(saturate(0.985 - dot(point.normal, point.normal)));
    let on_solid = 0.3 * (point.position_error + disagreement / pixels_per_metre(view_distance(point.position)));
    // The mean depth of leaves is more sheltered than their tips, which catch the most.
    // Snow against dark needles has so much contrast that an even dither would show as hatching.
    let random = f32(hash(u32(point.pixel.x) | (u32(point.pixel.y) << 16u)) >> 16u) / 32768.0 - 1.0;
    let scatter = LEAF_SCATTER * point.leafiness * random;
    let offset = unit(point.normal) * select(on_solid, point.position_error, is_leafy(point))
        + unit(eye_offset(point.position)) * (scatter * point.position_error);
    return select(vec3f(0.0), offset, is_averaged(point));
}

// Four points of the ring, from `first` on. `rise` gives the depth that each is lifted by.
fn open_across(at: MapPoint, first: vec2f, radius: f32, rise: vec3f) -> vec4f {
    let second = vec2f(-first.y, first.x);
    let texels = radius / at.metres_per_texel;
    return vec4f(
        open_at(at, first * texels, dot(rise, vec3f(first, 1.0))),
        open_at(at, second * texels, dot(rise, vec3f(second, 1.0))),
        open_at(at, -first * texels, dot(rise, vec3f(-first, 1.0))),
        open_at(at, -second * texels, dot(rise, vec3f(-second, 1.0))),
    );
}

fn open_at(at: MapPoint, offset: vec2f, rise: f32) -> f32 {
    let uv = (at.texel + offset) / MAP_SIDE;
    return textureSampleCompareLevel(shelter_maps, shelter_sampler, uv, at.layer, max(at.depth + rise, 0.0));
}
#endif

// An impostor stores only the mean of many normals. Snow lies on the few that face up, which the mean does not
// show. So the normals are modelled as two cones round the mean, with four samples on each. The samples move
// from pixel to pixel, so that rare directions are not missed.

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

// Given a share for each sample: xyz is the mean of normal times share, and w the mean share.
fn weighted_normal(cones: Cones, first: vec4f, second: vec4f) -> vec4f {
    let sums = vec4f(0.25) * mat2x4f(first, second) * cones.weights;
    let leans = 0.25 * cones.around * mat2x4f(first, second) * cones.weights;
    let normal = cones.axis * dot(sums, cones.cosines) + cones.uphill * dot(leans, cones.sines);
    return vec4f(normal, sums.x + sums.y);
}
