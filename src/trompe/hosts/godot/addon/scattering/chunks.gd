@tool
extends RefCounted
## A quadtree over a scatter's instances. Its leaves are the cells of a grid on X and Z.

const Instances := preload("instances.gd")

## A leaf's side, in a typical instance's radii.
const LEAF_SIDE := 10.0
const TOP_LEVEL := 7
## Knuth's multiplier. Sorting by it shuffles a leaf's instances, so that any first few are spread evenly.
const SHUFFLE := 2654435761


class Chunk:
	## The cell's X and Z, and then its level.
	var key: Vector3i
	var children: Array[Chunk]
	## Of a leaf: each instance's slot, and its place in the shuffle in the bits above.
	var entries: PackedInt64Array
	## Of a leaf: the records of the first so many entries.
	var records: PackedFloat32Array
	## Round the instances' spheres.
	var box: AABB
	var largest: float
	## The sum of the squares of their radii.
	var squares: float
	var count: int
	var is_stale := false
	## Of the last change within it.
	var revision: int


var instances: Instances
## By slot: each instance's centre and radius.
var spheres: PackedVector4Array
var roots: Array[Chunk]
var leaf_side: float
## How many instances the leaves' size was chosen for.
var planned_count: int
var revision := 0

var _centre: Vector3
var _radius: float
var _chunks: Dictionary[Vector3i, Chunk]


func _init(of: Instances, impostor: TrompeImpostor) -> void:
	instances = of
	planned_count = of.count
	_centre = impostor.bounds.get_center()
	_radius = impostor.radius
	var radii := PackedFloat32Array()
	for slot in range(0, of.ids.size(), 1 + (of.ids.size() >> 6)):
		if _sphere_of(slot).is_finite():
			radii.append(_sphere_of(slot).w)
	radii.sort()
	leaf_side = LEAF_SIDE * maxf(radii[radii.size() >> 1] if radii else _radius, 1e-3 * _radius)
	for slot in of.ids.size():
		if of.ids[slot] >= 0:
			insert(slot)


func insert(slot: int) -> void:
	if slot >= spheres.size():
		spheres.resize(instances.ids.size())
	spheres[slot] = _sphere_of(slot)
	if not spheres[slot].is_finite():
		push_error("instance %d is left out, as its placement is not finite" % instances.ids[slot])
		return
	_changed_leaf(slot).entries.append((slot * SHUFFLE & 0x7fffffff) << 32 | slot)


func erase(slot: int) -> void:
	_changed_leaf(slot).entries.erase((slot * SHUFFLE & 0x7fffffff) << 32 | slot)


## Brings every chunk up to date with the edits, and drops the empty ones.
func refresh() -> void:
	if roots.any(func(root: Chunk) -> bool: return root.is_stale):
		revision += 1
		roots.assign(roots.filter(_refresh))


## The first [param wanted] records of a leaf.
func records_of(leaf: Chunk, wanted: int) -> PackedFloat32Array:
	@warning_ignore("integer_division")
	for at in range(leaf.records.size() / Instances.FLOATS, wanted):
		leaf.records.append_array(instances.record(leaf.entries[at] & Instances.SLOT_MASK))
	return leaf.records.slice(0, wanted * Instances.FLOATS)


func centre_of(slot: int) -> Vector3:
	return Vector3(spheres[slot].x, spheres[slot].y, spheres[slot].z)


func _sphere_of(slot: int) -> Vector4:
	var transform := instances.transform_of(slot)
	var centre := transform * _centre
	var scale := transform.basis.get_scale().abs()
	return Vector4(centre.x, centre.y, centre.z, _radius * scale[scale.max_axis_index()])


func _changed_leaf(slot: int) -> Chunk:
	var sphere := spheres[slot]
	var key := Vector3i(floori(sphere.x / leaf_side), floori(sphere.z / leaf_side), 0)
	var leaf: Chunk = _chunks.get(key)
	return leaf if leaf and leaf.is_stale else _changed(key)


func _changed(key: Vector3i) -> Chunk:
	var chunk: Chunk = _chunks.get(key)
	if chunk and chunk.is_stale:
		return chunk
	var siblings := roots
	if key.z < TOP_LEVEL:
		siblings = _changed(Vector3i(key.x >> 1, key.y >> 1, key.z + 1)).children
	if not chunk:
		chunk = Chunk.new()
		chunk.key = key
		_chunks[key] = chunk
		siblings.append(chunk)
	chunk.is_stale = true
	return chunk


## Returns whether it holds anything.
func _refresh(chunk: Chunk) -> bool:
	if not chunk.is_stale:
		return true
	chunk.is_stale = false
	chunk.revision = revision
	if chunk.key.z:
		_sum_children(chunk)
	else:
		_sum_entries(chunk)
	if not chunk.count:
		_chunks.erase(chunk.key)
	return chunk.count > 0


func _sum_children(chunk: Chunk) -> void:
	chunk.children.assign(chunk.children.filter(_refresh))
	chunk.count = 0
	chunk.squares = 0.0
	chunk.largest = 0.0
	for child in chunk.children:
		chunk.box = chunk.box.merge(child.box) if chunk.count else child.box
		chunk.largest = maxf(chunk.largest, child.largest)
		chunk.squares += child.squares
		chunk.count += child.count


func _sum_entries(leaf: Chunk) -> void:
	leaf.entries.sort()
	leaf.records.clear()
	var low := Vector4.INF
	var high := -Vector4.INF
	var squares := 0.0
	for entry in leaf.entries:
		var sphere := spheres[entry & Instances.SLOT_MASK]
		low = low.min(sphere)
		high = high.max(sphere)
		squares += sphere.w * sphere.w
	var size := high - low
	leaf.box = AABB(Vector3(low.x, low.y, low.z), Vector3(size.x, size.y, size.z)).grow(high.w)
	leaf.largest = high.w
	leaf.squares = squares
	leaf.count = leaf.entries.size()
