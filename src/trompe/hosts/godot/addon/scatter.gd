@tool
class_name TrompeScatter
extends Node3D
## Any number of copies of an impostor, with the real model near the camera.
##
## Instances are grouped into chunks, which Godot culls. An edit renews only the chunks that it touches.
## Instances are saved with the scene.
## [codeblock]
## var id := scatter.add(Transform3D(Basis.IDENTITY, Vector3(4, 0, -9)))
## scatter.update(id, Transform3D(Basis.IDENTITY, Vector3(5, 0, -9)))
## scatter.remove(id)
## [/codeblock]

const _Cards := preload("scattering/cards.gd")
const _Chunks := preload("scattering/chunks.gd")
const _Instances := preload("scattering/instances.gd")
const _Near := preload("scattering/near.gd")
const _NearFigures := preload("scattering/near_figures.gd")
const _NearMeshes := preload("scattering/near_meshes.gd")
const _Ticker := preload("scattering/ticker.gd")
const _Viewpoint := preload("scattering/viewpoint.gd")

const _MOST_MESHES := 2000
const _MOST_FIGURES := 64

## What to draw.
@export var impostor: TrompeImpostor:
	set(value):
		if impostor:
			impostor.changed.disconnect(_forget_chunks)
		impostor = value
		if impostor:
			impostor.changed.connect(_forget_chunks)
		_forget_chunks()
## The model that was baked, as a [PackedScene] or a [Mesh]. It takes the impostor's place near the camera.
@export_custom(PROPERTY_HINT_RESOURCE_TYPE, "PackedScene,Mesh") var near: Resource:
	set(value):
		near = value
		_restyle()
## See [enum TrompeImpostor.Quality].
@export var quality := TrompeImpostor.Quality.HIGH:
	set(value):
		quality = value
		_restyle()
## How much a [TrompeWind] bends them: 0 is rigid, and 1 a usual tree. Below 0, the impostor decides.
@export_range(-1.0, 10.0) var sway := -1.0:
	set(value):
		sway = value
		_restyle()
## Whether the cards and the near meshes cast shadows.
@export var cast_shadows := true:
	set(value):
		cast_shadows = value
		_restyle()
## The render layers that they are drawn on.
@export_flags_3d_render var layers := 1:
	set(value):
		layers = value
		_restyle()

@export_group("Detail")
## The camera that decides what is near and what is far. By default it is the viewport's current one.
@export var camera: Camera3D
## An instance is drawn as [member near] when it is more pixels across than this. At 0 the impostor decides.
@export_range(0.0, 1000.0, 1.0, "or_greater", "suffix:px") var switch_size := 0.0:
	set(value):
		switch_size = value
		_restyle()
## The most instances that are drawn as [member near]. At 0 it is 2,000, or 64 if they are animated.
@export_range(0, 10000, 1, "or_greater") var max_near := 0:
	set(value):
		max_near = value
		_restyle()
## Where tiny instances crowd together, fewer cards stand for them. Turn it off for cameras far apart.
@export var thinning := true:
	set(value):
		thinning = value
		_restyle()
## Without it, a card jumps from one baked view to the next.
@export var blend_views := true:
	set(value):
		blend_views = value
		_restyle()
## Shows the empty part of each card, in pink.
@export var show_cards := false:
	set(value):
		show_cards = value
		_restyle()

@export_group("Fill", "fill_")
## How many instances [method fill] places.
@export_range(0, 100000, 1, "or_greater") var fill_count := 200
## The sides of the level rectangle that [method fill] covers, round this node.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var fill_size := Vector2(100, 100)
## The least and the greatest scale that [method fill] gives.
@export var fill_scale := Vector2(0.8, 1.3)
@export_tool_button("Fill") var fill_now: Callable = _fill_in_editor

@export_storage var _saved: Dictionary:
	get:
		return {"records": _instances.records.duplicate(), "ids": _instances.ids.duplicate()}
	set(value):
		_instances = _Instances.new(value)
		_forget_chunks()

## How many instances there are.
var count: int:
	get:
		return _instances.count

