// The box that each baked view shows.

#include <BakedView>

@group(2) @binding(1) var<storage> baked_views: array<BakedView>;

fn axes_of(baked: BakedView) -> mat3x3f {
    return mat3x3f(baked.right, baked.up, cross(baked.right, baked.up));
}

// A view that has a flat model edge on says little of other directions, whose rays leave its box by the side.
fn view_reliability(baked: BakedView, direction: vec3f) -> f32 {
    let ray = abs(direction * axes_of(baked)) / (baked.high - baked.low);
    let excess = max(max(ray.x, ray.y) / max(ray.z, 1e-20) - 0.5, 0.0);
    return 1.0 / (1.0 + 16.0 * excess * excess);
}
