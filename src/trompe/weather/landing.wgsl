// Where a flake will land, or has.

#include "weather/shelter.wgsl"

alias DepthLayers = texture_2d_array<f32>;
@group(0) @binding(21) var shelter_maps: DepthLayers;

// Neighbouring texels that differ by more than this many widths are on two things, or on a wall.
const STEEPEST = 4.0;

struct Landing {
    // The metres left to fall; negative under shelter.
    gap: f32,
    // Of what it lands on, or zero at an edge.
    normal: vec3f,
    // How many metres the gap may be out by.
    position_error: f32,
}

fn landing_of(shelter: u32, position: vec3f) -> Landing {
    let distance = distance_across(shelter, position);
    let at = map_point(shelter, map_for(shelter, distance), position);
    let corner = clamp(at.texel - 0.5, vec2f(0.0), vec2f(MAP_SIDE - 1.001));
    let first = vec2u(corner);
    let depths = vec4f(
        textureLoad(shelter_maps, first, at.layer, 0).x,
        textureLoad(shelter_maps, first + vec2u(1u, 0u), at.layer, 0).x,
        textureLoad(shelter_maps, first + vec2u(0u, 1u), at.layer, 0).x,
        textureLoad(shelter_maps, first + vec2u(1u, 1u), at.layer, 0).x,
    );
    let gaps = (at.depth - depths) * shelters[shelter].depth;
    let least = min(min(gaps.x, gaps.y), min(gaps.z, gaps.w));
    let most = max(max(gaps.x, gaps.y), max(gaps.z, gaps.w));
    let is_edge = most - least > STEEPEST * at.metres_per_texel;

    let sides = mix(gaps.xy, gaps.zw, fract(corner.y));
    let fall = vec2f(sides.y - sides.x, gaps.x + gaps.y - gaps.z - gaps.w) * vec2f(1.0, 0.5);
    let normal = normalize((shelters[shelter].axes * vec3f(fall, at.metres_per_texel)).xyz);
    let gap = select(mix(sides.x, sides.y, fract(corner.x)), least, is_edge);
    return Landing(
        select(gap, 1e30, distance >= shelters[shelter].reach || all(depths == vec4f(0.0))),
        select(normal, vec3f(0.0), is_edge),
        at.metres_per_texel,
    );
}
