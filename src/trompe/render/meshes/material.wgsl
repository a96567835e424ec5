// The one function that turns a glTF material into a surface, for drawing, baking and shadows alike.

#include "render/meshes/vertex.wgsl"
#include <Material>

@group(1) @binding(0) var<uniform> material: Material;
#if TRIMMED
@group(1) @binding(20) var<uniform> coarsest_level: f32;
#endif
#if BASE_COLOR_MAP
@group(1) @binding(1) var base_color_map: texture_2d<f32>;
@group(1) @binding(2) var base_color_sampler: sampler;
#endif
#if METALLIC_ROUGHNESS_MAP
@group(1) @binding(3) var metallic_roughness_map: texture_2d<f32>;
@group(1) @binding(4) var metallic_roughness_sampler: sampler;
#endif
#if NORMAL_MAP
@group(1) @binding(5) var normal_map: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
#endif
#if OCCLUSION_MAP
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
#endif
#if EMISSIVE_MAP
@group(1) @binding(9) var emissive_map: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;
#endif
#if DIFFUSE_TRANSMISSION_MAP
@group(1) @binding(11) var diffuse_transmission_map: texture_2d<f32>;
@group(1) @binding(12) var diffuse_transmission_sampler: sampler;
#endif
#if DIFFUSE_TRANSMISSION_COLOR_MAP
@group(1) @binding(13) var diffuse_transmission_color_map: texture_2d<f32>;
@group(1) @binding(14) var diffuse_transmission_color_sampler: sampler;
#endif

// The surface's alpha is the share of the pixel that it covers, whatever the material's alpha mode.
fn material_surface(in: MeshPoint, front_facing: bool) -> Surface {
    let base = base_color(in);
    var surface = Surface(
        base.rgb, base.a, shape_normal(in, front_facing),
        material.roughness, material.metallic, 1.0, material.lit, material.emissive, 0.0, vec4f(0.0),
    );
#if METALLIC_ROUGHNESS_MAP
    let metal_uv = uv_of(in, material.metallic_roughness_uv);
    let metal = textureSampleBias(metallic_roughness_map, metallic_roughness_sampler, metal_uv, MIP_BIAS);
    surface.roughness *= metal.g;
    surface.metalness *= metal.b;
#endif
#if NORMAL_MAP
    surface.normal = mapped_normal(in, front_facing);
#endif
#if DETAIL && !CASTER
    add_detail(&surface, in);
#endif
#if OCCLUSION_MAP
    let open_uv = uv_of(in, material.occlusion_uv);
    let open = textureSampleBias(occlusion_map, occlusion_sampler, open_uv, MIP_BIAS);
    surface.occlusion = mix(1.0, open.r, material.occlusion_strength);
#endif
#if EMISSIVE_MAP
    let glow = textureSampleBias(emissive_map, emissive_sampler, uv_of(in, material.emissive_uv), MIP_BIAS);
    surface.emission *= glow.rgb;
#endif
#if TRANSLUCENT
    surface.transmission = vec4f(transmitted_color(in, base.rgb), 1.0) * transmitted_share(in);
#endif
    return surface;
}

#if TRANSLUCENT
fn transmitted_share(in: MeshPoint) -> f32 {
    var share = material.diffuse_transmission;
#if DIFFUSE_TRANSMISSION_MAP
    let uv = uv_of(in, material.diffuse_transmission_uv);
    share *= textureSampleBias(diffuse_transmission_map, diffuse_transmission_sampler, uv, MIP_BIAS).a;
#endif
    return share;
}

fn transmitted_color(in: MeshPoint, base: vec3f) -> vec3f {
#if TRANSMITS_BASE_COLOR
    return base;
#else
    var color = material.diffuse_transmission_color * unpack_tint(in.tint);
#if DIFFUSE_TRANSMISSION_COLOR_MAP
    let uv = uv_of(in, material.diffuse_transmission_color_uv);
    let texel = textureSampleBias(
        diffuse_transmission_color_map, diffuse_transmission_color_sampler, uv, MIP_BIAS,
    );
#if MASK || BLEND
    color *= saturate(texel.rgb / max(texel.a, 1e-3));
#else
    color *= texel.rgb;
#endif
#endif
    return color;
#endif
}
#endif

