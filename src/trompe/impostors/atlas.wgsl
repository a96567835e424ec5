// Reading an impostor along a ray.
//
// Each baked view shows a box round the model. A ray is carried into that box, where x and y address the
// view's cell and z is the baked depth. Without parallax it is read where it crosses the model's middle.
// With it, the depth found there moves the point along the ray, and the view is read again.

#include "impostors/encoding.wgsl"
#include "impostors/pose.wgsl"
#include "render/surface.wgsl"
#include <BakedView>
#include <Species>

@group(2) @binding(0) var<storage> species: array<Species>;
@group(2) @binding(1) var<storage> baked_views: array<BakedView>;
@group(2) @binding(2) var trilinear: sampler;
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

// Filtering blurs more than a pixel's own box does; this takes that back.
const LEVEL_BIAS = -0.5;

// A ray in a view's box, which runs from 0 to 1 each way. It points at the eye.
struct BoxRay {
    origin: vec3f,
    direction: vec3f,
    // Of the view's cell in the atlas, as two 16-bit numbers.
    corner: u32,
}

// How an instance's cells are read.
struct Lens {
    cell_size: vec2f,
    level: f32,
    coarsest_level: f32,
}

// What views have shown, each weighted by its coverage.
struct Seen {
    albedo: vec4f,
    normal: vec3f,
    // How far along the ray.
    reach: f32,
    material: vec4f,
    emission: vec3f,
}

fn box_ray(baked: BakedView, origin: vec3f, direction: vec3f) -> BoxRay {
    let axes = mat3x3f(baked.right, baked.up, cross(baked.right, baked.up));
    let scale = vec3f(1.0, -1.0, 1.0) / (baked.high - baked.low);
    let corner = vec3f(baked.low.x, baked.high.y, baked.low.z);
    return BoxRay((origin * axes - corner) * scale, direction * axes * scale, baked.corner);
}

// The baked depth of the model's centre.
fn middle_depth(baked: BakedView) -> f32 {
    return baked.low.z / (baked.low.z - baked.high.z);
}

// How far along a ray the given baked depth is.
fn reach_at(ray: BoxRay, depth: f32) -> f32 {
    return (depth - ray.origin.z) / max(ray.direction.z, 1e-20);
}

// The mip level, not yet clamped, at which `baked` has about a texel to each of the view's pixels.
fn ideal_level(pose: Pose, baked: BakedView) -> f32 {
    let stretch = sqrt(length(baked.right * pose.scale) * length(baked.up * pose.scale));
    let distance = max(view_distance(pose.centre), 0.25 * length(pose.centre - view.position));
    return -log2(baked.texel_size * stretch * pixels_per_metre(distance));
}

fn lens_at(cell_size: vec2f, ideal_level: f32, coarsest_level: f32) -> Lens {
    let level = clamp(ideal_level + LEVEL_BIAS, 0.0, coarsest_level);
#if PARALLAX
    return Lens(cell_size, level, coarsest_level);
#else
    return Lens(cell_size, round(level), coarsest_level);
#endif
}

// Where to sample for a point of a ray. It keeps inside the cell, so that views never bleed into each other.
fn atlas_uv(ray: BoxRay, reach: f32, lens: Lens, level: f32) -> vec2f {
    let texel = (ray.origin.xy + ray.direction.xy * reach) * lens.cell_size;
    let margin = 0.5 * exp2(level);
    let corner = vec2f(f32(ray.corner & 0xffffu), f32(ray.corner >> 16u));
    return (corner + clamp(texel, vec2f(margin), lens.cell_size - margin)) / vec2f(textureDimensions(albedo_atlas));
}

// The weight that a sample would have if the cell had an empty border.
fn within_cell(ray: BoxRay, reach: f32, lens: Lens) -> f32 {
    let from_edge = (0.5 - abs(ray.origin.xy + ray.direction.xy * reach - 0.5)) * lens.cell_size;
    let inside = saturate(from_edge * exp2(-lens.level) + 0.5);
    return inside.x * inside.y;
}

// One step of parallax: from a point of the ray to the depth that the view has there.
fn towards_surface(ray: BoxRay, reach: f32, lens: Lens, blur: f32) -> f32 {
#if WITH_NORMAL
    let level = min(round(lens.level + blur), lens.coarsest_level);
    return reach_at(ray, textureSampleLevel(normal_atlas, bilinear, atlas_uv(ray, reach, lens, level), level).a);
#else
    return reach;
#endif
}

fn coverage_in_cell(ray: BoxRay, reach: f32, lens: Lens) -> f32 {
    let level = round(lens.level);
    return textureSampleLevel(albedo_atlas, bilinear, atlas_uv(ray, reach, lens, level), level).a;
}

// Add `weight` of what one view shows at a point of the ray.
fn look(seen: ptr<function, Seen>, ray: BoxRay, reach: f32, lens: Lens, weight: f32) {
    let share = weight * within_cell(ray, reach, lens);
#if PARALLAX
    let uv = atlas_uv(ray, reach, lens, ceil(lens.level));
    let albedo = textureSampleLevel(albedo_atlas, trilinear, uv, lens.level) * share;
#else
    let uv = atlas_uv(ray, reach, lens, lens.level);
    let albedo = textureSampleLevel(albedo_atlas, bilinear, uv, lens.level) * share;
#endif
    (*seen).albedo += albedo;
#if WITH_NORMAL
#if PARALLAX
    let normal = textureSampleLevel(normal_atlas, trilinear, uv, lens.level);
    (*seen).reach += reach_at(ray, normal.a) * albedo.a;
#else
    let normal = textureSampleLevel(normal_atlas, bilinear, uv, lens.level);
#endif
    (*seen).normal += decode_normal(normal.xyz) * share;
#endif
#if WITH_EMISSION
    (*seen).emission += textureSampleLevel(emission_atlas, trilinear, uv, lens.level).rgb * share;
#endif
}

// Materials change slowly, so the heaviest view alone serves for them.
fn material_at(ray: BoxRay, reach: f32, lens: Lens, constants: u32) -> vec4f {
#if WITH_MATERIAL
    let level = max(round(lens.level), 1.0);
    return textureSampleLevel(material_atlas, bilinear, atlas_uv(ray, reach, lens, level), level - 1.0);
#else
    return unpack4x8unorm(constants);
#endif
}

fn seen_surface(seen: Seen, pose: Pose, tint: u32, emission_scale: f32) -> Surface {
    let per_cover = 1.0 / max(seen.albedo.a, 1e-4);
    // An uneven scale turns normals, but must not change how much they agree.
    let agreement = min(length(seen.normal) * per_cover, 1.0);
    return Surface(
        saturate(seen.albedo.rgb * per_cover) * unpack_tint(tint),
        seen.albedo.a,
        rotate(pose.rotation, unit(seen.normal * (pose.scale.x / pose.scale))) * agreement,
        seen.material.r,
        seen.material.g,
        seen.material.b,
        seen.material.a,
        seen.emission * per_cover * emission_scale,
    );
}

// The eye that rays come from. A ring's card stays upright, so its rays are level and parallel.
fn looking_eye(pose: Pose, kind: Species) -> vec4f {
    let eye = model_eye(pose);
    let level = select(vec3f(eye.x, 0.0, eye.z), vec3f(0.0, 0.0, 1.0), abs(eye.x) + abs(eye.z) < 1e-7 * abs(eye.y));
    return select(eye, vec4f(normalize(level) * kind.radius, 0.0), kind.is_ring == 1u);
}