var _instances := _Instances.new()
var _chunks: _Chunks
var _cards: _Cards
var _near: _Near
var _lod := {}
var _has_wind := false


func _init() -> void:
	add_child(_Ticker.new(_prepare), false, INTERNAL_MODE_BACK)


func _get_configuration_warnings() -> PackedStringArray:
	if not impostor:
		return [
			"Drag an .impostor.glb onto Impostor. If it does not fit, enable trompe in the project's plugins."
		]
	return [] if count else ["There are no instances. Press Fill, or call add() from a script."]


## Adds an instance, and returns its id. [param tint] multiplies its colour, in linear light.
## The id is -1 if [param placement] is not finite.
func add(placement: Transform3D, tint := Color.WHITE) -> int:
	if not _is_usable(placement):
		return -1
	var id := _instances.add(placement, tint)
	if _chunks:
		_chunks.insert(id & _Instances.SLOT_MASK)
	return id


## Adds many instances at once, and returns their ids. Each has the 20 numbers that it would have in the
## [member MultiMesh.buffer] of a 3D MultiMesh with colours and custom data. See [TrompeMaterial].
func add_buffer(buffer: PackedFloat32Array) -> PackedInt64Array:
	if buffer.size() % _Instances.FLOATS:
		push_error("%s: a buffer needs %d numbers for each instance" % [name, _Instances.FLOATS])
		return []
	var ids := _instances.add_records(buffer)
	if _chunks:
		for slot in ids:
			_chunks.insert(slot)
	return ids


## Moves, turns and scales an instance.
func update(id: int, placement: Transform3D) -> void:
	if _is_usable(placement):
		_edit(id, _instances.set_transform.bind(placement))


## Removes an instance. Its id is never given again.
func remove(id: int) -> void:
	if _is_known(id):
		if _chunks:
			_chunks.erase(id & _Instances.SLOT_MASK)
		_instances.remove(id & _Instances.SLOT_MASK)


## Removes every instance.
func clear() -> void:
	_forget_chunks()
	var ids := get_ids()
	ids.reverse()
	for id in ids:
		_instances.remove(id & _Instances.SLOT_MASK)


## Whether an instance has that id.
func has(id: int) -> bool:
	return _instances.has(id)


## The ids of all instances.
func get_ids() -> PackedInt64Array:
	return Array(_instances.ids).filter(func(id: int) -> bool: return id >= 0)


## An instance's transform, in this node's space.
func get_placement(id: int) -> Transform3D:
	return _instances.transform_of(id & _Instances.SLOT_MASK) if _is_known(id) else Transform3D.IDENTITY


## Changes what an instance's colour is multiplied by.
func set_tint(id: int, tint: Color) -> void:
	_edit(id, _instances.write.bind(_Instances.COLOR, [tint.r, tint.g, tint.b]))


## Gives an instance that share of [member sway].
func set_sway(id: int, share: float) -> void:
	_edit(id, _instances.write.bind(_Instances.CUSTOM + 3, [share - 1.0]))


## Makes an instance play a clip, from [param progress]: 0 is its start and 1 its end.
## Until then it plays the first clip. Playing costs no script any time.
func play(id: int, clip: String, progress := 0.0, speed := 1.0) -> void:
	var index := impostor.find_clip(clip) if impostor else -1
	if index < 0:
		var names := (
			impostor.clips.map(func(each: Dictionary) -> String: return each.name) if impostor else []
		)
		push_error('%s: its impostor has no clip "%s"; its clips are %s' % [name, clip, names])
		return
	_edit(id, _instances.play.bind(index, impostor.clips[index], progress, speed))


## Replaces the instances with [member fill_count] new ones, placed and turned at random.
func fill() -> void:
	clear()
	for index in fill_count:
		var spot := (Vector2(randf(), randf()) - Vector2(0.5, 0.5)) * fill_size
		var turned := Basis(Vector3.UP, randf() * TAU) * randf_range(fill_scale.x, fill_scale.y)
		var id := add(Transform3D(turned, Vector3(spot.x, 0.0, spot.y)))
		if impostor and impostor.clips:
			play(id, impostor.clips[0].name, randf())


