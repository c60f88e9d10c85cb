import * as THREE from "three";
import { VRButton } from "three/addons/webxr/VRButton.js";
import { meshOf, wall } from "./meshes.js";
import { things } from "./plan.js";

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.xr.enabled = true;
document.body.append(renderer.domElement, VRButton.createButton(renderer));

const [scene, camera] = [new THREE.Scene(), new THREE.PerspectiveCamera()];
scene.add(new THREE.HemisphereLight(0xffffff, 0x888888, 3), wall(THREE));
for (const thing of things) {
  // The name is on a group, as that of a loaded model is.
  scene.add(Object.assign(new THREE.Group(), { name: thing.name }).add(meshOf(THREE, thing)));
}
renderer.setAnimationLoop(() => renderer.render(scene, camera));
