@tool
class_name TrompeImpostor
extends Resource
## Pictures of a model from many directions, which pass for the model.
##
## Godot makes one from each [code].impostor.glb[/code] in the project. Draw it with a [TrompeScatter],
## a [TrompeFarLevel] or a [TrompeMesh].

## HIGH has parallax, true depth and soft edges. FAST draws flat cards with dithered edges, in one pass.
enum Quality { HIGH, FAST }

const _SHOWN := PROPERTY_USAGE_DEFAULT | PROPERTY_USAGE_READ_ONLY
## Views are wholly blended up to this many pixels, however small the bake.
const _LEAST_BLENDED_SIZE := 120.0

## The box round the model, in its own space.
@export_custom(PROPERTY_HINT_NONE, "", _SHOWN) var bounds: AABB
## Of the sphere round the model, about the middle of [member bounds].
@export_custom(PROPERTY_HINT_NONE, "suffix:m", _SHOWN) var radius: float
## It looks like the model while that sphere is fewer pixels across than this.
@export_custom(PROPERTY_HINT_NONE, "suffix:px", _SHOWN) var switch_size: float
## The baked animations. Each has a [code]name[/code], its [code]seconds[/code], whether it
## [code]loops[/code], and the [code]velocity[/code] that was taken out of it.
@export_custom(PROPERTY_HINT_NONE, "", _SHOWN) var clips: Array[Dictionary]
## How much the wind bends it, unless a node says otherwise: 1 for foliage, and 0 for anything else.
@export_custom(PROPERTY_HINT_NONE, "", _SHOWN) var sway: float

## Whether it was baked only from the sides.
@export_storage var is_ring: bool
## What a typical view covers, in the model's units.
@export_storage var area: float
## The atlases, by name, with their mips.
@export_storage var maps: Dictionary[String, Image]:
	set(value):
		maps = value
		# It has been imported again.
		if _textures:
			_textures.clear()
			emit_changed.call_deferred()
## Where each view is, for the shader.
@export_storage var view_table: Image
## The shader's other inputs, by name.
@export_storage var constants: Dictionary

var _textures: Dictionary[String, ImageTexture]


## The index of a clip, or -1 if there is none of that name.
func find_clip(clip_name: String) -> int:
	return clips.find_custom(func(clip: Dictionary) -> bool: return clip.name == clip_name)


## How many radii from its centre a card may reach, for culling. The wind takes it further.
func get_reach(own_sway: float) -> float:
	return 1.8 if sway_for(own_sway) else 1.1


## A node's own sway, or [member sway] if that is below 0.
func sway_for(own_sway: float) -> float:
	return sway if own_sway < 0.0 else own_sway


## What the shaders of its cards and near meshes both need.
func get_model_uniforms(own_sway: float) -> Dictionary:
	return {
		"model_centre": bounds.get_center(),
		"model_radius": radius,
		"model_floor": -bounds.size.y / 2.0,
		"model_sway": sway_for(own_sway),
	}


## What the shader of its cards needs besides. The textures are made at the first call.
func get_card_uniforms() -> Dictionary:
	if not _textures:
		_textures.view_table = ImageTexture.create_from_image(view_table)
		for map in maps:
			_textures[map + "_atlas"] = ImageTexture.create_from_image(_for_this_gpu(maps[map]))
	var uniforms := constants.merged({"baked_size": maxf(switch_size, _LEAST_BLENDED_SIZE)})
	for uniform in _textures:
		uniforms[uniform] = _textures[uniform].get_rid()
	return uniforms


## A software rasterizer reads compressed textures many times more slowly.
static func _for_this_gpu(image: Image) -> Image:
	var adapter := RenderingServer.get_video_adapter_name()
	if not image.is_compressed() or not ["llvmpipe", "SwiftShader", "Basic Render"].any(adapter.contains):
		return image
	var plain: Image = image.duplicate()
	plain.decompress()
	return plain
