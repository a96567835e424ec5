@tool
class_name TrompeWind
extends Node
## Wind that bends trees, in gusts that travel over the land.
##
## Add one to the scene. It moves every impostor whose [code]sway[/code] is above 0, and its near meshes.

const _GUST_SPEEDUP := 2.0
const _GUSTS_IN_SPAN := 16.0
const _CLOCK_SECONDS := 256.0

static var _blowing: Array[TrompeWind]

## The mean, in metres a second, in the world's axes. Its Y is ignored.
@export var velocity := Vector3(4, 0, 0):
	set(value):
		_keep_travel(value, gust_size)
		velocity = value
## From 0, a steady wind, to 1, where it runs from a calm to twice the mean.
@export_range(0.0, 1.0) var gustiness := 0.7
## About how many metres lie between one gust and the next.
@export_range(1.0, 1000.0, 0.1, "or_greater", "suffix:m") var gust_size := 30.0:
	set(value):
		_keep_travel(velocity, maxf(value, 1.0))
		gust_size = maxf(value, 1.0)

var _travel_offset := 0.0


func _enter_tree() -> void:
	TrompeClock.declare_uniforms()
	TrompeClock.start()
	_blowing.append(self)
	RenderingServer.frame_pre_draw.connect(_blow)


func _exit_tree() -> void:
	_blowing.erase(self)
	RenderingServer.frame_pre_draw.disconnect(_blow)
	RenderingServer.global_shader_parameter_set(&"trompe_wind", Vector4.ZERO)


## Whether there is one in the tree.
static func exists() -> bool:
	return not _blowing.is_empty()


## Phases are wrapped here, in doubles, so the motion is as smooth after a year as at first.
func _blow() -> void:
	if _blowing.back() != self:
		return
	var level := Vector2(velocity.x, velocity.z)
	var direction := level.normalized()
	var travel := fposmod(_travel(velocity, gust_size) + _travel_offset, 1.0)
	var clock := fposmod(TrompeClock.time / _CLOCK_SECONDS, 1.0)
	var wind := Vector4(direction.x, direction.y, level.length(), gustiness)
	RenderingServer.global_shader_parameter_set(&"trompe_wind", wind)
	RenderingServer.global_shader_parameter_set(
		&"trompe_gusts", Vector3(_GUSTS_IN_SPAN * gust_size, travel, clock)
	)


## When the wind changes, the gusts go on from where they are.
func _keep_travel(new_velocity: Vector3, new_size: float) -> void:
	if is_inside_tree():
		_travel_offset += _travel(velocity, gust_size) - _travel(new_velocity, new_size)


static func _travel(mean: Vector3, size: float) -> float:
	# A vector's own length is only a float32.
	return _GUST_SPEEDUP * sqrt(mean.x ** 2 + mean.z ** 2) * TrompeClock.time / (_GUSTS_IN_SPAN * size)
