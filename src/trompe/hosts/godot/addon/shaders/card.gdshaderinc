// A card: its corners, and the rays that its fragments read the atlas along. TrompeMaterial sets the flags.
//
// HIGH        Rays follow the baked depth, and three views are blended.
// SOFT        The second pass of HIGH, which blends what the first left out.
// FLAT        With HIGH, the card still has its own flat depth.
// RING, ANIMATED, UNLIT, WITH_NORMAL, WITH_MATERIAL, WITH_EMISSION   What the impostor has.
// SWAYS, SHOW_CARDS

render_mode skip_vertex_transform, cull_disabled;

#include "common.gdshaderinc"

#ifdef HIGH
const bool IS_HIGH = true;
#else
const bool IS_HIGH = false;
#endif
#ifdef RING
const bool IS_RING = true;
#else
const bool IS_RING = false;
#endif
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
// This renderer looks shadows up at the vertices, so not on the surface that a card shows.
const bool SHADES_ITSELF = false;
#else
const bool SHADES_ITSELF = true;
#endif
// Godot does not say how large a shadow map is.
const float SHADOW_MAP_SIDE = 2048.0;

global uniform float trompe_time;

uniform highp sampler2D view_table : filter_nearest, repeat_disable;
// How many rows there are, which is the widest, its views, and all the views.
uniform ivec4 grid_shape;
uniform vec2 grid_elevations;
uniform int cell_count;
uniform int clip_count;
uniform vec2 cell_size;
uniform float baked_size;
uniform float atlas_edge;
uniform float atlas_softness;
uniform float atlas_leafiness;
uniform float view_blending = 1.0;
uniform float mesh_size = 1.0;
// For a card that stands for several instances: what its coverage and its area are multiplied by.
uniform vec2 gains = vec2(1.0);

// Each view's BoxRay, with the corner of its cell in w.
varying vec4 origin0;
varying vec4 direction0;
varying vec4 origin1;
varying vec4 direction1;
#ifdef HIGH
varying vec4 origin2;
varying vec4 direction2;
#endif
#ifdef SWAYS
// The bend in the first two views' cells. Then in the third's, with the rise on the card and along the ray.
varying flat vec4 shifts;
varying vec4 shift_rise;
#endif
// One unit of t in view space, and the mip level.
varying vec4 stride_level;
// The columns that take a normal to view space. In w are the weights of the second and third views, and a
// side that is -1 if the opposite views are shown. The last ray is then the near side's.
varying flat vec4 normal_x_weight1;
varying flat vec4 normal_y_weight2;
varying flat vec4 normal_z_side;
// UV holds the sharpening of alpha, UV2.x a seed for dithers, and COLOR the tint and the mesh's presence.

vec4 table_texel(uint cell, uint column) {
	return texelFetch(view_table, ivec2(int((cell % 64u) * 12u + column), int(cell / 64u)), 0);
}

BakedView baked_view(uint cell) {
	vec4 right = table_texel(cell, 0u);
	vec4 up = table_texel(cell, 1u);
	vec4 low = table_texel(cell, 2u);
	return BakedView(right.xyz, low.w, up.xyz, low.xyz, table_texel(cell, 3u).xyz, vec2(right.w, up.w));
}

// Custom data holds the clip, the phase and the speed less 1. Compatibility keeps only 11 bits of each, so the
// colour's alpha, less 1, takes eight whole plays off the phase.
uint first_cell_of_pose(vec4 custom, float alpha) {
#ifdef ANIMATED
	vec4 clip = table_texel(uint(cell_count + clamp(int(custom.x), 0, clip_count - 1)), 0u);
	float progress = (1.0 + custom.z) * trompe_time / clip.w - (alpha == 0.0 ? 0.0 : 8.0 * (alpha - 1.0));
	return pose_at(uint(clip.x), uint(clip.y), clip.z > 0.0, progress + custom.y) * uint(grid_shape.w);
#else
	return 0u;
#endif
}

