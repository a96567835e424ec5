// The one function that lights a surface, for meshes and impostors alike.
//
// The response is that of three.js's standard material: Lambert under a GGX layer, with Turquin's
// compensation for multiple scattering ("Practical multiple scattering compensation", 2019).

#include "render/shading/surface.wgsl"
#include "render/shading/view.wgsl"
#include <Light>
#if SHADOWS
#include "render/shading/shadows.wgsl"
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
    let slant = saturate(dot(to_eye, halfway));
    let grazing = fifth_power(1.0 - slant);
    let reflectance = mix(vec3f(DIELECTRIC_REFLECTANCE), surface.albedo, surface.metalness);
    let lost = energy_lost(width, facing.eye);
    let fresnel = mix(reflectance, vec3f(1.0), grazing);
    let lobe = highlight(width, facing, slant, dot(fresnel * light.sun, LUMINANCE));
    let specular = fresnel * lobe * (1.0 + reflectance * lost);

    let diffuse = surface.albedo * (1.0 - surface.metalness);
    let sun_entering = (1.0 - DIELECTRIC_REFLECTANCE) * (1.0 - grazing);
    let sun = diffuse * (sun_entering / PI * facing.irradiance) + specular;

    // What the specular layer does not reflect of the sky gets through to the diffuse one.
    let glancing = fifth_power(1.0 - facing.eye) * grazing_share(width);
    let sky_entering = 1.0 - mix(glancing, 1.0 / (1.0 + lost), DIELECTRIC_REFLECTANCE);
    var sky = diffuse * sky_entering * sky_radiance(surface.normal.y);
    if light.sky_reflects > 0.0 {
        sky += reflected_sky(surface.normal, facing, to_eye, reflectance, width);
    }

    let reflected = sun * light.sun * sunlight + sky * surface.occlusion;
    return mix(surface.albedo, reflected, surface.lit) + surface.emission;
}

// The sky is one colour above the horizon and another below. This blends them, from -1 to 1.
fn sky_radiance(upness: f32) -> vec3f {
    return mix(light.below, light.above, 0.5 + 0.5 * upness) / PI;
}

// What the specular layer reflects of the sky.
fn reflected_sky(normal: vec3f, facing: Facing, to_eye: vec3f, reflectance: vec3f, width: f32) -> vec3f {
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
    return share * sky_radiance(height * inverseSqrt(mix(height * height, 1.0, softness)));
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

// Cosines between the normal and the eye, the sun and the direction halfway between them.
struct Facing {
    eye: f32,
    sun: f32,
    halfway: f32,
    // The share of the sun's irradiance that is received.
    irradiance: f32,
    // How much the normals disagree, from 0 to 1, and the share of that which is from their fanning out.
    spread: f32,
    fanning: f32,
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
    return Facing(mixed.x, mixed.y, saturate(mixed.z), mixed.w, spread, 1.0 - surface.reversal);
#else
    let clamped = saturate(cosines);
    return Facing(clamped.x, clamped.y, clamped.z, clamped.y, 0.0, 0.0);
#endif
}

// GGX's distribution times height-correlated Smith visibility, times the share of the sun received.
// `slant` is the cosine between the eye and the halfway direction, and `strength` the sun's after Fresnel.
fn highlight(width: f32, facing: Facing, slant: f32, strength: f32) -> f32 {
    let own = width * width;
    let widening = 0.15 * facing.spread;
    let widened = min(own + widening, 1.0);
    let falloff = facing.halfway * facing.halfway * (widened - 1.0) + 1.0;
    let distribution = widened / (PI * falloff * falloff);
    let masking = facing.sun * sqrt(mix(facing.eye * facing.eye, 1.0, widened))
        + facing.eye * sqrt(mix(facing.sun * facing.sun, 1.0, widened));
    let of_mean = distribution * 0.5 * facing.irradiance / max(masking, 1e-4);
#if AVERAGED
    // In a wide fan some leaves always face halfway, and shine even if their mean faces away from the sun.
    // A solid's edges fan out less, and gain nothing when lit from the front. The weights are fitted.
    let squared_masking = mix(slant * slant, 1.0, own);
    let sheen = slant * slant * min(5.5 * slant, 1.0) / (2.0 * PI * squared_masking);
    let leafiness = saturate(5.0 * facing.spread - 2.0);
    let scattered = saturate(1.75 * facing.spread * facing.spread) * facing.fanning
        * (1.0 - own) * mix(1.0 - slant * slant * slant, 1.0, leafiness);
    // On the mesh each leaf's glint is clipped to white, and spreading it must not bring that light back.
    let unclipped = inverseSqrt(max(strength * inverseSqrt(squared_masking) / (4.0 * PI * own), 1.0));
    let kept = mix(1.0, unclipped * (2.0 - unclipped), widening / (0.2 * own + widening));
    return mix(of_mean, sheen, scattered) * kept;
#else
    return of_mean;
#endif
}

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
