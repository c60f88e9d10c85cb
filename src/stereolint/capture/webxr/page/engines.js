// Which of the app's objects a draw belongs to, and what the app calls it. No engine needs to be a global.

// What the engine is about to draw: { object, describe, corners }, or null.
// - `describe()` gives { name, kind }, or nothing for what stands outside the scene, as a full-screen quad does.
// - `corners()` gives its bounding box in the left eye's axes, or nothing if the draw is not for that eye.
let subject = null;

// An engine of another version may lack what is asked of it. That costs a name, and must not cost the app its draw.
function askSubject(question) {
  try {
    return subject?.[question]?.();
  } catch {
    return null;
  }
}

// Make `subjectOf(this, ...arguments)` the subject for the length of each call of a method.
function announce(owner, method, subjectOf) {
  const original = owner[method];
  owner[method] = function (...args) {
    const outer = subject;
    subject = tracing ? subjectOf(this, ...args) : null;
    try {
      return original.apply(this, args);
    } finally {
      subject = outer;
    }
  };
}

// The prototype from which an object gets a method, or the farthest one if several have it.
function definerOf(object, method) {
  const parent = Object.getPrototypeOf(object);
  return parent?.[method] ? definerOf(parent, method) : object;
}

function* lineage(node) {
  for (; node; node = node.parent) yield node;
}

// Loaders cut a model's mesh into one part a material, and number the parts after it.
function nameIn(node, isOwnName) {
  const named = [...lineage(node)].map((each) => each.name).filter((name) => name && isOwnName(name));
  return named[0]?.replace(/_(primitive)?\d+$/, "") === named[1] ? named[1] : named[0];
}

function described(name, materialName, fallback) {
  return name ? { name, kind: "object" } : { name: materialName || fallback, kind: "material" };
}

function cornersOf([x0, y0, z0], [x1, y1, z1], matrix) {
  const toEye = DOMMatrix.fromFloat64Array(Float64Array.from(matrix));
  const corners = [x0, x1].flatMap((x) =>
    [y0, y1].flatMap((y) => [z0, z1].map((z) => toEye.transformPoint({ x, y, z }))),
  );
  return corners.map(({ x, y, z }) => [x, y, z]);
}

// A mirror's or a light's camera has another projection.
function isLeftEye(projection) {
  const { left, right } = cameras[0];
  const lean = (right + left) / (right - left);
  return Math.abs(projection[0] - 2 / (right - left)) + Math.abs(Math.abs(projection[8]) - Math.abs(lean)) < 1e-3;
}

// three.js and A-Frame. three.js shows each renderer to its browser extension, for which this stands in.

const PLAIN_ATTRIBUTES = /^(position|rotation|scale|visible|geometry|material|class|mixin|color|width|height|depth)$/;

// An entity's id, or else a selector that finds it.
function entityName(entity) {
  if (entity.id) return entity.id;
  const parts = entity.getAttributeNames().filter((name) => entity.components?.[name] && !PLAIN_ATTRIBUTES.test(name));
  const own = entity.localName + (entity.classList[0] ? `.${entity.classList[0]}` : parts[0] ? `[${parts[0]}]` : "");
  const parent = entity.parentElement;
  const alike = [...(parent?.children ?? [])].filter((each) => each.localName === entity.localName);
  const nth = alike.length > 1 && own === entity.localName ? `:nth-of-type(${alike.indexOf(entity) + 1})` : "";
  return parent?.isEntity && !parent.isScene ? `${entityName(parent)} > ${own}${nth}` : own + nth;
}

function describeThree(object, geometry, material) {
  const nodes = [...lineage(object)];
  if (!nodes.at(-1).isScene) return null;
  const entity = nodes.find((node) => node.el?.isEntity && !node.el.isScene)?.el;
  const name = entity ? entityName(entity) : nameIn(object, (each) => each !== nodes.at(-1).name);
  // In a shadow's pass, `material` is the renderer's own.
  const own = Array.isArray(object.material) ? object.material[0] : (object.material ?? material);
  return described(name, own.name, `${own.type} on ${geometry.type}`);
}

