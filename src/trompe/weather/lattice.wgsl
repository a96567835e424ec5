// Where the flake of a slot and a cell is: see lattice.py.

#include "weather/random.wgsl"
#include <Flakes>
#include <LatticeConstants>

@group(1) @binding(0) var<uniform> fall: Flakes;
@group(1) @binding(1) var<storage> cells: array<vec4f>;

// Eddies, in turns to a metre and to a period of the clock. Each axis is pushed by the other two.
const EDDIES = mat3x3f(0.0, 29.0, 37.0, 41.0, 0.0, -23.0, -31.0, 43.0, 0.0) * (1.0 / PERIOD_METRES);
const EDDY_RATES = vec3u(23u, 31u, 19u);

struct Flake {
    position: vec3f,
    velocity: vec3f,
    // Over the mean size. The faster are the larger, as in nature.
    scale: f32,
    // Its own random numbers, from 0 to 1.
    random: vec3f,
}

fn flake_in(cell: u32, slot: u32) -> Flake {
    let start = hash3(vec3u(slot, fall.seed, 0u));
    let speed = start.x & SPEED_STEPS;
    let travelled = start + fall.travel[0].xyz + speed * fall.travel[1].xyz;
    let within = fractions(travelled << vec3u(32u - FRACTION_BITS));
#if WHOLE
    let own = hash3(start);
    let path = fall.corner + within * fall.cell;
    let swayed = within + sway(path, own) / fall.cell;
    let position = fall.corner + fract(swayed) * fall.cell;
#else
    let steps = cells[cell].xyz;
    let first_cell = fall.home + vec3u(vec3i(steps)) - (travelled >> vec3u(FRACTION_BITS));
    let own = hash3(start + (first_cell << vec3u(FRACTION_BITS)).yzx + (first_cell & vec3u(255u)));
    let path = fall.corner + (steps + within + JITTER * (2.0 * fractions(own) - 1.0)) * fall.cell;
    let position = path + sway(path, own);
#endif
    let speed_factor = 1.0 + fall.spread * (2.0 * f32(speed) / f32(SPEED_STEPS) - 1.0);
    return Flake(position, fall.velocity * speed_factor, speed_factor, fractions(own << vec3u(16u)));
}

// Partly its own flutter, and partly eddies that it shares with its neighbours.
fn sway(path: vec3f, own: vec3u) -> vec3f {
    let rates = 32u + (own & vec3u(63u));
    let flutter = waves(fractions((own.zxy << vec3u(8u)) + rates * fall.clock));
    let eddy = waves(EDDIES * (path + fall.anchor) + fractions(EDDY_RATES * fall.clock));
    return (0.45 * flutter + 0.55 * eddy) * vec3f(1.0, 0.4, 1.0) * fall.turbulence;
}
