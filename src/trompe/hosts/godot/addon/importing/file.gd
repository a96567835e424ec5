@tool
extends RefCounted
## Reads and checks an impostor file, which docs/format.md in trompe's manual specifies.

const EXTENSION := "TROMPE_impostor"
const VERSION := 2
const MAPS := ["albedo", "normal", "material", "emission"]
const STATISTICS := ["edge", "softness", "reversal", "leafiness"]
const OUTLINE_EDGES := 8
const MAX_VIEWS := 4096
const MAX_CELLS := 16384
const MAX_ATLAS_SIDE := 16384
const MAX_NUMBER := 1e30
## A GLB's header, and that of its first chunk.
const JSON_START := 20
const CHUNK_HEADER := 8

## Why the file cannot be used. If this is not empty, nothing else is valid.
var error := ""
## The extension's keys, as in the file.
var parameters: Dictionary
var clips: Array
var bounds: AABB
var views: int
## One for each view of each pose.
var cells: int
var cell_size: Vector2i
var atlas_size: Vector2i
var frames: PackedVector3Array
var outlines: PackedVector3Array
var maps: Dictionary[String, Image]

var _gltf: Dictionary
var _binary: PackedByteArray


func _init(data: PackedByteArray) -> void:
	for step: Callable in [_split.bind(data), _find_extension, _check, _lay_out, _read_points, _read_maps]:
		error = step.call()
		if error:
			return


func _split(data: PackedByteArray) -> String:
	if data.slice(0, 4) != "glTF".to_ascii_buffer():
		return "not an impostor, nor any binary glTF file; make one with `trompe bake`"
	if data.size() < JSON_START or data.decode_u32(8) > data.size():
		return _damaged("the file is cut short")
	var end := JSON_START + data.decode_u32(12)
	var json := JSON.new()
	if json.parse(data.slice(JSON_START, end).get_string_from_utf8()) or json.data is not Dictionary:
		return _damaged("its JSON cannot be read")
	_gltf = json.data
	_binary = data.slice(mini(end + CHUNK_HEADER, data.size()))
	return ""


func _find_extension() -> String:
	parameters = _object(_object(_gltf.get("extensions")).get(EXTENSION))
	if not parameters:
		return "a model, not an impostor, as it has no %s; make one with `trompe bake`" % EXTENSION
	if _is_between(parameters.get("version"), VERSION + 1, MAX_NUMBER):
		var versions := "its format is version %d, and this add-on reads up to %d"
		return versions % [parameters.version, VERSION] + "; upgrade trompe, and export the add-on again"
	if parameters.get("exported"):
		return "this copy is for the web, and its maps are in other files; use the one that `trompe bake` wrote"
	return ""


func _check() -> String:
	var is_size := _is_between.bind(0.0, MAX_NUMBER)
	var is_point := _is_list.bind(_is_between.bind(-MAX_NUMBER, MAX_NUMBER), 3)
	var rules := {
		"version": _is_multiple.bind(1, VERSION),
		"name": is_instance_of.bind(TYPE_STRING),
		"layout": func(value: Variant) -> bool: return value in ["hemisphere", "sphere", "ring"],
		"rows": _is_list.bind(_is_multiple.bind(1, MAX_VIEWS), 0),
		"elevation": _is_list.bind(_is_between.bind(-90.0, 90.0), 2),
		"cellSize": _is_list.bind(_is_multiple.bind(8, MAX_ATLAS_SIDE), 2),
		"columns": _is_multiple.bind(1, MAX_CELLS),
		"bounds": _is_list.bind(is_point, 2),
		"radius": _is_between.bind(1.0 / MAX_NUMBER, MAX_NUMBER),
		"maps": func(value: Variant) -> bool: return "albedo" in _object(value),
		"material": _is_list.bind(_is_between.bind(0.0, 1.0), 4),
		"emissionScale": is_size,
		"switchSize": is_size,
		"statistics": _are_statistics,
		"clips": func(value: Variant) -> bool: return not value or _is_list(value, _is_clip, 0),
	}
	for key: String in rules:
		if not rules[key].call(parameters.get(key)):
			return _damaged("its %s is missing or out of range" % key)
	return "" if _is_grid() else _damaged("its rows and elevation make no " + parameters.layout)


func _is_grid() -> bool:
	var rows: Array = parameters.rows
	if parameters.layout == "ring":
		return rows.size() == 1
	var widest: float = rows.max()
	for row in rows.size():
		if rows[row] != (widest - 4 * absi(row - rows.find(widest))):
			if rows[row] != 1 or widest != 4 * absi(row - rows.find(widest)):
				return false
	return rows.size() > 1 and parameters.elevation[0] < parameters.elevation[1] and int(widest) % 4 == 0


