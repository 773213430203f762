## Arguments: a folder, and the functions to run. Each saves screenshots there, and adds to its report.json.
extends Node2D

const WORLD = "res://world.pmtiles"

var folder
var report = {}

@onready var camera = $Camera


func _ready():
	var arguments = OS.get_cmdline_user_args()
	folder = arguments[0]
	for check in arguments.slice(1):
		camera.position = Vector2(4000, 600)
		camera.zoom = Vector2.ONE
		camera.rotation = 0
		await call(check)
		# A node cannot be freed from inside its own signal.
		await frame()
		for child in get_children().slice(1):
			child.free()
	FileAccess.open(folder.path_join("report.json"), FileAccess.WRITE).store_string(JSON.stringify(report))
	get_tree().quit()


func add_map(path, properties = {}):
	var map = VastMap2D.new()
	map.path = path
	for property in properties:
		map.set(property, properties[property])
	add_child(map)
	return map


func frame():
	await RenderingServer.frame_post_draw


func until(condition):
	await frame()
	await frame()
	while not condition.call():
		await frame()


func shoot(title, map, viewport = get_viewport()):
	await until(map.is_sharp)
	viewport.get_texture().get_image().save_png(folder.path_join(title + ".png"))


func square(side, color, format = Image.FORMAT_RGBA8):
	var image = Image.create_empty(side, side, true, format)
	image.fill(color)
	return image


func views():
	var map = add_map(WORLD)
	await shoot("archive", map)
	report.size = [map.get_map_size().x, map.get_map_size().y]
	camera.zoom = Vector2.ONE * 2.37
	await shoot("magnified", map)
	camera.zoom = Vector2.ONE * 4
	texture_filter = TEXTURE_FILTER_NEAREST
	await shoot("nearest", map)
	texture_filter = TEXTURE_FILTER_PARENT_NODE
	camera.zoom = Vector2.ONE
	camera.rotation = PI / 2
	await shoot("turned", map)
	camera.rotation = 0
	map.transform = Transform2D(0, Vector2(-1, 1), 0, Vector2(7000, 100))
	await shoot("mirrored", map)
	report.to_map = var_to_str(map.to_map(Vector2(4000, 600)))
	report.to_world = var_to_str(map.to_world(Vector2(3000, 500)))
	map.transform = Transform2D.IDENTITY
	map.parallax = Vector2(0.5, 1)
	await shoot("parallax", map)
	map.parallax = Vector2.ONE
	map.wrap_x = true
	camera.position.x = -9000
	await shoot("wrapped", map)
	camera.position.x = 4000
	map.path = "res://world"
	await shoot("folder", map)
	map.compressed = true
	await shoot("compressed", map)
	report.compressed = map.get_stats()
	report.has_private = FileAccess.file_exists("res://private.pmtiles")


func looks():
	var map = add_map(WORLD, {"self_modulate": Color(1, 0.5, 0.25), "modulate": Color(1, 1, 1, 0.5)})
	await shoot("tinted", map)
	map.modulate = Color.WHITE
	var shader = Shader.new()
	shader.code = """shader_type canvas_item; varying vec2 on_map;
		void vertex() { on_map = VERTEX; }
		void fragment() { COLOR = vec4(mod(floor(on_map), 256.0) / 255.0, texture(TEXTURE, UV).b, 1.0); }"""
	map.material = ShaderMaterial.new()
	map.material.shader = shader
	await shoot("shaded", map)
	map.free()
	camera.position = Vector2(40, 40)
	camera.zoom = Vector2.ONE * 5.5
	await shoot("outline", add_map("res://white_disc.pmtiles"))


