@tool
extends RefCounted
## Copies of a model's materials that fade and bend as its impostor does.

const Variants := preload("../shaders/variants.gd")
const NEAR := preload("../shaders/near.gdshaderinc")

## The shader has uniforms of the same names.
const COPIED := [
	"albedo_color",
	"albedo_texture",
	"alpha_scissor_threshold",
	"roughness",
	"roughness_texture",
	"metallic",
	"metallic_specular",
	"metallic_texture",
	"normal_texture",
	"normal_scale",
	"ao_texture",
	"ao_light_affect",
	"emission",
	"emission_texture",
	"emission_energy_multiplier",
	"uv1_scale",
	"uv1_offset",
]
## A material that uses any of these is left as it is.
const UNKNOWN := [
	"rim_enabled",
	"clearcoat_enabled",
	"anisotropy_enabled",
	"heightmap_enabled",
	"subsurf_scatter_enabled",
	"backlight_enabled",
	"refraction_enabled",
	"detail_enabled",
	"bent_normal_enabled",
	"uv1_triplanar",
	"billboard_mode",
	"blend_mode",
	"grow",
	"ao_on_uv2",
	"emission_on_uv2",
	"next_pass",
	"vertex_color_is_srgb",
	"distance_fade_mode",
	"proximity_fade_enabled",
	"no_depth_test",
]
const CHANNELS := [
	Vector4(1, 0, 0, 0),
	Vector4(0, 1, 0, 0),
	Vector4(0, 0, 1, 0),
	Vector4(0, 0, 0, 1),
	Vector4(1, 1, 1, 0) / 3.0
]
## These follow the order of BaseMaterial3D's enums.
const CULLING := ["cull_back", "cull_front", "cull_disabled"]
const DIFFUSE := ["diffuse_burley", "diffuse_lambert", "diffuse_lambert_wrap", "diffuse_toon"]
const SPECULAR := ["specular_schlick_ggx", "specular_toon", "specular_disabled"]
const FILTERS := [
	"filter_nearest",
	"filter_linear",
	"filter_nearest_mipmap",
	"filter_linear_mipmap",
	"filter_nearest_mipmap_anisotropic",
	"filter_linear_mipmap_anisotropic",
]


## A model's visible meshes, each with its transform to the space of the model's parent.
static func parts_of(node: Node, parent := Transform3D.IDENTITY) -> Dictionary[MeshInstance3D, Transform3D]:
	var parts: Dictionary[MeshInstance3D, Transform3D] = {}
	if node is Node3D:
		if not node.visible:
			return parts
		parent *= node.transform
	if node is MeshInstance3D and node.mesh and node is not TrompeFarLevel:
		parts[node as MeshInstance3D] = parent
	for child in node.get_children():
		parts.merge(parts_of(child, parent))
	return parts


## Null if the surface's material does something that the shader cannot.
static func like(
	part: MeshInstance3D, surface: int, model_from_part: Transform3D, uniforms: Dictionary, is_figure := false
) -> ShaderMaterial:
	var active := part.get_active_material(surface)
	var source := (active if active else StandardMaterial3D.new()) as StandardMaterial3D
	if not source or UNKNOWN.any(source.get):
		return null
	var has_colors: bool = (
		part.mesh is ArrayMesh and part.mesh.surface_get_format(surface) & Mesh.ARRAY_FORMAT_COLOR
	)
	var flags := _flags_of(source)
	flags.COLORS_ARE_DATA = has_colors and not source.vertex_color_use_as_albedo
	flags.FIGURE = is_figure
	var material := ShaderMaterial.new()
	material.shader = Variants.shader(NEAR, flags, _modes_of(source))
	material.render_priority = source.render_priority
	for property: String in COPIED:
		material.set_shader_parameter(property, source.get(property))
	for property: String in ["roughness_texture_channel", "metallic_texture_channel", "ao_texture_channel"]:
		material.set_shader_parameter(property, CHANNELS[source.get(property)])
	material.set_shader_parameter(&"model_from_part", Projection(model_from_part))
	material.set_shader_parameter(&"part_from_model", Projection(model_from_part.affine_inverse()))
	set_uniforms(material, uniforms)
	return material


static func set_uniforms(material: ShaderMaterial, uniforms: Dictionary) -> void:
	for uniform: String in uniforms:
		if material.get_shader_parameter(uniform) != uniforms[uniform]:
			material.set_shader_parameter(uniform, uniforms[uniform])


static func _flags_of(source: StandardMaterial3D) -> Dictionary:
	var adds := source.emission_operator == BaseMaterial3D.EMISSION_OP_ADD
	var cuts := source.transparency in [source.TRANSPARENCY_ALPHA_SCISSOR, source.TRANSPARENCY_ALPHA_HASH]
	return {
		"FILTER":
		FILTERS[source.texture_filter] + (", repeat_enable" if source.texture_repeat else ", repeat_disable"),
		"CUT_OUT": cuts,
		"BLENDED": source.transparency and not cuts,
		"WITH_METAL_ROUGH": source.roughness_texture or source.metallic_texture,
		"WITH_NORMAL": source.normal_enabled,
		"WITH_OCCLUSION": source.ao_enabled,
		"ADDS_EMISSION": source.emission_enabled and adds,
		"MULTIPLIES_EMISSION": source.emission_enabled and not adds,
	}


static func _modes_of(source: StandardMaterial3D) -> PackedStringArray:
	var modes := [CULLING[source.cull_mode], DIFFUSE[source.diffuse_mode], SPECULAR[source.specular_mode]]
	if source.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED:
		modes.append("unshaded")
	if source.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_DEPTH_PRE_PASS:
		modes.append("depth_prepass_alpha")
	return modes
