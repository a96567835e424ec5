// The one function that lights a surface, for meshes and impostors alike.
//
// The response is that of three.js's standard material: Lambert under a GGX layer, with Turquin's
// compensation for multiple scattering ("Practical multiple scattering compensation", 2019).
//
// With AVERAGED, a normal is the mean of many. The shader that sets this flag then supplies `Facing`,
// `mean_facing` and `mean_highlight`. Without it, they are the plain versions below.

#include "render/shading/surface.wgsl"
#include "render/shading/view.wgsl"
#include <Light>
#if SHADOWS
#include "render/shading/shadows.wgsl"
#endif
#if SKY_OCCLUSION
#include "render/shading/sky_light.wgsl"
#endif

@group(0) @binding(1) var<uniform> light: Light;

const PI = 3.14159265;
const DIELECTRIC_REFLECTANCE = 0.04;

// The colour that leaves `position` for the eye. `sunlight` is the share of the sun that is not in shadow.
fn shade(surface: Surface, position: vec3f, sunlight: f32) -> vec3f {
    let to_eye = unit(eye_offset(position));
    let halfway = unit(to_eye + light.to_sun);
    let facing = mean_facing(surface.normal, surface.reversal, to_eye, light.to_sun, halfway);

    let roughness = clamp(surface.roughness, 0.0525, 1.0);
    let width = roughness * roughness;
    let slant = saturate(dot(to_eye, halfway));
    let grazing = fifth_power(1.0 - slant);
    let reflectance = mix(vec3f(DIELECTRIC_REFLECTANCE), surface.albedo, surface.metalness);
    let lost = energy_lost(width, facing.eye);
    let fresnel = mix(reflectance, vec3f(1.0), grazing);
    let lobe = mean_highlight(width, facing, slant, dot(fresnel * light.sun, LUMINANCE));
    let specular = fresnel * lobe * (1.0 + reflectance * lost);

    var diffuse = surface.albedo * (1.0 - surface.metalness);
#if TRANSLUCENT
    diffuse *= 1.0 - surface.transmission.a;
#endif
    let sun_entering = (1.0 - DIELECTRIC_REFLECTANCE) * (1.0 - grazing);
    var sun = diffuse * (sun_entering / PI * facing.irradiance) + specular;

    // What the specular layer does not reflect of the sky gets through to the diffuse one.
    let glancing = fifth_power(1.0 - facing.eye) * grazing_share(width);
    let sky_entering = 1.0 - mix(glancing, 1.0 / (1.0 + lost), DIELECTRIC_REFLECTANCE);
    let sky_light = sky_light_at(position, surface.normal);
    var sky = diffuse * sky_entering * sky_radiance(sky_light, surface.normal.y);
    // No branch: see "Drivers" in docs/architecture.md.
    sky += light.sky_reflects * reflected_sky(sky_light, surface.normal, facing, to_eye, reflectance, width);

#if TRANSLUCENT
    let transmitted = surface.transmission.rgb * (1.0 - surface.metalness);
    sun += transmitted * ((1.0 - DIELECTRIC_REFLECTANCE) / PI * back_irradiance(surface.normal, facing));
    sky += transmitted * sky_entering * sky_radiance(sky_light, -surface.normal.y);
#endif

    let reflected = sun * light.sun * sunlight + sky * surface.occlusion;
    return mix(surface.albedo, reflected, surface.lit) + surface.emission * light.exposure;
}

#if TRANSLUCENT
// For any set of normals, the light on their backs is that on their fronts, less their mean's cosine.
fn back_irradiance(normal: vec3f, facing: Facing) -> f32 {
    // Lit from the side, leaves at random angles receive 2 / (3 pi), which `mean_facing` falls short of.
    let shortfall = 0.046 * facing.spread * length(cross(unit(normal), light.to_sun));
    return max(facing.irradiance - dot(normal, light.to_sun), 0.0) + shortfall;
}
#endif

// The light from above the horizon and from below it, as one surface gets them.
struct SkyLight {
    above: vec3f,
    below: vec3f,
}

