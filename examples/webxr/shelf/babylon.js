import { paint, write } from "../paint.js";
import { SIZE_M, WORDS, things } from "./plan.js";

// Loaded as a bundler would load it, which leaves no global.
const B = {};
new Function("exports", "module", await (await fetch("node_modules/babylonjs/babylon.js")).text())(B, {});

const engine = new B.Engine(document.body.appendChild(document.createElement("canvas")), true);
const scene = Object.assign(new B.Scene(engine), { useRightHandedSystem: true });
new B.FreeCamera("camera", B.Vector3.Zero(), scene).setTarget(new B.Vector3(0, 0, -1));
new B.HemisphericLight("light", B.Vector3.Up(), scene).groundColor = B.Color3.Gray();

function textureOf(canvas) {
  const texture = new B.DynamicTexture("", canvas, scene);
  texture.update();
  return texture;
}

function add(mesh, texture) {
  mesh.material = Object.assign(new B.StandardMaterial("", scene), { diffuseTexture: texture });
  mesh.material.specularColor = B.Color3.Black();
  return mesh;
}

class Dropped extends B.MaterialPluginBase {
  constructor(material) {
    super(material, "Dropped", 200, {}, true, true);
  }

  getCustomCode(stage) {
    const code = "if (projection[2][0] > 0.0) gl_Position = vec4(2, 2, 2, 1);";
    return stage === "vertex" ? { CUSTOM_VERTEX_MAIN_END: code } : null;
  }
}

const maps = WORDS.map((words) => textureOf(write(words)));
add(B.CreateBox("Wall", { width: 9, height: 6, depth: 0.01 }), textureOf(paint("bricks", 210))).position.set(
  0,
  1.6,
  -3,
);
for (const { name, bug, isBall, eyes } of things) {
  const shape = isBall ? B.CreateSphere(name, { diameter: SIZE_M, segments: 6 }) : B.CreateBox(name, { size: SIZE_M });
  const mesh = add(shape, maps[0]);
  if (bug === "shader") new Dropped(mesh.material);
  scene.onBeforeCameraRenderObservable.add((camera) => {
    const { visible, place, colour, scale, opacity, words } = eyes[camera.isRightCamera ? 1 : 0];
    mesh.isVisible = visible;
    mesh.position.set(...place);
    mesh.scaling.setAll(scale);
    mesh.computeWorldMatrix(true);
    Object.assign(mesh.material, { alpha: opacity, diffuseTexture: maps[words] }).diffuseColor.set(...colour);
  });
}

// The rest of the default experience would fetch models.
await scene.createDefaultXRExperienceAsync({
  disablePointerSelection: true,
  disableTeleportation: true,
  disableNearInteraction: true,
  disableHandTracking: true,
  inputOptions: { doNotLoadControllerMeshes: true, disableOnlineControllerRepository: true },
});
engine.runRenderLoop(() => scene.render());
