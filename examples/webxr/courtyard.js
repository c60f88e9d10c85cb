import * as THREE from "three";
import { VRButton } from "three/addons/webxr/VRButton.js";
import { paint, write } from "./paint.js";
import { bugs, hasCrate } from "./switches.js";

const renderer = new THREE.WebGLRenderer();
renderer.xr.enabled = true;
renderer.autoClear = false;
renderer.shadowMap.enabled = true;
renderer.shadowMap.autoUpdate = false;
document.body.append(renderer.domElement, VRButton.createButton(renderer));

// The scene

// The colour is set each time, since three.js converts it for the target that is bound.
function clearToSky(colour = true) {
  renderer.setClearColor(0x8fb8e8);
  renderer.clear(colour);
}

const scene = new THREE.Scene();
const camera = new THREE.PerspectiveCamera(70, 1, 0.1, 100);
const sun = new THREE.DirectionalLight(0xfff2dd, 2.2);
sun.position.set(6, 10, 4);
sun.castShadow = renderer.shadowMap.needsUpdate = true;
Object.assign(sun.shadow.camera, { left: -12, right: 12, top: 12, bottom: -12 });
sun.shadow.mapSize.set(1024, 1024);
sun.shadow.normalBias = 0.05;
scene.add(sun, new THREE.HemisphereLight(0xcfe0ff, 0x806a50, 1.6));

function textured(kind, hue, repeat = 1) {
  const map = new THREE.CanvasTexture(paint(kind, hue));
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  map.colorSpace = THREE.SRGBColorSpace;
  map.repeat.set(repeat, repeat);
  return new THREE.MeshLambertMaterial({ map });
}

function add(name, geometry, material, x, y, z) {
  const mesh = Object.assign(new THREE.Mesh(geometry, material), { name });
  mesh.position.set(x, y, z);
  mesh.castShadow = mesh.receiveShadow = true;
  scene.add(mesh);
  return mesh;
}

add("Ground", new THREE.PlaneGeometry(30, 30).rotateX(-Math.PI / 2), textured("mottle", 70, 8), 0, 0, 0);
const [wall, wood] = [textured("bricks", 10), textured("bricks", 35)];
const props = [];
for (let index = 0; index < 14; index++) {
  const around = (distance, turn) => [
    distance * Math.sin(index * 0.449 + turn),
    -distance * Math.cos(index * 0.449 + turn),
  ];
  const [height, [x, z], [nearX, nearZ]] = [2 + ((index * 3) % 5), around(9, 0), around(3.6 + (index % 3), 0.2)];
  props.push(add(`Wall ${index + 1}`, new THREE.BoxGeometry(2.6, height, 1.2), wall, x, height / 2, z));
  props.at(-1).lookAt(0, height / 2, 0);
  if (Math.hypot(nearX - 3, nearZ - 2) < 2.6) continue; // The pond is here.
  const glossy = new THREE.MeshPhongMaterial({ color: new THREE.Color().setHSL(index / 14, 0.6, 0.4), shininess: 60 });
  const [name, geometry, material, y] = [
    ["Box", new THREE.BoxGeometry(0.9, 0.9, 0.9), wood, 0.45],
    ["Ball", new THREE.SphereGeometry(0.45, 20, 12), glossy, 0.45],
    ["Pillar", new THREE.CylinderGeometry(0.2, 0.25, 2.6, 12), wall, 1.3],
    ["Cone", new THREE.ConeGeometry(0.5, 1.6, 12), glossy, 0.8],
  ][index % 4];
  props.push(add(`${name} ${index + 1}`, geometry, material, nearX, y, nearZ));
}
const knot = add(
  "Knot",
  new THREE.TorusKnotGeometry(0.3, 0.09, 48, 8),
  new THREE.MeshPhongMaterial({ color: 0xe0a020 }),
  -1,
  1.4,
  -3,
);
knot.castShadow = false;

