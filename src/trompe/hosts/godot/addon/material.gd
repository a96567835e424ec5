@tool
class_name TrompeMaterial
extends ShaderMaterial
## Draws an impostor on a quad, in the place of the model.
##
## It works on any [QuadMesh], alone or in a [MultiMesh]. A [TrompeMesh] is better, since it has the right
## bounds for culling. An instance's colour tints it. Its custom data is the clip's index, the phase,
## the speed less 1, and the share of [member sway] less 1. So zeros are right for most.

const _CARD := preload("shaders/card.gdshaderinc")
const _Variants := preload("shaders/variants.gd")

## What to draw.
@export var impostor: TrompeImpostor:
	set(value):
		if impostor:
			impostor.changed.disconnect(_rebuild)
		impostor = value
		if impostor:
			impostor.changed.connect(_rebuild)
		_rebuild()
## See [enum TrompeImpostor.Quality].
@export var quality := TrompeImpostor.Quality.HIGH:
	set(value):
		quality = value
		_rebuild()
## How much a [TrompeWind] bends it: 0 is rigid, and 1 a usual tree. Below 0, the impostor decides.
@export_range(-1.0, 10.0) var sway := -1.0:
	set(value):
		sway = value
		_rebuild()
## At HIGH, each pixel has the depth of the surface that it shows. Small cards are far quicker without that.
@export var true_depth := true:
	set(value):
		true_depth = value
		_rebuild()
## Without it, a card jumps from one baked view to the next.
@export var blend_views := true:
	set(value):
		blend_views = value
		set_uniforms({"view_blending": float(value)})
## Shows the empty part of each card, in pink.
@export var show_cards := false:
	set(value):
		show_cards = value
		_rebuild()

var _soft := ShaderMaterial.new()
var _uniforms := {}


func _validate_property(property: Dictionary) -> void:
	if property.name == "shader":
		property.usage = PROPERTY_USAGE_NONE


## Sets inputs of the shader, by name, in both of its passes.
func set_uniforms(values: Dictionary) -> void:
	_uniforms.merge(values, true)
	for uniform: String in values:
		RenderingServer.material_set_param(get_rid(), uniform, values[uniform])
		RenderingServer.material_set_param(_soft.get_rid(), uniform, values[uniform])


## Only the server is told of the shaders and their inputs, so that a scene saves none of them.
func _rebuild() -> void:
	var is_high := impostor and quality == TrompeImpostor.Quality.HIGH
	RenderingServer.material_set_shader(get_rid(), _variant(false) if impostor else RID())
	RenderingServer.material_set_shader(_soft.get_rid(), _variant(true) if is_high else RID())
	# Soft edges go before the scene's own transparent things.
	_soft.render_priority = -1
	RenderingServer.material_set_next_pass(get_rid(), _soft.get_rid() if is_high else RID())
	if impostor:
		set_uniforms(
			_uniforms.merged(impostor.get_model_uniforms(sway), true).merged(
				impostor.get_card_uniforms(), true
			)
		)
		if impostor.clips:
			TrompeClock.start.call_deferred()
	emit_changed()


func _variant(is_soft: bool) -> RID:
	var flags := {
		"HIGH": quality == TrompeImpostor.Quality.HIGH,
		"SOFT": is_soft,
		"FLAT": quality == TrompeImpostor.Quality.HIGH and not true_depth,
		"RING": impostor.is_ring,
		"ANIMATED": not impostor.clips.is_empty(),
		"UNLIT": "material" not in impostor.maps and impostor.constants.even_material.w == 0.0,
		"SWAYS": impostor.sway_for(sway) > 0.0,
		"SHOW_CARDS": show_cards,
	}
	for map in impostor.maps:
		flags["WITH_" + map.to_upper()] = true
	return _Variants.shader(_CARD, flags).get_rid()
