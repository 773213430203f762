## Does in the editor what a user's clicks do, and notes what comes of it.
@tool
extends EditorPlugin

var folder = OS.get_environment("REPORT_FOLDER")


func _enter_tree():
	if folder:
		click.call_deferred()


func until(condition):
	while not condition.call():
		await get_tree().process_frame


func shoot(map, name):
	await get_tree().create_timer(1).timeout
	await until(map.is_sharp)
	await get_tree().create_timer(0.5).timeout
	var viewport = EditorInterface.get_editor_viewport_2d()
	var corner = Vector2i(viewport.global_canvas_transform.origin.round())
	viewport.get_texture().get_image().get_region(Rect2i(corner, Vector2i(200, 150))).save_png(folder.path_join(name))


func click():
	await until(EditorInterface.get_edited_scene_root)
	EditorInterface.set_main_screen_editor("2D")
	var map = VastMap2D.new()
	EditorInterface.get_edited_scene_root().add_child(map, true)
	map.owner = map.get_parent()
	map.slice = VastMapSlice.new()
	map.slice.objects = ["things"]
	map.slice.solid = ["wals"]
	map.slice.source = folder.path_join("art/mistyped.tmx")
	await map.slice.failed
	map.slice.source = folder.path_join("art/level.tmx")
	var report = {"error": await map.slice.failed, "source": map.slice.source}

	var bar = EditorInterface.get_base_control().find_child("VastMapProgress", true, false)
	bar.visibility_changed.connect(func(): report.has_shown_progress = true)
	map.slice.solid = ["walls"]
	await map.slice.sliced
	await shoot(map, "first.png")
	DirAccess.copy_absolute(folder.path_join("later/tiles.png"), folder.path_join("art/tiles.png"))
	await map.slice.sliced
	await shoot(map, "second.png")

	EditorInterface.edit_node(map)
	await get_tree().create_timer(0.5).timeout
	get_viewport().get_texture().get_image().save_png(folder.path_join("editor.png"))
	report.path = map.path
	report.kind = EditorInterface.get_resource_filesystem().get_file_type(map.path)
	EditorInterface.save_scene()
	FileAccess.open(folder.path_join("report.json"), FileAccess.WRITE).store_string(JSON.stringify(report))
	get_tree().quit()