const words = ["EXIT", "OPEN"].map((each) =>
  Object.assign(new THREE.CanvasTexture(write(each)), { colorSpace: THREE.SRGBColorSpace }),
);
const sign = add("Sign", new THREE.PlaneGeometry(1, 0.5), new THREE.MeshBasicMaterial({ map: words[0] }), 0.6, 2, -3.2);
const BARREL_X_M = 1.5;
const barrelPaint = new THREE.MeshLambertMaterial({ color: 0x3060a0 });
const barrel = add("Barrel", new THREE.CylinderGeometry(0.3, 0.3, 0.9, 12), barrelPaint, BARREL_X_M, 0.45, -2.8);
const bannerCloth = new THREE.MeshBasicMaterial();
const banner = add("Banner", new THREE.PlaneGeometry(0.7, 1), bannerCloth, -0.9, 2.5, -3.4);
const ray = new THREE.Line(
  new THREE.BufferGeometry().setFromPoints([new THREE.Vector3(-0.4, 0.7, -1.2), new THREE.Vector3(0.3, 1.6, -6)]),
  new THREE.LineBasicMaterial({ transparent: true, opacity: 0.3 }),
);
scene.add(Object.assign(ray, { name: "Ray" }));
sign.castShadow = barrel.castShadow = banner.castShadow = false;
add("Crate", new THREE.BoxGeometry(0.6, 0.6, 0.6), wood, -1.9, 0.3, -2.9).visible = hasCrate;

// Each of these bugs is a change that the app makes between drawing one eye and the other.
function changeFor(index) {
  const has = (bug) => index === 1 && bugs.has(bug);
  sign.material.map = words[has("words") ? 1 : 0];
  barrel.position.x = BARREL_X_M + (has("moved") ? 0.15 : 0);
  bannerCloth.color.setRGB(0.8, has("tint") ? 0.63 : 0.7, has("tint") ? 0.54 : 0.6, THREE.SRGBColorSpace);
  ray.visible = !has("ray");
}

// The trigger leaves a block where the controller points.
for (const index of [0, 1]) {
  const controller = renderer.xr.getController(index);
  controller.add(
    new THREE.Mesh(new THREE.BoxGeometry(0.04, 0.04, 0.12), new THREE.MeshLambertMaterial({ color: 0x30343c })),
  );
  controller.addEventListener("select", () => {
    const place = controller.localToWorld(new THREE.Vector3(0, 0, -2.5));
    add("Block", new THREE.BoxGeometry(0.25, 0.25, 0.25), wood, ...place);
  });
  scene.add(controller);
}

// A pond, which shows a picture of the scene upside down at the pond's own place on the screen.
const reflection = new THREE.WebGLRenderTarget(256, 256);
const pondShader = new THREE.ShaderMaterial({
  uniforms: {
    reflection: { value: reflection.texture },
    origin: { value: new THREE.Vector2() },
    size: { value: new THREE.Vector2() },
  },
  fragmentShader: `
    uniform sampler2D reflection;
    uniform vec2 origin, size;
    void main() {
      gl_FragColor = vec4(texture2D(reflection, (origin + gl_FragCoord.xy) / size).rgb * vec3(0.6, 0.75, 0.85), 1);
    }`,
});
const pond = add("Pond", new THREE.CircleGeometry(1.8, 24).rotateX(-Math.PI / 2), pondShader, 3, 0.02, 2);
pond.castShadow = false;

function reflect(eye) {
  pond.visible = false;
  scene.scale.y = -1;
  renderer.setRenderTarget(reflection);
  clearToSky();
  renderer.render(scene, eye);
  scene.scale.y = 1;
  scene.updateMatrixWorld();
  pond.visible = true;
}

// The last pass copies an eye to the headset, darkening what lies just behind something else: ambient occlusion.
const finish = new THREE.ShaderMaterial({
  name: "Finish",
  uniforms: { colour: { value: null }, depth: { value: null }, history: { value: null } },
  depthTest: false,
  vertexShader: "varying vec2 at; void main() { at = uv; gl_Position = vec4(position, 1); }",
  fragmentShader: `
    uniform sampler2D colour, depth, history;
    varying vec2 at;
    float nearness(vec2 offset) { return (1.0 - texture2D(depth, at + offset).r) / ${camera.near}; }
    void main() {
      float here = nearness(vec2(0)), crease = 0.0;
      for (float turn = 0.3; turn < 3.1; turn += 0.785) {
        vec2 offset = (0.006 + 0.003 * turn) * vec2(cos(turn), sin(turn));
        crease += clamp(12.0 * (nearness(offset) + nearness(-offset) - 2.0 * here), 0.0, 1.0) / 4.0;
      }
      gl_FragColor = vec4(texture2D(colour, at).rgb * (1.0 - 0.8 * crease * step(0.01, here)), 1);
      ${bugs.has("ghost") ? "gl_FragColor = mix(gl_FragColor, texture2D(history, at), 0.2);" : ""}
      #include <colorspace_fragment>
    }`,
});
const quad = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), finish);
quad.frustumCulled = false;

