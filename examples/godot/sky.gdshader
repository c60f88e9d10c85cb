shader_type spatial;
render_mode skip_vertex_transform, unshaded, cull_front;

#include "bugs.gdshaderinc"

varying vec3 direction;

void vertex() {
	bool is_right_eye = VIEW_INDEX == VIEW_RIGHT;
	direction = VERTEX;
	VERTEX = has(SKY) && is_right_eye ? vec3(0.0) : seen(VERTEX, VIEW_MATRIX, PROJECTION_MATRIX, is_right_eye);
}

void fragment() {
	ALBEDO = sky_colour(normalize(direction));
}
