// The functions that app.py calls. Each replies with JSON that gives the app's state.

const FRAME_MS = 1000 / 72;
const STEP_MS = 250;
const BUTTONS = {
  left: { trigger: "trigger", squeeze: "squeeze", stick: "thumbstick", lower: "x-button", upper: "y-button" },
  right: { trigger: "trigger", squeeze: "squeeze", stick: "thumbstick", lower: "a-button", upper: "b-button" },
};

let lastHead = null;
// Another site may not reach loopback, and a page's own policy may forbid it too.
let mayPost = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

function state() {
  if (!session) return acceptOffer ? "offered" : "outside";
  if (session[P_SESSION].ended) return "ended";
  if (requestedLayers.some((layer) => layer.context?.isContextLost())) return "lost";
  return requestedLayers.length && session[P_SESSION].frameCallbacks.length ? "ready" : "idle";
}

function place(thing, { position_m, yaw_deg, pitch_deg, roll_deg }, [yawShort, pitchShort] = [0, 0]) {
  const angles = { yaw: yaw_deg - yawShort, pitch: pitch_deg - pitchShort, roll: roll_deg };
  const { x, y, z, w } = IWER.eulerToQuat(angles);
  thing.position.set(...position_m);
  thing.quaternion.set(x, y, z, w);
}

function moveHand(side, { pose, stick, buttons }) {
  const [controller, hand] = [device.controllers[side], device.hands[side]];
  place(controller, pose);
  controller.updateAxes("thumbstick", ...stick);
  for (const [name, id] of Object.entries(BUTTONS[side])) controller.updateButtonValue(id, +buttons.includes(name));
  place(hand, pose);
  hand.updatePinchValue(+buttons.includes("trigger"));
  hand.poseId = buttons.includes("squeeze") ? "point" : "default";
}

// With no time elapsed, it is the last frame again.
function drawFrame(elapsedMs) {
  if (elapsedMs) clock.tick(elapsedMs);
  else clock.repeat();
  if (session[P_SESSION].ended) return;
  beginFrame();
  session[P_SESSION].onDeviceFrame();
  stopLoop(session);
}

// Hand over what the eyes saw in the frame that was just drawn. `only` is the index of an eye, if one is enough.
async function outcome(read, only) {
  if (["ended", "lost"].includes(state())) return {};
  if (!read) return { state: "ready" };
  const { layers, pictures } = readLayers(only);
  const body = new Blob(pictures);
  if (mayPost) {
    mayPost = await nativeFetch(config.courier, { method: "POST", body }).then(
      (response) => response.ok,
      () => false,
    );
  }
  return { state: "ready", layers, pixels: mayPost ? undefined : await toBase64(body) };
}

function toBase64(blob) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.readAsDataURL(blob);
  });
}

const calls = {
  // One frame of a page that is not yet drawing in VR.
  async idle() {
    await arrivals.settled();
    if (state() !== "ready") await clock.idle();
  },

  acceptOffer() {
    acceptOffer();
    acceptOffer = null;
  },

  // Take one step of the agent. The head is turning as the second frame is drawn, or a late eye would not show.
  async look(step, read) {
    await arrivals.settled();
    if (state() !== "ready") return {};
    clock.hold();
    [cameras, lastHead] = [config.cameras, step.head];
    for (const side of EYES) moveHand(side, step[side]);
    place(device, step.head, config.turnDeg);
    drawFrame(STEP_MS);
    await nextTask(); // An app may ask for its next frame only after a promise.
    if (state() !== "ready") return {};
    place(device, step.head);
    const survey = new Survey();
    traced(read ? survey : null, () => drawFrame(FRAME_MS));
    return { ...(await outcome(read)), near: survey.near };
  },

  // Draw the last step again through other cameras, with time held. `trace` holds the options of a Trace.
  async redraw({ cameras: others, head, read, only, trace }) {
    if (state() !== "ready") return {};
    cameras = others;
    place(device, head ?? lastHead);
    const tracer = trace && new Trace(trace);
    traced(tracer, () => (trace?.listed ? lookingForPlayCanvas(() => drawFrame(0)) : drawFrame(0)));
    return { ...(await outcome(read, only)), draws: tracer?.draws };
  },
};

window.__stereolint = {};
for (const [name, call] of Object.entries(calls)) {
  window.__stereolint[name] = async (...parts) => {
    const reply = await call(...parts);
    return JSON.stringify({ state: state(), unsupported: [...unsupported], ...reply });
  };
}
