## Prints a pixel of each map that is named after `--`.
extends Node2D


func _ready():
	for path in OS.get_cmdline_user_args():
		var map = VastMap2D.new()
		map.path = path
		add_child(map)
		await map.until_loaded()
		var image = null if map.get_error() else await map.request_region(Rect2(100, 80, 1, 1))
		print("pixel of ", path, " ", image.get_pixel(0, 0).to_html(false) if image else "none")
	get_tree().quit()
