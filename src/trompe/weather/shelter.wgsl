// Finding a point on the maps of what the weather lands on: see shelter.py.

#include <Shelter>
#include <ShelterConstants>

@group(0) @binding(20) var<uniform> shelters: array<Shelter, MAX_SHELTERS>;

struct MapPoint {
    // In texels, and as the map's depth: 1 is furthest upwind.
    texel: vec2f,
    depth: f32,
    layer: u32,
    metres_per_texel: f32,
    // Metres from a depth of 0 to 1.
    depth_range: f32,
}

// How far a point is from the line of fall through the camera.
fn distance_across(shelter: u32, position: vec3f) -> f32 {
    return length((vec4f(position, 0.0) * shelters[shelter].axes).xy);
}

// The finest map that covers that distance.
fn map_for(shelter: u32, distance: f32) -> u32 {
    let ends = max(distance / shelters[shelter].first_end, 1.0);
    return u32(min(ceil(log2(ends) / log2(MAP_RATIO)), shelters[shelter].last_map));
}

fn map_width(shelter: u32, map: u32) -> f32 {
    return shelters[shelter].maps[map].w;
}

fn map_point(shelter: u32, map: u32, position: vec3f) -> MapPoint {
    let camera_on_map = shelters[shelter].maps[map].xyz;
    let width = map_width(shelter, map);
    let offset = vec4f(position, 0.0) * shelters[shelter].axes + camera_on_map;
    let depth_range = max(shelters[shelter].least_depth, DEPTH_PER_WIDTH * width);
    return MapPoint(
        (0.5 + vec2f(offset.x, -offset.y) / width) * MAP_SIDE,
        0.5 + offset.z / depth_range,
        shelters[shelter].first_layer + map,
        width / MAP_SIDE,
        depth_range,
    );
}
