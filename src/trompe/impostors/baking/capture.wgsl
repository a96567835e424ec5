// The surface at each sample of a baked view: see capture.py.
//
// GLASS is drawn twice: where it is nearly opaque, with the opaque meshes; then the rest over them
// (CLEAR_PART). The depth and `lit` are in alpha channels, which cannot be blended. They come from the
// solid surface behind the glass or, where there is none, from the nearest glass.

#include "impostors/baking/texel.wgsl"
#include "render/meshes/material.wgsl"
#if LIGHTING
#include "render/shading/lighting.wgsl"
#endif

const OPAQUE_GLASS = 0.98;
// This scales the depth of clear glass, which keeps its order and puts it behind everything solid.
const BEHIND_SOLIDS = 1e-3;

@fragment
fn fragment(varyings: Varyings, @builtin(front_facing) front_facing: bool) -> Texel {
    var in = mesh_point(varyings);
    // So that a view is dithered alike wherever it lies in its strip.
    in.pixel.x -= floor(in.pixel.x / view.size.x) * view.size.x;
    let surface = material_surface(in, front_facing);
    var texel: Texel;
    var color = surface.albedo;
#if LIGHTING
    color = shade(surface, in.position, sunlight_at(in.position, face_normal(in.position), 0.0, in.pixel.xy));
#endif

    var alpha = 1.0;
    var depth_and_lit = vec2f(in.pixel.z, surface.lit);
#if CLEAR_PART
    alpha = select(0.0, surface.alpha, surface.alpha < OPAQUE_GLASS);
    // Here the alpha channels only steer the blending, and are not written.
    depth_and_lit = vec2f(alpha);
#else
#if GLASS
    alpha = step(OPAQUE_GLASS, surface.alpha);
    texel.depth = in.pixel.z * mix(BEHIND_SOLIDS, 1.0, alpha);
#endif
#endif

    texel.albedo = vec4f(saturate(color), 1.0) * alpha;
#if WITH_NORMAL
    var weight = alpha;
#if WEIGHTED_NORMALS
    weight = normal_weight(texel.albedo);
#endif
    texel.normal = vec4f((surface.normal * 0.5 + 0.5) * weight, depth_and_lit.x);
#endif
#if WITH_MATERIAL
    let properties = vec3f(surface.roughness, surface.metalness, surface.occlusion);
    texel.material = vec4f(properties * alpha, depth_and_lit.y);
#endif
#if WITH_EMISSION
    texel.emission = vec4f(surface.emission / capture.emission_scale, 1.0) * alpha;
#elif WITH_TRANSMISSION
    texel.transmission = surface.transmission * alpha;
#endif
#if GLASS
    if surface.alpha == 0.0 { discard; }
#else
#if MASK || BLEND
    if is_hole(in, surface) { discard; }
#endif
#endif
    return texel;
}
