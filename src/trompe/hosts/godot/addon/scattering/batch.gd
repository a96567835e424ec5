@tool
extends MultiMeshInstance3D
## One draw of a scatter. Godot culls it by its box, for every camera and every light.

const Instances := preload("instances.gd")


func _init() -> void:
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	gi_mode = GI_MODE_DISABLED
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.use_colors = true
	multimesh.use_custom_data = true


func fill(mesh: Mesh, records: PackedFloat32Array, box: AABB) -> void:
	visible = not records.is_empty()
	if not visible:
		return
	# With a box of its own, Godot need not read the records.
	multimesh.custom_aabb = box
	if multimesh.mesh != mesh:
		multimesh.mesh = mesh
	@warning_ignore("integer_division")
	var count := records.size() / Instances.FLOATS
	# Room to spare saves making a new buffer for every change.
	if count > multimesh.instance_count or 2 * count < multimesh.instance_count:
		multimesh.instance_count = count + (count >> 3)
	records.resize(multimesh.instance_count * Instances.FLOATS)
	multimesh.buffer = records
	multimesh.visible_instance_count = count
