// The texture reads that maths.wgsl leaves to its callers, for cards and splats alike.

#include "impostors/drawing/baked_views.wgsl"
#include "impostors/drawing/transform.wgsl"
#include <Species>

@group(2) @binding(0) var<storage> species: array<Species>;
@group(2) @binding(3) var bilinear: sampler;
@group(2) @binding(4) var albedo_atlas: texture_2d<f32>;
#if WITH_NORMAL
@group(2) @binding(5) var normal_atlas: texture_2d<f32>;
#endif
#if WITH_MATERIAL
@group(2) @binding(6) var material_atlas: texture_2d<f32>;
#endif
#if WITH_EMISSION
@group(2) @binding(7) var emission_atlas: texture_2d<f32>;
#endif
#if WITH_TRANSMISSION
@group(2) @binding(8) var transmission_atlas: texture_2d<f32>;
#endif

// Without parallax, the wind bends what a ray meets as if that were this many radii in front of the card.
const USUAL_T = 0.1;

fn ray_eye_of(transform: Transform, kind: Species) -> vec4f {
    return ray_eye(model_eye(transform), kind.radius, PARALLAX, kind.is_ring == 1u);
}

// Whether a view is shown from behind: see `opposite_views`.
fn is_behind(baked: BakedView, eye: vec4f) -> bool {
    return FROM_BELOW && dot(eye.xyz, view_axes(baked)[2]) < 0.0;
}

fn ideal_level_of(transform: Transform, baked: BakedView) -> f32 {
    let stretch = sqrt(length(baked.right * transform.scale) * length(baked.up * transform.scale));
    let distance = max(view_distance(transform.centre), 0.25 * length(transform.centre - view.position));
    return ideal_level(baked, stretch * pixels_per_metre(distance));
}

fn atlas_uv(ray: BoxRay, t: f32, mip: MipSelection) -> vec2f {
    return atlas_point(ray, t, mip) * (1.0 / vec2f(textureDimensions(albedo_atlas)));
}

// From a point of the ray to the depth that the view has there.
fn parallax_step(ray: BoxRay, t: f32, mip: MipSelection) -> f32 {
#if WITH_NORMAL
    return t_at_depth(ray, textureSampleLevel(normal_atlas, bilinear, atlas_uv(ray, t, mip), mip.level).a);
#else
    return t;
#endif
}

fn read_view(ray: BoxRay, t: f32, mip: MipSelection) -> ViewTexels {
    let uv = atlas_uv(ray, t, mip);
    var texels = ViewTexels(textureSampleLevel(albedo_atlas, bilinear, uv, mip.level), vec3f(), t, vec3f());
#if WITH_NORMAL
    let normal_and_depth = textureSampleLevel(normal_atlas, bilinear, uv, mip.level);
    texels.normal = decode_normal(normal_and_depth.xyz);
    texels.t = t_at_depth(ray, normal_and_depth.a);
#endif
#if WITH_EMISSION
    texels.emission = textureSampleLevel(emission_atlas, bilinear, uv, mip.level).rgb;
#endif
    return texels;
}

// As in a `Surface`. It is not premultiplied by coverage.
fn read_transmission(ray: BoxRay, t: f32, mip: MipSelection) -> vec4f {
#if WITH_TRANSMISSION
    let halved = material_mip(mip);
    return textureSampleLevel(transmission_atlas, bilinear, atlas_uv(ray, t, halved), halved.level);
#else
    return vec4f(0.0);
#endif
}

// `constant` stands in for a material map.
fn read_material(ray: BoxRay, t: f32, mip: MipSelection, constant: u32) -> vec4f {
#if WITH_MATERIAL
    let halved = material_mip(mip);
    return textureSampleLevel(material_atlas, bilinear, atlas_uv(ray, t, halved), halved.level);
#else
    return unpack4x8unorm(constant);
#endif
}
