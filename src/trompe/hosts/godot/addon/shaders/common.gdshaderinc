// What cards and near meshes share: how large an instance looks, their cross-fade, and the wind.

#include "maths.gdshaderinc"

// The wind's direction, speed and gustiness; and then its span, travel and clock. See TrompeWind.
global uniform vec4 trompe_wind;
global uniform vec3 trompe_gusts;

uniform vec3 model_centre;
uniform float model_radius;
uniform float model_floor;
uniform float model_sway;

// The scatter's camera, in the world. It alone decides what is a mesh, so that shadows agree with it.
// See viewpoint.gd.
uniform vec3 lod_eye;
uniform vec3 lod_axis;
uniform float lod_least = 1.0;
uniform float lod_focal = 0.0;

// A finer level fades in between 1 and this many times the size at which it takes over.
const float FADE_END = 1.15;

// The diameter on screen, in pixels.
float size_on_screen(mat3 world_from_model, vec3 world_centre) {
	float scale = max(length(world_from_model[0]), max(length(world_from_model[1]), length(world_from_model[2])));
	vec3 offset = world_centre - lod_eye;
	float away = max(length(offset - lod_axis * dot(offset, lod_axis)), lod_least);
	return 2.0 * model_radius * scale * lod_focal / away;
}

// The share of pixels that go to the levels which are drawn above `switch_size`.
float presence(float size, float switch_size) {
	return clamp((size / switch_size - 1.0) / (FADE_END - 1.0), 0.0, 1.0);
}

// In [0, 1), and evenly spread over any few neighbouring cells: Roberts's R2 sequence.
float dither_at(vec2 cell, float seed) {
	return fract(dot(floor(cell), vec2(0.75487767, 0.56984029)) + seed);
}

// The finer level has the pixels where its presence is above this, and the coarser one has the rest.
float fade_threshold(vec2 pixel) {
	return dither_at(pixel.yx, 0.5);
}

// How far the wind has moved an instance's top, in the world. `custom` is its custom data.
vec3 world_bend(mat3 world_from_model, vec3 world_centre, vec4 custom) {
	if (trompe_wind.z == 0.0) {
		return vec3(0.0);
	}
	Wind wind = Wind(
		trompe_wind.xy, vec2(0.0), trompe_wind.z, trompe_wind.w, trompe_gusts.x, trompe_gusts.y, trompe_gusts.z
	);
	float height = -2.0 * model_floor * length(world_from_model[1]);
	vec2 top = height * wind_lean(wind, world_centre.xz, height, model_sway * max(1.0 + custom.w, 0.0));
	return vec3(top.x, 0.0, top.y);
}

// In Compatibility, a MultiMesh with custom data and no colours gives zeros.
vec3 instance_tint(vec4 color) {
	return color == vec4(0.0) ? vec3(1.0) : color.rgb;
}

// Compatibility takes a shader's colours as sRGB.
vec3 output_color(vec3 linear) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
#else
	return linear;
#endif
}
