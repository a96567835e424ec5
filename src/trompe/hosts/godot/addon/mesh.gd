@tool
class_name TrompeMesh
extends PrimitiveMesh
## A card to use in the place of a model's mesh: in a [MultiMesh], or in a terrain or scatter plug-in.
##
## Give it a [TrompeMaterial] as its [member PrimitiveMesh.material].

const _OCTAGON := [0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 0, 0, 2, 4, 4, 6, 0]
const _QUAD := [0, 1, 2, 2, 1, 3]

## An octagon follows the model's outline, and saves pixels. A quad saves vertices, which is better far away.
@export var is_octagon := true:
	set(value):
		is_octagon = value
		request_update()

var _card: TrompeMaterial


func _set(property: StringName, value: Variant) -> bool:
	if property == &"material":
		if _card:
			_card.changed.disconnect(request_update)
		_card = value as TrompeMaterial
		if _card:
			_card.changed.connect(request_update)
		request_update()
	return false


## The shader places each corner by its UV. The positions only give Godot the bounds.
func _create_mesh_array() -> Array:
	var box := AABB(-Vector3.ONE, 2.0 * Vector3.ONE)
	var card := material as TrompeMaterial
	if card and card.impostor:
		var reach := card.impostor.radius * card.impostor.get_reach(card.sway)
		box = AABB(card.impostor.bounds.get_center(), Vector3.ZERO).grow(reach)
	var positions := PackedVector3Array()
	var normals := PackedVector3Array()
	var uvs := PackedVector2Array()
	for corner in 8 if is_octagon else 4:
		positions.append(box.get_endpoint([0, 3, 5, 6, 1, 2, 4, 7][corner]))
		normals.append(Vector3.BACK)
		uvs.append(Vector2(corner, -1) if is_octagon else Vector2(corner & 1, corner >> 1))
	var arrays := []
	arrays.resize(ARRAY_MAX)
	arrays[ARRAY_VERTEX] = positions
	arrays[ARRAY_NORMAL] = normals
	arrays[ARRAY_TEX_UV] = uvs
	arrays[ARRAY_INDEX] = PackedInt32Array(_OCTAGON if is_octagon else _QUAD)
	return arrays
