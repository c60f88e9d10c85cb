import * as pc from "../node_modules/playcanvas/build/playcanvas.min.mjs";
import { paint, write } from "../paint.js";
import { SIZE_M, WORDS, things, vrButton } from "./plan.js";

const app = new pc.Application(document.body.appendChild(document.createElement("canvas")));
const camera = new pc.Entity("Camera");
camera.addComponent("camera");
app.root.addChild(camera);

function textureOf(canvas) {
  const texture = new pc.Texture(app.graphicsDevice, { width: canvas.width, height: canvas.height });
  texture.setSource(canvas);
  return texture;
}

// PlayCanvas draws a mesh for both eyes in one go, so whatever differs between them does so in its shader.
function materialOf(name, bug, eyes, maps) {
  const pick = (text) => `(isRight > 0.5 ? ${text(eyes[1])} : ${text(eyes[0])})`;
  const material = new pc.ShaderMaterial({
    uniqueName: name,
    attributes: { position: pc.SEMANTIC_POSITION, uv: pc.SEMANTIC_TEXCOORD0 },
    vertexGLSL: `
      attribute vec3 position;
      attribute vec2 uv;
      uniform mat4 matrix_model;
      uniform mat4 matrix_viewProjection;
      uniform mat4 matrix_projection;
      uniform uint view_index;
      varying vec2 at;
      varying float isRight;
      void main() {
        at = uv;
        isRight = ${bug === "shader" ? "step(0.0, matrix_projection[2][0])" : "float(view_index)"};
        vec4 place = matrix_model * vec4(position * ${pick(({ scale }) => `float(${scale})`)}, 1);
        place.x += ${pick(({ place }) => `float(${place[0] - eyes[0].place[0]})`)};
        gl_Position = ${pick(({ visible }) => visible)} ? matrix_viewProjection * place : vec4(2, 2, 2, 1);
      }`,
    fragmentGLSL: `
      uniform sampler2D map0;
      uniform sampler2D map1;
      varying vec2 at;
      varying float isRight;
      void main() {
        gl_FragColor = ${pick(({ words, colour, opacity }) => `texture2D(map${words}, at) * vec4(${colour}, ${opacity})`)};
      }`,
  });
  maps.forEach((map, index) => material.setParameter(`map${index}`, map));
  if (bug === "faded") material.blendType = pc.BLEND_NORMAL;
  return material;
}

function add(name, type, material, place, size) {
  const entity = new pc.Entity(name);
  entity.addComponent("render", { type, material });
  entity.setPosition(...place);
  entity.setLocalScale(...size);
  app.root.addChild(entity);
}

const bricks = Object.assign(new pc.StandardMaterial(), { emissiveMap: textureOf(paint("bricks", 210)) });
bricks.emissive.set(1, 1, 1);
add("Wall", "box", bricks, [0, 1.6, -3], [9, 6, 0.01]);
const maps = WORDS.map((words) => textureOf(write(words)));
for (const { name, bug, isBall, eyes } of things) {
  const shown = bug === "shader" ? [eyes[0], { ...eyes[1], visible: false }] : eyes;
  add(name, isBall ? "sphere" : "box", materialOf(name, bug, shown, maps), eyes[0].place, Array(3).fill(SIZE_M));
}
app.start();
vrButton(() => app.xr.start(camera.camera, pc.XRTYPE_VR, pc.XRSPACE_LOCALFLOOR));
