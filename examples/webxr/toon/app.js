const fixed = new URLSearchParams(location.search).has("fixed");
const gl = document.querySelector("canvas").getContext("webgl2", { xrCompatible: true });

const EYE_OF_INSTANCE = "gl_InstanceID";
const TOON_EYE = fixed ? EYE_OF_INSTANCE : "0"; // The bug.

function program(eye, shading) {
  const vertex = `#version 300 es
    uniform mat4 view[2], projection[2];
    uniform vec3 centre, size;
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 direction;
    out vec3 place, normal;
    out float inside;
    void main() {
      int eye = ${eye};
      place = centre + size * position;
      normal = direction;
      gl_Position = projection[eye] * view[eye] * vec4(place, 1);
      float side = float(2 * eye - 1);
      gl_Position.x = (gl_Position.x + side * gl_Position.w) / 2.0;
      inside = side * gl_Position.x;
    }`;
  const fragment = `#version 300 es
    precision highp float;
    uniform vec3 colour;
    in vec3 place, normal;
    in float inside;
    out vec4 pixel;
    void main() {
      if (inside < 0.0) discard; // It strayed into the other eye's half.
      float light = 0.5 + 0.5 * dot(normalize(normal), normalize(vec3(0.5, 0.8, 0.3)));
      ${shading}
      pixel = vec4(colour * light, 1);
    }`;
  const linked = gl.createProgram();
  for (const [type, source] of [
    [gl.VERTEX_SHADER, vertex],
    [gl.FRAGMENT_SHADER, fragment],
  ]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(linked, shader);
  }
  gl.linkProgram(linked);
  return linked;
}

const tiled = program(
  EYE_OF_INSTANCE,
  `float tile = fract(sin(dot(floor(2.0 * place + 0.25), vec3(12.9, 37.7, 78.2))) * 437.5);
   light = (0.45 + 0.55 * light) * (0.7 + 0.3 * tile);`,
);
const toon = program(TOON_EYE, "light = 0.4 + 0.6 * ceil(3.0 * light) / 3.0;");

// A cube from -1 to 1 with each face cut into a grid, or that cube blown up into a ball.
function mesh(cuts, round) {
  const numbers = [];
  for (let face = 0; face < 6; face++) {
    const [axis, sign] = [face % 3, face < 3 ? 1 : -1];
    const turn = (vector) => vector.map((_, index) => vector[(index + axis) % 3]);
    for (let cell = 0; cell < cuts * cuts; cell++) {
      for (const [du, dv] of [
        [0, 0],
        [1, 0],
        [1, 1],
        [0, 0],
        [1, 1],
        [0, 1],
      ]) {
        const corner = turn([
          (2 * ((cell % cuts) + du)) / cuts - 1,
          (2 * (Math.floor(cell / cuts) + dv)) / cuts - 1,
          sign,
        ]);
        const outward = corner.map((value) => value / Math.hypot(...corner));
        numbers.push(...(round ? [...outward, ...outward] : [...corner, ...turn([0, 0, sign])]));
      }
    }
  }
  const array = gl.createVertexArray();
  gl.bindVertexArray(array);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(numbers), gl.STATIC_DRAW);
  for (const slot of [0, 1]) {
    gl.enableVertexAttribArray(slot);
    gl.vertexAttribPointer(slot, 3, gl.FLOAT, false, 24, 12 * slot);
  }
  return { array, count: numbers.length / 6 };
}

const [cube, ball] = [mesh(1, false), mesh(5, true)];
const things = [{ shader: tiled, shape: cube, centre: [0, -0.5, 0], size: [9, 0.5, 9], colour: [0.6, 0.7, 0.55] }];
for (let index = 0; index < 12; index++) {
  const [angle, distance, height] = [index * 0.524 + 0.3, 5 + (index % 3), 0.6 + ((index * 7) % 5) * 0.4];
  const centre = [distance * Math.sin(angle), height, -distance * Math.cos(angle)];
  const colour = [0, 2, 4].map((phase) => 0.7 + 0.25 * Math.sin(index * 1.7 + phase));
  things.push({ shader: tiled, shape: cube, centre, size: [0.7, height, 0.7], colour });
}
for (const [x, z] of [
  [0.6, -2.6],
  [-2.6, 2.4],
]) {
  for (const [y, radius, colour] of [
    [0.45, 0.5, [1, 1, 1]],
    [1.15, 0.35, [1, 1, 1]],
    [1.62, 0.22, [1, 0.35, 0.3]],
  ]) {
    things.push({ shader: toon, shape: ball, centre: [x, y, z], size: [radius, radius, radius], colour });
  }
}

function draw(layer, views) {
  gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
  gl.viewport(0, 0, layer.framebufferWidth, layer.framebufferHeight);
  gl.enable(gl.DEPTH_TEST);
  gl.clearColor(0.45, 0.65, 0.9, 1);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  for (const { shader, shape, ...vectors } of things) {
    const uniform = (name) => gl.getUniformLocation(shader, name);
    gl.useProgram(shader);
    gl.uniformMatrix4fv(
      uniform("view"),
      false,
      views.flatMap((view) => [...view.transform.inverse.matrix]),
    );
    gl.uniformMatrix4fv(
      uniform("projection"),
      false,
      views.flatMap((view) => [...view.projectionMatrix]),
    );
    for (const [name, vector] of Object.entries(vectors)) gl.uniform3fv(uniform(name), vector);
    gl.bindVertexArray(shape.array);
    gl.drawArraysInstanced(gl.TRIANGLES, 0, shape.count, 2);
  }
}

document.querySelector("button").onclick = async () => {
  const session = await navigator.xr.requestSession("immersive-vr", { requiredFeatures: ["local-floor"] });
  const layer = new XRWebGLLayer(session, gl);
  session.updateRenderState({ baseLayer: layer });
  const space = await session.requestReferenceSpace("local-floor");
  session.requestAnimationFrame(function onFrame(time, frame) {
    session.requestAnimationFrame(onFrame);
    const pose = frame.getViewerPose(space);
    if (pose) draw(layer, pose.views);
  });
};
