// Snow on what faces the sky and is open to it. A thin cover lies in patches, and only where it is level.

#include "weather/exposure.wgsl"

@group(0) @binding(23) var<uniform> lying_snow_coats: array<Coat, MAX_COATS>;

const SNOW_ALBEDO = 0.88;
const SNOW_ROUGHNESS = 0.75;

fn lying_snow(surface: ptr<function, Surface>, spot: Spot) {
#if SEVERAL_COATS
    for (var i = 0u; i < MAX_COATS && lying_snow_coats[i].amount > 0.0; i++) {
        lay_snow(surface, spot, lying_snow_coats[i]);
    }
#else
    lay_snow(surface, spot, lying_snow_coats[0]);
#endif
}

fn lay_snow(surface: ptr<function, Surface>, spot: Spot, coat: Coat) {
    // In a crown the pattern changes quickly with height, so that snow lies in tiers.
    let position = spot.position + coat.anchor;
    let point = position.xz + select(vec2f(0.0), vec2f(3.0, -2.0), is_leafy(spot)) * position.y;
    let sharpness = vec3f(sharpness_of(2.0, spot), sharpness_of(0.25, spot), sharpness_of(0.03, spot));
    let drifts = noise(point, 128u) * sharpness.x;
    let lumps = noise(point.yx, 1024u) * sharpness.y;
    let grains = noise(point, 8192u) * sharpness.z;

    let slope = dot((*surface).normal, normalize(coat.upwind + vec3f(0.0, 2.0, 0.0)));
    let depth = coat.amount * exposure(coat, spot) * smoothstep(0.25, 0.95, slope);
    let needed = 0.42 + 0.18 * drifts.x + 0.12 * lumps.x + 0.07 * grains.x;
    // Patches too small to see, and normals that disagree, blend rather than cut.
    let disagreement = 1.0 - saturate(dot((*surface).normal, (*surface).normal));
    let blend = max(0.04 + dot(1.0 - sharpness, vec3f(0.14, 0.1, 0.06)), 0.34 * disagreement);
    let share = smoothstep(needed - blend, needed + blend, depth);

    let bumps = 0.07 * drifts.yz + 0.04 * lumps.zy + 0.05 * grains.yz;
    let shape = normalize(spot.smooth_normal + vec3f(-bumps.x, 0.25, -bumps.y));
    // Hollows get less of the sky, which keeps some shape in the shade.
    let albedo = coat.color * (SNOW_ALBEDO + 0.035 * drifts.x + 0.02 * lumps.x + 0.02 * grains.x);
    (*surface).albedo = mix((*surface).albedo, albedo, share);
    (*surface).normal = mix((*surface).normal, shape, share);
    (*surface).roughness = mix((*surface).roughness, SNOW_ROUGHNESS, share);
    (*surface).alpha = snowy_alpha((*surface).alpha, share);
    (*surface).occlusion = mix((*surface).occlusion, 1.0, 0.5 * share);
    (*surface).metalness *= 1.0 - share;
    (*surface).emission *= 1.0 - share;
    (*surface).reversal *= 1.0 - share;
}

// Snow makes glass opaque, but lies on nothing where a blended texture has a hole.
fn snowy_alpha(alpha: f32, share: f32) -> f32 {
    return mix(alpha, 1.0, share * smoothstep(0.0, 0.1, alpha));
}