func viewports():
	var map = add_map(WORLD, {"parallax": Vector2(0.5, 1), "visibility_layer": 3, "modulate": Color(1, 1, 1, 0.5)})
	await until(map.is_sharp)
	var other = SubViewport.new()
	other.size = Vector2i(200, 100)
	other.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	other.world_2d = get_world_2d()
	var eye = Camera2D.new()
	eye.position = Vector2(4100, 500)
	other.add_child(eye)
	add_child(other)
	await shoot("first viewport", map)
	await shoot("second viewport", map, other)
	other.free()
	await shoot("viewport left", map)


func loading():
	for path in [WORLD, "res://no/such.pmtiles", "res://holed"]:
		var heard = {"progress": [], "failed": [], "opened": []}
		var map = add_map(path)
		map.progress_changed.connect(func(progress): heard.progress.append(progress))
		map.failed.connect(func(message, is_passing): heard.failed.append([message, is_passing]))
		map.opened.connect(func(): heard.opened.append(true))
		await map.loaded
		heard.is_sharp = map.is_sharp()
		heard.error = map.get_error()
		report[path] = heard
		map.queue_free()
	var map = add_map(WORLD)
	map.set_preload("far", Vector2(8000, 700))
	await until(func(): return map.get_preload_progress("far") == 1.0)
	camera.position = Vector2(8000, 700)
	await frame()
	report.is_sharp_on_arrival = map.is_sharp()
	map.hide()
	await frame()
	map.show()
	await frame()
	report.is_sharp_after_hiding = map.is_sharp()


func painting():
	var map = add_map(WORLD, {"canvas_mode": VastMap2D.CANVAS_OVER, "position": Vector2(100, 0)})
	map.draw_stamp(square(40, Color.RED, Image.FORMAT_RGB8), Vector2(4000, 600))
	await map.opened
	map.draw_stamp(square(20, Color.BLACK), Vector2(4100, 600), VastMap2D.BLEND_ERASE)
	await shoot("painted", map)
	await until(map.keep.bind(Rect2(3900, 500, 300, 200)))
	report.samples = [Vector2(4000, 600), Vector2(3950, 550), Vector2(100, 100)].map(
		func(point): return map.sample(point).to_html() if map.sample(point) != null else null
	)
	report.casts = [
		map.cast(Vector2(4100, 600.5), Vector2(4150, 600.5)),
		map.cast(Vector2(4100, 600), Vector2(4105, 600)),
		map.cast_with(Vector2(3950, 600.5), Vector2(4050, 600.5), func(color): return color == Color.RED),
		map.cast(Vector2(500, 100), Vector2(600, 100)),
	].map(func(hit): return [hit.is_loaded, hit.position.x] if hit else null)
	var save = map.save_canvas()
	map.clear_canvas()
	await shoot("cleared", map)
	map.free()
	map = add_map(WORLD, {"canvas_mode": VastMap2D.CANVAS_OVER, "position": Vector2(100, 0)})
	map.restore_canvas(save)
	report.keeps_waiting_save = map.save_canvas() == save
	await shoot("restored", map)
	map.restore_canvas(save.slice(0, 50))
	report.refusal = (await map.failed)[0]


func usage():
	var monitors = [Performance.OBJECT_COUNT, Performance.RENDER_TEXTURE_MEM_USED, Performance.MEMORY_STATIC]
	return monitors.map(Performance.get_monitor)


func flight():
	await until(func(): return true)
	report.usage = [usage()]
	var map = add_map(WORLD, {"budget_mib": 8, "wrap_x": true, "wrap_y": true})
	for step in 600:
		camera.position += Vector2(150, 37)
		await frame()
		if step % 100 == 99:
			await until(map.is_sharp)
			report.usage.append(usage())
	report.flight = map.get_stats()
	map.free()
	for step in 5:
		await frame()
	report.usage.append(usage())


func hot_reload():
	var map = add_map(folder.path_join("live.pmtiles"), {"canvas_mode": VastMap2D.CANVAS_OVER})
	map.draw_stamp(square(40, Color.RED), Vector2(4000, 600))
	await shoot("before", map)
	await map.opened
	await shoot("after", map)


