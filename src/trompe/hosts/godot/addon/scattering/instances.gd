@tool
extends RefCounted
## A scatter's instances, as in a MultiMesh's buffer. Each has a slot, and an id that is never reused.

## A transform's three rows, the colour and the custom data. See TrompeMaterial for the last two.
const FLOATS := 20
const COLOR := 12
const CUSTOM := 16
## An id is its slot, and above that how often the slot has been reused.
const SLOT_MASK := 0xffffffff
## The plays that one unit of alpha takes off the phase. See first_cell_of_pose in the shader.
const PLAYS_PER_ALPHA := 8.0

var records: PackedFloat32Array
## By slot. A free slot holds its last id with every bit flipped, which is below 0.
var ids: PackedInt64Array
var count: int:
	get:
		return ids.size() - _free.size()

var _free: PackedInt32Array


func _init(saved := {}) -> void:
	records = saved.get("records", records).duplicate()
	ids = saved.get("ids", ids).duplicate()
	for slot in ids.size():
		if ids[slot] < 0:
			_free.append(slot)


func has(id: int) -> bool:
	return id >= 0 and (id & SLOT_MASK) < ids.size() and ids[id & SLOT_MASK] == id


## Returns its id.
func add(transform: Transform3D, tint: Color) -> int:
	var slot := ids.size()
	if _free:
		slot = _free[-1]
		_free.remove_at(_free.size() - 1)
		ids[slot] = ~ids[slot] + SLOT_MASK + 1
	else:
		ids.append(slot)
		records.resize(FLOATS * ids.size())
	set_transform(slot, transform)
	write(slot, COLOR, [tint.r, tint.g, tint.b, 1.0, 0.0, 0.0, 0.0, 0.0])
	return ids[slot]


## Appends whole records, and returns their ids.
func add_records(added: PackedFloat32Array) -> PackedInt64Array:
	var first := ids.size()
	records.append_array(added)
	@warning_ignore("integer_division")
	ids.append_array(range(first, records.size() / FLOATS))
	return ids.slice(first)


func remove(slot: int) -> void:
	ids[slot] = ~ids[slot]
	_free.append(slot)


func record(slot: int) -> PackedFloat32Array:
	return records.slice(FLOATS * slot, FLOATS * slot + FLOATS)


func write(slot: int, offset: int, values: Array) -> void:
	var at := FLOATS * slot + offset
	for value: float in values:
		records[at] = value
		at += 1


func transform_of(slot: int) -> Transform3D:
	var at := FLOATS * slot
	return Transform3D(
		Vector3(records[at], records[at + 4], records[at + 8]),
		Vector3(records[at + 1], records[at + 5], records[at + 9]),
		Vector3(records[at + 2], records[at + 6], records[at + 10]),
		Vector3(records[at + 3], records[at + 7], records[at + 11])
	)


func set_transform(slot: int, transform: Transform3D) -> void:
	write(slot, 0, rows_of(transform))


func tint_of(slot: int) -> Color:
	var at := FLOATS * slot + COLOR
	return Color(records[at], records[at + 1], records[at + 2])


func clip_of(slot: int) -> int:
	return int(records[FLOATS * slot + CUSTOM])


## How far it is through its clip now. 1 is one whole play.
func progress_of(slot: int, clip: Dictionary) -> float:
	var at := FLOATS * slot + CUSTOM
	var phase := records[at + 1] - PLAYS_PER_ALPHA * (records[at - 1] - 1.0)
	return phase + (1.0 + records[at + 2]) * TrompeClock.time / clip.seconds


## Makes it play that clip, and be at [param progress] now.
func play(slot: int, index: int, clip: Dictionary, progress: float, speed: float) -> void:
	var extra_speed := _half(speed - 1.0)
	var phase: float = progress - (1.0 + extra_speed) * TrompeClock.time / clip.seconds
	var alpha := 1.0 if clip.loops else _half(1.0 - snappedf(phase, PLAYS_PER_ALPHA) / PLAYS_PER_ALPHA)
	# The shader takes an alpha of 0 for no colour at all.
	alpha = alpha if alpha else 1.0
	phase = fposmod(phase, 1.0) if clip.loops else phase + PLAYS_PER_ALPHA * (alpha - 1.0)
	write(slot, CUSTOM - 1, [alpha, index, phase, extra_speed])


static func rows_of(transform: Transform3D) -> Array:
	var x := transform.basis.x
	var y := transform.basis.y
	var z := transform.basis.z
	var origin := transform.origin
	return [x.x, y.x, z.x, origin.x, x.y, y.y, z.y, origin.y, x.z, y.z, z.z, origin.z]


## As the Compatibility renderer will round it.
static func _half(value: float) -> float:
	var bytes := PackedByteArray([0, 0])
	bytes.encode_half(0, clampf(value, -65504.0, 65504.0))
	return bytes.decode_half(0)
