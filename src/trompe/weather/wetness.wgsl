// Rain on what is open to the sky. Water darkens what soaks it up, and smooths it so that it reflects the sky.
// Level ground gets puddles, with ripples.

#include "weather/deposit.wgsl"

@group(0) @binding(24) var<uniform> wetness_deposits: array<Deposit, MAX_DEPOSITS>;

const SOAKED_ALBEDO = 0.45;
const WET_ROUGHNESS = 0.35;
const PUDDLE_ROUGHNESS = 0.08;
// A ripple has a square of this side to itself, and starts again 2^RIPPLE_BITS times in a period.
const RIPPLE_METRES = 0.25;
const RIPPLE_BITS = 9u;

fn wetness(surface: ptr<function, Surface>, point: ShadingPoint) {
#if SEVERAL_DEPOSITS
    for (var i = 0u; i < MAX_DEPOSITS && wetness_deposits[i].amount > 0.0; i++) {
        soak(surface, point, wetness_deposits[i]);
    }
#else
    soak(surface, point, wetness_deposits[0]);
#endif
}

fn soak(surface: ptr<function, Surface>, point: ShadingPoint, deposit: Deposit) {
    let xz = (point.position + deposit.anchor).xz;
    let sharpness = vec2f(sharpness_of(2.0, point), sharpness_of(0.25, point));
    let lumps = noise(xz.yx, 1024u, sharpness.y).value;
    var facing = wetted_shares(vec4f(dot(point.smooth_normal, deposit.upwind))).x;
    if is_averaged(point) { facing = mean_wetted_share(point, (*surface).reversal, deposit.upwind); }
    let exposed = exposure(deposit, point);
    let wet = deposit.amount * facing * saturate(exposed * (2.0 + 0.8 * lumps));

    var puddle = 0.0;
    var normal = (*surface).normal;
#if !MASK
    let hollows = 0.8 * noise(xz, 128u, 1.0).value + 0.5 * noise(xz + vec2f(xz.y, -xz.x), 256u, 1.0).value;
    // Spread about evenly from 0 to 1.
    let height = smoothstep(-0.8, 0.8, hollows * sharpness.x + 0.1 * lumps);
    let level = deposit.puddles * wet * smoothstep(0.99, 0.998, point.smooth_normal.y) * f32(!is_leafy(point));
    let shore = 0.04 + 0.46 * (1.0 - sharpness.x);
    puddle = smoothstep(-shore, shore, level - height) * saturate(20.0 * level);
    let ground = xz / RIPPLE_METRES;
    let tilt = (ripple(ground, deposit) + ripple(ground.yx + 0.5, deposit).yx) * sharpness_of(0.06, point);
    normal = mix(normal, normalize(vec3f(tilt.x, 1.0, tilt.y)), puddle);
    // A real sky is uneven, so the two sides of a ripple reflect different things.
    (*surface).occlusion *= max(1.0 + 2.5 * puddle * dot(tilt, view.back.xz), 0.0);
#endif

    let porosity = (1.0 - (*surface).metalness) * saturate(2.0 * (*surface).roughness - 0.4);
    let roughness = mix((*surface).roughness, min((*surface).roughness, WET_ROUGHNESS), wet);
    (*surface).albedo *= mix(1.0, SOAKED_ALBEDO, wet * porosity) * (1.0 - 0.4 * puddle);
    (*surface).roughness = mix(roughness, PUDDLE_ROUGHNESS, puddle);
    (*surface).normal = normal;
}

// Some runs down walls, and none reaches an underside.
fn wetted_shares(cosines: vec4f) -> vec4f {
    return smoothstep(vec4f(-0.5), vec4f(0.4), cosines);
}

fn mean_wetted_share(point: ShadingPoint, reversal: f32, upwind: vec3f) -> f32 {
    let cones = cones_round(point.smooth_normal, reversal, upwind, point.pixel);
    let first = cone_cosines(cones, 0u, upwind);
    let second = cone_cosines(cones, 1u, upwind);
    // On two-sided leaves, the side that faces the rain has most of the light, so its darkening shows most.
    let lights = mat2x4f(1.0 + 0.95 * reversal * first, 1.0 + 0.95 * reversal * second);
    let wetted = weighted_normal(cones, wetted_shares(first) * lights[0], wetted_shares(second) * lights[1]);
    return wetted.w / weighted_normal(cones, lights[0], lights[1]).w;
}

// The tilt that one ring gives the water. `xz` is in ripples' squares.
fn ripple(xz: vec2f, deposit: Deposit) -> vec2f {
    let square = vec2u(vec2i(floor(xz))) % u32(PERIOD_METRES / RIPPLE_METRES);
    let phase = hash(square.x + (square.y << 16u)) + deposit.clock;
    let age = fractions(vec3u(phase << RIPPLE_BITS)).x;
    let random = fractions(hash3(vec3u(square, phase >> (32u - RIPPLE_BITS))));
    let offset = fract(xz) - (0.35 + 0.3 * random.xy);
    let behind_front = 0.35 * age - length(offset);
    let swell = sin(TAU * saturate(behind_front / 0.2) * 1.5) * (1.0 - age) * f32(random.z < deposit.ripples);
    return offset * (0.3 * swell / max(length(offset), 1e-6));
}
