// Reading the decals of records.py.

#include "gpu/tables.wgsl"
#include "render/shading/image_cells.wgsl"
#include "render/shading/surface.wgsl"
#include <DecalLayout>
#include <DecalSettings>

@group(0) @binding(10) var<uniform> decal_settings: DecalSettings;
@group(0) @binding(12) var decal_records: texture_2d<u32>;

struct Decal {
    origin: vec3f,
    // Multiplies a row vector.
    decal_from_world: mat3x3f,
    start: f32,
    tint: vec3f,
    opacity: f32,
    facing_ramp: vec2f,
    fade_ends: f32,
    image: ImageCell,
    tile: u32,
}

struct DecalMaterial {
    order: i32,
    paint: f32,
    emission: f32,
    // Negative where the surface keeps its own.
    rough_metal: vec2f,
    bump: f32,
    has_bumps: f32,
}

fn decal_at(slot: u32) -> Decal {
    let first = slot * DECAL_TEXELS;
    let x = texel_at(decal_records, first);
    let y = texel_at(decal_records, first + 1u);
    let z = texel_at(decal_records, first + 2u);
    let appearance = texel_at(decal_records, first + 3u);
#if DECAL_IMAGES || DECAL_PROJECTORS || DECAL_STROKES || DECAL_OCCLUSION
    let image = texel_at(decal_records, first + 4u);
#else
    let image = decal_settings.only_image;
#endif
    let rest = vec4f(unpack2x16float(appearance.y), unpack2x16float(appearance.z));
    let steps = bitcast<vec3i>(vec3u(x.w, y.w, z.w)) - decal_settings.eye;
    return Decal(
        vec3f(steps) * ORIGIN_STEP + (rest.xyz - decal_settings.eye_rest),
        mat3x3f(bitcast<vec3f>(x.xyz), bitcast<vec3f>(y.xyz), bitcast<vec3f>(z.xyz)),
        bitcast<f32>(image.w),
        unpack_tint(appearance.x),
        unpack4x8unorm(appearance.x).a,
        unpack2x16float(appearance.w),
        rest.w,
        ImageCell(vec2f(halves(image.x)), vec2f(halves(image.y)), f32(halves(image.z).x)),
        halves(image.z).y,
    );
}

fn decal_material_at(slot: u32) -> DecalMaterial {
    let texel = texel_at(decal_records, slot * DECAL_TEXELS + 5u);
    let color = unpack2x16float(texel.y);
    let bump = unpack2x16float(texel.w);
    return DecalMaterial(bitcast<i32>(texel.x), color.x, color.y, unpack2x16float(texel.z), bump.x, bump.y);
}

fn halves(word: u32) -> vec2u {
    return vec2u(word & 0xFFFFu, word >> 16u);
}
