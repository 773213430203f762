## Teleports to random places, and runs the manual's snippets at each. The test appends those.
extends Node2D

var map = VastMap2D.new()
var fog = VastMap2D.new()
var walls = VastMap2D.new()
var hero = Node2D.new()
var light = Image.create_empty(64, 64, false, Image.FORMAT_RGBA8)
var step = Vector2(3, 0)
var spawn = func(_object): pass
var despawn = spawn


func _ready():
	get_window().size = Vector2i(640, 480)
	light.fill(Color.WHITE)
	walls.visibility_layer = 0
	for node in [map, fog, walls]:
		node.path = "res://world.pmtiles"
	var bar = ProgressBar.new()
	bar.name = "Bar"
	var label = Label.new()
	label.name = "Label"
	for node in [map, fog, walls, hero, bar, label]:
		add_child(node)
	fog.canvas_mode = VastMap2D.CANVAS_FILLED
	await fog.opened
	seed(1)
	var snippets = get_method_list().map(func(method): return method.name).filter(func(name): return name.begins_with("snippet_"))
	for visit in 100:
		var place = Vector2(randi() % 9000, randi() % 1150)
		$Camera.position = place
		await map.loaded
		for node in [map, walls, map]:
			await node.until_loaded()
		var is_sharp = map.is_sharp()
		for snippet in snippets:
			hero.position = place
			await call(snippet)
		forget_the_snippets()
		while not walls.keep(Rect2(place, Vector2.ZERO).grow(300)):
			await get_tree().process_frame
		var color = (await walls.request_region(Rect2(place, Vector2.ONE))).get_pixel(0, 0)
		print(JSON.stringify([int(place.x), int(place.y), color.to_html() if color == walls.sample(place) else "", is_sharp]))
	get_tree().quit()


func forget_the_snippets():
	for child in get_children().slice(7):
		child.queue_free()
	for connection in map.progress_changed.get_connections() + map.failed.get_connections():
		connection.signal.disconnect(connection.callable)
