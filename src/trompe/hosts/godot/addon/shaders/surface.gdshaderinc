// The surface that a card's fragment shows, and how Godot's lights fall on it.

#ifdef UNLIT
render_mode unshaded;
#endif
#ifdef SOFT
render_mode depth_draw_never;
#endif

uniform sampler2D albedo_atlas : filter_linear_mipmap, repeat_disable;
uniform sampler2D normal_atlas : filter_linear_mipmap, repeat_disable;
uniform sampler2D material_atlas : filter_linear_mipmap, repeat_disable;
uniform sampler2D emission_atlas : filter_linear_mipmap, repeat_disable;
uniform vec2 uv_per_texel;
uniform float coarsest_level;
uniform vec4 even_material;
uniform float emission_scale;
uniform float atlas_reversal;

// In view space. It is short where the normals that it stands for disagree.
varying vec3 mean_normal;
varying vec2 reflectance;

// Up to this coverage a fragment is soft. Above it, a dither makes as many solid as keeps the mean right.
const float MOST_SOFT = IS_HIGH ? 0.9 : 0.0;
const vec3 PINK = vec3(1.0, 0.14, 0.45);

MipSelection mip_at(float level) {
	return select_mip(cell_size, level, coarsest_level);
}

vec4 read_map(sampler2D map, BoxRay ray, float t, MipSelection mip) {
	return textureLod(map, atlas_point(ray, t, mip) * uv_per_texel, mip.level);
}

// From a point of the ray to the depth that the view has there.
float parallax_step(BoxRay ray, float t, MipSelection mip) {
#if defined(HIGH) && defined(WITH_NORMAL)
	return t_at_depth(ray, read_map(normal_atlas, ray, t, mip).a);
#else
	return t;
#endif
}

// Colours are the square roots of linear ones.
ViewTexels read_view(BoxRay ray, float t, MipSelection mip) {
	ViewTexels texels = ViewTexels(read_map(albedo_atlas, ray, t, mip), vec3(0.0), t, vec3(0.0));
#ifdef WITH_NORMAL
	vec4 normal_and_depth = read_map(normal_atlas, ray, t, mip);
	texels.normal = decode_normal(normal_and_depth.xyz);
	texels.t = t_at_depth(ray, normal_and_depth.a);
#endif
#ifdef WITH_EMISSION
	texels.emission = read_map(emission_atlas, ray, t, mip).rgb;
#endif
	return texels;
}

// A view's ray. In the wind, it is right for a surface at `t`.
BoxRay view_ray(int view, float t) {
	vec4 origin = view == 0 ? origin0 : origin1;
	vec4 direction = view == 0 ? direction0 : direction1;
#ifdef HIGH
	origin = view == 2 ? origin2 : origin;
	direction = view == 2 ? direction2 : direction;
#endif
	BoxRay ray = BoxRay(origin.xyz, direction.xyz, vec2(origin.w, direction.w));
#ifdef SWAYS
	vec2 shift = view == 0 ? shifts.xy : (view == 1 ? shifts.zw : shift_rise.xy);
	ray = unbent_ray(ray, shift, shift_rise.z + shift_rise.w * t);
#endif
	return ray;
}

AtlasSample add_view(AtlasSample sum, BoxRay ray, float start, MipSelection mip, float weight) {
	float t = parallax_step(ray, start, mip);
	return accumulate_view(sum, read_view(ray, t, mip), ray, t, mip, weight, atlas_softness, IS_HIGH);
}

MeanSample sample_views(vec2 pixel, vec2 sharpening) {
	AtlasSample sum = AtlasSample(vec4(0.0), vec3(0.0), 0.0, vec3(0.0), 0.0);
	float level = stride_level.w;
#ifdef HIGH
	// A first, blurred step gets every view near the surface. The rest blend two mip levels.
	float start = parallax_step(view_ray(0, 0.0), 0.0, mip_at(max(level, 0.0) + 2.0));
	MipSelection mip = mip_at(ceil(level));
	mip.level = clamp(level, 0.0, coarsest_level);
	BoxRay ray = view_ray(0, start);
	bool is_opposite = normal_z_side.w < 0.0;
	vec3 weights = vec3(0.0, normal_x_weight1.w, is_opposite ? 0.0 : normal_y_weight2.w);
	weights.x = 1.0 - weights.y - weights.z;
	for (int view = 0; view < 3; view++) {
		if (weights[view] > 0.0) {
			sum = add_view(sum, view_ray(view, start), start, mip, weights[view]);
		}
	}
	sum.normal *= normal_z_side.w;
	if (is_opposite) {
		BoxRay near_ray = view_ray(2, 0.0);
		float t = 0.0;
		for (int i = 0; i < 3; i++) {
			t = parallax_step(near_ray, t, mip);
		}
		sum = add_near_side(sum, read_view(near_ray, t, mip), near_ray, t, mip, normal_y_weight2.w, atlas_softness);
	}
#else
	// Dithering blends two views for the price of one. The wind needs a guess at where the surface is.
	float start = 0.0;
	MipSelection mip = mip_at(level);
	BoxRay ray = view_ray(int(fade_threshold(pixel) < normal_x_weight1.w), 0.1);
	sum = add_view(sum, ray, start, mip, 1.0);
	sum.normal *= normal_z_side.w;
#endif
#ifdef WITH_MATERIAL
	return resolve_views(sum, read_map(material_atlas, ray, start, material_mip(mip)), sharpening);
#else
	return resolve_views(sum, even_material, sharpening);
#endif
}

