## The hill and the yard. It draws and shoots through the checks.
extends RefCounted

var checks


func disc(side, color):
	var image = Image.create_empty(side, side, false, Image.FORMAT_RGBA8)
	for index in side * side:
		var pixel = Vector2i(index % side, index / side)
		if (Vector2(pixel) + Vector2.ONE * (1 - side) / 2.0).length() < side / 2.0:
			image.set_pixelv(pixel, color)
	return image


func add_ball(place):
	var ball = RigidBody2D.new()
	var shape = CollisionShape2D.new()
	shape.shape = CircleShape2D.new()
	var sprite = Sprite2D.new()
	sprite.texture = ImageTexture.create_from_image(disc(20, Color.RED))
	ball.add_child(shape)
	ball.add_child(sprite)
	ball.position = place
	checks.add_child(ball)
	return ball


func ticks(count):
	for tick in count:
		await checks.get_tree().physics_frame


func open(name):
	return checks.add_map(checks.folder.path_join(name), {"solid_enabled": true, "canvas_mode": VastMap2D.CANVAS_OVER})


func hill(report):
	checks.camera.position = Vector2(450, 300)
	var map = open("hill.pmtiles")
	await map.until_loaded()
	# Whether a ball meets a seam depends on where the ticks fall.
	var balls = range(8).map(func(index): return add_ball(Vector2(400 + index / 2.0, 290)))
	for ball in balls:
		ball.collision_layer = 0
		ball.linear_velocity = Vector2(250, 0)
		ball.angular_velocity = 25
	report.tracks = balls.map(func(_ball): return [])
	while balls[0].position.x < 1100 and report.tracks[0].size() < 600:
		await ticks(1)
		checks.camera.position = balls[0].position
		for index in balls.size():
			report.tracks[index].append([balls[index].position.x, balls[index].position.y])
	for ball in balls:
		ball.free()

	checks.camera.position = Vector2(256, 300)
	await map.until_loaded()
	var ball = add_ball(Vector2(256, 290))
	await checks.until(func(): return ball.sleeping)
	map.draw_stamp(disc(200, Color.WHITE), Vector2(256, 300), VastMap2D.BLEND_ERASE)
	await checks.frame()
	await checks.frame()
	await ticks(1)
	var ray = PhysicsRayQueryParameters2D.create(Vector2(280, 200), Vector2(280, 600))
	var hit = checks.get_world_2d().direct_space_state.intersect_ray(ray)
	report.crater = [hit.position.y, hit.collider.get_parent() == map, map.get_child_count()]
	await ticks(90)
	report.rest = ball.position.y
	await checks.shoot("crater", map)
	ball.free()
	map.free()


func yard(report):
	var hero = Vector2(420, 400)
	checks.camera.position = Vector2(512, 400)
	var map = open("yard.pmtiles")
	var path = await map.find_path(Vector2(700, 400), hero, 8).finished
	await map.until_loaded()
	report.path = Array(path.points).map(func(point): return [point.x, point.y])
	var moved = map.slide_circle(hero, 10, Vector2(900, 30))
	report.slide = [round(moved.position.x), round(moved.position.y), moved.normal.x, round(map.slide_box(hero, Vector2(40, 8), Vector2(900, 0)).position.x)]
	report.sees = [map.sees(hero, Vector2(450, 300)), map.sees(hero, Vector2(560, 400)), map.is_solid(Vector2(510, 400))]

	var light = PointLight2D.new()
	light.texture = ImageTexture.create_from_image(checks.square(700, Color.WHITE))
	light.shadow_enabled = true
	light.energy = 0.5
	light.position = hero
	checks.add_child(light)
	await checks.shoot("shadows", map)
	light.free()
	var fog = checks.add_map(map.path, {"canvas_mode": VastMap2D.CANVAS_FILLED})
	fog.draw_polygon_stamp(map.get_sight(hero, 200), Color.WHITE, VastMap2D.BLEND_ERASE)
	await checks.shoot("fog", fog)

	map.draw_solid(checks.square(60, Color.WHITE), Vector2(510, 270))
	await path.cut
	var cancelled = map.find_path(hero, Vector2(700, 400))
	cancelled.cancel()
	await cancelled.finished
	var orphan = map.find_path(hero, Vector2(700, 400))
	map.free()
	await orphan.finished
	report.ends = [path.is_cut, cancelled.points.size(), orphan.points.size()]


func play(given):
	checks = given
	await hill(checks.report)
	await yard(checks.report)
