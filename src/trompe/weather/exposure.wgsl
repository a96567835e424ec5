// How much of the weather reaches a surface: see coats.py.

#include "render/spot.wgsl"
#include "weather/random.wgsl"
#include <Coat>
#include <CoatConstants>
#if COATS_SHELTERED
#include "weather/shelter.wgsl"

@group(0) @binding(21) var shelter_maps: texture_depth_2d_array;
@group(0) @binding(22) var shelter_sampler: sampler_comparison;
#endif

// The edge of a shelter is blurred by at least this share of the finest map's reach: 12 cm by default.
const EDGE_BLUR = 0.01;
// Weather sifts this many metres into foliage.
const SIFTING = 0.5;

// From 0 under shelter or outside the volume, to 1 in the open.
fn exposure(coat: Coat, spot: Spot) -> f32 {
    let inside = min(spot.position - coat.low, coat.high - spot.position).xz;
    let rim = min(0.05 * (coat.high - coat.low).xz, vec2f(1.0));
    let within = saturate(inside / rim);
    var exposed = within.x * within.y * step(spot.position.y, coat.high.y);
#if COATS_SHELTERED
    exposed *= select(openness(coat.shelter % MAX_SHELTERS, coat.upwind, spot), 1.0, coat.shelter == NO_SHELTER);
#endif
    return exposed;
}

// How much of a detail of that size is left, at the size of a pixel there.
fn sharpness_of(metres: f32, spot: Spot) -> f32 {
    let slant = sqrt(max(abs(dot(unit(spot.normal), unit(eye_offset(spot.position)))), 0.05));
    return saturate(0.5 * metres * pixels_per_metre(view_distance(spot.position)) * slant - 0.5);
}

// Where a spot is in the noise. Height counts too, or walls would be striped.
fn noise_point(coat: Coat, spot: Spot) -> vec2f {
    let position = spot.position + coat.anchor;
    return vec2f(position.x + position.y, position.z - position.y);
}

#if COATS_SHELTERED
fn openness(shelter: u32, upwind: vec3f, spot: Spot) -> f32 {
    let distance = distance_across(shelter, spot.position);
    let map = map_for(shelter, distance * (1.0 + 0.1 * dither(spot.pixel, 0u)));
    let texel = shelters[shelter].maps[map].w / MAP_SIDE;
    let blur = max(EDGE_BLUR * shelters[shelter].ends.x / texel, 0.5);

    // Lifting the point by the filter's width keeps a surface from sheltering itself.
    let facing = dot(spot.normal, upwind);
    var lift = spot.normal * texel * (0.3 + 1.5 * (blur + 1.0) * sqrt(saturate(1.0 - facing * facing)));
#if MASK
    lift += upwind * SIFTING;
#endif
    lift += upwind * min(10.0 * spot.doubt, 2.0 * SIFTING);
    let at = on_map(shelter, map, spot.position + lift);

    let open = open_at(at, vec2f(blur, 0.4 * blur)) + open_at(at, vec2f(-0.4 * blur, blur))
        + open_at(at, vec2f(-blur, -0.4 * blur)) + open_at(at, vec2f(0.4 * blur, -blur));
    // Half the filter is outside at the foot of a wall, so that must count as nothing.
    let inward = saturate(open / 2.0 - 1.0);
    return mix(inward, 1.0, smoothstep(0.8, 1.0, distance / shelters[shelter].reach));
}

fn open_at(at: OnMap, offset: vec2f) -> f32 {
    let uv = (at.texel + offset) / MAP_SIDE;
    return textureSampleCompareLevel(shelter_maps, shelter_sampler, uv, at.layer, max(at.depth, 0.0));
}
#endif
