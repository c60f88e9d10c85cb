import "../node_modules/aframe/dist/aframe-master.min.js";
import { meshOf, wall } from "./meshes.js";
import { things } from "./plan.js";

AFRAME.registerComponent("shelved", {
  init() {
    const thing = things.find(({ name }) => name === this.el.id);
    this.el.setObject3D("mesh", thing ? meshOf(THREE, thing) : wall(THREE));
  },
});

document.body.innerHTML = `
  <a-scene loading-screen="enabled: false">
    <a-entity light="type: hemisphere; groundColor: #888; intensity: 3"></a-entity>
    <a-entity shelved></a-entity>
    ${things.map(({ name }) => `<a-entity id="${name}" shelved></a-entity>`).join("")}
  </a-scene>`;
