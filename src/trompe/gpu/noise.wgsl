// Repeatable noise. Nothing here depends on time, so a still scene gives a still picture.

// The PCG hash: Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020.
fn hash(seed: u32) -> u32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

// In (0, 1), and evenly spread over any few neighbouring pixels: Roberts's R2 sequence, in fixed point.
// Each seed shifts the pattern, so that layers drawn with different seeds do not share their holes.
fn dither(pixel: vec2f, seed: u32) -> f32 {
    let cell = vec2u(pixel);
    let phase = cell.x * 3242174889u + cell.y * 2447445414u + seed;
    return (f32(phase >> 16u) + 0.5) / 65536.0;
}
