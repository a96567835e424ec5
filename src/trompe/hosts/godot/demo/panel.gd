extends PanelContainer
## The switches, the slider and the figures.

const Forest := preload("forest.gd")

## The slider's stops.
const COUNTS := [
	100, 200, 400, 700, 1000, 1400, 2000, 5000, 10000, 20000, 50000, 100000, 200000, 500000, 1000000
]

@export var forest: Forest
@export var wind: TrompeWind

var _rows := VBoxContainer.new()
var _count := Label.new()
var _figures := Label.new()
var _last_frame := Time.get_ticks_usec()
var _milliseconds := 0.0


func _ready() -> void:
	add_child(_rows)
	_add_switch("Show cards", false, _set_all.bind(&"show_cards"))
	_add_switch("Blend views", true, _set_all.bind(&"blend_views"))
	_add_switch("Fast", false, func(is_on: bool) -> void: _set_all(int(is_on), &"quality"))
	var breeze := wind.velocity
	_add_switch("Wind", true, func(is_on: bool) -> void: wind.velocity = breeze * float(is_on))
	var slider := HSlider.new()
	slider.max_value = COUNTS.size() - 1
	slider.value = COUNTS.find(Forest.FIRST_COUNT)
	slider.value_changed.connect(func(stop: float) -> void: forest.wanted = COUNTS[stop])
	for control: Control in [slider, _count, _figures]:
		_rows.add_child(control)


func _process(_delta: float) -> void:
	var now := Time.get_ticks_usec()
	_milliseconds = lerpf(_milliseconds, (now - _last_frame) / 1000.0, minf((now - _last_frame) / 5e5, 1.0))
	_last_frame = now
	var triangles := int(Performance.get_monitor(Performance.RENDER_TOTAL_PRIMITIVES_IN_FRAME))
	var count := 0
	for scatter: TrompeScatter in forest.scatters:
		count += scatter.count
	_count.text = "%s trees" % _grouped(count)
	_figures.text = ("%s triangles\n%.1f ms a frame" % [_grouped(triangles), _milliseconds])


func _add_switch(text: String, is_on: bool, toggled: Callable) -> void:
	var switch := CheckButton.new()
	switch.text = text
	switch.button_pressed = is_on
	switch.toggled.connect(toggled)
	_rows.add_child(switch)


func _set_all(value: Variant, property: StringName) -> void:
	for scatter: TrompeScatter in forest.scatters:
		scatter.set(property, value)


static func _grouped(number: int) -> String:
	@warning_ignore("integer_division")
	return "%s,%03d" % [_grouped(number / 1000), number % 1000] if number >= 1000 else str(number)
