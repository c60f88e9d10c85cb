// Files reach the app in the order in which it asked for them, though they still load side by side. Otherwise the
// network would decide the order of a scene's objects, and which of them gets which of Math.random's numbers.

const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const pathOf = (address) => String(address).split("?")[0];
const nativeFetch = window.fetch.bind(window);

class Arrivals {
  #last = Promise.resolve();
  // Addresses that once took too long, such as streams and long polls. Nothing waits for these again.
  #slow = new Set();

  // A promise with the outcome of `work`, which settles only after all the earlier ones, in a task of its own.
  inTurn(work, address = "") {
    if (this.isSlow(address)) return work;
    const ready = Promise.race([Promise.allSettled([work]), wait(config.patienceMs)]);
    const turn = Promise.all([ready, this.#last]).then(([inTime]) => {
      if (!inTime && address) this.#slow.add(pathOf(address));
    });
    this.#last = turn.then(nextTask);
    return turn.then(() => work);
  }

  // Wait for all that is on its way, and for what the app asks for as a result.
  async settled() {
    let patient = true;
    const timer = setTimeout(() => (patient = false), config.patienceMs);
    for (let last; patient && last !== this.#last;) await (last = this.#last);
    clearTimeout(timer);
  }

  isSlow(address) {
    return this.#slow.has(pathOf(address));
  }
}

const arrivals = new Arrivals();

wrap(window, "fetch", (original, resource, options) => {
  const address = resource?.url ?? resource;
  const whole = original(resource, options).then(async (response) => {
    if (arrivals.isSlow(address) || /event-stream|multipart/.test(response.headers.get("content-type")))
      return response;
    // Loaders read a body as a stream, which finishes in order only if all of it is there. It may never end, though.
    const signal = AbortSignal.timeout(config.patienceMs);
    const drained = response.clone().body?.pipeTo(new WritableStream(), { signal });
    await Promise.race([Promise.allSettled([drained]), wait(config.patienceMs)]);
    return response;
  });
  return arrivals.inTurn(whole, address);
});

for (const [owner, names] of [
  [Response.prototype, ["arrayBuffer", "blob", "json", "text"]],
  [HTMLImageElement.prototype, ["decode"]],
  [window, ["createImageBitmap"]],
]) {
  for (const name of names) wrap(owner, name, (original, ...parts) => arrivals.inTurn(original(...parts)));
}

// Images and XMLHttpRequests tell by events. Those with which a load ends are kept back, and sent again in its turn.

const holds = new WeakMap();

function hold(target, address, lastTypes) {
  holds.get(target)?.end();
  const own = { events: [], lastTypes };
  holds.set(target, own);
  arrivals.inTurn(new Promise((resolve) => (own.end = resolve)), address).then(() => {
    if (holds.get(target) !== own) return; // It has been given another address since.
    holds.delete(target);
    for (const event of own.events) target.dispatchEvent(new event.constructor(event.type, event));
  });
}

function keepBack(event) {
  const own = holds.get(this);
  if (!own || !event.isTrusted || this.readyState < XMLHttpRequest.DONE) return;
  event.stopImmediatePropagation();
  own.events.push(event);
  if (own.lastTypes.includes(event.type)) own.end();
}

const imageSource = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
Object.defineProperty(HTMLImageElement.prototype, "src", {
  ...imageSource,
  set(address) {
    // On an element, a capturing listener runs before those that the app has already added.
    for (const type of ["load", "error"]) this.addEventListener(type, keepBack, true);
    if (address && this.loading !== "lazy") hold(this, address, ["load", "error"]);
    imageSource.set.call(this, address);
  },
});

window.XMLHttpRequest = class XMLHttpRequest extends window.XMLHttpRequest {
  #address = null;

  constructor() {
    super();
    for (const type of ["readystatechange", "load", "error", "timeout", "loadend"])
      this.addEventListener(type, keepBack);
  }

  open(...parts) {
    const [, address, isAsynchronous = true] = parts;
    this.#address = isAsynchronous && address;
    super.open(...parts);
  }

  send(body) {
    super.send(body);
    if (this.#address) hold(this, this.#address, ["loadend"]);
  }
};
