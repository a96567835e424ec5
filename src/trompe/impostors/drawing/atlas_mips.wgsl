// One mip level of one map, averaged straight from the baked texels by how much each covers.
//
// Colours and normals are stored multiplied by coverage, so that filtering weighs them by it too. Depth and
// materials are stored plain, and spread into the empty texels: the search for parallax starts out there.

#include "gpu/screen.wgsl"
#include "impostors/drawing/maths.wgsl"
#include <MipSettings>

@group(0) @binding(0) var<uniform> settings: MipSettings;
@group(0) @binding(1) var coverage: texture_2d<f32>;
@group(0) @binding(2) var source: texture_2d<f32>;
@group(0) @binding(3) var coarser: texture_2d<f32>;
@group(0) @binding(4) var bilinear: sampler;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let texel = vec2u(pixel.xy);
    let first = texel * settings.footprint;
    var sum = vec4f(0.0);
    var covered = 0.0;
    for (var y = first.y; y < first.y + settings.footprint; y++) {
        for (var x = first.x; x < first.x + settings.footprint; x++) {
            let weight = textureLoad(coverage, vec2u(x, y), 0).a;
#if SOURCE
            sum += textureLoad(source, vec2u(x, y), 0) * weight;
#else
            sum += settings.constant * weight;
#endif
            covered += weight;
        }
    }
    let alpha = covered / f32(settings.footprint * settings.footprint);
    var mean = select(settings.constant, sum / covered, covered > 0.0);

#if COARSER
    let cell = vec2f(texel / settings.cell_size * settings.cell_size);
    let within_cell = clamp(pixel.xy, cell + 1.0, cell + vec2f(settings.cell_size) - 1.0);
    let uv = within_cell / vec2f(2u * textureDimensions(coarser));
    mean = select(textureSampleLevel(coarser, bilinear, uv, 0.0), mean, covered > 0.0);
#endif

#if ALBEDO || EMISSION
    return vec4f(mean.rgb, 1.0) * alpha;
#endif
#if NORMAL
    return vec4f(encode_normal((mean.xyz * 2.0 - 1.0) * alpha), mean.a);
#endif
#if MATERIAL || TRANSMISSION
    return mean;
#endif
}
