// Where the layers of the sky's volumes lie: see sky_occlusion.py. They are closest near the ground.

#include <SkyConstants>

// The share of its column's height at which a layer lies.
fn height_of_layer(layer: f32) -> f32 {
    let share = layer / f32(SKY_LAYERS - 1);
    return share * (1.0 + 2.0 * share) / 3.0;
}

fn layer_at_height(height: f32) -> f32 {
    return (sqrt(1.0 + 24.0 * max(height, 0.0)) - 1.0) / 4.0 * f32(SKY_LAYERS - 1);
}
