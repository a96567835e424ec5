// Patches, grain and bumps on ground that has no photo, as part of terrain.wgsl.
//
// One texture of noise holds five octaves. It is laid at three scales, which join into one fractal from
// centimetres to hundreds of metres. Its mips fade each octave out before it would flicker.

@group(1) @binding(36) var terrain_noise: texture_2d<f32>;
@group(1) @binding(37) var terrain_noise_sampler: sampler;

// Metres after which each scale repeats.
const DETAIL_PERIODS = vec3f(3.1, 89.0, 2500.0);

// Each channel has a mean of 0, and at most a standard deviation of 1.
fn noise_at(place: vec2f) -> vec4f {
    // The longer side of the pixel would blur level ground away within a few steps.
    let area = length(dpdx(place)) * length(dpdy(place));
    let level = 0.5 * log2(max(area, 1e-20)) + log2(f32(textureDimensions(terrain_noise).x));
    return (textureSampleLevel(terrain_noise, terrain_noise_sampler, place, level) - 0.5) * 8.0;
}

fn add_detail(surface: ptr<function, Surface>, in: MeshPoint) {
    let metres = in.in_grid.xz * terrain_grid.cell_size;
    let fine = noise_at(metres / DETAIL_PERIODS.x) * terrain_grid.detail;
    let middle = noise_at(metres / DETAIL_PERIODS.y) * terrain_grid.detail;
    let broad = noise_at(metres / DETAIL_PERIODS.z) * terrain_grid.detail;

    // Only green ground changes its hue. It has dry patches, and is bare on cliffs.
    var color = (*surface).albedo;
    let greenness = saturate(4.0 * (color.g - max(color.r, color.b)) / max(color.g, 1e-4));
    let dryness = 0.5 * fine.y + 0.8 * middle.y + 0.6 * broad.y;
    color *= 1.0 + greenness * dryness * vec3f(0.07, 0.0, 0.0);
#if !CLASS_MAP
    let steepness = length(terrain_texel(terrain_normals, in).xy) + 0.04 * middle.x + 0.06 * broad.x;
    let bareness = greenness * smoothstep(0.55, 0.72, steepness) * saturate(terrain_grid.detail);
    color = mix(color, color.g * vec3f(0.98, 0.85, 0.62), bareness);
#endif
    (*surface).albedo = saturate(color * (1.0 + dot(vec3f(fine.x, middle.x, broad.x), vec3f(0.11, 0.07, 0.05))));

    // Bumps stand only for what is too small for the grid to hold.
    let rise = 0.07 * fine.zw + 0.05 * saturate(terrain_grid.cell_size.x / 30.0) * middle.zw;
    (*surface).normal = unit((*surface).normal - unit(in.east) * rise.x - unit(in.south) * rise.y);
}

#if CLASS_MAP
// Noise moves the lookup by a part of the map's pixel, so that borders between classes wander and show no grid.
fn class_color(map: texture_2d<f32>, filtering: sampler, uv: vec2f) -> vec4f {
    let texels = vec2f(textureDimensions(map));
    let pixels = texels / terrain_grid.class_texels;
    let shift = 0.3 * saturate(terrain_grid.detail) * noise_at(uv * pixels / 13.0).xy;
    let footprint = max(length(dpdx(uv * texels)), length(dpdy(uv * texels)));
    let level = max(log2(max(footprint, 1e-6)) + MIP_BIAS, log2(terrain_grid.class_texels));
    return textureSampleLevel(map, filtering, uv + shift / pixels, level);
}
#endif
