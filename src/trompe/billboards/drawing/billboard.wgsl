// The fragment stage of billboards. It draws cut-outs, BLENDED ones, their ids (HITS) or shadows (CASTER).

#include "billboards/drawing/vertex.wgsl"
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
fn fragment(in: Varyings) {
    if is_hole(in, picture_at(in).a) { discard; }
}
#else
#if HITS
@fragment
fn fragment(in: Varyings) -> @location(0) vec2u {
    let texel = picture_at(in);
    // For an additive billboard, brightness stands for alpha.
    let alpha = mix(texel.a, max(texel.r, max(texel.g, texel.b)), additive(in)) * in.color.a;
    let showing = alpha * share_showing(in.pixel.xy, distance_of(in), softness(in));
    if showing <= 0.0 || showing < hit_threshold(in) { discard; }
    return make_hit(hit_id(in), distance_of(in));
}
#else
#if BLENDED
@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let texel = picture_at(in);
#if ADDITIVE || SOFT
    let opacity = in.color.a * share_showing(in.pixel.xy, distance_of(in), softness(in));
    let alpha = texel.a * (1.0 - additive(in));
#else
    let opacity = in.color.a * share_showing(in.pixel.xy, distance_of(in), 0.0);
    let alpha = texel.a;
#endif
#if LIT || FOG
    let color = quad_color(in, texel) * texel.a;
#else
    let color = texel.rgb * in.color.rgb;
#endif
    return vec4f(color, alpha) * opacity;
}
#else
@fragment
fn fragment(in: Varyings) -> FragmentOutput {
    let texel = picture_at(in);
    if is_hole(in, texel.a) { discard; }
    return FragmentOutput(vec4f(quad_color(in, texel), 1.0), make_hit(hit_id(in), distance_of(in)));
}
#endif

// With straight alpha.
fn quad_color(in: Varyings, texel: vec4f) -> vec3f {
    var color = saturate(texel.rgb / max(texel.a, 1e-4)) * in.color.rgb;
#if LIT
    let outward = in.outward.xyz;
    let normal = unit(outward + in.normal.xyz * sqrt(saturate(1.0 - dot(outward, outward))));
    let reaching = sunlight_at(in.position.xyz, light.to_sun, shadow_offset(in), in.pixel.xy);
    let sunlight = select(1.0, reaching, receives_shadow(in));
    var surface = Surface(color, 1.0, normal, 1.0, 0.0, 1.0, f32(is_lit(in)), vec3f(0.0), 0.0, vec4f(0.0));
#if WEATHERED
    if in.height >= 0.0 {
        // A picture has no true normals. The weather treats it as a tuft, whose higher leaves face up more.
        let point = plain_point(in.position.xyz, vec3f(0.0, mix(0.2, 0.7, in.height), 0.0), in.pixel.xy, 0.01);
        #call MODIFY_IMPOSTOR(&surface, point);
    }
#endif
    color = shade(surface, in.position.xyz, sunlight);
#endif
#if FOG
    // The fog's own colour is already in the background, so fog only dims an additive billboard.
    let dimmed = color * (1.0 - smoothstep(light.fog_near, light.fog_far, distance_of(in)));
    color = mix(color, mix(fogged(color, distance_of(in)), dimmed, additive(in)), takes_fog(in));
#endif
    return saturate(color);
}
#endif
#endif

fn is_hole(in: Varyings, coverage: f32) -> bool {
    return coverage * in.color.a < dither(in.pixel.xy, dither_seed(in));
}

// Premultiplied. A cut-out's alpha is the share of the sample that it covers.
fn picture_at(in: Varyings) -> vec4f {
    let texel = texel_of(in.cell, in);
#if CROSSFADE
    return mix(texel, texel_of(in.next_cell, in), crossfade_progress(in));
#else
    return texel;
#endif
}

fn texel_of(picture: vec4u, in: Varyings) -> vec4f {
    let uv = in.uv_and_distance.xy;
    let box = cell_box(picture);
#if VARYING_LEVEL
    let cell = ImageCell(box.xy, box.zw, cell_mip(picture));
    let level = level_to_read(cell_level(cell, dpdx(uv), dpdy(uv), ATLAS_BIAS));
    let texel = atlas_color(cell_texel(cell, uv, level), level);
#else
    let level = cell_mip(picture);
    let texel = atlas_color(clamp(uv, box.xy / 2.0, box.zw / 2.0), level);
#endif
#if CUT_OUT
    let passes = step(0.5, texel.a);
    return select(vec4f(texel.rgb / max(texel.a, 1e-4), 1.0) * passes, texel, level > 0.0);
#else
    return texel;
#endif
}
