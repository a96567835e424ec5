@tool
extends Node
## Calls a function in every frame, even a paused one, after other scripts have moved their cameras.

const LAST := 1 << 30

var _tick: Callable


func _init(tick: Callable) -> void:
	_tick = tick
	process_mode = PROCESS_MODE_ALWAYS
	process_priority = LAST


func _process(_delta: float) -> void:
	_tick.call()
