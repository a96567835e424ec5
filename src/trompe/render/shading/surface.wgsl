// What a material or an impostor says about one point, before it is lit.

struct Surface {
    albedo: vec3f,
    alpha: f32,
    // The mean of the normals that the point stands for: shorter than 1 where they disagree.
    normal: vec3f,
    roughness: f32,
    metalness: f32,
    occlusion: f32,
    // 1 if it responds to light, 0 if it just shows its albedo.
    lit: f32,
    emission: vec3f,
    // How much of the normals' disagreement is from some being the others reversed, as on two-sided leaves.
    reversal: f32,
    // With TRANSLUCENT: the colour of light that passes through, premultiplied, and the share that passes.
    transmission: vec4f,
}

// Trilinear filtering blurs more than a pixel's own box does; this takes most of that back.
const MIP_BIAS = -0.75;

const LUMINANCE = vec3f(0.2126, 0.7152, 0.0722);

// Normalizes, but leaves a zero vector zero.
fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}

// Tints are stored as square roots, which spends their 8 bits evenly to the eye.
fn unpack_tint(tint: u32) -> vec3f {
    let root = unpack4x8unorm(tint).rgb;
    return root * root;
}
