// Modifies and lights the surfaces that were kept: see late_shading.py.

#include "gpu/screen.wgsl"
#include "render/kept_surface.wgsl"

@group(1) @binding(0) var kept_main: texture_2d<u32>;
@group(1) @binding(1) var kept_rest: texture_2d<u32>;
@group(1) @binding(2) var hits: texture_2d<u32>;

@fragment
fn fragment(@builtin(position) sample: vec4f) -> @location(0) vec4f {
    let at = vec2u(sample.xy);
    let hit = textureLoad(hits, at, 0).xy;
    let kept = KeptSurface(textureLoad(kept_main, at, 0), textureLoad(kept_rest, at, 0).xy, hit);
    let spot = kept_spot(kept, sample.xy);
    var surface = kept_surface(kept);
    #call MODIFY_MESH(&surface, spot);
    // Blended away rather than discarded, which would cost the early depth test that skips the background.
    return select(vec4f(shown_color(surface, spot), 1.0), vec4f(0.0), kept.main.w == 0u);
}
