// The page's time and chance, taken over so that the same steps draw the same frames however slow the machine is.

const IDLE_TICK_MS = 100;
const START_GRID_MS = 10000;
const whenScreenIsFree = window.requestAnimationFrame.bind(window);

function seedRandom(seed) {
  let state = seed | 0;
  Math.random = () => {
    // SplitMix32
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

class Clock {
  #frameMs = 0;
  #nowMs = 0;
  frames = 0;
  #callbacks = new Map();
  #lastHandle = 0;
  #running = false;
  #held = false;

  constructor(seed, epochMs) {
    this.seed = seed;
    seedRandom(seed);
    // Each reading moves time on a little, or a loop that waits for the clock would never end.
    performance.now = () => (this.#nowMs += 0.001);
    Date.now = () => epochMs + Math.floor(performance.now());
    window.Date = Date.prototype.constructor = new Proxy(Date, {
      construct: (Real, parts, Made) => Reflect.construct(Real, parts.length ? parts : [Real.now()], Made),
    });
    window.requestAnimationFrame = (callback) => {
      this.#running = true;
      this.#callbacks.set(++this.#lastHandle, callback);
      return this.#lastHandle;
    };
    window.cancelAnimationFrame = (handle) => void this.#callbacks.delete(handle);
    window.addEventListener("load", () => setTimeout(() => (this.#running = true), 1000));
  }

  // One frame before VR starts. Time starts with the app's first, so it does not depend on how long loading took.
  async idle() {
    if (!this.#running) return;
    this.tick(IDLE_TICK_MS);
    // Frames that came faster than they are drawn would swamp a software renderer. A hidden frame is never drawn.
    await new Promise((resolve) => {
      whenScreenIsFree(resolve);
      if (window !== top) setTimeout(resolve, IDLE_TICK_MS);
    });
  }

  // Once in VR, time starts from a round figure that hides how long entering VR took.
  hold() {
    if (this.#held) return;
    this.#held = true;
    this.frames = 0;
    this.#frameMs = Math.ceil(this.#nowMs / START_GRID_MS) * START_GRID_MS;
  }

  tick(elapsedMs) {
    this.#nowMs = this.#frameMs = Math.max(this.#frameMs + elapsedMs, this.#nowMs);
    this.frames++;
    this.repeat();
  }

  // Run a frame with the time and chance of the last one, leaving no trace in those of the next.
  repeat() {
    if (this.#held) seedRandom(Math.imul(this.frames, 0x2c1b3c6d) ^ ~this.seed);
    const timeMs = this.#nowMs;
    for (const [handle, callback] of [...this.#callbacks]) {
      try {
        if (this.#callbacks.delete(handle)) callback(timeMs);
      } catch (error) {
        reportError(error);
      }
    }
  }
}
