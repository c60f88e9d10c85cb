shader_type spatial;
render_mode skip_vertex_transform;

#include "bugs.gdshaderinc"

// As in yard.gd.
const int STONE_SURFACE = 0;
const int TOON_SURFACE = 1;
const int WATER_SURFACE = 2;
const int PROP_SURFACE = 3;
const int LONE_PROP_SURFACE = 4;

uniform vec3 colour : source_color;
uniform int surface;

varying vec3 in_room;
varying vec2 on_surface;

void vertex() {
	bool is_right_eye = VIEW_INDEX == VIEW_RIGHT;
	on_surface = abs(NORMAL.y) > 0.7 ? VERTEX.xz : vec2(VERTEX.x + VERTEX.z, VERTEX.y);
	in_room = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	VERTEX = seen(in_room, VIEW_MATRIX, PROJECTION_MATRIX, is_right_eye);
	NORMAL = MODELVIEW_NORMAL_MATRIX * NORMAL;

	// The left frustum is the right one's mirror image, so this is where it has the object's centre.
	vec4 in_left_eye = PROJECTION_MATRIX * (MODELVIEW_MATRIX[3] * vec4(-1.0, 1.0, 1.0, 1.0));
	bool is_culled = has(CULLING) && surface != STONE_SURFACE && in_left_eye.x < -1.1 * in_left_eye.w;
	bool is_missing = (has(TOON) && surface == TOON_SURFACE) || (has(MISSING) && surface == LONE_PROP_SURFACE);
	if (is_right_eye && (is_culled || is_missing)) {
		VERTEX = vec3(0.0);
	}
}

void fragment() {
	ALBEDO = colour;
	ROUGHNESS = surface == STONE_SURFACE ? 0.9 : 0.35;
	if (surface == WATER_SURFACE) {
		vec3 eye = (INV_VIEW_MATRIX * vec4(EYE_OFFSET, 1.0)).xyz;
		if (!has(MIRROR) || VIEW_INDEX == VIEW_RIGHT) {
			EMISSION = 0.6 * sky_colour(normalize(in_room - eye));
		}
	} else if (surface != TOON_SURFACE) {
		ALBEDO *= 0.55 + 0.3 * chance(floor(on_surface * vec2(1.7, 2.3) + 0.13)) + 0.25 * noise(6.0 * on_surface);
	}
	if (!has(SHADOWS) || VIEW_INDEX != VIEW_RIGHT) {
		ALBEDO *= 1.0 - 0.6 * smoothstep(0.6, 0.68, noise(0.5 * in_room.xz + 0.1 * TIME + 7.0));
	}
}
