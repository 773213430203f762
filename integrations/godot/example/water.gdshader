// Lets ripples run over whatever of the map is blue.
shader_type canvas_item;

varying vec2 on_map;

void vertex() {
	on_map = VERTEX;
}

void fragment() {
	vec4 color = texture(TEXTURE, UV);
	float ripple = sin(on_map.y / 5.0 + 2.0 * sin(on_map.x / 23.0) + 2.0 * TIME);
	float is_water = step(1.4 * color.r, color.b);
	COLOR.rgb *= 1.0 + 0.07 * ripple * is_water;
}
