@tool
extends RefCounted
## The directions that a model was baked from, and the table of them that card.gdshaderinc reads.

const ImpostorFile := preload("file.gd")

const TEXELS_PER_CELL := 4 + ImpostorFile.OUTLINE_EDGES
const CELLS_PER_ROW := 64

## The lowest and the highest, in radians.
var elevations: Vector2

var _file: ImpostorFile
var _axes: Array[Basis]


func _init(file: ImpostorFile) -> void:
	_file = file
	var rows: Array = file.parameters.rows
	elevations = Vector2(deg_to_rad(file.parameters.elevation[0]), deg_to_rad(file.parameters.elevation[1]))
	for row in rows.size():
		var elevation := lerpf(elevations.y, elevations.x, row / maxf(rows.size() - 1, 1))
		for step in int(rows[row]):
			_axes.append(Basis.from_euler(Vector3(-elevation, TAU * step / rows[row], 0.0)))


## Right, up, and back towards the view's camera.
func axes(cell: int) -> Basis:
	return _axes[cell % _file.views]


func texel_size(cell: int) -> float:
	var size := _file.frames[2 * cell + 1] - _file.frames[2 * cell]
	return sqrt(size.x * size.y / (_file.cell_size.x * _file.cell_size.y))


## How many rows there are, which is the widest, its views, and all the views.
func grid_shape() -> Vector4i:
	var rows: Array = _file.parameters.rows
	return Vector4i(rows.size(), rows.find(rows.max()), rows.max(), _file.views)


## Each cell's BakedView and outline. After the cells, each clip has the room of one.
func table() -> Image:
	var texels := PackedColorArray()
	var columns := int(_file.parameters.columns)
	for cell in _file.cells:
		@warning_ignore("integer_division")
		var corner := Vector2i(cell % columns, cell / columns) * _file.cell_size
		texels.append(_texel(axes(cell).x, corner.x))
		texels.append(_texel(axes(cell).y, corner.y))
		texels.append(_texel(_file.frames[2 * cell], texel_size(cell)))
		texels.append(_texel(_file.frames[2 * cell + 1]))
		for edge in ImpostorFile.OUTLINE_EDGES:
			texels.append(_texel(_file.outlines[ImpostorFile.OUTLINE_EDGES * cell + edge]))
	for clip: Dictionary in _file.clips:
		texels.append(Color(clip.first, clip.count, float(clip.loops), clip.seconds))
		texels.resize(texels.size() + TEXELS_PER_CELL - 1)
	var width := TEXELS_PER_CELL * CELLS_PER_ROW
	var height := ceili(texels.size() / float(width))
	texels.resize(width * height)
	return Image.create_from_data(width, height, false, Image.FORMAT_RGBAF, texels.to_byte_array())


static func _texel(xyz: Vector3, w := 0.0) -> Color:
	return Color(xyz.x, xyz.y, xyz.z, w)
