// What all the scripts of this folder share. They run in one scope, and `config` comes from app.py.

const GL = WebGL2RenderingContext;
const EYES = ["left", "right"];
const [eyeWidth, eyeHeight] = config.eyeSize;
// What the app asked for and did not get.
const unsupported = new Set();

// Replace a method or a getter with `replacement(original, ...arguments)`.
function wrap(owner, name, replacement) {
  const descriptor = Object.getOwnPropertyDescriptor(owner, name);
  const kind = descriptor.get ? "get" : "value";
  const original = descriptor[kind];
  descriptor[kind] = function (...args) {
    return replacement.call(this, original.bind(this), ...args);
  };
  Object.defineProperty(owner, name, descriptor);
}

const ids = new WeakMap();
let lastId = 0;

// A number that stands for an object outside the page, or 0 for none.
function idOf(thing) {
  if (thing && !ids.has(thing)) ids.set(thing, ++lastId);
  return ids.get(thing) ?? 0;
}
