// The shelf's things as meshes of three.js, which A-Frame also uses.

import { paint, write } from "../paint.js";
import { SIZE_M, WORDS } from "./plan.js";

export function wall(THREE) {
  const map = new THREE.CanvasTexture(paint("bricks", 210));
  return new THREE.Mesh(new THREE.PlaneGeometry(9, 6).translate(0, 1.6, -3), new THREE.MeshBasicMaterial({ map }));
}

export function meshOf(THREE, { bug, isBall, eyes }) {
  const maps = WORDS.map((words) => new THREE.CanvasTexture(write(words)));
  const material = new THREE.MeshLambertMaterial({ map: maps[0], transparent: bug === "faded" });
  const shape = isBall ? new THREE.SphereGeometry(SIZE_M / 2, 12, 8) : new THREE.BoxGeometry(SIZE_M, SIZE_M, SIZE_M);
  const mesh = new THREE.Mesh(shape, material);
  mesh.position.set(...eyes[0].place);
  // three.js shows layer 1 to the left eye, and layer 2 to the right.
  if (!eyes[1].visible) mesh.layers.set(1);
  if (!eyes[0].visible) mesh.layers.set(2);
  if (bug === "shader") {
    material.onBeforeCompile = (shader) => {
      const dropped = "#include <project_vertex>\nif (projectionMatrix[2][0] > 0.0) gl_Position = vec4(2, 2, 2, 1);";
      shader.vertexShader = shader.vertexShader.replace("#include <project_vertex>", dropped);
    };
  }
  mesh.onBeforeRender = (renderer, scene, camera) => {
    const { place, colour, scale, opacity, words } = eyes[camera.viewport?.x ? 1 : 0];
    mesh.position.set(...place);
    mesh.scale.setScalar(scale);
    mesh.updateMatrixWorld();
    Object.assign(material, { opacity, map: maps[words] }).color.setRGB(...colour);
  };
  return mesh;
}
