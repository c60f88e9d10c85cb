// COMMON is put before this file: see renderer.py.
in vec3 in_position;
in vec3 in_normal;
in vec2 in_uv;
in vec3 in_colour;
out vec3 position;
out vec3 normal;
out vec2 uv;
out vec3 albedo;
out float depth;

void main() {
    mat4 model = mat4(thing[0], thing[1], thing[2], thing[3]);
    vec3 size = vec3(length(thing[0].xyz), length(thing[1].xyz), length(thing[2].xyz));
    position = (model * vec4(in_position, 1)).xyz;
    normal = normalize(mat3(model) * (in_normal / (size * size)) + 1e-9);
    albedo = in_colour * TINT.rgb;

    // Lay the texture along the two axes that the face runs along.
    vec3 along = in_position * size * REPEATS, facing = abs(in_normal / size);
    vec2 laid = facing.y > max(facing.x, facing.z) ? along.xz : facing.x > facing.z ? along.zy : along.xy;
    uv = REPEATS > 0. ? laid : in_uv;

    vec4 clip = camera * vec4(position, 1);
    clip.xy = vec2(dot(ON_SCREEN_X, clip.xyw), dot(ON_SCREEN_Y, clip.xyw));
    gl_ClipDistance[0] = dot(CLIP, clip.xyw);
    depth = clip.w;
    gl_Position = clip;
}
