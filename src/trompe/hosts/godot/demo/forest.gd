@tool
extends Node3D
## Plants each TrompeScatter under this node in a disc round a clearing. More trees widen it, and move none.

const FIRST_COUNT := 1400
## Whatever its own units, a tree is scaled to this radius, in metres, and a figure to the second.
const TREE_RADIUS := 4.5
const FIGURE_RADIUS := 2.0
const AREA_PER_TREE := 45.0
const CLEARING_RADIUS := 17.0
const GOLDEN_ANGLE := PI * (3.0 - sqrt(5.0))
## More would stall the window.
const PLANTED_PER_FRAME := 20000

var wanted := FIRST_COUNT

var _ids: PackedInt64Array
var _random := RandomNumberGenerator.new()

@onready var scatters := find_children("*", "TrompeScatter")


func _ready() -> void:
	for scatter: TrompeScatter in scatters:
		scatter.clear()


func _process(_delta: float) -> void:
	for step in mini(absi(wanted - _ids.size()), PLANTED_PER_FRAME):
		if _ids.size() < wanted:
			_ids.append(_plant(_ids.size()))
		else:
			_scatter_of(_ids.size() - 1).remove(_ids[-1])
			_ids.remove_at(_ids.size() - 1)


static func radius_for(count: int) -> float:
	return sqrt(CLEARING_RADIUS ** 2 + count * AREA_PER_TREE / PI)


func _scatter_of(tree: int) -> TrompeScatter:
	return scatters[(hash(tree) if tree else 0) % scatters.size()]


## A golden-angle spiral keeps the trees apart, and jitter hides its arms. The first stands in the clearing.
func _plant(tree: int) -> int:
	var scatter := _scatter_of(tree)
	var impostor := scatter.impostor
	if not impostor:
		return -1
	_random.seed = hash(tree)
	var distance := radius_for(tree) + 5.0 * _random.randf() if tree else 0.0
	var spot := (
		Vector2.from_angle(fmod(tree * GOLDEN_ANGLE, TAU) + 5.0 * _random.randf() / (distance + 1.0))
		* distance
	)
	var size := (FIGURE_RADIUS if impostor.clips else TREE_RADIUS) / impostor.radius
	var turned := (
		Basis(Vector3.UP, TAU * _random.randf()) * size * (_random.randf_range(0.75, 1.3) if tree else 1.3)
	)
	var foot: Vector3 = scatter.get_meta(&"foot", Vector3.ZERO)
	var tint := Color(
		_random.randf_range(0.8, 1.0), _random.randf_range(0.85, 1.0), _random.randf_range(0.75, 0.95)
	)
	var id := scatter.add(Transform3D(turned, Vector3(spot.x, 0.0, spot.y) - turned * foot), tint)
	if impostor.clips:
		scatter.play(id, impostor.clips[tree % impostor.clips.size()].name, _random.randf())
	return id
