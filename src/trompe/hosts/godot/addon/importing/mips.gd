@tool
extends RefCounted
## Mips that are averaged by coverage, so that foliage keeps its density and its colour.
##
## Colours are stored as their square roots, times coverage. Normals are stored times coverage, about a
## zero that is exact. Depths and materials spread into the empty texels.

const ImpostorFile := preload("file.gd")

## Smaller levels would only serve instances of about a pixel.
const MAX_LEVELS := 7
## Godot truncates floats to bytes.
const HALF_STEP := Color(0.5, 0.5, 0.5, 0.5) / 255.0
const ZERO_NORMAL := Color(128, 128, 128, 0) / 255.0

var _file: ImpostorFile
var _levels: int
## For each row of cells, the bytes of each level of each map.
var _strips: Array[Dictionary]


func _init(file: ImpostorFile) -> void:
	_file = file
	_levels = level_count(file.cell_size)


## The levels at which both sides of a cell are whole texels.
static func level_count(cell_size: Vector2i) -> int:
	var count := 1
	while count < MAX_LEVELS and (cell_size.x | cell_size.y) % (1 << count) == 0:
		count += 1
	return count


func build() -> Dictionary[String, Image]:
	for row in range(0, _file.atlas_size.y, _file.cell_size.y):
		_strips.append({})
	var task := WorkerThreadPool.add_group_task(_build_strip, _strips.size(), -1, true)
	WorkerThreadPool.wait_for_group_task_completion(task)

	var images: Dictionary[String, Image] = {}
	for map: String in _file.maps:
		# Materials change slowly, so they are kept at half the size each way.
		var first := 1 if map == "material" else 0
		var size := _file.atlas_size / (1 << first)
		var bytes := PackedByteArray()
		for level in range(first, _levels):
			for strip in _strips:
				bytes.append_array(strip[map][level])
		# Godot wants every level down to one texel. The shader never reads the last few.
		images[map] = Image.create_empty(size.x, size.y, true, Image.FORMAT_RGBA8)
		bytes.append_array(images[map].get_data().slice(bytes.size()))
		images[map].set_data(size.x, size.y, true, Image.FORMAT_RGBA8, bytes)
	return images


func _build_strip(row: int) -> void:
	var region := Rect2i(0, row * _file.cell_size.y, _file.atlas_size.x, _file.cell_size.y)
	var albedo := _floats(_file.maps.albedo.get_region(region))
	var coverages: Array[PackedColorArray]
	for map: String in _file.maps:
		var is_color := map in ["albedo", "emission"]
		var texels := _floats(_file.maps[map].get_region(region))
		for at in texels.size():
			var coverage := albedo[at].a
			var value := Color(texels[at].srgb_to_linear(), 1.0) if is_color and coverage else texels[at]
			texels[at] = value * coverage
		var sums := _pyramid(texels, region.size)
		if map == "albedo":
			coverages = sums.duplicate(true)
		var levels := []
		# Coarsest first, because each level fills its gaps from the one before.
		for level in range(_levels - 1, -1, -1):
			var size := region.size / (1 << level)
			if is_color:
				_store_colors(sums[level])
			else:
				var coarser := sums[level + 1] if level + 1 < _levels else PackedColorArray()
				_store_data(sums[level], coverages[level], coarser, size.x, map == "normal")
			var image := _image(sums[level], size)
			image.convert(Image.FORMAT_RGBA8)
			levels.push_front(image.get_data())
		_strips[row][map] = levels


## Means of value times coverage become what the atlas holds.
static func _store_colors(texels: PackedColorArray) -> void:
	for at in texels.size():
		var sum := texels[at]
		if sum.a > 0.0:
			texels[at] = (
				Color(sqrt(sum.r * sum.a), sqrt(sum.g * sum.a), sqrt(sum.b * sum.a), sum.a) + HALF_STEP
			)


static func _store_data(
	texels: PackedColorArray,
	coverages: PackedColorArray,
	coarser: PackedColorArray,
	width: int,
	is_normal: bool
) -> void:
	for at in texels.size():
		var coverage := coverages[at].a
		var value := Color(0.5, 0.5, 0.5, 0.5)
		if coverage > 0.0:
			value = texels[at] / coverage + HALF_STEP
		elif coarser:
			@warning_ignore("integer_division")
			value = coarser[(at / width >> 1) * (width >> 1) + (at % width >> 1)]
		if is_normal:
			var normal := texels[at] * 2.0 - Color.WHITE * coverage
			value = Color(normal * (127.0 / 255.0) + ZERO_NORMAL + HALF_STEP, value.a)
		texels[at] = value


## Box-filtered levels, the finest first.
func _pyramid(texels: PackedColorArray, size: Vector2i) -> Array[PackedColorArray]:
	var image := _image(texels, size)
	var levels: Array[PackedColorArray] = [texels]
	while levels.size() < _levels:
		image.shrink_x2()
		levels.append(_floats(image))
	return levels


static func _floats(image: Image) -> PackedColorArray:
	image.convert(Image.FORMAT_RGBAF)
	return image.get_data().to_color_array()


static func _image(texels: PackedColorArray, size: Vector2i) -> Image:
	return Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGBAF, texels.to_byte_array())
