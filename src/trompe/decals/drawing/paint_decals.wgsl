// The surface modifier. It merges the lists of every grid, and takes decals from the top one down. Each is
// blended under those that came before.

#include "decals/drawing/bins.wgsl"
#include <DecalFading>
#if DECAL_OCCLUSION
#include "decals/drawing/depth_maps.wgsl"
#endif

@group(0) @binding(13) var decal_sampler: sampler;
@group(0) @binding(14) var decal_images: texture_2d<f32>;
#if DECAL_BUMPS
@group(0) @binding(15) var decal_normals: texture_2d<f32>;
#endif

// Each quantity is premultiplied, and comes with the share of the surface's own value that shows through.
struct Layers {
    color: vec3f,
    emission: vec3f,
    through: f32,
    rough_metal: vec2f,
    rough_metal_through: vec2f,
    normal: vec3f,
    normal_through: f32,
    // The tint and opacity of the last stroke, and how much of the pixel such strokes have covered.
    stroke: vec4f,
    stroked: f32,
}

fn paint_decals(surface: ptr<function, Surface>, point: ShadingPoint) {
    var layers = Layers(vec3f(0.0), vec3f(0.0), 1.0, vec2f(0.0), vec2f(1.0), vec3f(0.0), 1.0, vec4f(0.0), 0.0);
    let outward = facing_normal(point);
#if DECAL_GRIDS_2 || DECAL_GRIDS_4
    // Named rather than in an array, which software rasterizers index slowly.
    var top = ranked(start_walk(point.position, point.object_id, 0u));
    var second = ranked(start_walk(point.position, point.object_id, 1u));
#if DECAL_GRIDS_4
    var third = ranked(start_walk(point.position, point.object_id, 2u));
    var fourth = ranked(start_walk(point.position, point.object_id, 3u));
    raise(&third, &fourth);
    raise(&second, &third);
    raise(&third, &fourth);
#endif
    loop {
        raise(&top, &second);
#if DECAL_GRIDS_4
        raise(&second, &third);
        raise(&third, &fourth);
#endif
        blend_under(&layers, top.walk.slot, point, outward);
        top = ranked(top.walk);
        if is_covered(layers) | ((top.walk.slot & second.walk.slot) == NO_DECAL) { break; }
    }
#else
    var walk = start_walk(point.position, point.object_id, 0u);
    loop {
        walk = walk_on(walk);
        blend_under(&layers, walk.slot, point, outward);
        if is_covered(layers) | (walk.ahead == NO_DECAL) { break; }
    }
#endif

    let through = layers.through;
#if CLEAR_PART
    // Paint makes glass opaque, but does not hang in the holes of a texture.
    let glass = through * material.base_color.a;
    let opacity = glass + 1.0 - through;
    (*surface).alpha *= opacity / max(material.base_color.a, 1e-6);
    (*surface).albedo = (layers.color + (*surface).albedo * glass) / max(opacity, 1e-6);
#else
    (*surface).albedo = layers.color + (*surface).albedo * through;
#endif
    (*surface).emission = layers.emission + (*surface).emission * through;
    (*surface).transmission *= through;
    (*surface).roughness = layers.rough_metal.x + (*surface).roughness * layers.rough_metal_through.x;
    (*surface).metalness = layers.rough_metal.y + (*surface).metalness * layers.rough_metal_through.y;
#if DECAL_BUMPS
    let bumped = unit(layers.normal + (*surface).normal * layers.normal_through);
    (*surface).normal = select((*surface).normal, bumped, layers.normal_through < 1.0);
#endif
}

// As `facing_normals` in fading.py.
fn facing_normal(point: ShadingPoint) -> vec3f {
    let trust = saturate((dot(point.smooth_normal, point.normal) - STRAY_COSINE) / (TRUSTED_COSINE - STRAY_COSINE));
    return unit(mix(point.normal, point.smooth_normal, trust));
}

struct RankedWalk {
    walk: BinWalk,
    order: i32,
}

// Advances the walk, and notes the `order` of its new decal.
fn ranked(start: BinWalk) -> RankedWalk {
    let walk = walk_on(start);
    let order = decal_material_at(select(walk.slot, 0u, walk.slot == NO_DECAL)).order;
    return RankedWalk(walk, select(order, -0x7FFFFFFF, walk.slot == NO_DECAL));
}

// Swaps them if `lower` is at a decal that lies above the other's.
fn raise(upper: ptr<function, RankedWalk>, lower: ptr<function, RankedWalk>) {
    let a = *upper;
    let b = *lower;
    if (b.order > a.order) | ((b.order == a.order) & (b.walk.slot > a.walk.slot)) {
        *upper = b;
        *lower = a;
    }
}

// Whether no decal further down could show.
fn is_covered(layers: Layers) -> bool {
#if DECAL_MATERIALS || DECAL_BUMPS
    return false;
#else
    return layers.through == 0.0;
#endif
}