// Godot's ambient light wants a unit normal. Skies change most with elevation, so this one points as far up as
// the mean does, and is lit as the mean would be.
vec3 ambient_normal(vec3 normal, vec3 up, vec3 to_eye) {
	float height = clamp(dot(normal, up), -1.0, 1.0);
	vec3 level = normal + to_eye * (1.0 - length(normal));
	level -= up * dot(level, up);
	return up * height + level * sqrt((1.0 - height * height) / max(dot(level, level), 1e-12));
}

void fragment() {
	MeanSample mean = sample_views(FRAGCOORD.xy, UV);
	float opacity = mean.coverage;
#ifdef SHOW_CARDS
	opacity += IN_SHADOW_PASS ? 0.0 : 0.5 * (1.0 - mean.coverage);
#endif
	// A shadow is dithered by texel of the impostor, since the map's own texels move with the camera.
	vec2 texel = origin0.xy * cell_size * exp2(-stride_level.w);
	float dither = dither_at(IN_SHADOW_PASS ? texel : FRAGCOORD.xy, UV2.x);
	bool is_solid = opacity > mix(IN_SHADOW_PASS ? 0.0 : MOST_SOFT, 0.9999, dither);
#ifdef SOFT
	bool is_drawn = !is_solid && opacity > 0.004 && !IN_SHADOW_PASS;
	ALPHA *= min(opacity, MOST_SOFT);
#else
	bool is_drawn = is_solid;
#endif
	if (!is_drawn || COLOR.a > fade_threshold(FRAGCOORD.xy)) {
		discard;
	}

	// How far apart two views may place the same surface, as a t.
	float error = 0.02 / max(abs(direction0.z), 1e-12);
	vec3 surface = VERTEX + stride_level.xyz * mean.t;
#if defined(HIGH) && !defined(FLAT)
	// A ring knows depth only from the side. That dapples leaves well enough, but would blot a solid.
	float caster_t = (IS_RING ? mean.t * atlas_leafiness : mean.t) - error;
	vec4 clip = PROJECTION_MATRIX * vec4(IN_SHADOW_PASS ? VERTEX + stride_level.xyz * caster_t : surface, 1.0);
	float depth = (clip.z / max(clip.w, 1e-12) - CLIP_SPACE_FAR) / (1.0 - CLIP_SPACE_FAR);
	// Where shadows are looked up on the card, inside the crown, true depths would shade all of it. So only
	// a share of the leaves have theirs, and the rest stand behind.
	bool is_behind = IN_SHADOW_PASS && !SHADES_ITSELF && dither_at(texel.yx, 0.5) >= 0.6 * atlas_leafiness;
	DEPTH = is_behind ? FRAGCOORD.z : clamp(depth, 0.0, 1.0);
#endif

	vec3 albedo = mean.albedo * mean.albedo * COLOR.rgb;
	float lit = mean.material.a;
	vec3 glow = albedo * (1.0 - lit) + mean.emission * mean.emission * emission_scale;
#ifdef SHOW_CARDS
	lit *= mean.coverage / opacity;
	glow = mix(PINK, glow, mean.coverage / opacity);
#endif
#ifdef UNLIT
	ALBEDO = output_color(glow);
#else
	// An uneven scale changes the normal's direction, but must not change its length.
	vec3 normal = mat3(normal_x_weight1.xyz, normal_y_weight2.xyz, normal_z_side.xyz) * (mean.normal + 1e-6);
	normal = normalize(normal) * clamp(length(mean.normal), 1e-3, 1.0);
	mean_normal = normal;
	reflectance = vec2(lit, mean.material.g);
	NORMAL = ambient_normal(normal, VIEW_MATRIX[1].xyz, normalize(-VERTEX));
	// Shadows are looked up a little off the surface, since the light's view places it a little differently.
	LIGHT_VERTEX = surface + normal * (error * length(stride_level.xyz));
	ALBEDO = output_color(albedo * lit);
	EMISSION = output_color(glow);
	ROUGHNESS = mean.material.r;
	METALLIC = mean.material.g;
	SPECULAR = 0.5 * lit;
	AO = mean.material.b;
#endif
}

#ifndef UNLIT
void light() {
	vec3 halfway = normalize(VIEW + LIGHT + 1e-9);
	Facing facing = mean_facing(mean_normal, atlas_reversal, VIEW, LIGHT, halfway);
	float slant = clamp(dot(VIEW, halfway), 0.0, 1.0);
	vec3 head_on = mix(vec3(0.04), ALBEDO, reflectance.y);
	vec3 mirrored = LIGHT_COLOR * mix(head_on, vec3(1.0), pow(1.0 - slant, 5.0)) * reflectance.x;
	float strength = dot(mirrored, vec3(0.2126, 0.7152, 0.0722));
	float width = max(ROUGHNESS * ROUGHNESS, 0.003);
	// Godot's materials have Burley's diffuse term, which differs from Lambert's where the eye or the light grazes
	// a surface. If normals point every way, the mean weight of that is 1/21. The half for smooth ones is fitted.
	vec2 grazing = 0.5 * pow(max(1.0 - vec2(facing.eye, facing.light), 1e-6), vec2(5.0));
	grazing = mix(grazing, vec2(1.0 / 21.0), min(2.0 * facing.spread, 1.0));
	vec2 burley = 1.0 + (2.0 * slant * slant * ROUGHNESS - 0.5) * grazing;
	DIFFUSE_LIGHT += LIGHT_COLOR * (ATTENUATION * facing.irradiance * burley.x * burley.y / PI);
	SPECULAR_LIGHT += mirrored * (ATTENUATION * SPECULAR_AMOUNT * mean_highlight(width, facing, slant, strength));
}
#endif