// Drawing

const eyes = [0, 1].map(() => Object.assign(new THREE.PerspectiveCamera(), { matrixAutoUpdate: false }));
const buffers = [0, 1].map(
  () =>
    new THREE.WebGLRenderTarget(1, 1, { depthTexture: new THREE.DepthTexture(1, 1), colorSpace: THREE.SRGBColorSpace }),
);

function aim(eye, index, views, head) {
  eye.matrix.copy(views[index].matrix);
  eye.projectionMatrix.copy(views[index].projectionMatrix);
  // The eye's offset from the head has the wrong sign (toji/chrome-webvr-issues#40).
  if (bugs.has("swapped")) eye.matrix.copyPosition(views[1 - index].matrix);
  // The head's position overwrites the eye's (ChrisDenham/osgopenvrviewer#3).
  if (bugs.has("flat")) eye.matrix.setPosition(head.x, head.y, head.z);
  // One eye's frustum is taken to be as high as it is low (ValveSoftware/openvr#1656).
  if (bugs.has("higher") && index === 1) eye.projectionMatrix.elements[9] = 0;
  eye.updateMatrixWorld(true);
}

function frustumOf(eye) {
  return new THREE.Frustum().setFromProjectionMatrix(eye.projectionMatrix.clone().multiply(eye.matrixWorldInverse));
}

function drawEye(index, viewport) {
  const eye = eyes[index];
  changeFor(index);
  // The water knows nothing of XR: one reflection is laid over the whole screen (mrdoob/three.js#17170).
  const wholeScreen = bugs.has("water");
  pondShader.uniforms.origin.value.set(wholeScreen ? viewport.x : 0, 0);
  pondShader.uniforms.size.value.set(viewport.width * (wholeScreen ? 2 : 1), viewport.height);
  const mirrored = wholeScreen ? eyes[0] : eye;
  if (frustumOf(eye).intersectsObject(pond)) reflect(mirrored);

  // Both eyes are culled with the left eye's frustum (mrdoob/three.js#13236).
  const frustum = frustumOf(bugs.has("culling") ? eyes[0] : eye);
  for (const prop of props) prop.visible = frustum.intersectsObject(prop);
  buffers[index].setSize(viewport.width, viewport.height);
  renderer.setRenderTarget(buffers[index]);
  // The right eye's colours are never cleared, so its sky keeps whatever passed over it (godotengine/godot#71190).
  clearToSky(!(bugs.has("smear") && index === 1 && frameCount > 0));
  renderer.render(scene, eye);
  for (const prop of props) prop.visible = true;
}

function present(index, viewport, headset) {
  finish.uniforms.colour.value = buffers[index].texture;
  // The left eye's depth is used for both eyes' ambient occlusion (godotengine/godot#69843).
  finish.uniforms.depth.value = buffers[bugs.has("occlusion") ? 0 : index].depthTexture;
  // Temporal anti-aliasing keeps one history for both eyes, so each is blended with the last picture of the other.
  finish.uniforms.history.value = buffers[1 - index].texture;
  headset.viewport.copy(viewport);
  renderer.setRenderTarget(headset);
  renderer.render(quad, camera);
}

let frameCount = 0;
renderer.setAnimationLoop((timeMs, frame) => {
  if (!frame) return;
  knot.rotation.y = timeMs / 2000;
  const headset = renderer.getRenderTarget();
  renderer.xr.updateCamera(camera);
  const views = renderer.xr.getCamera().cameras;
  const head = frame.getViewerPose(renderer.xr.getReferenceSpace()).transform.position;
  renderer.xr.enabled = false;
  if (frameCount === 0) {
    renderer.setRenderTarget(reflection);
    renderer.render(scene, camera); // The shadows are drawn once, with nothing culled.
  }
  eyes.forEach((eye, index) => aim(eye, index, views, head));
  views.forEach(({ viewport }, index) => {
    // The right eye is handed over before it is drawn, and so runs a frame late (el-dee/panda3d-openvr#1).
    const late = bugs.has("late") && index === 1;
    if (late) present(index, viewport, headset);
    drawEye(index, viewport);
    if (!late) present(index, viewport, headset);
  });
  renderer.setRenderTarget(headset);
  renderer.xr.enabled = true;
  frameCount++;
});
