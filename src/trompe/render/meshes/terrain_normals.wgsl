// The X and Z of the normal at each sample of a terrain, by central differences.

#include "gpu/screen.wgsl"
#include "render/meshes/terrain_heights.wgsl"

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = vec2u(pixel.xy);
    let before = max(at, vec2u(1u)) - 1u;
    let after = min(at + 1u, terrain_cells());
    let rises = vec2f(
        true_height(vec2u(after.x, at.y)) - true_height(vec2u(before.x, at.y)),
        true_height(vec2u(at.x, after.y)) - true_height(vec2u(at.x, before.y)),
    ) / (vec2f(after - before) * terrain_grid.cell_size);
    return vec4f(normalize(vec3f(-rises, 1.0)).xy, 0.0, 0.0);
}
