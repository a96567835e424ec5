// Where a flake lands, and the splash that it makes there.

#include "weather/shelter.wgsl"

#include "gpu/depths.wgsl"
@group(0) @binding(21) var shelter_maps: DepthLayers;

// Neighbouring texels that differ by more than this many widths are on two things, or on a wall.
const STEEPEST = 4.0;

struct Landing {
    // The metres left to fall; negative under shelter.
    gap: f32,
    // The surface's normal, or zero at an edge.
    normal: vec3f,
    // The gap's possible error, in metres.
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
    let gaps = (at.depth - depths) * at.depth_range;
    let least = min(min(gaps.x, gaps.y), min(gaps.z, gaps.w));
    let most = max(max(gaps.x, gaps.y), max(gaps.z, gaps.w));
    let is_edge = most - least > STEEPEST * at.metres_per_texel;

    let sides = mix(gaps.xy, gaps.zw, fract(corner.y));
    let slope = vec2f(sides.y - sides.x, gaps.x + gaps.y - gaps.z - gaps.w) * vec2f(1.0, 0.5);
    let normal = normalize((shelters[shelter].axes * vec3f(slope, at.metres_per_texel)).xyz);
    let gap = select(mix(sides.x, sides.y, fract(corner.x)), least, is_edge);
    return Landing(
        select(gap, 1e30, distance >= shelters[shelter].used_distance || all(depths == vec4f(0.0))),
        select(normal, vec3f(0.0), is_edge),
        at.metres_per_texel,
    );
}

#if SPLASHES
// A splash: a ring that spreads, under a crown of droplets. The drop's own triangle draws it, and the
// drop's depth below the surface gives its age.

// The droplets stand side by side, so that a fragment need only look at one.
const DROPLETS = 5.0;

fn splash_of(flake: Flake, landing: Landing) -> Ellipse {
    // Along the fall, which gusts do not change.
    let speed = length(flakes.velocity) * flake.scale;
    let age = -landing.gap / (speed * SPLASH_SECONDS);
    let point = flake.position + flake.velocity * (landing.gap / speed);
    let radius = flakes.splash_radius * flake.scale * (0.7 + 0.6 * flake.splash_shape);
    let to_eye = unit(eye_offset(point));
    let elevation = dot(landing.normal, to_eye);
    let is_seen = all(vec3f(age, 0.0, flake.splash_chance) < vec3f(1.0, elevation, flakes.splashes));

    let up = vec2f(dot(landing.normal, view.right), dot(landing.normal, view.up));
    let rotation = select(vec2f(1.0, 0.0), normalize(vec2f(up.y, -up.x)), dot(up, up) > 1e-6);
    let pixel = metres_per_pixel(point);
    let drawn = max(radius, 2.0 * pixel);
    let axes = rolled(mat2x3f(view.right, view.up), rotation) * drawn;
    let alpha = f32(is_seen) * (radius * radius) / (drawn * drawn) * near_fade(point, 0.2 * radius);
    // Brought forward, or the ground would hide the near half of the ring.
    let centre = point + to_eye * (0.8 * drawn);
    // One on the very floor of a fixed volume does not fade with it.
    let anchor = point + vec3f(0.0, flakes.rim.y, 0.0);
    return Ellipse(anchor, centre, axes, alpha, vec4f(age, elevation, flake.splash_shape, pixel / drawn));
}

fn is_splash(splash: vec4f) -> bool {
    return splash.w > 0.0;
}

fn splash_coverage(point: vec2f, splash: vec4f) -> f32 {
    let age = splash.x; // from 0 to 1
    let elevation_sine = splash.y;
    let shape = splash.z;
    let pixel_size = splash.w;
    let spread = 0.15 + 0.65 * sqrt(saturate(age));
    let line = max(0.06, 0.8 * pixel_size);

    let squashed = point / vec2f(1.0, max(elevation_sine, 0.1));
    let from_ring = (length(squashed) - spread) * length(point) / max(length(squashed), 1e-6);
    let ring = saturate(1.0 - abs(from_ring) / line) * (1.0 - age);

    let lane = clamp(floor((0.5 + 0.5 * point.x / spread) * DROPLETS), 0.0, DROPLETS - 1.0);
    let across = (lane + 0.5) / DROPLETS * 2.0 - 1.0;
    let energy = fract((lane + 1.0) * (0.618 + 7.0 * shape));
    let height = (0.3 + 0.55 * energy) * (1.0 - 0.4 * across * across) * age * (3.0 - 2.25 * age);
    let droplet = vec2f(across * spread, height * sqrt(saturate(1.0 - elevation_sine * elevation_sine)));
    let drop = saturate(1.5 - 1.5 * length(point - droplet) / (1.3 * line)) * (1.0 - age * age);

    return saturate((ring + 1.6 * drop) * sqrt(0.06 / line)) * saturate(8.0 - 8.0 * length(point));
}
#endif
