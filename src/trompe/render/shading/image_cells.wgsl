// Reading one image of many in an atlas: see models/image_atlas.py.

#include <ImageCell>

// The mip level for a sample that spans these steps of the image's own 0 to 1.
fn cell_level(cell: ImageCell, across: vec2f, down: vec2f, bias: f32) -> f32 {
    let texels = mat2x2f(across * cell.size, down * cell.size);
    let longest = max(dot(texels[0], texels[0]), dot(texels[1], texels[1]));
    // A float's bits are its logarithm, to within a twentieth of a level.
    let octaves = f32(bitcast<i32>(longest)) / 0x800000 - 126.96;
    return clamp(0.5 * octaves + bias, 0.0, cell.last_level);
}

// The atlas's texel for `uv` in the image, kept far enough inside for that level's filter to stay there.
fn cell_texel(cell: ImageCell, uv: vec2f, level: f32) -> vec2f {
    // Half a texel of the coarser level.
    let inset = vec2f(bitcast<f32>((i32(ceil(level)) + 126) << 23u));
    return cell.corner + max(min(uv * cell.size, cell.size - inset), inset);
}
