@tool
extends RefCounted
## What the add-on measures from an impostor's maps, at points spread evenly over the atlas.

const ImpostorFile := preload("file.gd")
const Views := preload("views.gd")

const PROBES := 1 << 16
## Roberts's R2 sequence.
const STRIDE_X := 0.7548776662466927
const STRIDE_Y := 0.5698402909980532
## A material's channel that strays less than this from its mean is as good as constant.
const EVEN_DEVIATION := 0.03

## What a typical view covers, in the model's units.
var area := 0.0
## The mean of roughness, metalness, occlusion and lit.
var material: Vector4
var is_material_even := true
## The file's own statistics. Older files have none, and they are then measured.
var values: Dictionary

var _file: ImpostorFile
var _views: Views
var _points: PackedVector2Array
var _cells: PackedInt32Array


func _init(file: ImpostorFile, views: Views) -> void:
	_file = file
	_views = views
	for probe in PROBES:
		var point := Vector2(fmod(probe * STRIDE_X, 1.0), fmod(probe * STRIDE_Y, 1.0))
		point *= Vector2(file.atlas_size - Vector2i.ONE) * 0.99999
		var place := Vector2i(point / Vector2(file.cell_size))
		var cell := place.y * int(file.parameters.columns) + place.x
		if cell < file.cells:
			_points.append(point)
			_cells.append(cell)
			area += _coverage(point) * views.texel_size(cell) ** 2
	area *= file.atlas_size.x * file.atlas_size.y / float(PROBES * file.cells)
	_measure_material()
	values = file.parameters.statistics if file.parameters.get("statistics") else _measure_values()


func _coverage(texel: Vector2i) -> float:
	return _file.maps.albedo.get_pixelv(texel).a


func _measure_material() -> void:
	var given: Array = _file.parameters.material
	material = Vector4(given[0], given[1], given[2], given[3])
	if "material" not in _file.maps:
		return
	var sum := Vector4.ZERO
	var squares := Vector4.ZERO
	var covered := 1e-9
	for point in _points:
		var texel := _file.maps.material.get_pixelv(point)
		var value := Vector4(texel.r, texel.g, texel.b, texel.a)
		sum += value * _coverage(point)
		squares += value * value * _coverage(point)
		covered += _coverage(point)
	material = sum / covered
	var variance := squares / covered - material * material
	is_material_even = variance[variance.max_axis_index()] < EVEN_DEVIATION ** 2


func _measure_values() -> Dictionary:
	var coverages := PackedFloat32Array([0.0])
	var covered := 1e-9
	var veiled := 0.0
	for point in _points:
		var quad := [Vector2.ZERO, Vector2.RIGHT, Vector2.DOWN, Vector2.ONE].map(
			func(step: Vector2) -> float: return _coverage(point + step)
		)
		var share := point.posmod(1.0)
		var coverage := lerpf(lerpf(quad[0], quad[1], share.x), lerpf(quad[2], quad[3], share.x), share.y)
		coverages.append(coverage)
		covered += coverage
		veiled += coverage if quad.min() > 0.0 and quad.max() < 1.0 else 0.0
	coverages.sort()
	var measured := {
		"edge": clampf(coverages[-ceili(covered)], 0.05, 0.95),
		"softness": clampf(inverse_lerp(0.3, 0.6, veiled / covered), 0.0, 1.0),
	}
	return measured.merged(
		_measure_normals() if "normal" in _file.maps else {reversal = 0.0, leafiness = 0.0}
	)


func _measure_normals() -> Dictionary:
	var covered := 1e-9
	var length := 0.0
	var facing := 1e-9
	var away := 0.0
	for probe in _points.size():
		var texel := _file.maps.normal.get_pixelv(_points[probe])
		var normal := (Vector3(texel.r, texel.g, texel.b) * 2.0 - Vector3.ONE) * _coverage(_points[probe])
		var cosine := normal.dot(_views.axes(_cells[probe]).z)
		covered += _coverage(_points[probe])
		length += normal.length()
		facing += absf(cosine)
		away += maxf(-cosine, 0.0)
	return {
		"reversal": minf(away / facing / 0.3, 1.0),
		"leafiness": clampf(inverse_lerp(0.97, 0.9, length / covered), 0.0, 1.0),
	}