float edge_distance(uint cell, BakedView baked, uint edge, vec4 eye, float blend, vec3 across) {
	float angle = float(edge) * TAU / 8.0;
	return outline_distance(table_texel(cell, 4u + edge).xyz, edge, eye, blend, IS_HIGH)
		+ bend_margin(baked, across, vec2(cos(angle), sin(angle)));
}

// How far along `direction` a point reaches the height of the model's base.
float t_at_floor(vec3 point, vec3 direction) {
	return direction.y > 0.0 ? (model_floor - point.y) / max(direction.y, 1e-9) : -1e9;
}

void vertex() {
	mat3 view_from_model = mat3(MODELVIEW_MATRIX);
	mat3 model_from_view = inverse(view_from_model);
	vec3 centre = (MODELVIEW_MATRIX * vec4(model_centre, 1.0)).xyz;
	vec3 world_centre = (MODEL_MATRIX * vec4(model_centre, 1.0)).xyz;
	bool is_perspective = PROJECTION_MATRIX[3][3] == 0.0;
	vec3 to_eye = is_perspective ? vec3(0.0, 0.0, 1e-6) - centre : vec3(0.0, 0.0, 1.0);
	vec4 eye = vec4(model_from_view * to_eye, float(is_perspective));
	vec4 rays_from = ray_eye(eye, model_radius, IS_HIGH, IS_RING);

	Grid grid = Grid(uint(grid_shape.x), uint(grid_shape.y), uint(grid_shape.z), grid_elevations.x, grid_elevations.y);
	Opposite opposite = opposite_views(grid, eye, model_radius, IS_HIGH);
	bool is_opposite = !IS_RING && opposite.is_shown;
	uint first_cell = first_cell_of_pose(INSTANCE_CUSTOM, COLOR.a);
	vec3 to_views = normalize(eye.xyz);
	ViewBlend blend = views_around(grid, is_opposite && !IS_HIGH ? -to_views : to_views, IS_RING);
	blend.views += uvec3(first_cell);
#if defined(HIGH) && !defined(RING)
	uvec3 around = blend.views;
	blend = favor_reliable(blend, baked_view(around.x), baked_view(around.y), baked_view(around.z), to_views);
	uint near_side = blend.views.x;
	if (is_opposite) {
		blend = views_around(grid, -to_views, false);
		blend.views = uvec3(blend.views.xy + uvec2(first_cell), near_side);
	}
#endif
	uint cell = blend.views.x;
	BakedView baked = baked_view(cell);

	float away = is_perspective ? max(-centre.z, 0.25 * length(centre)) : 1.0;
	float stretch = sqrt(length(view_from_model * baked.right) * length(view_from_model * baked.up));
	float lines = IN_SHADOW_PASS ? SHADOW_MAP_SIDE : VIEWPORT_SIZE.y;
	float pixels_per_unit = stretch * abs(PROJECTION_MATRIX[1][1]) * lines / (2.0 * away);
	float oversize = 2.0 * model_radius * pixels_per_unit / baked_size;
	vec3 weights = sharpen_weights(blend.weights, oversize, IS_HIGH, IS_RING) * view_blending;
	weights = IN_SHADOW_PASS ? vec3(0.0) : vec3(weights.xy, is_opposite ? opposite.near_side_weight : weights.z);
	float level = ideal_level(baked, pixels_per_unit);

	vec3 bend = vec3(0.0);
#ifdef SWAYS
	bend = model_from_view * mat3(VIEW_MATRIX) * world_bend(mat3(MODEL_MATRIX), world_centre, INSTANCE_CUSTOM);
#endif
	vec3 across = bend_across(bend, rays_from.xyz);

	// An octagon's corners are numbered in UV. Any other mesh is taken for a quad.
	bool is_octagon = UV.y < 0.0;
	uint index = uint(UV.x + 0.5);
	uvec2 edges = is_octagon ? uvec2((index + 1u) & 6u, index | 1u) : uvec2(4u - 4u * index, UV.y < 0.5 ? 2u : 6u);
	vec4 in_view = eye_in_view(baked, rays_from, is_opposite);
	float margin = filter_margin(baked, level);
	vec2 distances = margin + vec2(
		edge_distance(cell, baked, edges.x, in_view, weights.y, across),
		edge_distance(cell, baked, edges.y, in_view, weights.y, across)
	);
	vec2 outline = is_octagon ? outline_corner(index, distances.x, distances.y) : distances * (UV - 0.5) * vec2(2.0, -2.0);
	vec3 corner = onto_card(baked, outline, rays_from);

	vec3 direction = ray_direction(corner, rays_from);
	BakedView second = baked_view(blend.views.y);
	BoxRay ray = box_ray(baked, corner, direction);
	origin0 = vec4(ray.origin, ray.corner.x);
	direction0 = vec4(ray.direction, ray.corner.y);
	ray = box_ray(second, corner, direction);
	origin1 = vec4(ray.origin, ray.corner.x);
	direction1 = vec4(ray.direction, ray.corner.y);
#ifdef HIGH
	BakedView third = baked_view(blend.views.z);
	ray = box_ray(third, corner, direction);
	origin2 = vec4(ray.origin, ray.corner.x);
	direction2 = vec4(ray.direction, ray.corner.y);
	vec3 stride = direction;
#else
	BakedView third = second;
	vec3 stride = flat_stride(direction, mix(view_axes(baked)[2], view_axes(second)[2], weights.y));
#endif
#ifdef SWAYS
	float rise = rise_at(corner.y, model_floor);
	shifts = vec4(bend_shift(baked, across), bend_shift(second, across));
	shift_rise = vec4(bend_shift(third, across), rise, rise_at(corner.y + direction.y, model_floor) - rise);
#endif
	stride_level = vec4(view_from_model * stride, biased_level(level, IS_HIGH));
	mat3 view_from_normal = transpose(model_from_view) * stretch;
	normal_x_weight1 = vec4(view_from_normal[0], weights.y);
	normal_y_weight2 = vec4(view_from_normal[1], weights.z);
	normal_z_side = vec4(view_from_normal[2], is_opposite ? -1.0 : 1.0);
	UV = alpha_sharpening(level, atlas_edge, atlas_softness, !IS_HIGH) * gains.x;
	UV2 = fract(vec2(dot(fract(world_centre), vec3(12.7, 5.3, 31.1))));
	COLOR = vec4(instance_tint(COLOR), presence(size_on_screen(mat3(MODEL_MATRIX), world_centre), mesh_size));

	vec3 placed = IS_RING && IN_SHADOW_PASS ? corner + ring_lean(baked, eye) * corner.y : corner;
	// It grows mostly in width, so that the skyline stays where it is. From above it grows evenly.
	float taller = pow(gains.y, mix(0.25, 0.5, abs(to_views.y)));
	VERTEX = centre + view_from_model * placed * vec3(gains.y / taller, taller, 1.0);
	NORMAL = normalize(to_eye);
	POSITION = PROJECTION_MATRIX * vec4(VERTEX, 1.0);

	// A flat card's corners take the depth of another point on their rays. Its foot must stay above the ground.
	// A flat caster must stand behind the surface that it should not shade.
	vec3 along = normalize(ray_direction(placed, eye));
	float behind = IN_SHADOW_PASS ? (SHADES_ITSELF ? 1.0 - atlas_leafiness : 1.0) : 0.0;
	float most = is_perspective ? min(model_radius, 0.5 * length(eye.xyz)) : model_radius;
	float slide = clamp(t_at_floor(placed - vec3(0.0, margin, 0.0), along), -behind * model_radius, most);
	vec4 slid = PROJECTION_MATRIX * vec4(VERTEX + view_from_model * along * slide, 1.0);
	if (POSITION.w > 0.0 && abs(slid.z) < slid.w) {
		POSITION.z = slid.z / slid.w * POSITION.w;
	}
	if (!SHADES_ITSELF && !IN_SHADOW_PASS) {
		VERTEX += view_from_model * along * max(slide, 0.0);
	}
	if (COLOR.a >= 1.0) {
		POSITION = vec4(2.0, 2.0, 2.0, 1.0);
	}
}

#include "surface.gdshaderinc"
