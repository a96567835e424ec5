// Sheets have no mesh depth to test against, so what is drawn on them asks the canvas: see layer.py.

#include "render/shading/hits.wgsl"

#if BEHIND_MESHES
@group(3) @binding(0) var hits: texture_2d<u32>;
#endif

// Whether every sample of a pixel has a mesh in front. The resolve sorts out the pixels where only some do.
fn is_behind_meshes(pixel: vec2f, distance: f32) -> bool {
#if BEHIND_MESHES
    let first = vec2u(pixel) * SAMPLES_A_SIDE;
    let farthest = max(
        max(mesh_distance(first), mesh_distance(first + vec2u(1u, 0u))),
        max(mesh_distance(first + vec2u(0u, 1u)), mesh_distance(first + vec2u(1u, 1u))),
    );
    return distance > farthest;
#else
    return false;
#endif
}

#if BEHIND_MESHES
fn mesh_distance(sample: vec2u) -> f32 {
    return hit_distance(textureLoad(hits, sample, 0).xy);
}
#endif
