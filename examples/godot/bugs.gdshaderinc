// The bugs, each with the report on GitHub that it imitates.
const int MISSING = 0; // One prop is missing from the right eye (MCRcortex/voxy#270).
const int TOON = 1; // Toon-shaded models are missing from the right eye (Santarh/MToon#106).
const int SKY = 2; // The right eye shows the clear colour for a sky (jorgejgnz/HPTK-Sample#2).
const int MIRROR = 3; // A reflection shows in the right eye only (aframevr/aframe#4629).
const int SHADOWS = 4; // Moving shadows fall in one eye only (praydog/REFramework#1339).
const int CULLING = 5; // Both eyes are culled with the left frustum (mrdoob/three.js#13236).
const int VISOR = 6; // Drops lie at one place on both screens, and are seen double (Raicuparta/nomai-vr#63).
const int SWAPPED = 7; // The eye offset has the wrong sign (toji/chrome-webvr-issues#40).
const int LATE = 8; // The right eye is a frame late (el-dee/panda3d-openvr#1).

global uniform int bugs; // One bit for each.
global uniform mat4 head_before;

bool has(int bug) {
	return (bugs & (1 << bug)) != 0;
}

// A point in the room, in the head's axes, with the bugs that move a whole eye.
vec3 seen(vec3 in_room, mat4 view, mat4 projection, bool is_right_eye) {
	mat4 used = has(LATE) && is_right_eye ? inverse(head_before) : view;
	vec3 from_head = (used * vec4(in_room, 1.0)).xyz;
	if (has(SWAPPED) && projection[2][3] != 0.0) {
		// The eye is the point that its projection sends to infinity. EYE_OFFSET does not compile in OpenGL's shadow pass.
		vec4 eye = inverse(projection) * vec4(0.0, 0.0, 1.0, 0.0);
		from_head += 2.0 * eye.xyz / eye.w;
	}
	return from_head;
}

float chance(vec2 cell) {
	vec3 mixed = fract(cell.xyx * 0.1031);
	mixed += dot(mixed, mixed.yzx + 33.33);
	return fract((mixed.x + mixed.y) * mixed.z);
}

float noise(vec2 place) {
	vec2 cell = floor(place);
	vec2 part = smoothstep(0.0, 1.0, fract(place));
	float below = mix(chance(cell), chance(cell + vec2(1.0, 0.0)), part.x);
	return mix(below, mix(chance(cell + vec2(0.0, 1.0)), chance(cell + 1.0), part.x), part.y);
}

vec3 sky_colour(vec3 direction) {
	vec3 blue = mix(vec3(0.55, 0.7, 0.9), vec3(0.12, 0.3, 0.75), abs(direction.y));
	vec2 overhead = 2.0 * direction.xz / (0.3 + abs(direction.y));
	return mix(blue, vec3(0.95), smoothstep(0.5, 0.75, 0.7 * noise(overhead) + 0.3 * noise(3.0 * overhead)));
}
