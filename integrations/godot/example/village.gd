## The arrows walk. Space blasts the rockfall east of the square, which opens the way to the shrine.
extends VastMap2D

const LAMP: PackedScene = preload("res://lamp.tscn")
const SAVE: String = "user://village.save"
const RADIUS: float = 8.0
const SPEED: float = 220.0
const VILLAGER_SPEED: float = 70.0
const SIGHT: float = 380.0
const BLAST_REACH: float = 150.0

var hero: Sprite2D
var crater: Dictionary
## By their objects' ids.
var spawned: Dictionary[String, Node2D] = {}

@onready var mist: VastMap2D = $Mist


func _ready() -> void:
	object_entered.connect(spawn)
	object_left.connect(despawn)
	if FileAccess.file_exists(SAVE):
		var saved: Dictionary = bytes_to_var(FileAccess.get_file_as_bytes(SAVE))
		restore_canvas(saved.craters)
		mist.restore_canvas(saved.mist)
	crater = (await find_by_name("crater"))[0]
	hero = add_actor((await find_by_name("hero"))[0])
	hero.add_child(Camera2D.new())


func _process(delta: float) -> void:
	if not hero:
		return
	var step: Vector2 = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * SPEED * delta
	hero.position = slide_circle(hero.position, RADIUS, step).position
	fade_props(hero.transform * hero.get_rect(), 0.45)
	mist.draw_polygon_stamp(get_sight(hero.position, SIGHT), Color.WHITE, BLEND_ERASE)
	var rockfall: Vector2 = crater.bounds.get_center()
	if Input.is_action_just_pressed("ui_select") and hero.position.distance_to(rockfall) < BLAST_REACH:
		draw_stamp(crater.image, rockfall)
		draw_solid(crater.image, rockfall, BLEND_ERASE)


## Its origin is at its feet, which is what the props are sorted against.
func add_actor(object: Dictionary) -> Sprite2D:
	var actor: Sprite2D = Sprite2D.new()
	actor.texture = ImageTexture.create_from_image(object.image)
	actor.offset.y = -object.bounds.size.y / 2.0
	actor.position = object.bounds.get_center() - actor.offset
	actor.light_mask = 0
	add_child(actor)
	return actor


func spawn(object: Dictionary) -> void:
	if object.class == "lamp":
		spawned[object.id] = LAMP.instantiate()
		spawned[object.id].position = object.bounds.position
		add_child(spawned[object.id])
	elif object.class == "villager":
		spawned[object.id] = add_actor(object)
		send_to_lamp(spawned[object.id], int(object.id) + 1)


func despawn(object: Dictionary) -> void:
	if object.id in spawned:
		spawned[object.id].queue_free()
		spawned.erase(object.id)


## A villager walks there, or as near as the walls allow, and then on to the next.
func send_to_lamp(villager: Node2D, lamp: int) -> void:
	var from: Vector2 = villager.position
	var lamps: Array = await find_by_class("lamp")
	var path: VastMapPath = await find_path(from, lamps[lamp % lamps.size()].bounds.position, RADIUS).finished
	if not is_instance_valid(villager):
		return
	var walk: Tween = villager.create_tween()
	for point: Vector2 in path.points:
		walk.tween_property(villager, "position", point, from.distance_to(point) / VILLAGER_SPEED)
		from = point
	walk.tween_callback(send_to_lamp.bind(villager, lamp + 1)).set_delay(1.0)


## The old file stays until the new one is whole.
func save() -> void:
	if hero:
		var saved: Dictionary = {"craters": save_canvas(), "mist": mist.save_canvas()}
		if FileAccess.open(SAVE + ".new", FileAccess.WRITE).store_buffer(var_to_bytes(saved)):
			DirAccess.rename_absolute(SAVE + ".new", SAVE)
