## A small RPG. The arrows walk, Space blasts the rock ahead, and the portal leads to another shore. Slice another picture to
## art/world.pmtiles while it runs, to see that at once.
extends Node2D

const SHORES: Array[Vector2] = [Vector2(2400, 3000), Vector2(4700, 1300)]
const SECONDS_A_DAY: float = 60.0
const DUSK: Color = Color(0.6, 0.55, 0.8)

var shore: int = 0
var clock: float = 0.0
var maps: Array[VastMap2D] = []

@onready var hero: Node2D = $Hero
@onready var portals: Array[Node] = get_tree().get_nodes_in_group("portals")


func _ready() -> void:
	maps.assign(get_tree().get_nodes_in_group("maps"))
	%Minimap.world_2d = get_world_2d()
	hero.process_mode = PROCESS_MODE_DISABLED
	for map: VastMap2D in maps:
		map.failed.connect(func(message: String, _is_passing: bool) -> void: print("failed: ", message))
	preload_next_shore()


func _process(delta: float) -> void:
	clock += delta
	if %Curtain.visible:
		show_progress()
	for portal: Sprite2D in portals:
		portal.frame = int(10.0 * clock) % portal.hframes
	modulate = Color.WHITE.lerp(DUSK, sin(PI * clock / SECONDS_A_DAY) ** 4)
	teleport()
	%Eye.position = hero.position


func show_progress() -> void:
	var progress: float = maps.map(func(map: VastMap2D) -> float: return map.get_progress()).min()
	%Bar.value = progress
	if progress == 1.0:
		%Curtain.hide()
		hero.process_mode = PROCESS_MODE_INHERIT
		print("loaded")


func preload_next_shore() -> void:
	for map: VastMap2D in maps:
		map.set_preload("beyond", SHORES[(shore + 1) % SHORES.size()])


func teleport() -> void:
	var is_ready: bool = maps.all(func(map: VastMap2D) -> bool: return map.get_preload_progress("beyond") == 1.0)
	if is_ready and hero.position.distance_to(portals[shore].position) < 30.0:
		shore = (shore + 1) % SHORES.size()
		hero.position = SHORES[shore]
		preload_next_shore()
		print("shore ", shore + 1)
