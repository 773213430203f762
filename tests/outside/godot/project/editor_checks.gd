## Looks at the preview, and reloads the extension under it a few times.
@tool
extends EditorPlugin

const EXTENSION = "res://addons/vastmap/vastmap.gdextension"


func _enter_tree():
	if OS.has_environment("REPORT_FOLDER"):
		check.call_deferred(OS.get_environment("REPORT_FOLDER"))


func until(condition):
	while not condition.call():
		await get_tree().process_frame


func thread_names():
	var threads = Array(DirAccess.get_directories_at("/proc/self/task"))
	return threads.map(func(id): return FileAccess.open("/proc/self/task/%s/comm" % id, FileAccess.READ).get_line())


func check(folder):
	await until(EditorInterface.get_edited_scene_root)
	EditorInterface.set_main_screen_editor("2D")
	var map = EditorInterface.get_edited_scene_root()
	var report = {"statuses": [], "properties": map.get_property_list().map(func(property): return property.name)}
	for round in 3:
		await until(map.is_sharp)
		report.threads_before = thread_names()
		report.statuses.append(GDExtensionManager.reload_extension(EXTENSION))
		report.threads_after = thread_names()
	await until(map.is_sharp)
	await get_tree().create_timer(0.5).timeout
	EditorInterface.get_editor_viewport_2d().get_texture().get_image().save_png(folder.path_join("preview.png"))
	var origin = EditorInterface.get_editor_viewport_2d().global_canvas_transform.origin
	report.origin = [origin.x, origin.y]
	FileAccess.open(folder.path_join("report.json"), FileAccess.WRITE).store_string(JSON.stringify(report))
	get_tree().quit()
