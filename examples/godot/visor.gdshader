shader_type spatial;
render_mode unshaded, cull_disabled, depth_test_disabled;

#include "bugs.gdshaderinc"

void vertex() {
	POSITION = vec4(2.0 * VERTEX.xy, 0.5, 1.0);
}

void fragment() {
	vec2 cell = floor(5.0 * SCREEN_UV);
	vec2 centre = 0.25 + 0.5 * vec2(chance(cell), chance(cell + 11.0));
	float radius = 0.3 * chance(cell + 23.0) - 0.05;
	ALBEDO = vec3(0.75, 0.85, 0.95);
	ALPHA = 0.7 * (1.0 - smoothstep(radius - 0.03, radius, distance(fract(5.0 * SCREEN_UV), centre)));
}
