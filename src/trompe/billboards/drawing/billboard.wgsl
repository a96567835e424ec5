// Billboards cut out, BLENDED or added, in the picture; their ids (HITS); or their shadows (CASTER).

#include "billboards/drawing/corners.wgsl"
#if BLENDED
#include "render/shading/blending.wgsl"
#endif
#if FOG
#include "render/shading/lighting.wgsl"
#endif
#if WEATHERED
#include "render/shading/point.wgsl"
#endif

#if CASTER
@fragment
fn fragment(in: QuadPoint) {
    if is_hole(in, picture_at(in).a) { discard; }
}
#else
#if HITS
@fragment
fn fragment(in: QuadPoint) -> @location(0) vec2u {
    let texel = picture_at(in);
    // What is added is as present as it is bright.
    let alpha = mix(texel.a, max(texel.r, max(texel.g, texel.b)), in.treatment.x) * in.color.a;
    let showing = alpha * share_showing(in.pixel.xy, in.place.z, in.treatment.y);
    if showing <= 0.0 || showing < in.treatment.w { discard; }
    return make_hit(in.cell.w, in.place.z);
}
#else
#if BLENDED
@fragment
fn fragment(in: QuadPoint) -> @location(0) vec4f {
    let texel = picture_at(in);
#if ADDITIVE || SOFT
    let treatment = in.treatment;
#else
    let treatment = vec4f(0.0);
#endif
    let opacity = in.color.a * share_showing(in.pixel.xy, in.place.z, treatment.y);
#if LIT || FOG
    let color = quad_color(in, texel) * texel.a;
#else
    let color = texel.rgb * in.color.rgb;
#endif
    return vec4f(color, texel.a * (1.0 - treatment.x)) * opacity;
}
#else
@fragment
fn fragment(in: QuadPoint) -> FragmentOutput {
    let texel = picture_at(in);
    if is_hole(in, texel.a) { discard; }
    return FragmentOutput(vec4f(quad_color(in, texel), 1.0), make_hit(in.cell.w, in.place.z));
}
#endif

// With straight alpha.
fn quad_color(in: QuadPoint, texel: vec4f) -> vec3f {
    var color = saturate(texel.rgb / max(texel.a, 1e-4)) * in.color.rgb;
#if LIT
    let outward = in.outward.xyz;
    let normal = unit(outward + in.normal.xyz * sqrt(saturate(1.0 - dot(outward, outward))));
    let shadowed_at = in.position.xyz + light.to_sun * clamp(in.position.w, 0.0, in.normal.w);
    let sunlight = select(1.0, sunlight_at(shadowed_at, light.to_sun, 0.0, in.pixel.xy), in.outward.w > 1.5);
    var surface = Surface(color, 1.0, normal, 1.0, 0.0, 1.0, f32(in.outward.w > 0.5), vec3f(0.0), 0.0);
#if WEATHERED
    if in.height >= 0.0 {
        // A picture has no true normals, so to the weather it is a tuft whose leaves face up more towards its top.
        let point = plain_point(in.position.xyz, vec3f(0.0, mix(0.2, 0.7, in.height), 0.0), in.pixel.xy, 0.01);
        #call MODIFY_IMPOSTOR(&surface, point);
    }
#endif
    color = shade(surface, in.position.xyz, sunlight);
#endif
#if FOG
    // Fog has put its own light on what is behind, so light that is added only dims.
    let dimmed = color * (1.0 - smoothstep(light.fog_near, light.fog_far, in.place.z));
    color = mix(color, mix(fogged(color, in.place.z), dimmed, in.treatment.x), in.treatment.z);
#endif
    return saturate(color);
}
#endif
#endif

fn is_hole(in: QuadPoint, coverage: f32) -> bool {
    return coverage * in.color.a < dither(in.pixel.xy, in.cell.z);
}

// Premultiplied. A cut-out's alpha is the share of the sample that it covers.
fn picture_at(in: QuadPoint) -> vec4f {
    let texel = texel_of(in.cell, in);
#if CROSSFADE
    return mix(texel, texel_of(in.next_cell, in), bitcast<f32>(in.next_cell.w));
#else
    return texel;
#endif
}

fn texel_of(picture: vec4u, in: QuadPoint) -> vec4f {
    let numbers = unpacked_numbers(picture);
#if VARYING_LEVEL
    let cell = ImageCell(numbers.xy, numbers.zw, unpacked_level(picture));
    let level = level_to_read(cell_level(cell, dpdx(in.place.xy), dpdy(in.place.xy), SHEET_BIAS));
    let texel = sheet_color(cell_texel(cell, in.place.xy, level), level);
#else
    let level = unpacked_level(picture);
    let texel = sheet_color(clamp(in.place.xy, numbers.xy / 2.0, numbers.zw / 2.0), level);
#endif
#if CUT_OUT
    let passes = step(0.5, texel.a);
    return select(vec4f(texel.rgb / max(texel.a, 1e-4), 1.0) * passes, texel, level > 0.0);
#else
    return texel;
#endif
}
