// The vertex stage of billboards: four corners for each, in the order that the host or cull.wgsl gave.

#include "billboards/drawing/quad.wgsl"
#include "billboards/drawing/atlas.wgsl"
#include "render/shading/hits.wgsl"
#if LIT
#include "render/shading/lighting.wgsl"
#endif

#if BLENDED
@group(2) @binding(0) var<storage> order: array<u32>;
#endif
#if CULLED_ON_GPU
@group(2) @binding(0) var<storage> sorted: array<u32>;
#endif

struct Varyings {
    @builtin(position) pixel: vec4f,
    // The uv is in the atlas's texels. With VARYING_LEVEL it is from 0 to 1 across the picture.
    @location(0) uv_and_distance: vec3f,
    @location(1) @interpolate(flat) color: vec4f,
    // Read with `cell_box`, `cell_mip`, `dither_seed` and `hit_id`.
    @location(2) @interpolate(flat) cell: vec4u,
#if ADDITIVE || SOFT || FOG || HITS
    @location(3) @interpolate(flat) alpha_style: vec4f,
#endif
#if CROSSFADE
    // As `cell`, with `crossfade_progress` in place of the id.
    @location(4) @interpolate(flat) next_cell: vec4u,
#endif
#if LIT
    @location(5) position: vec4f,
    @location(6) normal: vec4f,
    // On a round billboard, it points from the middle outwards and has length 1 at the rim.
    @location(7) outward: vec4f,
#endif
#if WEATHERED
    // From 0 at its foot to 1 at its top, or below 0 if the weather leaves it alone.
    @location(8) height: f32,
#endif
}

// Values are packed into few vectors, since software adapters pay for each vector at each triangle.
fn distance_of(in: Varyings) -> f32 { return in.uv_and_distance.z; }
fn dither_seed(in: Varyings) -> u32 { return in.cell.z; }
fn hit_id(in: Varyings) -> u32 { return in.cell.w; }
#if ADDITIVE || SOFT || FOG || HITS
fn additive(in: Varyings) -> f32 { return in.alpha_style.x; }
fn softness(in: Varyings) -> f32 { return in.alpha_style.y; }
fn takes_fog(in: Varyings) -> f32 { return in.alpha_style.z; }
fn hit_threshold(in: Varyings) -> f32 { return in.alpha_style.w; }
#endif
#if CROSSFADE
fn crossfade_progress(in: Varyings) -> f32 { return bitcast<f32>(in.next_cell.w); }
#endif
#if LIT
// How far towards the sun the shadow is looked up.
fn shadow_offset(in: Varyings) -> f32 { return clamp(in.position.w, 0.0, in.normal.w); }
fn is_lit(in: Varyings) -> bool { return in.outward.w > 0.5; }
fn receives_shadow(in: Varyings) -> bool { return in.outward.w > 1.5; }
#endif

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Varyings {
    var slot = index / 4u;
    var is_listed = true;
#if BLENDED
    slot = order[slot];
#endif
#if CULLED_ON_GPU
    let rank = instance * QUADS_PER_INSTANCE + slot;
    is_listed = rank < sorted[0];
    slot = sorted[min(rank + 1u, sorted[0])];
#endif
    let billboard = billboards[slot];
    let style = style_of(billboard);
    var quad = quad_of(slot, billboard, style);
#if BLENDED
    widen_to(metres_per_pixel(quad.centre) / f32(SAMPLES_A_SIDE), &quad);
#endif
    let corner = quad_corner(index);
    let position = quad.corner + quad.sides * corner;

    var out: Varyings;
    out.pixel = select(CULLED, view.clip_from_world * vec4f(position, 1.0), is_listed && quad.color.a > 0.0);
    var uv = vec2f(corner.x, 1.0 - corner.y);
    out.color = quad.color;
#if VARYING_LEVEL
    out.cell = packed_cell(quad.flipbook.picture, style.first_hit + billboard.id);
#else
    let cell = cells[quad.flipbook.picture];
    out.cell = packed_lookup(cell, quad, style.first_hit + billboard.id);
    uv = cell.corner + cell.size * uv;
#endif
    out.uv_and_distance = vec3f(uv, view_distance(position));
    out.cell.z |= hash(billboard.id) << 12u;
#if ADDITIVE || SOFT || FOG || HITS
    out.alpha_style = vec4f(style.additive, style.softness, style.takes_fog, style.threshold);
#endif
#if CROSSFADE
    out.next_cell = packed_cell(quad.flipbook.next, bitcast<u32>(quad.flipbook.progress));
#endif
#if LIT
    let front = unit(cross(unit(quad.sides[0]), unit(quad.sides[1])));
    let outward = mat2x3f(unit(quad.sides[0]), unit(quad.sides[1])) * (2.0 * corner - 1.0);
    let upward = leaning(vec3f(0.0, 1.0, 0.0), quad.lean);
    let radius = length(quad.sides * (abs(billboard.pivot - 0.5) + 0.5));
    let offset = select(0.0, distance_to_caster(position, quad, billboard, style), style.casts_shadow > 0u);
    out.position = vec4f(position, offset);
    out.normal = vec4f(select(front, upward, style.normals == UP_NORMALS), 2.0 * radius);
    out.outward = vec4f(outward * f32(style.normals == ROUND_NORMALS), style.lighting);
#endif
#if WEATHERED
    out.height = select(-1.0, corner.y, style.takes_weather > 0u);
#endif
    return out;
}

