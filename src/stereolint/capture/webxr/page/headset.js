// IWER, made to project like a real headset and to draw only when asked. This reaches into IWER's private state,
// which is why its version is pinned.

const { P_DEVICE, P_SESSION, P_SPACE, P_SYSTEM, P_VIEW, P_WEBGL_LAYER } = IWER;

const clock = new Clock(config.seed, config.epochMs);
const model = config.headset === "quest2" ? IWER.metaQuest2 : IWER.metaQuest3;
const device = new IWER.XRDevice(
  {
    ...model,
    supportedSessionModes: ["inline", "immersive-vr"],
    supportedFeatures: [...model.supportedFeatures, "layers"],
  },
  { stereoEnabled: true },
);
device.installRuntime({ forceInstall: true });
const internals = device[P_DEVICE];
const inlineSessions = [];
let cameras = config.cameras;
let session = null;

// Optics

wrap(IWER.XRView.prototype, "projectionMatrix", function (original) {
  if (this.eye === "none") return original();
  const { depthNear: near, depthFar: far } = this[P_VIEW].session.renderState;
  const { left, right, bottom, top } = cameras[EYES.indexOf(this.eye)];
  const [width, height] = [right - left, top - bottom];
  const [zScale, zShift] =
    far === Infinity ? [-1, -2 * near] : [far + near, 2 * far * near].map((v) => v / (near - far));
  return new Float32Array([
    ...[2 / width, 0, 0, 0],
    ...[0, 2 / height, 0, 0],
    ...[(right + left) / width, (top + bottom) / height, zScale, -1],
    ...[0, 0, zShift, 0],
  ]);
});

wrap(internals, "updateViews", (original) => {
  original();
  cameras.forEach(({ offset_m, yaw_deg }, index) => {
    const angle = (yaw_deg * Math.PI) / 180;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const [right, up, back] = [
      [cos, 0, -sin, 0],
      [0, 1, 0, 0],
      [sin, 0, cos, 0],
    ];
    internals.viewSpaces[EYES[index]][P_SPACE].offsetMatrix.set([...right, ...up, ...back, offset_m]);
  });
});

// Sessions

const stopLoop = (each) => cancelAnimationFrame(each[P_SESSION].deviceFrameHandle);

wrap(IWER.XRSystem.prototype, "requestSession", async function (original, mode, options = {}) {
  const { requiredFeatures = [], optionalFeatures = [] } = options;
  if (!device.supportedSessionModes.includes(mode)) unsupported.add(`an ${mode} session`);
  for (const feature of [...requiredFeatures, ...optionalFeatures])
    if (!device.supportedFeatures.includes(feature)) unsupported.add(`the feature "${feature}"`);
  const granted = await original(mode, options);
  if (mode === "inline") {
    // A browser grants VR beside an inline preview, and IWER would not.
    this[P_SYSTEM].activeSession = undefined;
    inlineSessions.push(granted);
    return granted;
  }
  session = granted;
  [session, ...inlineSessions].forEach(stopLoop);
  if (config.hands || requiredFeatures.includes("hand-tracking")) {
    if (session.enabledFeatures.includes("hand-tracking")) device.primaryInputMode = "hand";
    else console.error('--hands had no effect, since the app does not ask for the feature "hand-tracking"');
  }
  return session;
});

// An offer becomes an ordinary request once it is accepted.
let acceptOffer = null;
wrap(IWER.XRSystem.prototype, "offerSession", function (original, mode, options) {
  if (mode !== "immersive-vr") return original(mode, options);
  return new Promise((resolve) => (acceptOffer = () => resolve(this.requestSession(mode, options))));
});

// Two slips in IWER 2.5.0 would break teleporting: it takes the transform for a matrix, and a missing axis for NaN.
wrap(IWER.XRReferenceSpace.prototype, "getOffsetReferenceSpace", (original, offset) => original(offset.matrix));
window.XRRigidTransform = new Proxy(IWER.XRRigidTransform, {
  construct: (Transform, points) => new Transform(...points.map((point) => DOMPointReadOnly.fromPoint(point))),
});
