@tool
class_name TrompeFarLevel
extends MeshInstance3D
## Stands in for a model when it is far away.
##
## Add it as a child of the model, which may be a [MeshInstance3D] or a whole scene, and choose its impostor.
## Godot's visibility ranges then show one or the other, at no cost to scripts. The margin and the fade mode
## under [i]Visibility Range[/i] work as usual.

const _NearMaterial := preload("scattering/near_material.gd")
const _Viewpoint := preload("scattering/viewpoint.gd")

## Nodes with the same settings share a mesh, so that Godot draws them together.
static var _shared: Dictionary[Array, WeakRef]

## The bake of the parent node's model.
@export var impostor: TrompeImpostor:
	set(value):
		impostor = value
		_refresh_later()
## See [enum TrompeImpostor.Quality].
@export var quality := TrompeImpostor.Quality.HIGH:
	set(value):
		quality = value
		_refresh_later()
## Where the impostor takes over. At 0, it is where the camera sees the model at the impostor's switch size.
@export_range(0.0, 1000.0, 0.1, "or_greater", "suffix:m") var switch_distance := 0.0:
	set(value):
		switch_distance = value
		_refresh_later()
## How much a [TrompeWind] bends it, and the model with it: 0 is rigid, and 1 a usual tree.
@export_range(0.0, 10.0) var sway := 0.0:
	set(value):
		sway = value
		_refresh_later()

## The parent's meshes, each with the materials that bend it.
var _parts: Dictionary[MeshInstance3D, Array]
var _is_refresh_due := false


func _enter_tree() -> void:
	get_viewport().size_changed.connect(_refresh_later)
	_refresh_later()


func _exit_tree() -> void:
	get_viewport().size_changed.disconnect(_refresh_later)
	_release_parts()


func _validate_property(property: Dictionary) -> void:
	if property.name in ["mesh", "visibility_range_begin"] or property.name.begins_with("surface_"):
		property.usage = PROPERTY_USAGE_NONE


func _get_configuration_warnings() -> PackedStringArray:
	return [] if impostor else ["Drag the model's .impostor.glb onto Impostor."]


## Works out the distance again, and looks for the parent's meshes.
## Call it after a change to those, to the model's scale or to the camera's field of view.
func refresh() -> void:
	_is_refresh_due = false
	_release_parts()
	update_configuration_warnings()
	mesh = _shared_mesh() if impostor else null
	if not impostor or not is_inside_tree():
		return
	# The server is told directly, so that the model's own nodes are saved as they were.
	for part in _NearMaterial.parts_of(get_parent()):
		RenderingServer.instance_set_visibility_parent(part.get_instance(), get_instance())
		_parts[part] = _bend(part) if sway else []
	visibility_range_begin = (
		(switch_distance if switch_distance else _automatic_distance()) if _parts else 0.0
	)


func _refresh_later() -> void:
	if not _is_refresh_due:
		_is_refresh_due = true
		refresh.call_deferred()


func _release_parts() -> void:
	for part: Variant in _parts:
		if is_instance_valid(part):
			RenderingServer.instance_set_visibility_parent(part.get_instance(), RID())
			for surface in _parts[part].size():
				var own: Material = part.get_surface_override_material(surface)
				RenderingServer.instance_set_surface_override_material(
					part.get_instance(), surface, own.get_rid() if own else RID()
				)
	_parts.clear()


func _bend(part: MeshInstance3D) -> Array:
	var model_from_part := global_transform.affine_inverse() * part.global_transform
	var materials := []
	for surface in part.mesh.get_surface_count():
		var material := _NearMaterial.like(part, surface, model_from_part, impostor.get_model_uniforms(sway))
		materials.append(material)
		if material:
			RenderingServer.instance_set_surface_override_material(
				part.get_instance(), surface, material.get_rid()
			)
	return materials


func _automatic_distance() -> float:
	var camera := _Viewpoint.camera_of(self)
	# With no camera yet, Godot's usual one is assumed.
	var focal := get_viewport().get_visible_rect().size.y / (2.0 * tan(deg_to_rad(75.0) / 2.0))
	if camera and camera.projection != Camera3D.PROJECTION_ORTHOGONAL:
		focal = _Viewpoint.new(camera, Transform3D.IDENTITY).focal
	var scales := global_basis.get_scale().abs()
	return 2.0 * impostor.radius * scales[scales.max_axis_index()] * focal / maxf(impostor.switch_size, 1.0)


func _shared_mesh() -> TrompeMesh:
	var key := [impostor.get_instance_id(), quality, sway]
	var card: TrompeMesh = _shared[key].get_ref() if key in _shared else null
	if not card:
		var material := TrompeMaterial.new()
		material.quality = quality
		material.sway = sway
		material.impostor = impostor
		card = TrompeMesh.new()
		card.material = material
		_shared[key] = weakref(card)
	return card