// A picture's corner and size in 16 bits a coordinate, its last level in 12, and `extra`.
fn packed_cell(picture: u32, extra: u32) -> vec4u {
    let cell = cells[picture];
    return packed(vec4f(cell.corner, cell.size), cell.last_level, extra);
}

// A quad that faces the view has the same mip level everywhere. So in place of its cell, its fragments get
// that level and the box that they may read, in half texels.
fn packed_lookup(cell: ImageCell, quad: BillboardQuad, extra: u32) -> vec4u {
    let steps = uv_steps(sides_on_screen(quad)) * (1.0 / f32(SAMPLES_A_SIDE));
    let level = level_to_read(cell_level(cell, steps[0], steps[1], ATLAS_BIAS));
    let bounds = vec4f(cell_texel(cell, vec2f(0.0), level), cell_texel(cell, vec2f(1.0), level));
    return packed(2.0 * bounds, level, extra);
}

fn packed(box: vec4f, level: f32, extra: u32) -> vec4u {
    return vec4u(vec2u(box.xz) | (vec2u(box.yw) << vec2u(16u)), u32(level * 256.0), extra);
}

fn cell_box(cell: vec4u) -> vec4f {
    return vec4f(vec4i((cell.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu)));
}

fn cell_mip(cell: vec4u) -> f32 {
    return f32(i32(cell.z & 0xfffu)) / 256.0;
}

#if LIT
// The quad that casts the shadow faces the sun, so it crosses the visible quad and would shadow half of it.
// To avoid that, the shadow is looked up beyond the caster. This is the distance to it, towards the sun.
fn distance_to_caster(position: vec3f, quad: BillboardQuad, billboard: Billboard, style: Style) -> f32 {
    let axis = select(billboard.axis, vec3f(0.0, 1.0, 0.0), style.facing == FACE_VIEW);
    let right = direction_or(cross(axis, light.to_sun), 1e-8, vec3f(1.0, 0.0, 0.0));
    let up = select(cross(light.to_sun, right), axis, style.facing == FACE_AXIS);
    let normal = unit(cross(leaning(right, quad.lean), leaning(up, quad.lean)));
    let cosine = dot(normal, light.to_sun);
    let slant = select(-1.0, 1.0, cosine >= 0.0) * max(abs(cosine), 1e-3);
    return dot(quad.centre - position, normal) / slant + caster_bias(position, slant);
}

// A slanted caster's depth changes this much across the shadow filter's width.
fn caster_bias(position: vec3f, cosine: f32) -> f32 {
#if SHADOWS
    return 2.0 * shadow_texel(position) / abs(cosine);
#else
    return 0.0;
#endif
}
#endif
