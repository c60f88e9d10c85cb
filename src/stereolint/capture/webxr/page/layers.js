// What the app draws into: an XRWebGLLayer, or the layers of the WebXR Layers API, which IWER lacks. They are only
// stored and read here; compositor.py lays them over each other.

const SHAPES = {
  projection: { fixedFoveation: 0, ignoreDepthValues: true },
  quad: { width: 1, height: 1 },
  cylinder: { radius: 2, centralAngle: Math.PI / 4, aspectRatio: 2 },
  equirect: {
    radius: 0,
    centralHorizontalAngle: 2 * Math.PI,
    upperVerticalAngle: Math.PI / 2,
    lowerVerticalAngle: -Math.PI / 2,
  },
  cube: { orientation: { x: 0, y: 0, z: 0, w: 1 } },
};
const sideBySide = (eye) => viewportIn("stereo-left-right", eye, eyeWidth, eyeHeight);

// The framebuffers and textures that hold what the eyes see, as "halves" or as "slices".
const shownTargets = new WeakMap();

// XRWebGLLayer

const eyeBuffers = new WeakMap();

function eyeBuffer(layer) {
  if (layer[P_WEBGL_LAYER]?.session !== session) return null;
  if (!eyeBuffers.has(layer)) {
    eyeBuffers.set(layer, new EyeBuffer(layer.context, 2 * eyeWidth, eyeHeight, layer.antialias));
    shownTargets.set(eyeBuffers.get(layer).drawn, "halves");
  }
  return eyeBuffers.get(layer);
}

for (const [name, field] of [
  ["framebuffer", "drawn"],
  ["framebufferWidth", "width"],
  ["framebufferHeight", "height"],
]) {
  wrap(IWER.XRWebGLLayer.prototype, name, function (original) {
    return eyeBuffer(this)?.[field] ?? original();
  });
}
wrap(internals, "getViewport", (original, layer, view) =>
  view.eye === "none" ? original(layer, view) : sideBySide(EYES.indexOf(view.eye)),
);
internals.onBaseLayerSet = () => {};

// The Layers API

class XRWebGLSubImage {}
class XRCompositionLayer extends IWER.XRLayer {
  blendTextureSourceAlpha = true;
  forceMonoPresentation = false;
  opacity = 1;
  needsRedraw = true;

  destroy() {
    requestedLayers = requestedLayers.filter((layer) => layer !== this);
  }
}
class XRMediaBinding {}
Object.assign(window, { XRWebGLSubImage, XRCompositionLayer, XRMediaBinding });

const contexts = new WeakMap();
const contents = new WeakMap();
let requestedLayers = [];

window.XRWebGLBinding = class XRWebGLBinding extends IWER.XRWebGLBinding {
  nativeProjectionScaleFactor = 1;
  usesDepthValues = false;

  constructor(owner, gl) {
    super(owner, gl);
    contexts.set(this, gl);
  }

  getSubImage(layer, frame, eye = "none") {
    const { source } = contents.get(layer);
    [source.changed, layer.needsRedraw] = [true, false];
    return source.subImage(eye === "right" ? 1 : 0);
  }

  getViewSubImage(layer, view) {
    return this.getSubImage(layer, null, view.eye);
  }
};

for (const [kind, defaults] of Object.entries(SHAPES)) {
  const name = `${kind[0].toUpperCase()}${kind.slice(1)}Layer`;
  const Layer = (window[`XR${name}`] = class extends XRCompositionLayer {});
  const make = (init, source, more) => {
    const shape = Object.entries(defaults).map(([key, value]) => [key, init[key] ?? value]);
    const { space, transform = new XRRigidTransform() } = init;
    const layer = Object.assign(new Layer(), Object.fromEntries(shape), { space, transform, layout: source.layout });
    contents.set(layer, { kind, source });
    return Object.assign(layer, more);
  };

  XRWebGLBinding.prototype[`create${name}`] = function (init = {}) {
    const gl = contexts.get(this);
    const stereo = init.textureType === "texture-array" || kind === "cube" ? "stereo" : "stereo-left-right";
    if (kind === "projection") {
      const [width, height, depthFormat] = [eyeWidth, eyeHeight, init.depthFormat ?? GL.DEPTH_COMPONENT];
      const source = new LayerTextures(gl, kind, { ...init, layout: stereo, width, height, depthFormat });
      shownTargets.set(source.colours[0], source.slices > 1 ? "slices" : "halves");
      const [textureWidth, textureHeight] = source.size;
      return make(init, source, { context: gl, textureWidth, textureHeight, textureArrayLength: source.slices });
    }
    const layout = init.layout === "default" ? stereo : (init.layout ?? "mono");
    const size = { width: init.viewPixelWidth, height: init.viewPixelHeight };
    return make(init, new LayerTextures(gl, kind, { ...init, layout, ...size }), { mipLevels: init.mipLevels ?? 1 });
  };

  if (kind === "projection" || kind === "cube") continue;
  XRMediaBinding.prototype[`create${name}`] = (video, init = {}) => {
    const source = new LayerVideo(video, { ...init, layout: init.layout ?? "mono" });
    const aspectRatio = source.width / source.height;
    return make({ aspectRatio, height: (init.width ?? 1) / aspectRatio, ...init }, source);
  };
}

