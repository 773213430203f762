## The glade. It draws and shoots through the checks.
extends RefCounted

const NORMALS = """shader_type canvas_item; uniform sampler2D normal;
	void fragment() { COLOR.rgb = texture(normal, UV).rgb; }"""

var checks
var lamps = {}


func box(size, color, feet):
	var polygon = Polygon2D.new()
	polygon.polygon = [Vector2(-size.x / 2, 0), Vector2(size.x / 2, 0), Vector2(size.x / 2, -size.y), Vector2(-size.x / 2, -size.y)]
	polygon.color = color
	polygon.position = feet
	return polygon


func open():
	var map = checks.add_map(checks.folder.path_join("glade.pmtiles"), {"y_sort_enabled": true})
	map.object_entered.connect(func(object):
		lamps[object.id] = box(Vector2(8, 8), Color.YELLOW, object.points[0])
		map.add_child(lamps[object.id]))
	map.object_left.connect(func(object):
		lamps[object.id].free()
		lamps.erase(object.id))
	return map


func picture(name):
	return ImageTexture.create_from_image(Image.load_from_file(checks.folder.path_join(name)))


func play(given):
	checks = given
	var report = checks.report
	checks.camera.position = Vector2(1000, 600)
	var map = open()
	var start = (await map.find_by_name("start"))[0]
	report.start = [start.id, start.bounds.position.x, start.bounds.position.y, start.image.get_width()]
	var hero = box(Vector2(20, 40), Color.RED, Vector2(1000, 600))
	map.add_child(hero)
	await map.until_loaded()
	await checks.shoot("behind", map)
	hero.position.y = 640
	await checks.shoot("before", map)
	hero.position.y = 600
	var properties = map.get_objects()[0].properties
	report.lamp = [properties.range, "#" + properties.color.to_html(false)]

	var pond = {}
	var area = Rect2(990, 560, 20, 40)
	var began = Time.get_ticks_msec()
	var frames = 0
	while pond.size() < 2 or frames < 10 or Time.get_ticks_msec() < began + 500:
		map.fade_props(area, 0.5)
		await checks.frame()
		frames += 1
		var shot = checks.get_viewport().get_texture().get_image()
		var color = shot.get_pixel(100, 300)
		pond[[color.r8, color.g8, color.b8]] = shot
	checks.get_viewport().get_texture().get_image().save_png(checks.folder.path_join("faded.png"))
	report.pond = pond.keys()

	map.remove_prop(map.get_props_in(area)[0].id)
	await checks.shoot("removed", map)
	var save = map.save_props()
	checks.camera.position = Vector2(4000, 4000)
	await checks.until(func(): return map.get_objects().is_empty())
	report.lamps_far_away = lamps.size()
	map.free()

	# This time the hero is the map's sibling.
	checks.camera.position = Vector2(1000, 600)
	checks.y_sort_enabled = true
	checks.add_child(box(Vector2(20, 40), Color.RED, Vector2(1000, 600)))
	map = open()
	map.restore_props(save)
	await map.until_loaded()
	await checks.shoot("restored", map)
	checks.y_sort_enabled = false
	for child in checks.get_children().slice(1):
		child.free()
	await shade_and_light()


func shade_and_light():
	var map = checks.add_map(checks.folder.path_join("glade.pmtiles"), {"material": ShaderMaterial.new()})
	map.material.shader = Shader.new()
	map.material.shader.code = NORMALS
	await checks.shoot("normals", map)
	map.material = null
	var dark = CanvasModulate.new()
	dark.color = Color(0.2, 0.2, 0.2)
	var light = PointLight2D.new()
	light.texture = ImageTexture.create_from_image(checks.square(1200, Color.WHITE))
	light.position = Vector2(900, 500)
	light.height = 80
	checks.add_child(dark)
	checks.add_child(light)
	await checks.shoot("lit", map)
	var sprite = Sprite2D.new()
	sprite.centered = false
	sprite.texture = CanvasTexture.new()
	sprite.texture.diffuse_texture = picture("glade.png")
	checks.add_child(sprite)
	await checks.shoot("lit without normals", map)
	sprite.texture.normal_texture = picture("normals map.png")
	await checks.shoot("lit sprite", map)