const bounds = new WeakMap();

// Kept apart from the geometry, since three.js would use a box that it found there.
function boundsOf(geometry) {
  const { position } = geometry.attributes;
  if (!geometry.boundingBox && !bounds.has(geometry) && position?.array && position.itemSize === 3) {
    geometry.computeBoundingBox();
    bounds.set(geometry, geometry.boundingBox);
    geometry.boundingBox = null;
  }
  return geometry.boundingBox ?? bounds.get(geometry);
}

window.__THREE_DEVTOOLS__ = new EventTarget();
window.__THREE_DEVTOOLS__.addEventListener("observe", ({ detail: renderer }) => {
  if (!renderer.renderBufferDirect) return;
  announce(renderer, "renderBufferDirect", (_, camera, scene, geometry, material, object) => ({
    object,
    describe: () => describeThree(object, geometry, material),
    corners() {
      if (object.isInstancedMesh || !isLeftEye(camera.projectionMatrix.elements)) return null;
      const box = boundsOf(geometry);
      return box && cornersOf(box.min.toArray(), box.max.toArray(), object.modelViewMatrix.elements);
    },
  }));
});

// Babylon.js. Its constructors assign to these fields, and the first assignment shows us the class.

function onFirstAssignment(field, use) {
  Object.defineProperty(Object.prototype, field, {
    configurable: true,
    set(value) {
      delete Object.prototype[field];
      this[field] = value;
      use(this);
    },
  });
}

function babylonSubject(mesh) {
  return {
    object: mesh,
    describe: () =>
      described(
        nameIn(mesh, (name) => name !== "__root__"),
        mesh.material?.name,
        mesh.getClassName(),
      ),
    corners() {
      const scene = mesh.getScene();
      if (mesh.hasInstances || mesh.hasThinInstances || !isLeftEye(scene.getProjectionMatrix().m)) return null;
      const { minimum, maximum } = mesh.getBoundingInfo().boundingBox;
      const matrix = mesh.getWorldMatrix().multiply(scene.getViewMatrix()).m;
      const backward = scene.useRightHandedSystem ? 1 : -1;
      return cornersOf(minimum.asArray(), maximum.asArray(), matrix).map(([x, y, z]) => [x, y, backward * z]);
    },
  };
}

onFirstAssignment("_internalMeshDataInfo", (mesh) =>
  announce(definerOf(mesh, "_processRendering"), "_processRendering", babylonSubject),
);
onFirstAssignment("_newPartsExcess", (system) =>
  announce(definerOf(system, "_render"), "_render", (object) => ({
    object,
    describe: () => described(object.name, "", "ParticleSystem"),
  })),
);

// PlayCanvas. It offers no way in, but each frame it pushes the visible mesh instances onto lists.

let hasPlayCanvas = false;

// Run `work`, and hook into PlayCanvas if it shows itself meanwhile.
function lookingForPlayCanvas(work) {
  if (hasPlayCanvas) return work();
  const { push } = Array.prototype;
  Array.prototype.push = function (...items) {
    if (!hasPlayCanvas && items[0]?.visibleThisFrame !== undefined && items[0].setParameters) hookPlayCanvas(items[0]);
    return push.apply(this, items);
  };
  try {
    return work();
  } finally {
    Array.prototype.push = push;
  }
}

// A mesh instance sets its parameters, and is then drawn once for each view.
function hookPlayCanvas(instance) {
  hasPlayCanvas = true;
  wrap(definerOf(instance, "setParameters"), "setParameters", function (original, ...args) {
    const isOwnName = (name) => !["Untitled", "Root"].includes(name);
    const describe = () => described(nameIn(this.node, isOwnName), "", this.material.name);
    subject = tracing ? { object: this, describe, untilShaderChanges: true } : null;
    return original(...args);
  });
}
