// Reading an impostor along a ray.
//
// Each baked view shows a box round the model. A ray is carried into that box, where x and y address the
// view's cell and z is the baked depth. Without parallax it is read where it crosses the model's middle.
// With it, the depth found there moves the point along the ray, and the view is read again.

#include "impostors/drawing/baked_views.wgsl"
#include "impostors/drawing/encoding.wgsl"
#include "impostors/drawing/pose.wgsl"
#include "render/shading/surface.wgsl"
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

// Filtering blurs more than a pixel's own box does; this takes that back.
#if PARALLAX
const LEVEL_BIAS = -0.9;
#else
const LEVEL_BIAS = -0.6;
#endif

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
    // The side of that level's texels, in those of the top level.
    texel: f32,
}

// What views have shown, each weighted by its coverage.
struct Seen {
    albedo: vec4f,
    normal: vec3f,
    // How far along the ray.
    reach: f32,
    material: vec4f,
    emission: vec3f,
    // The sum of the weights that the views were given.
    trust: f32,
}

// Whether a view is the opposite one: see `with_views` in chunks.wgsl.
fn is_behind(baked: BakedView, eye: vec4f) -> bool {
#if FROM_BELOW
    return dot(eye.xyz, axes_of(baked)[2]) < 0.0;
#else
    return false;
#endif
}

fn box_ray(baked: BakedView, origin: vec3f, direction: vec3f) -> BoxRay {
    let axes = axes_of(baked);
    let scale = vec3f(1.0, -1.0, 1.0) / (baked.high - baked.low);
    let corner = vec3f(baked.low.x, baked.high.y, baked.low.z);
    return BoxRay((origin * axes - corner) * scale, direction * axes * scale, baked.corner);
}

// How far along a ray the given baked depth is.
fn reach_to(ray: BoxRay, depth: f32) -> f32 {
#if FROM_BELOW
    return (depth - ray.origin.z) / select(ray.direction.z, 1e-20, abs(ray.direction.z) < 1e-20);
#else
    return (depth - ray.origin.z) * (1.0 / max(ray.direction.z, 1e-20));
#endif
}

// The mip level, not yet clamped, at which `baked` has about a texel to each of the view's pixels.
fn ideal_level(pose: Pose, baked: BakedView) -> f32 {
    let stretch = sqrt(length(baked.right * pose.scale) * length(baked.up * pose.scale));
    let distance = max(view_distance(pose.centre), 0.25 * length(pose.centre - view.position));
    return -log2(baked.texel_size * stretch * pixels_per_metre(distance));
}

fn lens_at(cell_size: vec2f, level: f32, coarsest_level: f32) -> Lens {
    let whole = clamp(round(level), 0.0, coarsest_level);
    return Lens(cell_size, whole, f32(1u << u32(whole)));
}

// Where to sample for a point of a ray. It keeps inside the cell, so that views never bleed into each other.
fn atlas_uv(ray: BoxRay, reach: f32, lens: Lens) -> vec2f {
    let texel = (ray.origin.xy + ray.direction.xy * reach) * lens.cell_size;
    let inside = clamp(texel, vec2f(lens.texel / 2.0), lens.cell_size - lens.texel / 2.0);
    return (vec2f(unpack_pair(ray.corner)) + inside) * (1.0 / vec2f(textureDimensions(albedo_atlas)));
}

// The weight that a sample would have if the cell had an empty border.
fn within_cell(ray: BoxRay, reach: f32, lens: Lens) -> f32 {
    let from_edge = 0.5 - abs(ray.origin.xy + ray.direction.xy * reach - 0.5);
    let inside = saturate(from_edge * (lens.cell_size / lens.texel) + 0.5);
    return inside.x * inside.y;
}

// One step of parallax: from a point of the ray to the depth that the view has there.
fn towards_surface(ray: BoxRay, reach: f32, lens: Lens) -> f32 {
#if WITH_NORMAL
    let depth = textureSampleLevel(normal_atlas, bilinear, atlas_uv(ray, reach, lens), lens.level).a;
    return reach_to(ray, depth);
#else
    return reach;
#endif
}

fn albedo_at(ray: BoxRay, reach: f32, lens: Lens) -> vec4f {
    return textureSampleLevel(albedo_atlas, bilinear, atlas_uv(ray, reach, lens), lens.level);
}

// A view whose surface is `beyond` the point where it was read is showing something that is not on the ray.
// A veil has no one surface to miss.
fn trust_in(ray: BoxRay, beyond: f32, lens: Lens, softness: f32) -> f32 {
    let miss = ray.direction.xy * beyond * (lens.cell_size / lens.texel);
    return 1.0 / (1.0 + 4.0 * dot(miss, miss) * (1.0 - softness));
}

// Add up to `weight` of what one view shows at a point of the ray.
fn look(seen: ptr<function, Seen>, ray: BoxRay, reach: f32, lens: Lens, weight: f32, softness: f32) {
    let uv = atlas_uv(ray, reach, lens);
    var trust = weight;
    var found = reach;
#if WITH_NORMAL
    let normal = textureSampleLevel(normal_atlas, bilinear, uv, lens.level);
    found = reach_to(ray, normal.a);
#if PARALLAX
    trust *= trust_in(ray, found - reach, lens, softness);
#endif
#endif
    let share = trust * within_cell(ray, reach, lens);
    let albedo = albedo_at(ray, reach, lens) * share;
    (*seen).trust += trust;
    (*seen).albedo += albedo;
    (*seen).reach += found * albedo.a;
#if WITH_NORMAL
    (*seen).normal += decode_normal(normal.xyz) * share;
#endif
#if WITH_EMISSION
    (*seen).emission += textureSampleLevel(emission_atlas, bilinear, uv, lens.level).rgb * share;
#endif
}

// Materials change slowly, so one view serves for them.
fn material_at(ray: BoxRay, reach: f32, lens: Lens, constants: u32) -> vec4f {
#if WITH_MATERIAL
    let halved = Lens(lens.cell_size, max(lens.level, 1.0), max(lens.texel, 2.0));
    return textureSampleLevel(material_atlas, bilinear, atlas_uv(ray, reach, halved), halved.level - 1.0);
#else
    return unpack4x8unorm(constants);
#endif
}

fn mean_reach(seen: Seen) -> f32 {
    return seen.reach / max(seen.albedo.a, 1e-20);
}

fn seen_surface(seen: Seen, pose: Pose, tint: u32, emission_scale: f32, reversal: f32) -> Surface {
    let per_cover = 1.0 / max(seen.albedo.a, 1e-12);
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
        reversal,
    );
}

// The eye that rays come from. Without parallax they are parallel, and for a ring they are level too.
fn looking_eye(pose: Pose, kind: Species) -> vec4f {
    let eye = model_eye(pose);
    let is_overhead = abs(eye.x) + abs(eye.z) < 1e-7 * abs(eye.y);
    let level = select(vec3f(eye.x, 0.0, eye.z), vec3f(0.0, 0.0, 1.0), is_overhead);
    let parallel = vec4f(normalize(select(eye.xyz, level, kind.is_ring == 1u)) * kind.radius, 0.0);
#if PARALLAX
    return select(parallel, eye, kind.is_ring == 0u && eye.w > 0.0);
#else
    return parallel;
#endif
}
