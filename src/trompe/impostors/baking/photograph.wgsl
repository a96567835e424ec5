// The surface at each sample of a baked view: see photograph.py.

#include "impostors/baking/texel.wgsl"
#include "render/material.wgsl"
#if LIGHTING
#include "render/lighting.wgsl"
#endif

@fragment
fn fragment(in: MeshPoint, @builtin(front_facing) front_facing: bool) -> Texel {
    let surface = material_surface(in, front_facing);
    var texel: Texel;
#if LIGHTING
    let sunlight = sunlight_at(in.position, face_normal(in.position), 0.0, in.pixel.xy);
    texel.albedo = vec4f(shade(surface, in.position, sunlight), 1.0);
#else
    texel.albedo = vec4f(surface.albedo, 1.0);
#endif
#if WITH_NORMAL
    texel.normal = vec4f(surface.normal * 0.5 + 0.5, in.pixel.z);
#endif
#if WITH_MATERIAL
    texel.material = vec4f(surface.roughness, surface.metalness, surface.occlusion, surface.lit);
#endif
#if WITH_EMISSION
    texel.emission = vec4f(surface.emission / exposure.emission_scale, 1.0);
#endif
#if MASK || BLEND
    if is_hole(in, surface) { discard; }
#endif
    return texel;
}
