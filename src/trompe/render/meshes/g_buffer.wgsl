// A surface and the normal of its shape, packed for deferred lighting: see g_buffer.py.
//
// x: the albedo's square root, in 10 bits a channel, and a bit that says that there is a surface.
// y: the normal in 24 bits, and the metalness.
// z: the shape's normal in 16 bits, and the square roots of the roughness and the occlusion.
// w: the square root of the transmission.
//
// G_BUFFER_EXTRAS adds what few surfaces need: the emission as half floats, `lit`, and the normal's length.

#include "render/shading/surface.wgsl"

const HAS_SURFACE = 1u << 30u;

fn pack_surface(surface: Surface, shape_normal: vec3f) -> vec4u {
    let albedo = to_bits(sqrt(saturate(vec4f(surface.albedo, 0.0))), vec4f(1023.0));
    let normals = to_bits(vec4f(to_octahedron(surface.normal), to_octahedron(shape_normal)), NORMAL_STEPS);
    let scalars = to_bits(saturate(vec4f(sqrt(vec2f(surface.roughness, surface.occlusion)), surface.metalness, 0.0)), vec4f(255.0));
    var packed = vec4u(
        albedo.r | (albedo.g << 10u) | (albedo.b << 20u) | HAS_SURFACE,
        normals.x | (normals.y << 12u) | (scalars.z << 24u),
        normals.z | (normals.w << 8u) | (scalars.x << 16u) | (scalars.y << 24u),
        0u,
    );
#if TRANSLUCENT
    packed.w = pack4x8unorm(sqrt(surface.transmission));
#endif
    return packed;
}

fn unpack_surface(packed: vec4u) -> Surface {
    let albedo = vec3f((packed.xxx >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) / 1023.0;
    let scalars = vec3f((packed.zzy >> vec3u(16u, 24u, 24u)) & vec3u(255u)) / 255.0;
    let transmission = unpack4x8unorm(packed.w);
    var surface: Surface;
    surface.albedo = albedo * albedo;
    surface.alpha = 1.0;
    surface.normal = from_octahedron(vec2f((packed.yy >> vec2u(0u, 12u)) & vec2u(4095u)) / NORMAL_STEPS.xy);
    surface.roughness = scalars.x * scalars.x;
    surface.occlusion = scalars.y * scalars.y;
    surface.metalness = scalars.z;
    surface.lit = 1.0;
    surface.transmission = transmission * transmission;
    return surface;
}

fn unpack_shape_normal(packed: vec4u) -> vec3f {
    return from_octahedron(vec2f((packed.zz >> vec2u(0u, 8u)) & vec2u(255u)) / NORMAL_STEPS.zw);
}

fn pack_extras(surface: Surface) -> vec2u {
    let emission = min(surface.emission, vec3f(65504.0));
    let shares = pack4x8unorm(vec4f(0.0, 0.0, surface.lit, length(surface.normal)));
    return vec2u(pack2x16float(emission.rg), pack2x16float(vec2f(emission.b, 0.0)) | shares);
}

fn with_extras(plain: Surface, packed: vec2u) -> Surface {
    let shares = unpack4x8unorm(packed.y);
    var surface = plain;
    surface.emission = vec3f(unpack2x16float(packed.x), unpack2x16float(packed.y & 0xffffu).x);
    surface.lit = shares.z;
    surface.normal *= shares.w;
    return surface;
}

// Even, so that the axes are exact.
const NORMAL_STEPS = vec4f(4094.0, 4094.0, 254.0, 254.0);

fn to_bits(shares: vec4f, steps: vec4f) -> vec4u {
    return vec4u(vec4i(shares * steps + 0.5));
}

// Into the unit square: Cigolle and others, "A Survey of Efficient Representations for Independent Unit Vectors".
fn to_octahedron(direction: vec3f) -> vec2f {
    let point = direction.xz / max(dot(abs(direction), vec3f(1.0)), 1e-20);
    return 0.5 + 0.5 * select(point, folded(point), direction.y < 0.0);
}

fn from_octahedron(square: vec2f) -> vec3f {
    let point = 2.0 * square - 1.0;
    let height = 1.0 - abs(point.x) - abs(point.y);
    let across = select(point, folded(point), height < 0.0);
    return normalize(vec3f(across.x, height, across.y));
}

fn folded(point: vec2f) -> vec2f {
    return (1.0 - abs(point.yx)) * select(vec2f(-1.0), vec2f(1.0), point >= vec2f(0.0));
}
