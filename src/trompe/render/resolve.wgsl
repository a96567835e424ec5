// From the supersampled canvas, the layer and the transparent things to the finished pixels.

#include "gpu/screen.wgsl"
#include "render/hits.wgsl"

@group(0) @binding(0) var<uniform> clear_color: vec4f;
#if CANVAS
@group(0) @binding(1) var color: texture_2d<f32>;
@group(0) @binding(2) var hits: texture_2d<u32>;
#endif
#if LAYER
@group(0) @binding(3) var layer_color: texture_2d<f32>;
@group(0) @binding(4) var layer_hits: texture_2d<u32>;
#endif
#if TRANSPARENT
@group(0) @binding(5) var transparent: texture_2d<f32>;
#endif

#if CANVAS || TRANSPARENT
const SAMPLES = SAMPLES_A_SIDE * SAMPLES_A_SIDE;
#else
const SAMPLES = 1u;
#endif

@fragment
fn fragment(@builtin(position) position: vec4f) -> Painted {
    let pixel = vec2u(position.xy);
    var layer = Painted(vec4f(0.0), vec2u(NOTHING));
#if LAYER
    layer = Painted(textureLoad(layer_color, pixel, 0), textureLoad(layer_hits, pixel, 0).xy);
#endif

    var sum = vec4f(0.0);
    var covered = 0.0;
    var layer_share = 0.0;
    var nearest = vec2u(NOTHING);
    for (var i = 0u; i < SAMPLES; i++) {
        let at = pixel * SAMPLES_A_SIDE + vec2u(i & 1u, i >> 1u);
        var sample = Painted(clear_color, vec2u(NOTHING));
#if CANVAS
        sample = Painted(textureLoad(color, at, 0), textureLoad(hits, at, 0).xy);
#endif
        let front = layer.color * f32(hit_distance(layer.hit) <= hit_distance(sample.hit));
        var blended = over(front, sample.color);
#if TRANSPARENT
        blended = over(textureLoad(transparent, at, 0), blended);
#endif
        sum += blended;
        layer_share += front.a;
        covered += max(front.a, f32(sample.hit.x != NOTHING));
        nearest = select(nearest, sample.hit, hit_distance(sample.hit) < hit_distance(nearest));
    }

    // If half the pixel is covered, it belongs to the layer or the canvas, whichever has more of it.
    let hit = select(nearest, layer.hit, 2.0 * layer_share > covered);
    return Painted(sum / f32(SAMPLES), select(vec2u(NOTHING), hit, 2.0 * covered >= f32(SAMPLES)));
}

fn over(front: vec4f, back: vec4f) -> vec4f {
    return front + back * (1.0 - front.a);
}
