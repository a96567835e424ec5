// The ring peer: unlit upright cards, each blending the two baked sides that are nearest to the eye.
shader_type spatial;
render_mode unshaded, skip_vertex_transform, fog_disabled;

const float SIDES = 8.0;

uniform sampler2D atlas : source_color, filter_linear_mipmap, repeat_enable;

void vertex() {
	vec2 to_eye = normalize(CAMERA_POSITION_WORLD.xz - MODEL_MATRIX[3].xz);
	float side = atan(dot(to_eye, MODEL_MATRIX[0].xz), dot(to_eye, MODEL_MATRIX[2].xz)) * SIDES / TAU;
	UV.x = (floor(side) + UV.x) / SIDES;
	UV2.x = fract(side);
	vec3 corner = vec3(to_eye.y * VERTEX.x, VERTEX.y, -to_eye.x * VERTEX.x) * MODEL_MATRIX[1].y;
	VERTEX = (VIEW_MATRIX * vec4(MODEL_MATRIX[3].xyz + corner, 1.0)).xyz;
}

void fragment() {
	vec4 color = mix(texture(atlas, UV), texture(atlas, UV + vec2(1.0 / SIDES, 0.0)), UV2.x);
	if (color.a < 0.5) {
		discard;
	}
	ALBEDO = color.rgb;
}
