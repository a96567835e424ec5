@tool
extends Node3D
## Draws a scatter's cards: a batch for each chunk of a cut through the quadtree, larger with distance.
##
## Where small instances hide each other many times over, only some of them are drawn. Where they are tiny and
## close together, fewer and fuller cards stand for them. A batch is filled again only when its chunk
## is edited, or the camera has moved by a share of its distance.

const Batch := preload("batch.gd")
const Chunks := preload("chunks.gd")
const Instances := preload("instances.gd")
const Viewpoint := preload("viewpoint.gd")

## By quality: instances under this many pixels across are thinned where more than so many overlap.
const THIN_SIZE := [6.0, 28.0]
const LAYERS := [12.0, 3.0]
## By quality: a card may stand for as many instances as would fit in a square of this many pixels a side.
const MERGED_SIZE := [2.0, 9.0]
## Not if they cover less of their chunk than this, since each would then be seen alone.
const LEAST_MERGED_LAYERS := 0.3
const STANDS_FOR := [1, 2, 4, 8, 16]
## Smaller instances are quads.
const OCTAGON_SIZE := 32.0
## A batch's chunk is at least this many of its sides away, and holds at most so many instances.
const SIDES_AWAY := 1.5
const MOST_IN_BATCH := 30000
const TOLERANCE := 0.1

var thins := true
## Called with each new batch.
var set_up: Callable

## For quads, one for each of STANDS_FOR; and then that of the octagons.
var _materials: Array[TrompeMaterial]
var _impostor: TrompeImpostor
var _quality: TrompeImpostor.Quality
var _overhang: float
var _octagon := TrompeMesh.new()
var _quad := TrompeMesh.new()
var _chunks: Chunks
var _viewpoint: Viewpoint
var _revision := -1
## For each chunk of the cut: its batch, and the viewpoint and revision that it was filled for.
var _cut: Dictionary[Chunks.Chunk, Dictionary]


## [param style]: the properties of a TrompeMaterial.
func _init(chunks: Chunks, style: Dictionary) -> void:
	_chunks = chunks
	_impostor = style.impostor
	_quality = style.quality
	_overhang = _impostor.get_reach(style.sway) - 1.0
	_quad.is_octagon = false
	# A tiny card's coverage is nearly even. It can be raised until the card is nearly full, before it must grow.
	var sides := _impostor.bounds.size
	var room := maxf(0.7 * maxf(sides.x, sides.z) * sides.y / maxf(_impostor.area, 1e-30), 1.0)
	for count: int in STANDS_FOR:
		# The wind would move a merged card by less than a pixel.
		var material := _material(
			{"true_depth": false}.merged({"sway": 0.0} if count > 1 else {}).merged(style)
		)
		var fuller := minf(count ** (1.0 / 3.0), minf(room, 2.0))
		material.set_uniforms({"gains": Vector2(fuller, count / fuller)})
		_materials.append(material)
	_materials.append(_material(style))
	# The nearest first, so that what they hide is never shaded.
	for index in _materials.size():
		_materials[index].render_priority = (index + 1) % _materials.size()


static func _material(style: Dictionary) -> TrompeMaterial:
	var material := TrompeMaterial.new()
	for property: String in style:
		material.set(property, style[property])
	return material


func set_uniforms(values: Dictionary) -> void:
	for material in _materials:
		material.set_uniforms(values)


func update(viewpoint: Viewpoint) -> void:
	if _revision == _chunks.revision and viewpoint.is_like(_viewpoint, _chunks.leaf_side, TOLERANCE):
		return
	_viewpoint = viewpoint
	_revision = _chunks.revision
	var before := _cut
	_cut = {}
	for root in _chunks.roots:
		_visit(root, before)
	for drawn: Dictionary in before.values():
		drawn.batch.free()


func drawn_count() -> int:
	var total := 0
	for drawn: Dictionary in _cut.values():
		total += drawn.batch.multimesh.visible_instance_count
	return total


