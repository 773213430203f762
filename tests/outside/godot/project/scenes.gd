## The same scenes with a map and with Godot's own sprite of the picture. Each is a function `scene_NAME`.
extends RefCounted

var folder
var parent
var kind


func _init(pictures):
	folder = pictures


func names():
	var methods = get_method_list().map(func(method): return method.name)
	return methods.filter(func(name): return name.begins_with("scene_")).map(func(name): return name.substr(6))


func build(scene, wanted_kind, wanted_parent):
	kind = wanted_kind
	parent = wanted_parent
	return call("scene_" + scene)


func make(under = parent, properties = {}, picture = "scene"):
	var node = VastMap2D.new() if kind == "map" else Sprite2D.new()
	if kind == "map":
		node.path = folder.path_join(picture + ".pmtiles")
	else:
		node.texture = texture_of(picture)
		node.centered = false
	return add(node, under, properties)


func texture_of(picture, format = Image.FORMAT_RGBA8):
	var image = Image.load_from_file(folder.path_join(picture + ".png"))
	image.convert(format)
	return ImageTexture.create_from_image(image)


func add(node, under, properties = {}):
	for property in properties:
		node.set(property, properties[property])
	under.add_child(node)
	return node


func block(under, properties = {}, side = 120):
	var image = Image.create_empty(side, side, false, Image.FORMAT_RGBA8)
	image.fill(Color.MAGENTA)
	return add(Sprite2D.new(), under, properties.merged({"texture": ImageTexture.create_from_image(image)}))


func shaded(code):
	var material = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = "shader_type canvas_item;" + code
	return material


func scene_plain():
	return make()


func scene_framed():
	return make(parent, {"centered": true, "offset": Vector2(40, 20), "flip_h": true, "position": Vector2(280, 220)})


func scene_cropped():
	return make(parent, {"region_enabled": true, "region_rect": Rect2(200, 100, 350, 220), "flip_v": true})


func scene_skewed():
	return make(add(Node2D.new(), parent, {"rotation": 0.3, "skew": 0.2, "scale": Vector2(1.3, 0.8)}))


func scene_modulated():
	var node = make(parent, {"modulate": Color(1, 0.5, 1, 0.8), "self_modulate": Color(0.5, 1, 0.2)})
	block(node)
	return node


func scene_children():
	var node = make()
	block(node, {"position": Vector2(260, 180), "show_behind_parent": true})
	block(node, {"position": Vector2(100, 100)})
	block(node, {"position": Vector2(600, 300), "z_index": -1})
	return node


func scene_y_sorted():
	var node = make(parent, {"y_sort_enabled": true, "position": Vector2(0, 80)})
	for index in 3:
		block(node, {"position": Vector2(100 + 150 * index, 10 * index - 10)})
	return node


func scene_clipping():
	var node = make(parent, {"clip_children": CanvasItem.CLIP_CHILDREN_AND_DRAW})
	block(node, {"position": Vector2(450, 280)}, 400)
	return node


func scene_clipped():
	return make(block(parent, {"clip_children": CanvasItem.CLIP_CHILDREN_ONLY, "position": Vector2(90, 90)}, 300))


func scene_in_a_control():
	return make(add(Control.new(), parent, {"clip_contents": true, "size": Vector2(300, 200), "position": Vector2(30, 30)}))


func scene_in_a_group():
	return make(add(CanvasGroup.new(), parent, {"self_modulate": Color(1, 1, 1, 0.5)}))


func scene_in_a_viewport():
	var frame = add(SubViewportContainer.new(), parent, {"position": Vector2(20, 20)})
	return make(add(SubViewport.new(), frame, {"size": Vector2i(500, 300)}), {"scale": Vector2(1.5, 1.5)})


func scene_subtracted():
	var material = CanvasItemMaterial.new()
	material.blend_mode = CanvasItemMaterial.BLEND_MODE_SUB
	return make(add(Node2D.new(), parent, {"material": material}), {"use_parent_material": true})


func scene_instance_uniform():
	var node = make(parent, {"material": shaded("instance uniform float red = 0.0; void fragment() { COLOR.r = red; }")})
	node.set_instance_shader_parameter("red", 0.9)
	return node


func lamp(at, mask = 1):
	var light = add(PointLight2D.new(), parent, {"position": at, "range_item_cull_mask": mask})
	light.texture = block(light, {"visible": false}, 40).texture


func scene_light_mask():
	lamp(Vector2(100, 100), 1)
	lamp(Vector2(200, 100), 2)
	return make(parent, {"light_mask": 2})


## One sprite takes only 15 lights, so a grid of its parts stands in for it.
func scene_many_lights():
	for index in 48:
		lamp(Vector2(40 + 80 * (index % 8), 40 + 80 * (index / 8)))
	var node = make(parent, {"scale": Vector2(4, 4), "texture_filter": CanvasItem.TEXTURE_FILTER_NEAREST})
	for index in 12 if kind == "sprite" else 0:
		var corner = Vector2(index % 4, index / 4) * 40
		make(node, {"region_enabled": true, "region_rect": Rect2(corner, Vector2(40, 40)), "position": corner})
	return node


func scene_following_layer():
	add(Camera2D.new(), parent, {"position": Vector2(1500, 900)})
	var layer = add(CanvasLayer.new(), parent, {"follow_viewport_enabled": true, "follow_viewport_scale": 0.6})
	layer.offset = Vector2(50, 20)
	return make(layer, {"scale": Vector2(4, 4)})


func scene_repeating_parallax():
	add(Camera2D.new(), parent, {"position": Vector2(4300, 1900)})
	var properties = {"scroll_scale": Vector2(0.5, 0.5), "repeat_size": Vector2(1200, 720), "repeat_times": 2}
	return make(add(Parallax2D.new(), parent, properties), {"scale": Vector2(2, 2), "modulate": Color(1, 1, 1, 0.5)})


func scene_mirroring_parallax():
	add(Camera2D.new(), parent, {"position": Vector2(2400, 300)})
	var layer = add(ParallaxLayer.new(), add(ParallaxBackground.new(), parent), {"motion_mirroring": Vector2(1200, 0)})
	return make(layer, {"scale": Vector2(2, 2)})


func scene_pixel_art():
	var node = make(parent, {"scale": Vector2(5, 5)}, "art")
	if kind == "sprite":
		node.texture_filter = CanvasItem.TEXTURE_FILTER_NEAREST
	return node


func scene_data():
	return make(parent, {"compressed": true, "material": shaded("void fragment() { COLOR.a = 1.0; }")}, "data")


func scene_data_with_hdr():
	parent.get_viewport().use_hdr_2d = true
	var node = scene_data()
	if kind == "sprite":
		node.texture = texture_of("data", Image.FORMAT_RGBAF)
	return node
