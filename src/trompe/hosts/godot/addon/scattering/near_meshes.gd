@tool
extends "near.gd"
## Draws the near instances of a still model: a batch for each of its parts in each leaf.
##
## So Godot culls them, and chooses a mesh's automatic level of detail, leaf by leaf. If the model has
## levels of trompe's own, the shader chooses among those for each instance.

const Batch := preload("batch.gd")
const NearMaterial := preload("near_material.gd")

## Keeps Godot from simplifying trompe's levels further.
const MOST_LOD_BIAS := 1e4
const MIRROR := Transform3D.FLIP_X


class Part:
	var mesh: Mesh
	var model_from_part: Transform3D
	## See size_ranges.
	var sizes: Vector2
	var materials: Array[ShaderMaterial]
	var batches: Dictionary[Chunks.Chunk, Batch]


var _parts: Array[Part]
var _reach_in_radii: float


func _init(of: TrompeImpostor, model: Node3D, sway: float) -> void:
	impostor = of
	_reach_in_radii = impostor.get_reach(sway)
	var sources := NearMaterial.parts_of(model)
	var ranges := size_ranges(sources.keys())
	for source in sources:
		var part := Part.new()
		part.sizes = ranges[source]
		_finest_size = maxf(_finest_size, part.sizes.x)
		part.model_from_part = sources[source]
		# A MultiMesh takes its materials from its mesh.
		part.mesh = source.mesh.duplicate()
		for surface in part.mesh.get_surface_count():
			var material := NearMaterial.like(
				source, surface, part.model_from_part, impostor.get_model_uniforms(sway)
			)
			if material:
				part.materials.append(material)
			var used: Material = material if material else source.get_active_material(surface)
			if part.mesh is PrimitiveMesh:
				part.mesh.material = used
			else:
				part.mesh.surface_set_material(surface, used)
		_parts.append(part)


func _show_chosen() -> void:
	for part in _parts:
		for material in part.materials:
			material.set_shader_parameter(&"size_range", part.sizes.max(Vector2(mesh_size, 0.0)))
		for leaf: Chunks.Chunk in part.batches.keys():
			if leaf not in chosen:
				part.batches[leaf].free()
				part.batches.erase(leaf)
		for leaf in chosen:
			_fill(part, leaf)


func _fill(part: Part, leaf: Chunks.Chunk) -> void:
	# Godot turns faces round only for a mirrored node, and not for a mirrored instance.
	var flip := MIRROR if part.model_from_part.basis.determinant() < 0.0 else Transform3D.IDENTITY
	if leaf not in part.batches:
		part.batches[leaf] = Batch.new()
		part.batches[leaf].transform = flip
		set_up.call(part.batches[leaf])
		add_child(part.batches[leaf])
	var sizes := chosen[leaf]
	var slots := sizes.keys().filter(
		func(slot: int) -> bool:
			return sizes[slot] * MARGIN > part.sizes.x and sizes[slot] < part.sizes.y * FADE_END * MARGIN
	)
	slots.sort_custom(func(a: int, b: int) -> bool: return sizes[a] > sizes[b])
	var records := PackedFloat32Array()
	var box := AABB(chunks.centre_of(slots[0]) if slots else Vector3.ZERO, Vector3.ZERO)
	for slot: int in slots:
		records.append_array(
			Instances.rows_of(flip * chunks.instances.transform_of(slot) * part.model_from_part)
		)
		records.append_array(chunks.instances.record(slot).slice(Instances.COLOR))
		box = box.expand(chunks.centre_of(slot))
	# Godot's levels of detail do not count an instance's scale.
	part.batches[leaf].lod_bias = (
		leaf.largest / impostor.radius * absf(part.model_from_part.basis.get_scale().x)
	)
	if part.sizes != Vector2(0.0, NO_LIMIT):
		part.batches[leaf].lod_bias = MOST_LOD_BIAS
	part.batches[leaf].fill(part.mesh, records, flip * box.grow(_reach_in_radii * leaf.largest))


func _draw_frame(now: Viewpoint) -> void:
	var uniforms := now.uniforms()
	for part in _parts:
		for material in part.materials:
			NearMaterial.set_uniforms(material, uniforms)
