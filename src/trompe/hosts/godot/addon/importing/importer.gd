@tool
extends EditorImportPlugin
## Turns an .impostor.glb into a TrompeImpostor: one for each family of compressed formats.
## Godot loads the one that the GPU reads, and exports those of the target platform.

const ImpostorFile := preload("file.gd")
const Mips := preload("mips.gd")
const Statistics := preload("statistics.gd")
const Views := preload("views.gd")

const NAME := "trompe.impostor"
const SUFFIX := ".impostor.glb"
## By the feature tag that selects each, the best first.
const FORMATS := {
	"bptc": Image.COMPRESS_BPTC,
	"astc": Image.COMPRESS_ASTC,
}


func _get_importer_name() -> String:
	return NAME


func _get_visible_name() -> String:
	return "trompe impostor"


func _get_recognized_extensions() -> PackedStringArray:
	return [SUFFIX.trim_prefix(".")]


func _get_save_extension() -> String:
	return "res"


func _get_resource_type() -> String:
	return "Resource"


## Above that of Godot's glTF importer.
func _get_priority() -> float:
	return 2.0


## Before the scenes that may use it.
func _get_import_order() -> int:
	return IMPORT_ORDER_DEFAULT


## Raise it when what is saved changes. Godot then imports every impostor again.
func _get_format_version() -> int:
	return 1


func _get_preset_count() -> int:
	return 0


func _get_import_options(_path: String, _preset: int) -> Array[Dictionary]:
	return [{"name": "compress", "default_value": true}]


func _get_option_visibility(_path: String, _option: StringName, _options: Dictionary) -> bool:
	return true


func _import(
	source: String, saved: String, options: Dictionary, variants: Array[String], _others: Array[String]
) -> Error:
	var file := ImpostorFile.new(FileAccess.get_file_as_bytes(source))
	if file.error:
		var message := "%s: %s" % [source, file.error]
		push_error(message)
		EditorInterface.get_editor_toaster().push_toast.call_deferred(message, EditorToaster.SEVERITY_ERROR)
		return ERR_FILE_CORRUPT

	var impostor := _build(file)
	if not options.compress:
		return ResourceSaver.save(impostor, saved + ".res", ResourceSaver.FLAG_COMPRESS)
	var plain := impostor.maps
	for feature: String in FORMATS:
		impostor.maps = _compressed(plain, FORMATS[feature])
		var error := ResourceSaver.save(impostor, "%s.%s.res" % [saved, feature], ResourceSaver.FLAG_COMPRESS)
		if error:
			return error
		variants.append(feature)
	return OK


## If this build of Godot lacks the encoder, the maps stay as they are.
static func _compressed(
	plain: Dictionary[String, Image], mode: Image.CompressMode
) -> Dictionary[String, Image]:
	var maps: Dictionary[String, Image] = {}
	var threads: Array[Thread] = []
	for map in plain:
		maps[map] = plain[map].duplicate()
		threads.append(Thread.new())
		threads[-1].start(maps[map].compress_from_channels.bind(mode, Image.USED_CHANNELS_RGBA))
	for thread in threads:
		thread.wait_to_finish()
	return maps


static func _build(file: ImpostorFile) -> TrompeImpostor:
	var given := file.parameters
	var views := Views.new(file)
	var statistics := Statistics.new(file, views)
	var impostor := TrompeImpostor.new()
	impostor.resource_name = given.name
	impostor.bounds = file.bounds
	impostor.radius = given.radius
	impostor.switch_size = given.switchSize
	impostor.is_ring = given.layout == "ring"
	impostor.area = statistics.area
	for clip: Dictionary in file.clips:
		var velocity := ImpostorFile.vector(clip.velocity)
		impostor.clips.append(
			{name = clip.name, seconds = clip.seconds, loops = clip.loops, velocity = velocity}
		)
	var foliage: float = (
		given.cutOutShare if given.get("cutOutShare") is float else statistics.values.leafiness
	)
	impostor.sway = float(foliage > 0.25 and not file.clips)
	impostor.view_table = views.table()
	impostor.maps = Mips.new(file).build()
	if statistics.is_material_even:
		impostor.maps.erase("material")
	impostor.constants = {
		"grid_shape": views.grid_shape(),
		"grid_elevations": views.elevations,
		"cell_count": file.cells,
		"clip_count": file.clips.size(),
		"cell_size": Vector2(file.cell_size),
		"uv_per_texel": Vector2.ONE / Vector2(file.atlas_size),
		"coarsest_level": Mips.level_count(file.cell_size) - 1.0,
		"even_material": statistics.material,
		"emission_scale": given.emissionScale,
	}
	for key: String in ImpostorFile.STATISTICS:
		impostor.constants["atlas_" + key] = statistics.values[key]
	return impostor
