@tool
extends Node3D
## Chooses the instances that are large enough to be drawn as the real model. Subclasses draw them.

const Chunks := preload("chunks.gd")
const Instances := preload("instances.gd")
const Viewpoint := preload("viewpoint.gd")

## The choice lasts until sizes on screen may have changed by this share. The shaders make the exact one.
const TOLERANCE := 0.05
const MARGIN := 1.0 + 2.0 * TOLERANCE
## As in common.gdshaderinc.
const FADE_END := 1.15
const NO_LIMIT := 1e30

var impostor: TrompeImpostor
var chunks: Chunks
var switch_size: float
var most: int
## Called with each new GeometryInstance3D.
var set_up: Callable

## The switch size, raised if more than [member most] instances are above it.
var mesh_size: float
## For each leaf that has any: its chosen slots, each with its size on screen.
var chosen: Dictionary[Chunks.Chunk, Dictionary]

var _viewpoint: Viewpoint
var _revision := -1
## Half the distance at which a typical instance switches to its finest level, and that level's least size.
var _reach := 0.0
var _finest_size := 1.0


func update(viewpoint: Viewpoint) -> void:
	var has_moved := not viewpoint.is_like(_viewpoint, _reach, TOLERANCE)
	if has_moved or _revision != chunks.revision:
		_revision = chunks.revision
		_viewpoint = viewpoint
		_choose()
		_show_chosen()
	_draw_frame(viewpoint)


func drawn_count() -> int:
	return chosen.values().reduce(func(total: int, sizes: Dictionary) -> int: return total + sizes.size(), 0)


## The sizes on screen between which each of a model's meshes is drawn. For the coarsest level the first is 0.
static func size_ranges(parts: Array) -> Dictionary:
	var least_sizes := parts.map(_least_size)
	var ranges := {}
	for part: Node in parts:
		var least := _least_size(part)
		var finer := least_sizes.filter(func(size: float) -> bool: return size > least)
		ranges[part] = Vector2(
			least if least > least_sizes.min() else 0.0, finer.min() if finer else NO_LIMIT
		)
	return ranges


## `trompe export` marks each level with the size below which the next takes over.
static func _least_size(node: Node) -> float:
	if not node:
		return 0.0
	var extras: Variant = node.get_meta(&"extras", {})
	return extras.minSize if extras is Dictionary and "minSize" in extras else _least_size(node.get_parent())


func _show_chosen() -> void:
	pass


func _draw_frame(_now: Viewpoint) -> void:
	pass


func _choose() -> void:
	var leaves: Array[Array] = []
	for root in chunks.roots:
		_find_leaves(root, leaves)
	leaves.sort_custom(func(a: Array, b: Array) -> bool: return a[0] > b[0])

	# The largest first, and only until the rest could not be among the most that are drawn.
	var least := switch_size / MARGIN
	var sizes := PackedFloat64Array()
	chosen = {}
	for each in leaves:
		if each[0] <= least:
			break
		chosen[each[1]] = _sizes_above(each[1], least)
		sizes.append_array(chosen[each[1]].values())
		if sizes.size() > most:
			sizes.sort()
			least = sizes[-most - 1]
			sizes = sizes.slice(-most)
	for leaf: Chunks.Chunk in chosen.keys():
		if least > switch_size / MARGIN:
			chosen[leaf] = _sizes_above(leaf, least)
		if not chosen[leaf]:
			chosen.erase(leaf)
	mesh_size = least * MARGIN
	_reach = chunks.leaf_side / Chunks.LEAF_SIDE * _viewpoint.focal / maxf(mesh_size, _finest_size)


func _find_leaves(chunk: Chunks.Chunk, leaves: Array[Array]) -> void:
	var size := _viewpoint.largest_size(chunk.largest, chunk.box)
	if size * MARGIN <= switch_size:
		return
	if not chunk.children:
		leaves.append([size, chunk])
	for child in chunk.children:
		_find_leaves(child, leaves)


func _sizes_above(leaf: Chunks.Chunk, least: float) -> Dictionary:
	var sizes := {}
	for entry in leaf.entries:
		var size := size_of(entry & Instances.SLOT_MASK, _viewpoint)
		if size > least:
			sizes[entry & Instances.SLOT_MASK] = size
	return sizes


func size_of(slot: int, viewpoint: Viewpoint) -> float:
	return 2.0 * chunks.spheres[slot].w * viewpoint.focal / viewpoint.distance_to(chunks.centre_of(slot))
