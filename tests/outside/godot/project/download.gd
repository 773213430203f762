## Downloads a part of the map at MAP_URL if DOWNLOADS is set, and prints a pixel of that part.
extends SceneTree


func _initialize():
	var map = VastMap2D.new()
	map.path = OS.get_environment("MAP_URL")
	map.position = Vector2(-8000, -400)
	root.add_child(map)
	await map.opened
	if OS.has_environment("DOWNLOADS"):
		var download = map.download(Rect2(2000, 0, 600, 1200))
		while not download.is_finished():
			await process_frame
		print("downloaded ", download.get_progress(), download.get_error())
	else:
		var image = await map.request_region(Rect2(map.to_world(Vector2(2300, 700)), Vector2.ONE))
		print("pixel ", image.get_pixel(0, 0).to_html())
	quit()
