// Snow on what faces the sky and is open to it. A thin cover lies in patches, and only where it is level.

#include "weather/deposit.wgsl"

@group(0) @binding(23) var<uniform> lying_snow_deposits: array<Deposit, MAX_DEPOSITS>;

const SNOW_ALBEDO = 0.88;
const SNOW_ROUGHNESS = 0.75;

fn lying_snow(surface: ptr<function, Surface>, point: ShadingPoint) {
#if SEVERAL_DEPOSITS
    for (var i = 0u; i < MAX_DEPOSITS && lying_snow_deposits[i].amount > 0.0; i++) {
        lay_snow(surface, point, lying_snow_deposits[i]);
    }
#else
    lay_snow(surface, point, lying_snow_deposits[0]);
#endif
}

fn lay_snow(surface: ptr<function, Surface>, point: ShadingPoint, deposit: Deposit) {
    // In a crown the pattern changes quickly with height, so that snow lies in tiers.
    let position = point.position + deposit.anchor;
    let xz = position.xz + select(vec2f(0.0), vec2f(3.0, -2.0), is_leafy(point)) * position.y;
    let sharpness = vec3f(sharpness_of(2.0, point), sharpness_of(0.25, point), sharpness_of(0.03, point));
    let drifts = noise(xz, 128u, sharpness.x);
    let lumps = noise(xz.yx, 1024u, sharpness.y);
    let grains = noise(xz, 8192u, sharpness.z);

    let up = normalize(deposit.upwind + vec3f(0.0, 2.0, 0.0));
    let fallen = deposit.amount * exposure(deposit, point);
    let needed = 0.42 + 0.18 * drifts.value + 0.12 * lumps.value + 0.07 * grains.value;
    // Patches too small to see blend rather than cut.
    let ends = needed + vec2f(-1.0, 1.0) * (0.04 + dot(1.0 - sharpness, vec3f(0.14, 0.1, 0.06)));

    let bumps = 0.07 * drifts.slope + 0.04 * lumps.slope.yx + 0.05 * grains.slope;
    let rounding = vec3f(-bumps.x, 0.25, -bumps.y);
    // Hollows get less of the sky, which keeps some shape in the shade.
    let albedo = deposit.color * (SNOW_ALBEDO + 0.035 * drifts.value + 0.02 * lumps.value + 0.02 * grains.value);

    var share = snowy_shares(vec4f(dot((*surface).normal, up)), fallen, ends).x;
    var shape = normalize(point.smooth_normal + rounding);
    var light_share = share;
    if is_averaged(point) {
        let cones = cones_round(point.smooth_normal, (*surface).reversal, up, point.pixel);
        let first = snowy_shares(cone_cosines(cones, 0u, up), fallen, ends);
        let snowy = weighted_normal(cones, first, snowy_shares(cone_cosines(cones, 1u, up), fallen, ends));
        share = snowy.w;
        let mean = snowy.xyz / max(share, 1e-6);
        shape = (mean + rounding) * inverseSqrt(1.0 + dot(2.0 * mean + rounding, rounding));
        // As in a bake, the brighter normals count for more.
        let bright = share * (dot(albedo, LUMINANCE) + 0.02);
        light_share = bright / (bright + (1.0 - share) * (dot((*surface).albedo, LUMINANCE) + 0.02));
    }
    (*surface).albedo = mix((*surface).albedo, albedo, share);
    (*surface).normal = mix((*surface).normal, shape, light_share);
    (*surface).roughness = mix((*surface).roughness, SNOW_ROUGHNESS, share);
#if CLEAR_PART
    // Snow makes glass opaque, but does not fill the holes of a texture, such as those between leaves.
    (*surface).alpha /= mix(1.0, max(material.base_color.a, 1e-6), share);
#endif
    (*surface).occlusion = mix((*surface).occlusion, 1.0, 0.5 * share);
    (*surface).metalness *= 1.0 - share;
    (*surface).emission *= 1.0 - share;
    (*surface).transmission *= 1.0 - share;
    (*surface).reversal *= 1.0 - light_share;
}

// For four slopes, as cosines from level. A share rises from 0 to 1 between the depths `ends`.
fn snowy_shares(slopes: vec4f, fallen: f32, ends: vec2f) -> vec4f {
    return smoothstep(vec4f(ends.x), vec4f(ends.y), fallen * smoothstep(vec4f(0.25), vec4f(0.95), slopes));
}