## How many [code]cards[/code] and [code]meshes[/code] were last given to Godot, before it culled them.
func get_drawn() -> Dictionary:
	return {"cards": _cards.drawn_count() if _cards else 0, "meshes": _near.drawn_count() if _near else 0}


func _fill_in_editor() -> void:
	var history: Object = Engine.get_singleton(&"EditorInterface").get_editor_undo_redo()
	history.create_action("Fill %s" % name)
	history.add_undo_property(self, &"_saved", _saved)
	fill()
	history.add_do_property(self, &"_saved", _saved)
	history.commit_action()


## [param change] is called with the instance's slot.
func _edit(id: int, change: Callable) -> void:
	if not _is_known(id):
		return
	var slot := id & _Instances.SLOT_MASK
	if _chunks:
		_chunks.erase(slot)
	change.call(slot)
	if _chunks:
		_chunks.insert(slot)


func _is_known(id: int) -> bool:
	if not has(id):
		push_error("%s: no instance has the id %d; it may have been removed" % [name, id])
	return has(id)


func _is_usable(placement: Transform3D) -> bool:
	if not placement.is_finite():
		push_error("%s: a placement must be finite, not %s" % [name, placement])
	return placement.is_finite()


func _forget_chunks() -> void:
	_chunks = null
	_restyle()


func _restyle() -> void:
	for drawer: Node in [_cards, _near]:
		if drawer:
			drawer.free()
	_cards = null
	_near = null
	_lod = {}
	update_configuration_warnings()


func _prepare() -> void:
	var viewer := camera if camera and camera.is_inside_tree() else _Viewpoint.camera_of(self)
	if not (impostor and viewer and is_visible_in_tree() and global_basis.determinant()):
		return
	# The first few instances may not be like the rest.
	if _chunks and count > 8 * _chunks.planned_count:
		_forget_chunks()
	if not _chunks:
		_chunks = _Chunks.new(_instances, impostor)
	if _has_wind != TrompeWind.exists():
		_has_wind = not _has_wind
		_restyle()
	if not _cards:
		_make_drawers()
	_chunks.refresh()
	var viewpoint := _Viewpoint.new(viewer, global_transform)
	_cards.update(viewpoint)
	if _near:
		_near.update(viewpoint)
		var lod := viewpoint.uniforms().merged({"mesh_size": _near.mesh_size})
		if lod != _lod:
			_lod = lod
			_cards.set_uniforms(lod)


func _make_drawers() -> void:
	# Cards that cannot bend are cheaper.
	var style := {"sway": sway if _has_wind else 0.0}
	for property: String in ["quality", "blend_views", "show_cards", "impostor"]:
		style[property] = get(property)
	_cards = _Cards.new(_chunks, style)
	_cards.thins = thinning
	_cards.set_up = _set_up
	add_child(_cards, false, INTERNAL_MODE_BACK)
	_near = _make_near()
	if _near:
		_near.chunks = _chunks
		_near.switch_size = switch_size if switch_size > 0.0 else impostor.switch_size
		_near.most = max_near if max_near > 0 else (_MOST_FIGURES if impostor.clips else _MOST_MESHES)
		_near.set_up = _set_up
		add_child(_near, false, INTERNAL_MODE_BACK)


func _make_near() -> _Near:
	if not near:
		return null
	var model: Node = near.instantiate() if near is PackedScene else MeshInstance3D.new()
	if near is Mesh:
		model.mesh = near
	var fault := _NearFigures.fault_of(model, impostor)
	if model is not Node3D or not _NearMeshes.NearMaterial.parts_of(model):
		fault = "near has no visible meshes; give the model that was baked"
	var drawer: _Near = null
	if fault:
		push_error("%s: %s" % [name, fault])
	elif impostor.clips:
		drawer = _NearFigures.new(impostor, near)
	else:
		drawer = _NearMeshes.new(impostor, model, sway)
	model.free()
	return drawer


func _set_up(drawn: GeometryInstance3D) -> void:
	drawn.layers = layers
	if not cast_shadows:
		drawn.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
