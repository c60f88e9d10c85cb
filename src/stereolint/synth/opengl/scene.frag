// COMMON is put before this file: see renderer.py.
uniform sampler2D image;
uniform sampler2D sky;
uniform sampler2DShadow shadows;
uniform mat4 sun_camera;
uniform vec3 eye, ambient, sun, sun_direction, lamp_places[3], lamp_colours[3], fog;
uniform float baked, fog_per_m;
in vec3 position;
in vec3 normal;
in vec2 uv;
in vec3 albedo;
in float depth;
out vec4 pixel;

#ifdef PHYSICAL
// The GGX highlight of one light, without its Fresnel factor.
float highlight_of(vec3 to_light, vec3 to_eye, vec3 n) {
    float width = 2. / (SHININESS + 2.), facing = max(dot(n, normalize(to_light + to_eye)), 0.);
    float spread = facing * facing * (width - 1.) + 1.;
    return width / (4. * spread * spread) * max(dot(n, to_light), 0.);
}
#endif

void main() {
#if defined(GEOMETRY) && !defined(CUTOUT)
    vec4 texel = vec4(1);
#else
    vec4 texel = texture(image, uv, MIP_BIAS);
#endif
#ifdef CUTOUT
    if (texel.a * TINT.a < 0.5) discard;
#endif
#ifdef GEOMETRY
    vec3 facing = normalize(normal);
    pixel = vec4(depth, NUMBER, atan(facing.x, facing.z + 1e-6), facing.y);
#else
    vec3 colour = texel.rgb * albedo;
    float opacity = texel.a * TINT.a;
#ifdef LIT
    vec3 to_eye = normalize(eye - position), n = normalize(normal);
    n = faceforward(n, -to_eye, n);
    float sunlit = mix(1., texture(shadows, (sun_camera * vec4(position + 0.08 * n, 1)).xyz * .5 + .5), SHADOW);
    vec3 direct = sun * sunlit * max(dot(n, sun_direction), 0.);
    for (int i = 0; i < 3; i++) {
        vec3 to_lamp = lamp_places[i] - position;
        float squared = dot(to_lamp, to_lamp);
        direct += lamp_colours[i] * max(dot(n, to_lamp), 0.) * inversesqrt(squared) / (1. + .25 * squared);
    }
    vec3 waves = abs(fract(position * .21 + position.yzx * .13 + sun_direction) - .5);
    float shade = 1. + baked * DIRECT * (2.4 * (waves.x + waves.y + waves.z) - 1.9);
    colour *= mix(vec3(1), shade * (ambient * (1. + .2 * n.y + .1 * n.x) + DIRECT * direct), LIGHT);
#if defined(PHYSICAL)
    n = normalize(n + BUMP * (texel.rgb - texel.gbr));
    vec3 bounced = reflect(-to_eye, n), head_on = mix(vec3(.06), texel.rgb * albedo, MIRROR);
    float roughness = inversesqrt(sqrt(.5 * SHININESS + 1.)), grazing = 1. - max(dot(n, to_eye), 0.);
    vec3 fresnel = head_on + max(1. - roughness - head_on, 0.) * grazing * grazing * grazing * grazing;
    vec3 around = textureLod(sky, vec2(bounced.x * .4, .5 - .49 * bounced.y), 8. * roughness - 1.5).rgb;
    vec3 shine = around * (ambient + sun) + sun * sunlit * highlight_of(sun_direction, to_eye, n);
    shine += lamp_colours[0] * highlight_of(normalize(lamp_places[0] - position), to_eye, n);
    colour = colour * (1. - MIRROR) + DIRECT * fresnel * shine;
    opacity = mix(opacity, 1., min(2. * fresnel.g * shine.g, 1.));
#elif defined(SHINY)
    vec3 bounced = reflect(-to_eye, normalize(n + BUMP * (texel.rgb - texel.gbr + texel.g - .4)));
    float glint = pow(max(dot(bounced, sun_direction), 0.), SHININESS) * sunlit;
    vec3 highlight = sun * glint + lamp_colours[0] * pow(max(dot(bounced, normalize(lamp_places[0] - position)), 0.), SHININESS);
    colour = mix(colour, textureLod(sky, vec2(bounced.x * .4, .5 - .49 * bounced.y), 0.).rgb * (ambient + sun), MIRROR);
    colour += GLOSS * DIRECT * highlight;
#endif
    colour = mix(fog, colour, exp(-fog_per_m * min(depth, 60.)));
#endif
    pixel = vec4(colour, opacity);
#endif
}
