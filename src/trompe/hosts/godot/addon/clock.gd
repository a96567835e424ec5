@tool
class_name TrompeClock
extends RefCounted
## The time that crowds and the wind go by.
##
## It runs with the game: it stops while the tree is paused, and follows [member Engine.time_scale].

const _UNIFORMS := {
	&"trompe_time": [RenderingServer.GLOBAL_VAR_TYPE_FLOAT, 0.0],
	&"trompe_wind": [RenderingServer.GLOBAL_VAR_TYPE_VEC4, Vector4.ZERO],
	&"trompe_gusts": [RenderingServer.GLOBAL_VAR_TYPE_VEC3, Vector3.ONE],
}

## In seconds. Set it to jump to any moment.
static var time := 0.0:
	set(value):
		time = value
		declare_uniforms()
		RenderingServer.global_shader_parameter_set(&"trompe_time", time)

## Turn it off to set [member time] yourself, as for a replay.
static var running := true


## Adds the global uniforms that the shaders read, so that the project's settings need none.
static func declare_uniforms() -> void:
	# Unlike a static variable, the mark outlives a reload of this script.
	if RenderingServer.has_meta(&"trompe_uniforms"):
		return
	RenderingServer.set_meta(&"trompe_uniforms", true)
	for uniform: StringName in _UNIFORMS:
		RenderingServer.global_shader_parameter_add(uniform, _UNIFORMS[uniform][0], _UNIFORMS[uniform][1])


## Things that move call this. Until then the editor need not draw every frame.
static func start() -> void:
	var tree := Engine.get_main_loop() as SceneTree
	if tree and not tree.process_frame.is_connected(_tick):
		tree.process_frame.connect(_tick)


static func _tick() -> void:
	var tree := Engine.get_main_loop() as SceneTree
	if running and not tree.paused:
		time += tree.root.get_process_delta_time()
