// From the samples of a baked view to the texels of its cell: see capture.py.

#include "gpu/screen.wgsl"
#include "impostors/baking/texel.wgsl"

@group(0) @binding(0) var albedo_samples: texture_2d<f32>;
#if WITH_NORMAL
@group(0) @binding(1) var normal_samples: texture_2d<f32>;
#endif
#if WITH_MATERIAL
@group(0) @binding(2) var material_samples: texture_2d<f32>;
#endif
#if WITH_EMISSION
@group(0) @binding(3) var emission_samples: texture_2d<f32>;
#elif WITH_TRANSMISSION
@group(0) @binding(3) var transmission_samples: texture_2d<f32>;
#endif

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> Texel {
    let side = capture.samples_a_side;
    let first = (vec2u(pixel.xy) - capture.corner) * side;
    var sum: Texel;
    var brightness = 0.0;
    for (var y = first.y; y < first.y + side; y++) {
        for (var x = first.x; x < first.x + side; x++) {
            // Samples that the model misses are zero in every map.
            let at = vec2u(x, y);
            let albedo = textureLoad(albedo_samples, at, 0);
            sum.albedo += albedo;
#if WITH_NORMAL
            let normal = textureLoad(normal_samples, at, 0);
            let weight = normal_weight(albedo);
            brightness += weight;
#if WEIGHTED_NORMALS
            sum.normal += normal * vec4f(vec3f(1.0), albedo.a);
#else
            sum.normal += normal * vec4f(vec3f(weight), 1.0);
#endif
#endif
#if WITH_MATERIAL
            sum.material += textureLoad(material_samples, at, 0) * vec4f(vec3f(1.0), albedo.a);
#endif
#if WITH_EMISSION
            sum.emission += textureLoad(emission_samples, at, 0);
#elif WITH_TRANSMISSION
            sum.transmission += textureLoad(transmission_samples, at, 0);
#endif
        }
    }

    let covered = max(sum.albedo.a, 1e-6);
    var mean: Texel;
    mean.albedo = sum.albedo / vec4f(vec3f(covered), f32(side * side));
#if WITH_NORMAL
    mean.normal = sum.normal / vec4f(vec3f(max(brightness, 1e-6)), covered);
#endif
#if WITH_MATERIAL
    mean.material = sum.material / covered;
#endif
#if WITH_EMISSION
    mean.emission = vec4f(sum.emission.rgb / covered, 1.0);
#elif WITH_TRANSMISSION
    mean.transmission = sum.transmission / covered;
#endif
    return mean;
}