fn blend_under(layers: ptr<function, Layers>, slot: u32, point: ShadingPoint, outward: vec3f) {
    let decal = decal_at(select(slot, 0u, slot == NO_DECAL));
    let axes = decal.decal_from_world;
    let local = (point.position - decal.origin) * axes;
#if DECAL_PROJECTORS
    let is_projector = f32(decal.start > 0.0);
#else
    let is_projector = 0.0;
#endif
    // The picture's own x and y, from -1 to 1, and how they change with position.
    let width = max(mix(1.0, local.z, is_projector), 1e-30);
    let at = local.xy / width;
    let slant = at * is_projector;
    let gradients = mat2x3f(axes[0] - axes[2] * slant.x, axes[1] - axes[2] * slant.y) * (1.0 / width);

    // As fading.py. Along the projection, x and y stay the same.
    let along = cross(gradients[0], gradients[1]);
    let toward = unit(along) * -sign(dot(along, axes[2]));
#if AVERAGED
    // An impostor's normal is the mean of several, and the shorter it is, the further they fan out.
    let agreement = length(point.normal);
    let fan = 0.5 * sqrt(saturate(0.985 - agreement * agreement));
    let facing = saturate((dot(outward, toward) * agreement - decal.facing_ramp.x + fan) / (decal.facing_ramp.y + 2.0 * fan));
#else
    let facing = saturate((dot(outward, toward) - decal.facing_ramp.x) / decal.facing_ramp.y);
#endif
    let from_end = min(local.z + is_projector, 1.0 - local.z);
    var strength = decal.opacity * facing * saturate(from_end / max(decal.fade_ends, 1e-6));
    let is_outside = any(abs(at) > vec2f(1.0)) | (local.z < decal.start);
    if is_outside | (strength == 0.0) | (slot == NO_DECAL) { return; }
#if DECAL_OCCLUSION
    strength *= visibility(decal, point, toward, 1.0 / min(length(gradients[0]), length(gradients[1])));
#endif
#if DECAL_STROKES
    let is_stroke = decal.start < 0.0;
    strength *= select(1.0, stroke_coverage(axes, at, point), is_stroke);
    // Strokes that look alike are one coat of paint, so this adds only what those above have not.
    let look = vec4f(decal.tint, decal.opacity) * f32(is_stroke);
    let before = select(0.0, (*layers).stroked, is_stroke & all(look == (*layers).stroke));
    if strength > 0.0 {
        (*layers).stroke = look;
        (*layers).stroked = max(before, strength);
    }
    strength = saturate((strength - before) / max(1.0 - before, 1e-6));
#endif

    let level = decal_level(decal.image, point.across * gradients / 2.0, point.down * gradients / 2.0);
    let uv = cell_texel(decal.image, 0.5 + at * vec2f(0.5, -0.5), level) / decal_settings.atlas_size;
    let texel = textureSampleLevel(decal_images, decal_sampler, uv, level);
    let color = texel * vec4f(decal.tint, 1.0) * strength;

#if DECAL_MATERIALS || DECAL_BUMPS
    let own = decal_material_at(slot);
    let shares = color.a * step(vec2f(0.0), own.rough_metal) * (*layers).rough_metal_through;
    (*layers).rough_metal += own.rough_metal * shares;
    (*layers).rough_metal_through -= shares;
    (*layers).emission += color.rgb * own.emission * (*layers).through;
    blend_color_under(layers, color * own.paint);
#else
    blend_color_under(layers, color);
#endif
#if DECAL_BUMPS
    let bump = textureSampleLevel(decal_normals, decal_sampler, uv, level).xyz * 2.0 - 1.0;
    let normal = point.smooth_normal;
    let right = unit(gradients[0] - normal * dot(normal, gradients[0]));
    let up = unit(gradients[1] - normal * dot(normal, gradients[1]));
    let bumped = unit((right * bump.x + up * bump.y) * own.bump + normal * bump.z);
    let bump_share = color.a * own.has_bumps * (*layers).normal_through;
    (*layers).normal += bumped * bump_share;
    (*layers).normal_through -= bump_share;
#endif
}

#if DECAL_STROKES
// The share of the pixel that a line with round ends covers. It lies along the middle of its box: see lines.py.
fn stroke_coverage(axes: mat3x3f, at: vec2f, point: ShadingPoint) -> f32 {
    let half_size = 1.0 / vec2f(length(axes[0]), length(axes[1]));
    let radius = half_size.y / DRAWN_WIDTH;
    let offset = vec2f(max(abs(at.x) * half_size.x - (half_size.x - half_size.y), 0.0) * sign(at.x), at.y * half_size.y);
    let away = unit(axes[0] * (half_size.x * offset.x) + axes[1] * (half_size.y * offset.y + 1e-6 * radius));
    // Half the pixel's width across the edge. It may not reach past the box.
    let footprint = length(vec2f(dot(point.across, away), dot(point.down, away))) / 2.0;
    let blur = clamp(footprint, 1e-3 * radius, half_size.y - radius);
    let distance = length(offset);
    return saturate((min(radius - distance, blur) + min(radius + distance, blur)) / (2.0 * blur));
}
#endif

// At "fast" only the nearest level is read.
fn decal_level(image: ImageCell, across: vec2f, down: vec2f) -> f32 {
#if SUPERSAMPLED
    return cell_level(image, across, down, MIP_BIAS);
#else
    return round(cell_level(image, across, down, -0.25));
#endif
}

fn blend_color_under(layers: ptr<function, Layers>, color: vec4f) {
    (*layers).color += color.rgb * (*layers).through;
    (*layers).through *= 1.0 - color.a;
}