// Whether a sample of a surface that is not blended should be left open.
fn is_hole(in: MeshPoint, surface: Surface) -> bool {
    return surface.alpha < dither(in.pixel.xy, in.seed);
}

fn base_color(in: MeshPoint) -> vec4f {
    var factor = material.base_color * in.color;
#if TINT_MAP
    factor *= terrain_tint(in);
#endif
    var texel = vec4f(1.0);
    var is_coverage = false;
#if BASE_COLOR_MAP
    let uv = uv_of(in, material.base_color_uv);
#if MASK || TRIMMED
    let texels = uv * vec2f(textureDimensions(base_color_map));
    let step_squared = max(dot(dpdx(texels), dpdx(texels)), dot(dpdy(texels), dpdy(texels)));
    var level = 0.5 * log2(max(step_squared, 1e-12)) + MIP_BIAS;
#endif
#if TRIMMED
    // A whole level takes half the texels, and the dithering hides more than the change between two.
    level = round(min(level, coarsest_level));
#endif
#if MASK
    // The top level holds alpha and the others coverage, and a mixture of the two would mean neither.
    is_coverage = level > 0.5;
    let one_kind = select(0.0, max(level, 1.0), is_coverage);
    texel = textureSampleLevel(base_color_map, base_color_sampler, uv, one_kind);
#elif CLASS_MAP && !CASTER
    texel = class_color(base_color_map, base_color_sampler, uv);
#elif TRIMMED
    texel = textureSampleLevel(base_color_map, base_color_sampler, uv, level);
#elif HITS
    // Coarser levels turn solid leaves into a haze, which would count as glass.
    texel = textureSampleLevel(base_color_map, base_color_sampler, uv, 0.0);
#else
    texel = textureSampleBias(base_color_map, base_color_sampler, uv, MIP_BIAS);
#endif
#if MASK || BLEND
    texel = vec4f(saturate(texel.rgb / max(texel.a, 1e-3)), texel.a);
#endif
#endif

    var coverage = 1.0;
#if BLEND
    coverage = factor.a * texel.a;
#endif
#if MASK
    let passes = step(material.alpha_cutoff, factor.a * texel.a);
    coverage = select(passes, texel.a * step(material.alpha_cutoff, factor.a), is_coverage);
#endif
    return vec4f(factor.rgb * texel.rgb, coverage);
}

// The normal before any normal map, turned to the side that is seen.
fn shape_normal(in: MeshPoint, front_facing: bool) -> vec3f {
#if TERRAIN
    return terrain_normal(in) * select(-1.0, 1.0, front_facing);
#elif NORMALS
    return unit(in.normal) * select(-1.0, 1.0, front_facing);
#else
    return face_normal(in.position);
#endif
}

fn face_normal(position: vec3f) -> vec3f {
    let normal = unit(cross(unit(dpdx(position)), unit(dpdy(position))));
    return normal * select(-1.0, 1.0, dot(normal, eye_offset(position)) >= 0.0);
}

#if NORMAL_MAP
fn mapped_normal(in: MeshPoint, front_facing: bool) -> vec3f {
    let side = select(-1.0, 1.0, front_facing);
    let normal = shape_normal(in, front_facing) * side;
    let uv = uv_of(in, material.normal_uv);
#if TANGENTS
    let tangent = unit(in.tangent.xyz);
    let bitangent = cross(normal, tangent) * in.tangent.w;
#else
    // The directions in which u rises and v falls: Schüler, "Normal Mapping Without Precomputed Tangents".
    let across_y = cross(dpdy(in.position), normal);
    let across_x = cross(normal, dpdx(in.position));
    let winding = sign(dot(dpdx(in.position), across_y));
    let tangent = unit(across_y * dpdx(uv).x + across_x * dpdy(uv).x) * winding;
    let bitangent = -unit(across_y * dpdx(uv).y + across_x * dpdy(uv).y) * winding;
#endif
    let bump = textureSampleBias(normal_map, normal_sampler, uv, MIP_BIAS).xyz * 2.0 - 1.0;
    return unit((tangent * bump.x + bitangent * bump.y) * material.normal_scale + normal * bump.z) * side;
}
#endif

fn uv_of(in: MeshPoint, rows: mat2x4f) -> vec2f {
    return vec4f(select(in.uvs.xy, in.uvs.zw, rows[0].w > 0.0), 1.0, 0.0) * rows;
}
