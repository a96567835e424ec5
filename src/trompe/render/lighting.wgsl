// The one function that lights a surface, for meshes and impostors alike.
//
// The response is that of three.js's standard material: Lambert under a GGX layer, with Turquin's
// compensation for multiple scattering ("Practical multiple scattering compensation", 2019).

#include "render/surface.wgsl"
#include "render/view.wgsl"
#include <Light>
#if SHADOWS
#include "render/shadows.wgsl"
#endif

@group(0) @binding(1) var<uniform> light: Light;

const PI = 3.14159265;
const DIELECTRIC_REFLECTANCE = 0.04;

// The colour that leaves `position` for the eye. `sunlight` is the share of the sun that is not in shadow.
fn shade(surface: Surface, position: vec3f, sunlight: f32) -> vec3f {
    let to_eye = unit(eye_offset(position));
    let halfway = unit(to_eye + light.to_sun);
    let facing = mean_facing(surface, to_eye, halfway);

    let roughness = clamp(surface.roughness, 0.0525, 1.0);
    let width = roughness * roughness;
    // A mirror's glints are clipped to white, so spreading them would add light that the mesh never shows.
    let lobe = ggx(min(width * width + facing.widening * saturate(12.0 * width), 1.0), facing);
    let grazing = fifth_power(1.0 - saturate(dot(to_eye, halfway)));
    let reflectance = mix(vec3f(DIELECTRIC_REFLECTANCE), surface.albedo, surface.metalness);
    let lost = energy_lost(width, facing.eye);
    let compensation = 1.0 + reflectance * lost;
    let specular = mix(reflectance, vec3f(1.0), grazing) * lobe * compensation;

    let diffuse = surface.albedo * (1.0 - surface.metalness);
    let sun_entering = (1.0 - DIELECTRIC_REFLECTANCE) * (1.0 - grazing);
    let sun = (diffuse * (sun_entering / PI) + specular) * facing.irradiance;

    // What the specular layer does not reflect of the sky gets through to the diffuse one.
    let head_on = 1.0 / (1.0 + lost);
    let glancing = mean_grazing(width, facing.eye);
    let sky_entering = 1.0 - DIELECTRIC_REFLECTANCE * head_on - (1.0 - DIELECTRIC_REFLECTANCE) * glancing;
    let sky_reflected = min(reflectance * compensation * head_on + (1.0 - reflectance) * glancing, vec3f(1.0));
    let sky = diffuse * sky_entering * sky_radiance(surface.normal.y)
        + sky_reflected * light.sky_reflects * mirrored_radiance(surface.normal, to_eye, width);

    let reflected = sun * light.sun * sunlight + sky * surface.occlusion;
    return mix(surface.albedo, reflected, surface.lit) + surface.emission;
}

// The sky is one colour above the horizon and another below. This runs from the lower at -1 to the upper at 1.
fn sky_radiance(upness: f32) -> vec3f {
    return mix(light.below, light.above, 0.5 + 0.5 * upness) / PI;
}

// The sky as a GGX lobe sees it. A wider lobe leans from the mirror direction to the normal, and blurs the
// horizon until it gathers what a diffuse surface does. Normals that disagree widen it too.
fn mirrored_radiance(normal: vec3f, to_eye: vec3f, width: f32) -> vec3f {
    let blur = saturate(width + max(0.985 - dot(normal, normal), 0.0));
    let height = mix(reflect(-to_eye, unit(normal)).y, normal.y, blur);
    let softness = 4.0 * blur * blur / (1.0 + 3.0 * blur * blur);
    return sky_radiance(height * inverseSqrt(mix(height * height, 1.0, softness)));
}

// The share of the sun that is not in shadow: see `shadowed_sunlight`.
fn sunlight_at(position: vec3f, normal: vec3f, doubt: f32, pixel: vec2f) -> f32 {
#if SHADOWS
    return shadowed_sunlight(position, normal, doubt, pixel);
#else
    return 1.0;
#endif
}

fn fogged(color: vec3f, distance: f32) -> vec3f {
#if FOG
    // three.js mixes fog after encoding to sRGB.
    let thickness = smoothstep(light.fog_near, light.fog_far, distance);
    return from_srgb(mix(to_srgb(saturate(color)), light.fog_srgb, thickness));
#else
    return saturate(color);
#endif
}

fn to_srgb(linear: vec3f) -> vec3f {
    return select(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3f(0.0031308));
}

fn from_srgb(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

// Cosines between the normal and the eye, the sun and the direction halfway between them.
struct Facing {
    eye: f32,
    sun: f32,
    halfway: f32,
    // The share of the sun's irradiance that is received.
    irradiance: f32,
    // Added to the squared width of the specular lobe.
    widening: f32,
}

// Lighting a mean normal is not the mean of the lighting, so the length lost in averaging is accounted for.
// Normals disagree in two ways: they fan out round their mean, or some are the others reversed.
fn mean_facing(surface: Surface, to_eye: vec3f, halfway: vec3f) -> Facing {
    let cosines = unit(surface.normal) * mat3x3f(to_eye, light.to_sun, halfway);
#if AVERAGED
    // Above this, a normal is short only by rounding.
    let spread = saturate(0.985 - dot(surface.normal, surface.normal));
    let agreement = sqrt(1.0 - spread);

    // Fanned out, each cosine is spread evenly over `reach` either side of its mean, and then clamped.
    let means = cosines.xy * agreement;
    let reach = sqrt(spread * (0.5 * (1.0 - cosines.xy * cosines.xy) + spread)) + 1e-5;
    let overlap = clamp(means + reach, vec2f(0.0), 2.0 * reach);
    let fanned = overlap * overlap / (4.0 * reach) + max(means - reach, vec2f(0.0));

    // Reversed, only those on the sunny side are lit.
    let sunny_side = sign(cosines.y);
    let slant = abs(cosines.y);
    let reversed = vec3f(max(cosines.x * sunny_side, 0.0), slant, cosines.z * sunny_side);
    let received = (agreement * cosines.y + slant) / 2.0;

    let if_fanned = vec4f(fanned, cosines.z * agreement, fanned.y);
    let mixed = mix(if_fanned, vec4f(reversed, received), surface.reversal);
    return Facing(mixed.x, mixed.y, saturate(mixed.z), mixed.w, 0.5 * spread);
#else
    let clamped = saturate(cosines);
    return Facing(clamped.x, clamped.y, clamped.z, clamped.y, 0.0);
#endif
}

// Distribution times height-correlated Smith visibility.
fn ggx(width_squared: f32, facing: Facing) -> f32 {
    let falloff = facing.halfway * facing.halfway * (width_squared - 1.0) + 1.0;
    let masking = facing.sun * sqrt(mix(facing.eye * facing.eye, 1.0, width_squared))
        + facing.eye * sqrt(mix(facing.sun * facing.sun, 1.0, width_squared));
    return width_squared / (PI * falloff * falloff) * 0.5 / max(masking, 1e-4);
}

// 1 / E - 1, where E is what a white GGX lobe reflects. A least-squares fit to the integral.
fn energy_lost(width: f32, facing_eye: f32) -> f32 {
    let by_angle = -0.81 + width * (4.4 - 1.44 * facing_eye);
    return max(width * (0.73 - 0.873 * width + facing_eye * by_angle), 0.0);
}

// The mean over the lobe of Schlick's grazing term, fitted likewise.
fn mean_grazing(width: f32, facing_eye: f32) -> f32 {
    return fifth_power(1.0 - facing_eye) / (1.0 + width * (8.0 + 24.0 * width));
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}
