extends Camera3D
## Circles the clearing until someone takes over. Drag to orbit; scroll or pinch to zoom.

const TARGET := Vector3(0.0, 5.5, 0.0)
const LOWEST_EYE := 1.0
const FARTHEST := 8000.0
## In radians: for each second, and for each pixel of a drag.
const DRIFT := 0.05
const DRAG := 0.005

@export var sun: DirectionalLight3D
@export var world: WorldEnvironment

var _azimuth := 0.0
var _elevation := 0.21
var _distance := 21.5
var _drifts := true


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and event.button_mask:
		_drifts = false
		_azimuth -= DRAG * event.relative.x
		_elevation += DRAG * event.relative.y
	elif event is InputEventMouseButton and event.pressed:
		_distance *= {MOUSE_BUTTON_WHEEL_UP: 0.87, MOUSE_BUTTON_WHEEL_DOWN: 1.15}.get(event.button_index, 1.0)
	elif event is InputEventMagnifyGesture:
		_distance /= event.factor
	elif event is InputEventPanGesture:
		_distance *= exp(0.05 * event.delta.y)


func _process(delta: float) -> void:
	_azimuth += DRIFT * delta if _drifts else 0.0
	_distance = clampf(_distance, 3.0, FARTHEST)
	_elevation = clampf(_elevation, asin(maxf((LOWEST_EYE - TARGET.y) / _distance, -0.9)), 1.5)
	basis = Basis.from_euler(Vector3(-_elevation, _azimuth, 0.0))
	position = TARGET + basis.z * _distance
	near = maxf(_distance / 200.0, 0.3)
	# Shadows and fog reach further as the camera draws back.
	sun.directional_shadow_max_distance = minf(110.0 + 2.0 * _distance, 900.0)
	world.environment.fog_density = 1.0 / (800.0 + 9.0 * _distance)
