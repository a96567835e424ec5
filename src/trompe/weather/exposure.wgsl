// How much of the weather reaches a surface: see deposits.py.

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
// The leaves that one point of an impostor stands for lie this many times its position_error before and behind it.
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

// How much of a detail of that size is left, at the size of a pixel there.
fn sharpness_of(metres: f32, point: ShadingPoint) -> f32 {
    let slant = sqrt(max(abs(dot(unit(point.normal), unit(eye_offset(point.position)))), 0.05));
    return saturate(0.5 * metres * pixels_per_metre(view_distance(point.position)) * slant - 0.5);
}

// Whether it is an impostor's or a billboard's, and so the mean of many points.
fn is_averaged(point: ShadingPoint) -> bool {
    return point.position_error > 0.0;
}

// Cut-outs are taken for leaves.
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
    let texel = shelters[shelter].maps[map].w / MAP_SIDE;
    let outward = unit(point.normal);
    let normal = vec4f(outward, 0.0) * shelters[shelter].axes;
    let leafy = is_leafy(point);

    // Lifting the point by the filter's width keeps a surface from sheltering itself.
    let lift = outward * texel * (0.5 + 1.5 * length(normal.xy)) + upwind * select(0.0, SIFT_DOWN, leafy);
    let at = map_point(shelter, map, point.position + lift + unblurring(point));
    let radius = max(select(DRIFT, SIFT_ACROSS, leafy), 1.2 * texel);
    let slope = select(-normal.xy / max(normal.z, 0.35), vec2f(0.0), leafy);
    let rise = vec3f(slope.x, -slope.y, 0.2) * (radius / shelters[shelter].depth);
    let square = open_across(at, vec2f(1.0, 0.0), radius, rise);
    let diagonal = open_across(at, vec2f(0.70710678), radius, rise);
    let around = dot(square + diagonal, vec4f(0.125));

    // Even the corner of a roof covers two neighbours on the ring. What does not is a rail, or a pole.
    let neighbours = (1.0 - diagonal) * (2.0 - square - square.yzwx);
    let is_thin = 1.0 - saturate(dot(neighbours, vec4f(1.1)));
    let on_solid = max(open_at(at, vec2f(0.0), 0.0) * around * around, is_thin);
    let open = select(on_solid, saturate(5.0 * around - 0.15), leafy);
    return mix(open, 1.0, smoothstep(0.8, 1.0, distance / shelters[shelter].reach));
}

// From an impostor's mean point to one that is as open as the points it stands for. Zero on a mesh.
fn unblurring(point: ShadingPoint) -> vec3f {
    // Normals that disagree are a sign of an edge, where the mean depth is under the surface.
    let disagreement = sqrt(saturate(0.985 - dot(point.normal, point.normal)));
    let on_solid = 0.3 * (point.position_error + disagreement / pixels_per_metre(view_distance(point.position)));
    // The mean depth of leaves is more sheltered than their tips, which catch the most.
    let scatter = LEAF_SCATTER * point.leafiness * (2.0 * dither(point.pixel + point.pixel.yy, 0u) - 1.0);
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
