// Watching a frame's WebGL draws, and leaving some of them out. In any other frame, the calls pass straight through.

// What is done with each draw of this frame: an object whose `allows(gl, call)` says whether it is made. Or null.
let tracing = null;

const total = (counts, start, length) => Array.from(counts.slice(start, start + length)).reduce((a, b) => a + b, 0);
// For each way to draw, how to tell its vertices and its instances from the arguments after the mode.
const DRAWS = {
  drawArrays: (first, count) => [count, 1],
  drawElements: (count) => [count, 1],
  drawRangeElements: (start, end, count) => [count, 1],
  drawArraysInstanced: (first, count, instances) => [count, instances],
  drawElementsInstanced: (count, type, offset, instances) => [count, instances],
};
const EXTENSION_DRAWS = {
  drawArraysInstancedANGLE: DRAWS.drawArraysInstanced,
  drawElementsInstancedANGLE: DRAWS.drawElementsInstanced,
  multiDrawArraysWEBGL: (firsts, at, counts, start, ...rest) => [total(counts, start, rest.at(-1)), rest.at(-1)],
  multiDrawElementsWEBGL: (counts, start, ...rest) => [total(counts, start, rest.at(-1)), rest.at(-1)],
};
EXTENSION_DRAWS.multiDrawArraysInstancedWEBGL = EXTENSION_DRAWS.multiDrawArraysWEBGL;
EXTENSION_DRAWS.multiDrawElementsInstancedWEBGL = EXTENSION_DRAWS.multiDrawElementsWEBGL;

function watchDraws(owner, draws, context) {
  for (const [name, measure] of Object.entries(draws)) {
    const original = owner[name];
    if (!original) continue;
    owner[name] = function (mode, ...rest) {
      if (tracing && !tracing.allows(context ?? this, ...measure(...rest))) return;
      original.call(this, mode, ...rest);
    };
  }
}

// A shader's text cannot be asked for once the app has deleted it, as most do after linking.
const sources = new WeakMap();
const watchedExtensions = new WeakSet();

for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
  watchDraws(prototype, DRAWS);
  wrap(prototype, "getExtension", function (original, name) {
    const extension = original(name);
    if (extension && !watchedExtensions.has(extension)) watchDraws(extension, EXTENSION_DRAWS, this);
    if (extension) watchedExtensions.add(extension);
    return extension;
  });
  wrap(prototype, "shaderSource", (original, shader, text) => {
    original(shader, text);
    sources.set(shader, String(text));
  });
  wrap(prototype, "attachShader", (original, program, shader) => {
    original(program, shader);
    sources.set(program, [...(sources.get(program) ?? []), shader]);
  });
}
wrap(GL.prototype, "blitFramebuffer", function (original, ...args) {
  tracing?.noteCopy?.(this, args.slice(4, 8));
  original(...args);
});

// The name in a program's text, or else one that stays the same for as long as that text does.
function shaderName(program) {
  const text = (sources.get(program) ?? []).map((shader) => sources.get(shader)).join("\n");
  const given = /#define SHADER_NAME +(?:vertex:|fragment:)?(\S.*)/g;
  const name = [...text.matchAll(given)].at(-1)?.[1].trim();
  if (name) return name;
  let hash = 0x811c9dc5; // FNV-1a
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `shader ${(hash >>> 8).toString(16).padStart(6, "0")}`;
}

// Describes each draw for blame/draws.py. `hidden` holds the keys of things, or of single draws, to leave out.
class Trace {
  draws = [];
  #counts = new Map();
  #programs = new Map();

  constructor({ hidden, inspected, listed }) {
    Object.assign(this, { hidden: new Set(hidden), inspected, listed });
  }

  allows(gl, vertices, instances) {
    const program = gl.getParameter(GL.CURRENT_PROGRAM);
    if (!program) return true;
    if (subject?.untilShaderChanges && (subject.program ??= program) !== program) subject = null;
    const named = askSubject("describe");
    const thing = named ? `${idOf(subject.object)}` : `${idOf(program)}/${vertices}`;
    this.#counts.set(thing, (this.#counts.get(thing) ?? 0) + 1);
    const key = `${thing}#${this.#counts.get(thing)}`;
    if (this.listed || thing === this.inspected) {
      if (!this.#programs.has(program)) this.#programs.set(program, new ProgramReader(gl, program));
      const reader = this.#programs.get(program);
      const draw = { key, thing, vertices: vertices * instances, ...(named ?? { name: reader.name, kind: "shader" }) };
      const settings = thing === this.inspected ? reader.settings() : {};
      const place = { viewport: [...gl.getParameter(GL.VIEWPORT)], ...targetOf(gl, GL.FRAMEBUFFER) };
      this.draws.push({ ...draw, ...place, program: idOf(program), textures: reader.textures(), settings });
    }
    return !this.hidden.has(thing) && !this.hidden.has(key);
  }

  noteCopy(gl, [x0, y0, x1, y1]) {
    if (!this.listed) return;
    const textures = Object.fromEntries(targetOf(gl, GL.READ_FRAMEBUFFER).targets.entries());
    this.draws.push({ kind: "copy", viewport: [x0, y0, x1 - x0, y1 - y0], textures, ...targetOf(gl, GL.FRAMEBUFFER) });
  }
}

// Collects the bounding boxes of the named things that come near the left eye.
class Survey {
  near = [];
  #seen = new Set();

  allows() {
    const corners = subject && !this.#seen.has(subject.object) && askSubject("corners");
    if (!corners) return true;
    this.#seen.add(subject.object);
    const gaps = [0, 1, 2].map((axis) => {
      const values = corners.map((corner) => corner[axis]);
      return Math.max(0, Math.min(...values), -Math.max(...values));
    });
    // A box that holds the eye, as a sky's or a room's does, says nothing of how near its surface is.
    const distanceM = Math.hypot(...gaps);
    const name = distanceM > 0 && distanceM < config.nearM && askSubject("describe")?.name;
    if (name) this.near.push({ name, corners });
    return true;
  }
}

function traced(tracer, work) {
  tracing = tracer;
  try {
    work();
  } finally {
    tracing = subject = null;
  }
}
