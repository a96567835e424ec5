extends SceneTree
## A scene with the yardstick's lights, which engine.py drives: a line of JSON in, and one out.

const REPLY := "@reply "
## Two plain halves. They light a surface as three.js's hemisphere light does.
const SKY := """
shader_type sky;
uniform vec3 above;
uniform vec3 below;
void sky() { COLOR = EYEDIR.y > 0.0 ? above : below; }
"""
const SKY_INTENSITY := 1.3
const SUN_INTENSITY := 2.4

var viewport := SubViewport.new()
var camera := Camera3D.new()
var sun := DirectionalLight3D.new()
var environment := Environment.new()
## What a command adds to the scene goes here.
var things: Node3D
## For commands to keep things in.
var kept := {}
var is_compatibility := RenderingServer.get_current_rendering_method() == "gl_compatibility"

var _resources := {}


func _initialize() -> void:
	root.add_child(viewport)
	viewport.own_world_3d = true
	viewport.transparent_bg = true
	viewport.positional_shadow_atlas_size = 1024
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	viewport.add_child(camera)
	viewport.add_child(sun)
	RenderingServer.directional_shadow_atlas_set_size(1024, true)
	camera.environment = environment
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_SKY
	environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	environment.sky = _sky()
	environment.background_mode = Environment.BG_SKY
	sun.light_color = Color("#fff0d8")
	await process_frame
	reset()
	while true:
		var line := OS.read_string_from_stdin(1 << 20)
		if not line:
			break
		print(REPLY, JSON.stringify(await _run(JSON.parse_string(line))))
	quit()


func reset() -> void:
	if things:
		things.free()
	things = Node3D.new()
	viewport.add_child(things)
	kept.clear()
	viewport.mesh_lod_threshold = 0.0
	sun.shadow_enabled = false
	sun.light_energy = SUN_INTENSITY / PI
	shine_from([4, 8, 6])
	environment.fog_enabled = false
	TrompeClock.running = false
	TrompeClock.time = 0.0


func shine_from(direction: Array) -> void:
	sun.basis = Basis.looking_at(-vector(direction), Vector3(0.001, 1, 0))


## With a height it is orthographic.
func aim(lens: Dictionary) -> void:
	camera.look_at_from_position(vector(lens.position), vector(lens.target))
	if lens.get("height"):
		camera.set_orthogonal(lens.height, lens.near, lens.far)
	else:
		camera.set_perspective(lens.fov, lens.near, lens.far)


## Adds a node, and sets its properties. A text that starts with res:// is loaded.
func add(node: Node, properties := {}, parent: Node = things) -> Node:
	for property: String in properties:
		var value: Variant = properties[property]
		node.set(property, resource(value) if value is String and value.begins_with("res://") else value)
	parent.add_child(node)
	return node


## It stays loaded, so that its shaders are compiled only once.
func resource(path: String) -> Resource:
	return _resources.get_or_add(path, load(path))


func floats(path: String) -> PackedFloat32Array:
	return FileAccess.get_file_as_bytes(path).to_float32_array()


## Writes premultiplied floats: linear, but sRGB in Compatibility.
func save_picture(size: Array, path: String) -> void:
	viewport.size = Vector2i(size[0], size[1])
	viewport.use_hdr_2d = not is_compatibility
	await process_frame
	await RenderingServer.frame_post_draw
	var image := viewport.get_texture().get_image()
	image.convert(Image.FORMAT_RGBAF)
	FileAccess.open(path, FileAccess.WRITE).store_buffer(image.get_data())


## For each lens: the milliseconds to update, draw and read back a frame.
func frame_times(size: Array, lenses: Array) -> Array:
	viewport.size = Vector2i(size[0], size[1])
	viewport.use_hdr_2d = false
	var times := []
	for lens: Dictionary in lenses:
		var began := Time.get_ticks_usec()
		aim(lens)
		TrompeClock.time += 1.0 / 60.0
		await RenderingServer.frame_post_draw
		viewport.get_texture().get_image()
		times.append((Time.get_ticks_usec() - began) / 1000.0)
	return times


func vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


func _run(command: Dictionary) -> Variant:
	var script := GDScript.new()
	var names := ", ".join(["stage"] + command.values.keys())
	script.source_code = "func run(%s):\n%s\n" % [names, command.code.indent("    ")]
	if script.reload() != OK:
		return null
	var runner: RefCounted = script.new()
	return await runner.run.callv([self] + command.values.values())


func _sky() -> Sky:
	var shader := Shader.new()
	shader.code = SKY
	var material := ShaderMaterial.new()
	material.shader = shader
	var halves := {"above": Color("#e8f4ff"), "below": Color("#5a7040")}
	for half: String in halves:
		var color: Color = halves[half].srgb_to_linear() * SKY_INTENSITY / PI
		color = color.linear_to_srgb() if is_compatibility else color
		material.set_shader_parameter(half, Vector3(color.r, color.g, color.b))
	var sky := Sky.new()
	sky.radiance_size = Sky.RADIANCE_SIZE_32
	sky.process_mode = Sky.PROCESS_MODE_QUALITY
	sky.sky_material = material
	return sky
