@tool
extends "near.gd"
## Draws the near instances of an animated model: each is a copy of its scene, held at its impostor's moment.

const NearMaterial := preload("near_material.gd")


class Figure:
	var root: Node3D
	var rest: Transform3D
	var player: AnimationPlayer
	## For each of its meshes: see size_ranges.
	var ranges: Dictionary


var _scene: PackedScene
var _figures: Dictionary[int, Figure]
var _spare: Array[Figure]


func _init(of: TrompeImpostor, scene: PackedScene) -> void:
	impostor = of
	_scene = scene


## Why a scene cannot stand for that impostor's clips, or nothing.
static func fault_of(model: Node, of: TrompeImpostor) -> String:
	var player := _player_of(model)
	for clip in of.clips:
		if not player or not _animation_for(player, clip):
			return 'near has no animation "%s"; give the scene that was baked' % clip.name
	return ""


static func _player_of(model: Node) -> AnimationPlayer:
	var players := model.find_children("*", "AnimationPlayer", true, false)
	return players[0] if players else null


## Godot's importer replaces some characters of a name, and drops a mark that says that it loops.
static func _animation_for(player: AnimationPlayer, clip: Dictionary) -> StringName:
	var plain: String = clip.name.replace_chars('/:,[.@%"', ord("_"))
	var unmarked := RegEx.create_from_string("(?i)[-_](loop|cycle)$").sub(plain, "")
	for animation: String in [clip.name, plain, unmarked]:
		if player.has_animation(animation):
			return animation
	return &""


func _show_chosen() -> void:
	var slots := {}
	for sizes: Dictionary in chosen.values():
		slots.merge(sizes)
	for slot: int in _figures.keys():
		if slot not in slots:
			_figures[slot].root.hide()
			_spare.append(_figures[slot])
			_figures.erase(slot)
	for slot: int in slots:
		if slot not in _figures:
			_figures[slot] = _spare.pop_back() if _spare else _new_figure()


func _new_figure() -> Figure:
	var figure := Figure.new()
	figure.root = _scene.instantiate()
	figure.root.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	figure.rest = figure.root.transform
	figure.player = _player_of(figure.root)
	figure.player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	figure.ranges = size_ranges(NearMaterial.parts_of(figure.root).keys())
	for part: MeshInstance3D in figure.ranges:
		set_up.call(part)
		for surface in part.mesh.get_surface_count():
			var material := NearMaterial.like(part, surface, Transform3D.IDENTITY, {}, true)
			if material:
				part.set_surface_override_material(surface, material)
	add_child(figure.root)
	return figure


func _draw_frame(now: Viewpoint) -> void:
	var instances := chunks.instances
	for slot in _figures:
		var figure := _figures[slot]
		var size := size_of(slot, now)
		figure.root.visible = size > mesh_size
		if not figure.root.visible:
			continue
		var clip := impostor.clips[clampi(instances.clip_of(slot), 0, impostor.clips.size() - 1)]
		var progress := instances.progress_of(slot, clip)
		var time: float = (
			clip.seconds * (fposmod(progress, 1.0) if clip.loops else clampf(progress, 0.0, 1.0))
		)
		figure.root.transform = instances.transform_of(slot) * figure.rest.translated(-time * clip.velocity)
		figure.player.assigned_animation = _animation_for(figure.player, clip)
		figure.player.seek(time, true, true)
		_show_parts(figure, size, instances.tint_of(slot))


func _show_parts(figure: Figure, size: float, tint: Color) -> void:
	for part: MeshInstance3D in figure.ranges:
		var sizes: Vector2 = figure.ranges[part].max(Vector2(mesh_size, 0.0))
		var uniforms := {"figure": Vector4(tint.r, tint.g, tint.b, size), "size_range": sizes}
		part.visible = size > sizes.x and size < sizes.y * FADE_END
		for surface in part.get_surface_override_material_count() if part.visible else 0:
			var material := part.get_surface_override_material(surface) as ShaderMaterial
			if material:
				NearMaterial.set_uniforms(material, uniforms)
