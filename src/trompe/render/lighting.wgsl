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
    let normal = unit(surface.normal);
    let facing_eye = saturate(dot(normal, to_eye));
    let facing_sun = saturate(dot(normal, light.to_sun));
    // Below this, a short normal is only rounding.
    let spread = saturate(0.985 - dot(surface.normal, surface.normal));

    let roughness = clamp(surface.roughness, 0.0525, 1.0);
    let width = roughness * roughness;
    let lobe = ggx(min(width * width + spread, 1.0), dot(normal, halfway), facing_eye, facing_sun);
    let grazing = fifth_power(1.0 - saturate(dot(to_eye, halfway)));
    let reflectance = mix(vec3f(DIELECTRIC_REFLECTANCE), surface.albedo, surface.metalness);
    let specular = mix(reflectance, vec3f(1.0), grazing) * lobe
        * (1.0 + reflectance * energy_lost(width, facing_eye));

    let diffuse = surface.albedo * ((1.0 - surface.metalness) / PI);
    let sun_entering = (1.0 - DIELECTRIC_REFLECTANCE) * (1.0 - grazing);
    let sun = (diffuse * sun_entering + specular) * mean_cosine(dot(surface.normal, light.to_sun), spread);
    let sky = mix(light.below, light.above, 0.5 + 0.5 * surface.normal.y)
        * (sky_entering(width, facing_eye) * surface.occlusion);

    let reflected = sun * light.sun * sunlight + diffuse * sky;
    return mix(surface.albedo, reflected, surface.lit) + surface.emission;
}

// three.js mixes fog after encoding to sRGB; square roots stand in for that.
fn fogged(color: vec3f, distance: f32) -> vec3f {
    let clipped = saturate(color);
#if FOG
    let root = mix(sqrt(clipped), light.fog_root, smoothstep(light.fog_near, light.fog_far, distance));
    return root * root;
#else
    return clipped;
#endif
}

// The mean of max(n . l, 0) over normals scattered about their mean. It is Lambert's law when they agree,
// and a quarter when they point every way.
fn mean_cosine(cosine: f32, spread: f32) -> f32 {
    return 0.5 * (cosine + sqrt(cosine * cosine + 0.25 * spread));
}

// Distribution times height-correlated Smith visibility.
fn ggx(width_squared: f32, alignment: f32, facing_eye: f32, facing_sun: f32) -> f32 {
    let falloff = saturate(alignment) * saturate(alignment) * (width_squared - 1.0) + 1.0;
    let masking = facing_sun * sqrt(mix(facing_eye * facing_eye, 1.0, width_squared))
        + facing_eye * sqrt(mix(facing_sun * facing_sun, 1.0, width_squared));
    return width_squared / (PI * falloff * falloff) * 0.5 / max(masking, 1e-4) * step(1e-4, facing_sun);
}

// 1 / E - 1, where E is what a white GGX lobe reflects. A least-squares fit to the integral.
fn energy_lost(width: f32, facing_eye: f32) -> f32 {
    let by_angle = -0.81 + width * (4.4 - 1.44 * facing_eye);
    return max(width * (0.73 - 0.873 * width + facing_eye * by_angle), 0.0);
}

// The share of the sky's light that gets through the specular layer, fitted likewise.
fn sky_entering(width: f32, facing_eye: f32) -> f32 {
    let grazing = fifth_power(1.0 - facing_eye) / (1.0 + width * (8.0 + 24.0 * width));
    return 1.0 - DIELECTRIC_REFLECTANCE / (1.0 + energy_lost(width, facing_eye)) - 0.96 * grazing;
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}