fn sky_light_at(position: vec3f, normal: vec3f) -> SkyLight {
#if SKY_OCCLUSION
    return occluded_sky_light(position, normal);
#else
    return SkyLight(light.above, light.below);
#endif
}

// The sky is one colour above the horizon and another below. This blends them, from -1 to 1.
fn sky_radiance(sky: SkyLight, upness: f32) -> vec3f {
    return mix(sky.below, sky.above, 0.5 + 0.5 * upness) / PI;
}

// What the specular layer reflects of the sky.
fn reflected_sky(
    sky: SkyLight, normal: vec3f, facing: Facing, to_eye: vec3f, reflectance: vec3f, width: f32,
) -> vec3f {
    // Artists bend the normals of leaves, often away from the eye. If those grazed, crowns would be grey.
    let axis = unit(normal);
    let facing_eye = saturate(abs(dot(axis, to_eye)));
    // Schlick's grazing term, averaged over normals that point every way, or over those of a sphere as seen.
    let mean_grazing = mix(1.0 / 6.0, 1.0 / 21.0, facing.fanning);
    let grazing = mix(fifth_power(1.0 - facing_eye), mean_grazing, saturate(2.0 * facing.spread));
    let lost = energy_lost(width, facing_eye);
    let head_on = reflectance * (1.0 + reflectance * lost) / (1.0 + lost);
    let share = head_on + (1.0 - reflectance) * grazing * grazing_share(width);

    // A wider lobe leans from the mirror direction to the normal, and blurs the horizon until it gathers
    // what a diffuse surface does.
    let blur = saturate(width + facing.spread);
    let height = mix(reflect(-to_eye, axis).y, normal.y, blur);
    let softness = 4.0 * blur * blur / (1.0 + 3.0 * blur * blur);
    return share * sky_radiance(sky, height * inverseSqrt(mix(height * height, 1.0, softness)));
}

// The share of the sun that is not in shadow: see `shadowed_sunlight`.
fn sunlight_at(position: vec3f, normal: vec3f, position_error: f32, pixel: vec2f) -> f32 {
#if SHADOWS
    return shadowed_sunlight(position, normal, position_error, pixel);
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

#if !AVERAGED
// Cosines between the normal and the eye, the light and the direction halfway between them.
struct Facing {
    eye: f32,
    halfway: f32,
    irradiance: f32,
    // Zero, for a single normal.
    spread: f32,
    fanning: f32,
}

fn mean_facing(normal: vec3f, reversal: f32, to_eye: vec3f, to_light: vec3f, halfway: vec3f) -> Facing {
    let cosines = saturate(unit(normal) * mat3x3f(to_eye, halfway, to_light));
    return Facing(cosines.x, cosines.y, cosines.z, 0.0, 0.0);
}

// GGX's distribution times height-correlated Smith visibility, times the share of the light received.
fn mean_highlight(width: f32, facing: Facing, slant: f32, strength: f32) -> f32 {
    let squared = width * width;
    let falloff = facing.halfway * facing.halfway * (squared - 1.0) + 1.0;
    let cosines = vec2f(facing.eye, facing.irradiance);
    let masking = dot(cosines.yx, sqrt(mix(cosines * cosines, vec2f(1.0), squared)));
    return squared / (PI * falloff * falloff) * 0.5 * facing.irradiance / max(masking, 1e-4);
}
#endif

// 1 / E - 1, where E is what a white GGX lobe reflects. A least-squares fit to the integral.
fn energy_lost(width: f32, facing_eye: f32) -> f32 {
    let by_angle = -0.81 + width * (4.4 - 1.44 * facing_eye);
    return max(width * (0.73 - 0.873 * width + facing_eye * by_angle), 0.0);
}

// How much of Schlick's grazing term a lobe keeps, fitted likewise.
fn grazing_share(width: f32) -> f32 {
    return 1.0 / (1.0 + width * (8.0 + 24.0 * width));
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}
