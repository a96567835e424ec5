@tool
extends RefCounted
## Where a camera is in a node's space, and how large things look from there. Which way it faces is left out,
## so that turning changes nothing. size_on_screen in common.gdshaderinc is the same sum.

## In the editor it is that of the first 3D view.
var eye: Vector3
## For an orthographic camera, the direction towards it. Distances are then from the middle of its view.
var axis := Vector3.ZERO
## Nothing looks larger than it does at this distance.
var least := 1e-3
## The pixels that a unit spans at a distance of 1.
var focal: float

var _world_from_local: Transform3D


func _init(camera: Camera3D, world_from_local: Transform3D) -> void:
	_world_from_local = world_from_local
	var local_from_camera := world_from_local.affine_inverse() * camera.get_camera_transform()
	var projection := camera.get_camera_projection()
	var viewport := camera.get_viewport()
	var pixels: Vector2 = viewport.get_visible_rect().size * viewport.get_final_transform().get_scale()
	eye = local_from_camera.origin
	focal = projection.y.y * pixels.y / 2.0
	if projection.is_orthogonal():
		var half_diagonal := Vector2(1.0 / projection.x.x, 1.0 / projection.y.y).length()
		axis = local_from_camera.basis.z.normalized()
		least = 1.5 * half_diagonal * local_from_camera.basis.x.length()
		focal *= 1.5 * half_diagonal


## The camera that a node is seen by, or null.
static func camera_of(node: Node) -> Camera3D:
	if node.is_part_of_edited_scene():
		return Engine.get_singleton(&"EditorInterface").get_editor_viewport_3d(0).get_camera_3d()
	return node.get_viewport().get_camera_3d()


func distance_to(point: Vector3) -> float:
	var offset := point - eye
	return maxf((offset - axis * offset.dot(axis)).length(), least)


func distance_to_box(box: AABB) -> float:
	if axis:
		return maxf(distance_to(box.get_center()) - box.size.length() / 2.0, least)
	return maxf(eye.distance_to(eye.clamp(box.position, box.end)), least)


## The most pixels across that a sphere of that radius could be, within the box.
func largest_size(radius: float, box: AABB) -> float:
	return 2.0 * radius * focal / distance_to_box(box)


## Not of unit length.
func towards_eye(point: Vector3) -> Vector3:
	return axis if axis else eye - point


## Grows away from the eye.
func depth_of(point: Vector3) -> float:
	return (eye - point).dot(axis) if axis else eye.distance_to(point)


## Whether things at that distance look the same from both, to within a share of their size.
func is_like(other: RefCounted, distance: float, tolerance: float) -> bool:
	if not other:
		return false
	var moved: float = eye.distance_to(other.eye) / maxf(distance, least)
	var zoomed: float = absf(focal / other.focal - 1.0) + absf(least / other.least - 1.0)
	return moved + zoomed + axis.distance_to(other.axis) < tolerance


func uniforms() -> Dictionary:
	return {
		"lod_eye": _world_from_local * eye,
		"lod_axis": (_world_from_local.basis * axis).normalized(),
		"lod_least": least * _world_from_local.basis.x.length(),
		"lod_focal": focal,
	}
