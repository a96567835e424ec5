// The common part of a StandardMaterial3D, for a mesh that fades and bends as its impostor does.
// near_material.gd sets the flags and the render modes.

#include "common.gdshaderinc"

uniform mat4 part_from_model;
uniform mat4 model_from_part;
// It is drawn between these sizes on screen.
uniform vec2 size_range = vec2(0.0, 1.0);
// A figure is a scene of its own, whose parts move. This is its tint, and its size on screen.
uniform vec4 figure = vec4(1.0);

uniform vec4 albedo_color : source_color;
uniform sampler2D albedo_texture : source_color, FILTER;
uniform float alpha_scissor_threshold;
uniform float roughness;
uniform sampler2D roughness_texture : hint_default_white, FILTER;
uniform vec4 roughness_texture_channel;
uniform float metallic;
uniform float metallic_specular;
uniform sampler2D metallic_texture : hint_default_white, FILTER;
uniform vec4 metallic_texture_channel;
uniform sampler2D normal_texture : hint_normal, FILTER;
uniform float normal_scale;
uniform sampler2D ao_texture : hint_default_white, FILTER;
uniform vec4 ao_texture_channel;
uniform float ao_light_affect;
uniform vec4 emission : source_color;
uniform sampler2D emission_texture : source_color, hint_default_black, FILTER;
uniform float emission_energy_multiplier;
uniform vec3 uv1_scale;
uniform vec3 uv1_offset;

// Its own presence, and that of the next finer level.
varying flat vec2 presences;

void vertex() {
	mat4 world_from_model = MODEL_MATRIX * part_from_model;
	vec3 centre = (world_from_model * vec4(model_centre, 1.0)).xyz;
#ifdef FIGURE
	float size = figure.w;
#else
	float size = size_on_screen(mat3(world_from_model), centre);
#endif
	presences = vec2(size_range.x > 0.0 ? presence(size, size_range.x) : 1.0, presence(size, size_range.y));

	float rise = rise_at((model_from_part * vec4(VERTEX, 1.0)).y - model_centre.y, model_floor);
	vec3 bend = world_bend(mat3(world_from_model), centre, INSTANCE_CUSTOM);
	VERTEX += inverse(mat3(MODEL_MATRIX)) * bend * bend_share(rise);
	VERTEX *= float(presences.x > presences.y);
	UV = UV * uv1_scale.xy + uv1_offset.xy;
#ifdef COLORS_ARE_DATA
	COLOR = vec4(1.0);
#endif
	COLOR = vec4(output_color(instance_tint(COLOR) * figure.rgb), COLOR == vec4(0.0) ? 1.0 : COLOR.a);
}

void fragment() {
	float threshold = fade_threshold(FRAGCOORD.xy);
	if (presences.x <= threshold || presences.y > threshold) {
		discard;
	}
	vec4 color = albedo_color * texture(albedo_texture, UV) * COLOR;
	ALBEDO = color.rgb;
#if defined(CUT_OUT) || defined(BLENDED)
	ALPHA *= color.a;
#endif
#ifdef CUT_OUT
	ALPHA_SCISSOR_THRESHOLD = alpha_scissor_threshold;
#endif
	ROUGHNESS = roughness;
	METALLIC = metallic;
	SPECULAR = metallic_specular;
#ifdef WITH_METAL_ROUGH
	ROUGHNESS *= dot(texture(roughness_texture, UV), roughness_texture_channel);
	METALLIC *= dot(texture(metallic_texture, UV), metallic_texture_channel);
#endif
#ifdef WITH_NORMAL
	NORMAL_MAP = texture(normal_texture, UV).rgb;
	NORMAL_MAP_DEPTH = normal_scale;
#endif
#ifdef WITH_OCCLUSION
	AO = dot(texture(ao_texture, UV), ao_texture_channel);
	AO_LIGHT_AFFECT = ao_light_affect;
#endif
#ifdef ADDS_EMISSION
	EMISSION = (emission.rgb + texture(emission_texture, UV).rgb) * emission_energy_multiplier;
#endif
#ifdef MULTIPLIES_EMISSION
	EMISSION = emission.rgb * texture(emission_texture, UV).rgb * emission_energy_multiplier;
#endif
}
