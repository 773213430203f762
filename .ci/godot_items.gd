## Prints what the extension offers, a line for each promise, so that an addition changes no line.
extends SceneTree

const NODE := "VastMap2D"
const OWN_ONLY := true
const HEADINGS := PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP | PROPERTY_USAGE_CATEGORY


func _init() -> void:
	for method in ClassDB.class_get_method_list(NODE, OWN_ONLY):
		describe_method(method)
	for property in ClassDB.class_get_property_list(NODE, OWN_ONLY):
		if not property.usage & HEADINGS:
			describe_property(property)
	for event in ClassDB.class_get_signal_list(NODE, OWN_ONLY):
		say("signal %s%s" % [event.name, event.args.map(type_name)])
	for constant in ClassDB.class_get_integer_constant_list(NODE, OWN_ONLY):
		say("%s = %d" % [constant, ClassDB.class_get_integer_constant(NODE, constant)])
	quit()


func describe_method(method: Dictionary) -> void:
	var required: int = method.args.size() - method.default_args.size()
	say("%s() needs %d arguments" % [method.name, required])
	say("%s() returns %s" % [method.name, type_name(method.return)])
	for index: int in method.args.size():
		say("%s() parameter %d: %s" % [method.name, index + 1, type_name(method.args[index])])
	for index: int in method.default_args.size():
		var value := var_to_str(method.default_args[index])
		say("%s() parameter %d defaults to %s" % [method.name, required + index + 1, value])


func describe_property(property: Dictionary) -> void:
	var value := var_to_str(ClassDB.class_get_property_default_value(NODE, property.name))
	say("%s: %s = %s" % [property.name, type_name(property), value])
	if property.hint == PROPERTY_HINT_ENUM:
		for choice: String in property.hint_string.split(","):
			say("%s takes %s" % [property.name, choice])


func type_name(value: Dictionary) -> String:
	return value.class_name if value.class_name else type_string(value.type)


func say(promise: String) -> void:
	print("%s %s" % [NODE, promise])