## What is kept is taken out of [param before].
func _visit(chunk: Chunks.Chunk, before: Dictionary) -> void:
	var distance := _viewpoint.distance_to_box(chunk.box)
	var side := _chunks.leaf_side * (1 << chunk.key.z)
	if chunk.children and (distance < SIDES_AWAY * side or chunk.count > MOST_IN_BATCH):
		for child in chunk.children:
			_visit(child, before)
		return
	if chunk not in before:
		before[chunk] = {"batch": Batch.new(), "revision": -1, "viewpoint": null}
		set_up.call(before[chunk].batch)
		add_child(before[chunk].batch)
	var drawn: Dictionary = before[chunk]
	_cut[chunk] = drawn
	before.erase(chunk)
	if drawn.revision == chunk.revision and _viewpoint.is_like(drawn.viewpoint, distance, TOLERANCE):
		return
	drawn.merge({"revision": chunk.revision, "viewpoint": _viewpoint}, true)
	_fill(drawn.batch, chunk)


func _fill(batch: Batch, chunk: Chunks.Chunk) -> void:
	var size := _viewpoint.largest_size(chunk.largest, chunk.box)
	var merges := thins and _layers_in(chunk) > LEAST_MERGED_LAYERS
	var radius := sqrt(chunk.squares / chunk.count)
	var typical := 2.0 * radius * _viewpoint.focal / _viewpoint.distance_to(chunk.box.get_center())
	var fitting: float = (MERGED_SIZE[_quality] / typical) ** 2
	var step := maxi(STANDS_FOR.bsearch(fitting) - 1, 0) if merges and size < OCTAGON_SIZE else 0
	var records := PackedFloat32Array()
	_gather(chunk, 1.0, STANDS_FOR[step], records)
	batch.material_override = _materials[-1 if size > OCTAGON_SIZE else step]
	batch.fill(_octagon if size > OCTAGON_SIZE else _quad, records, chunk.box.grow(_overhang * chunk.largest))


## [param share]: the most of its instances that need be drawn.
func _gather(chunk: Chunks.Chunk, share: float, stands_for: int, records: PackedFloat32Array) -> void:
	var size := _viewpoint.largest_size(chunk.largest, chunk.box)
	var smallness: float = size / THIN_SIZE[_quality]
	var layers := _layers_in(chunk) if thins and smallness < 1.0 else 0.0
	share = minf(share, LAYERS[_quality] / maxf(layers, 1e-9))
	if chunk.children:
		var centres := chunk.children.map(func(child: Chunks.Chunk) -> Vector3: return child.box.get_center())
		for index in _drawing_order(centres):
			_gather(chunk.children[index], share, stands_for, records)
	elif size > OCTAGON_SIZE:
		var slots := Array(chunk.entries).map(func(entry: int) -> int: return entry & Instances.SLOT_MASK)
		for index in _drawing_order(slots.map(_chunks.centre_of)):
			records.append_array(_chunks.instances.record(slots[index]))
	else:
		# Even in a crowded region, a leaf is thinned only if its own instances are tiny and overlap.
		var kept := minf(maxf(share, maxf(maxf(layers, 1e-9) ** -3.0, smallness * smallness)), 1.0)
		# Rounding by chance keeps sparse leaves as thin as they are.
		var chance := (hash(chunk.key) & 255) / 256.0
		records.append_array(_chunks.records_of(chunk, int(kept * chunk.count / stands_for + chance)))


## Near to far saves shading what is hidden. Soft edges are blended, and need the reverse.
func _drawing_order(points: Array) -> PackedInt32Array:
	var keys := PackedVector2Array()
	var way := -1.0 if _quality == TrompeImpostor.Quality.HIGH else 1.0
	for index in points.size():
		keys.append(Vector2(way * _viewpoint.depth_of(points[index]), index))
	keys.sort()
	var order := PackedInt32Array()
	for key in keys:
		order.append(int(key.y))
	return order


## How many times over its instances would cover its box on screen.
func _layers_in(chunk: Chunks.Chunk) -> float:
	var sides := chunk.box.size
	var faces := Vector3(sides.y * sides.z, sides.x * sides.z, sides.x * sides.y)
	var outline := _viewpoint.towards_eye(chunk.box.get_center()).normalized().abs().dot(faces)
	return chunk.squares * _impostor.area / (_impostor.radius ** 2 * maxf(outline, 1e-30))