func sprite():
	var map = add_map(folder.path_join("chart"))
	var whole = Sprite2D.new()
	whole.texture = ImageTexture.create_from_image(Image.load_from_file(folder.path_join("chart.png")))
	whole.centered = false
	add_child(whole)
	camera.position = Vector2(600, 450)
	for zoom in [0.6, 1.37, 3.0]:
		camera.zoom = Vector2.ONE * zoom
		whole.visible = false
		await shoot("tiled %.2f" % zoom, map)
		whole.visible = true
		await shoot("whole %.2f" % zoom, map)


func patch():
	var map = add_map(folder.path_join("live"), {"canvas_mode": VastMap2D.CANVAS_OVER, "hot_reload": false})
	map.draw_stamp(square(40, Color.RED), Vector2(4000, 600))
	var fog = add_map(map.path, {"canvas_mode": VastMap2D.CANVAS_FILLED, "hot_reload": false, "visible": false})
	camera.position.x = 400
	await fog.opened
	await until(map.is_sharp)
	var save = map.save_canvas()
	DirAccess.rename_absolute(folder.path_join("live"), folder.path_join("old"))
	DirAccess.rename_absolute(folder.path_join("next"), folder.path_join("live"))
	camera.position.x = 4000
	await map.opened
	await shoot("reloaded", map)
	await until(func(): return fog.get_map_size() == map.get_map_size())
	map.clear_canvas()
	map.restore_canvas(save)
	await shoot("restored", map)
	report.restored = [str(map.get_restored().saved_size), map.get_restored().has_other_base]


func scenes():
	var table = preload("res://scenes.gd").new(folder)
	camera.enabled = false
	for scene in table.names():
		var answers = []
		for kind in ["sprite", "map"]:
			var parent = Node2D.new()
			add_child(parent)
			var node = table.build(scene, kind, parent)
			await until(func(): return kind == "sprite" or node.is_sharp())
			await frame()
			get_viewport().get_texture().get_image().save_png(folder.path_join("%s, %s.png" % [scene, kind]))
			await until(func(): return kind == "sprite" or node.keep(Rect2(-9000, -9000, 18000, 18000)))
			var points = [Vector2(-20, -20), Vector2(30, 30), Vector2(300, 180), Vector2(590, 100)]
			answers.append(str(node.get_rect(), points.map(node.is_pixel_opaque)))
			parent.free()
			get_viewport().use_hdr_2d = false
		report[scene] = answers


func names():
	var own = ClassDB.class_get_method_list("VastMap2D", true).map(func(method): return method.name)
	report.hidden_methods = own.filter(func(method): return ClassDB.class_has_method("Node2D", method))
	var map = add_map(WORLD)
	report.is_found_by_path = get_node(map.get_path()) == map and map.path == WORLD


func interpolation():
	get_tree().physics_interpolation = true
	Engine.physics_ticks_per_second = 10
	var map = add_map(WORLD, {"wrap_x": true, "modulate": Color.BLACK})
	get_tree().physics_frame.connect(func(): map.position.x -= 100, CONNECT_DEFERRED)
	await until(map.is_sharp)
	report.gaps = 0
	for step in 300:
		await frame()
		report.gaps += int(get_viewport().get_texture().get_image().get_pixel(0, 100).r > 0.1)
	process_mode = PROCESS_MODE_DISABLED
	get_tree().physics_frame.disconnect(get_tree().physics_frame.get_connections()[-1].callable)


func off_the_tree():
	var map = VastMap2D.new()
	map.path = WORLD
	await map.loaded
	map.set_preload("start", camera.position)
	await until(func(): return map.get_preload_progress("start") == 1.0)
	add_child(map)
	await frame()
	report.is_sharp_on_entering = map.is_sharp()


func level():
	var glade = load("res://level.gd").new()
	await glade.play(self)


func solid():
	var walled = load("res://solid.gd").new()
	await walled.play(self)
