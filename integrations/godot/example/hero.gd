## Walks, leaves footprints, blasts rocks and lifts the fog. Its position is at its feet.
extends Node2D

const SPEED: float = 260.0
const STRIDE: float = 16.0
const REACH: float = 240.0

var heading: Vector2 = Vector2.ZERO
var last_print: Vector2 = Vector2.ZERO
var walked: float = 0.0
var footprint: Image = disc(7, 2.0, Color8(50, 34, 20, 170))
var crater: Image = disc(90, 1.5, Color.WHITE)
var light: Image = disc(600, 90.0, Color.WHITE)

@onready var ground: VastMap2D = $"../Ground"
@onready var rocks: VastMap2D = $"../Rocks"
@onready var fog: VastMap2D = $"../Fog"
@onready var sprite: Sprite2D = $Sprite


func _process(delta: float) -> void:
	rocks.keep(Rect2(global_position, Vector2.ZERO).grow(REACH))
	walk(Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down"), minf(delta, 0.1))
	if global_position.distance_to(last_print) >= STRIDE:
		last_print = global_position
		ground.draw_stamp(footprint, global_position)
		fog.draw_stamp(light, global_position, VastMap2D.BLEND_ERASE)
	if Input.is_action_just_pressed("ui_select"):
		blast()


func walk(way: Vector2, delta: float) -> void:
	walked = walked + delta if way else 0.0
	sprite.frame = int(10.0 * walked) % sprite.hframes
	if way:
		heading = way
	# One axis at a time, so that the hero slides along a wall.
	for along: Vector2 in [Vector2.RIGHT, Vector2.DOWN]:
		var step: Vector2 = along * way * SPEED * delta
		if rocks.cast(global_position, global_position + step).is_empty():
			global_position += step


func blast() -> void:
	var hit: Dictionary = rocks.cast(global_position, global_position + REACH * heading)
	if hit and hit.is_loaded:
		rocks.draw_stamp(crater, hit.position, VastMap2D.BLEND_ERASE)
		print("a crater")


## A round stamp whose edge fades over `fade` pixels.
static func disc(side: int, fade: float, color: Color) -> Image:
	var texture: GradientTexture2D = GradientTexture2D.new()
	texture.width = side
	texture.height = side
	texture.fill = GradientTexture2D.FILL_RADIAL
	texture.fill_from = Vector2(0.5, 0.5)
	texture.fill_to = Vector2(1.0, 0.5)
	texture.gradient = Gradient.new()
	texture.gradient.offsets = [1.0 - 2.0 * fade / side, 1.0]
	texture.gradient.colors = [color, Color(color, 0.0)]
	return texture.get_image()