// IWER draws only if there is a base layer, which it clears and measures. It gets a stand-in for each frame of VR.
const NO_CONTEXT = new Proxy({ canvas: { width: 2, height: 1 } }, { get: (own, name) => own[name] ?? (() => []) });
const STAND_IN = { context: NO_CONTEXT };
let needsStandIn = false;

wrap(IWER.XRRenderState.prototype, "baseLayer", (original) => (needsStandIn ? STAND_IN : original()));
wrap(internals, "onFrameStart", (original, frame) => {
  needsStandIn = false;
  original(frame);
});
wrap(IWER.XRSession.prototype, "updateRenderState", function (original, state = {}) {
  original(state);
  if (this !== session) return;
  if (state.layers) requestedLayers = [...state.layers];
  else if (state.baseLayer) requestedLayers = [state.baseLayer];
});
Object.defineProperty(IWER.XRRenderState.prototype, "layers", {
  get() {
    return requestedLayers.filter((layer) => layer !== this.baseLayer);
  },
});

// Frames

// The layers of the frame last begun, the farthest first. A change that the app asks for shows in the next.
let shownLayers = [];

function beginFrame() {
  shownLayers = requestedLayers;
  for (const layer of shownLayers) {
    const { kind, source } = contents.get(layer) ?? { kind: "projection", source: eyeBuffer(layer) };
    if (kind === "projection") source.clear();
  }
  needsStandIn = true;
}

function roomFrom(space) {
  const { offsetMatrix, parentSpace } = space[P_SPACE];
  const own = DOMMatrix.fromFloat32Array(Float32Array.from(offsetMatrix));
  return parentSpace ? roomFrom(parentSpace).multiply(own) : own;
}

// The layers whose pictures compositor.py already has.
let sentLayers = [];

// A description of each layer for compositor.py, and the pictures that it does not have yet.
// Projection layers are sent anew with each frame, so of these the `only` eye is enough.
function readLayers(only) {
  const wanted = (both) => (both.length > 1 && Number.isInteger(only) ? [both[only]] : both);
  const pictures = [];
  const layers = shownLayers.map((layer, index) => {
    const { kind, width, height, fresh } = readLayer(layer, wanted);
    // Nothing lies behind the farthest layer. Without its alpha, there is a quarter less to send.
    const isBackdrop = index === 0 && kind === "projection";
    pictures.push(...(isBackdrop ? fresh.map((rgba) => uprightRgb(rgba, width, height)) : fresh));
    const faces = kind === "cube" ? CUBE_FACES.length : 1;
    const picture = { kind, sent: fresh.length / faces, width, height: height * faces, isBackdrop };
    const blending = { opacity: layer.opacity ?? 1, blended: layer.blendTextureSourceAlpha ?? true };
    return { ...(kind !== "projection" && placeOf(layer, kind)), id: idOf(layer), ...blending, ...picture };
  });
  sentLayers = shownLayers;
  return { layers, pictures };
}

function readLayer(layer, wanted) {
  if (!contents.has(layer)) {
    const fresh = eyeBuffer(layer).read(wanted([0, 1].map(sideBySide)));
    return { kind: "projection", width: eyeWidth, height: eyeHeight, fresh };
  }
  const { kind, source } = contents.get(layer);
  source.changed ||= kind === "projection" || !sentLayers.includes(layer);
  const fresh = kind === "projection" ? wanted(source.read()) : source.read();
  return { kind, width: source.width, height: source.height, fresh };
}

// From RGBA with the bottom row first, as WebGL gives it.
function uprightRgb(rgba, width, height) {
  const rgb = new Uint8Array(width * height * 3);
  for (let row = 0, to = 0; row < height; row++) {
    for (let column = 0, from = (height - 1 - row) * width * 4; column < width; column++, from += 4, to += 3) {
      rgb[to] = rgba[from];
      rgb[to + 1] = rgba[from + 1];
      rgb[to + 2] = rgba[from + 2];
    }
  }
  return rgb;
}

function placeOf(layer, kind) {
  const { matrix } = kind === "cube" ? new XRRigidTransform({}, layer.orientation) : layer.transform;
  const roomFromLayer = roomFrom(layer.space).multiply(DOMMatrix.fromFloat32Array(matrix));
  const fromHead = [...roomFromLayer.inverse().multiply(roomFrom(internals.viewerSpace)).toFloat64Array()];
  const shape = Object.fromEntries(Object.keys(SHAPES[kind]).map((key) => [key, layer[key]]));
  return { ...shape, width_m: layer.width, height_m: layer.height, fromHead };
}