func _lay_out() -> String:
	for count: float in parameters.rows:
		views += int(count)
	var poses := 0
	clips = parameters.clips if parameters.get("clips") else []
	for clip: Dictionary in clips:
		if clip.first != poses:
			return _damaged("its clips overlap, or leave a gap")
		poses += int(clip.count)
	cells = views * maxi(poses, 1)
	if views > MAX_VIEWS or cells > MAX_CELLS:
		return _damaged("it has more than %d views, or %d cells" % [MAX_VIEWS, MAX_CELLS])
	cell_size = Vector2i(parameters.cellSize[0], parameters.cellSize[1])
	atlas_size = cell_size * Vector2i(parameters.columns, ceili(cells / parameters.columns))
	if atlas_size.x > MAX_ATLAS_SIDE or atlas_size.y > MAX_ATLAS_SIDE:
		return "its atlas is over %d texels a side; bake it with a smaller budget" % MAX_ATLAS_SIDE
	var low := vector(parameters.bounds[0])
	bounds = AABB(low, vector(parameters.bounds[1]) - low)
	return "" if bounds.abs() == bounds else _damaged("its bounds are inside out")


func _read_points() -> String:
	frames = _points(parameters.get("frames"), 2 * cells)
	outlines = _points(parameters.get("outlines"), OUTLINE_EDGES * cells)
	if not frames or not outlines:
		return _damaged("its frames or outlines are missing, or not finite")
	for cell in cells:
		var size := frames[2 * cell + 1] - frames[2 * cell]
		if size[size.min_axis_index()] <= 0.0:
			return _damaged("a frame has no size")
	return ""


func _read_maps() -> String:
	for map: String in MAPS:
		if map not in parameters.maps:
			continue
		var png := _bytes(_item("images", parameters.maps[map]))
		# The header is checked first, since a false one could ask for gigabytes.
		var sides := png.slice(16, 24)
		sides.reverse()
		if sides.size() < 8 or Vector2i(sides.decode_s32(4), sides.decode_s32(0)) != atlas_size:
			return _damaged("its %s map is not a PNG of %dx%d" % [map, atlas_size.x, atlas_size.y])
		maps[map] = Image.new()
		if maps[map].load_png_from_buffer(png):
			return _damaged("its %s map cannot be decoded" % map)
		maps[map].convert(Image.FORMAT_RGBA8)
	return ""


## Empty unless it holds that many, all finite.
func _points(accessor: Variant, count: int) -> PackedVector3Array:
	var bytes := _bytes(_item("accessors", accessor))
	if bytes.size() < 12 * count:
		return []
	var numbers := bytes.slice(0, 12 * count).to_float32_array()
	var points := PackedVector3Array()
	for at in range(0, numbers.size(), 3):
		points.append(Vector3(numbers[at], numbers[at + 1], numbers[at + 2]))
		if not points[-1].is_finite():
			return []
	return points


## Of an accessor or an image. Empty if they are not in the file.
func _bytes(holder: Dictionary) -> PackedByteArray:
	var view := _item("bufferViews", holder.get("bufferView"))
	var places := [view.get("byteOffset", 0.0), holder.get("byteOffset", 0.0), view.get("byteLength")]
	if not places.all(_is_between.bind(0.0, _binary.size())) or places[1] > places[2]:
		return []
	return _binary.slice(places[0] + places[1], places[0] + places[2])


func _item(list: String, index: Variant) -> Dictionary:
	var items: Variant = _gltf.get(list)
	return _object(items[int(index)]) if items is Array and _is_between(index, 0, items.size() - 1) else {}


static func vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


static func _damaged(why: String) -> String:
	return "the impostor is damaged: %s; copy or bake it again" % why


static func _object(value: Variant) -> Dictionary:
	return value if value is Dictionary else {}


static func _is_between(value: Variant, low: float, high: float) -> bool:
	return value is float and value >= low and value <= high


static func _is_multiple(value: Variant, step: int, high: int) -> bool:
	return _is_between(value, step, high) and fmod(value, step) == 0.0


## A length of 0 allows any but that.
static func _is_list(value: Variant, is_item: Callable, length: int) -> bool:
	return value is Array and (value.size() == length if length else value.size() > 0) and value.all(is_item)


static func _are_statistics(value: Variant) -> bool:
	return (
		not value
		or STATISTICS.all(func(key: String) -> bool: return _is_between(_object(value).get(key), 0, 1))
	)


static func _is_clip(value: Variant) -> bool:
	var clip := _object(value)
	return (
		clip.get("name") is String
		and clip.get("loops") is bool
		and _is_between(clip.get("seconds"), 1.0 / MAX_NUMBER, MAX_NUMBER)
		and _is_between(clip.get("first"), 0, MAX_CELLS)
		and _is_multiple(clip.get("count"), 1, MAX_CELLS)
		and _is_list(clip.get("velocity"), _is_between.bind(-MAX_NUMBER, MAX_NUMBER), 3)
	)
