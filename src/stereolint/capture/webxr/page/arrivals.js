// Files reach the app in the order in which it asked for them, though they still load side by side. Otherwise the
// network would decide the order of a scene's objects, and which of them gets which of Math.random's numbers.

const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const nativeFetch = window.fetch.bind(window);

class Arrivals {
  #last = Promise.resolve();
  // Addresses that once took too long, such as streams and long polls. Nothing waits for these again.
  #slow = new Set();

  // A promise with the outcome of `work`, which settles only after all the earlier ones, in a task of its own.
  inTurn(work, address = "") {
    const path = String(address).split("?")[0];
    if (this.#slow.has(path)) return work;
    const ready = Promise.race([Promise.allSettled([work]), wait(config.patienceMs)]);
    const turn = Promise.all([ready, this.#last]).then(([inTime]) => {
      if (!inTime && path) this.#slow.add(path);
    });
    this.#last = turn.then(nextTask);
    return turn.then(() => work);
  }

  // Wait for all that is on its way, and for what the app asks for as a result.
  async settled() {
    let patient = true;
    const timer = setTimeout(() => (patient = false), config.patienceMs);
    for (let last; patient && last !== this.#last; ) await (last = this.#last);
    clearTimeout(timer);
  }

  // Keep back the events with which a load ends, and send them again in its turn.
  hold(target, address, { endsWith, isOver = () => true, alsoHeld = [] }) {
    this.#cancels.get(target)?.();
    const [held, listening] = [[], new AbortController()];
    const ended = new Promise((resolve) => {
      this.#cancels.set(target, () => resolve(listening.abort()));
      const keep = (event) => {
        if (!event.isTrusted || !isOver()) return;
        event.stopImmediatePropagation();
        held.push(event);
        if (endsWith.includes(event.type)) resolve(listening.abort());
      };
      for (const type of [...endsWith, ...alsoHeld])
        target.addEventListener(type, keep, { capture: true, signal: listening.signal });
    });
    const [cancel, resend] = [this.#cancels.get(target), (event) => new event.constructor(event.type, event)];
    this.inTurn(ended, address).then(() => {
      if (this.#cancels.get(target) === cancel) held.forEach((event) => target.dispatchEvent(resend(event)));
    });
  }
  // For each element or request, what ends its last hold when it is given another address.
  #cancels = new WeakMap();
}

const arrivals = new Arrivals();

const readBody = Response.prototype.blob;
wrap(window, "fetch", (original, resource, options) => {
  const whole = nativeFetch(resource, options).then(async (response) => {
    // Loaders read a body as a stream, which finishes in order only if all of it is there. One of no stated length
    // may never end, so the wait is limited.
    const isStream = /event-stream|multipart/.test(response.headers.get("content-type"));
    if (!isStream) await Promise.race([readBody.call(response.clone()).catch(() => {}), wait(config.patienceMs)]);
    return response;
  });
  return arrivals.inTurn(whole, resource?.url ?? resource);
});

for (const [owner, names] of [
  [Response.prototype, ["arrayBuffer", "blob", "json", "text"]],
  [HTMLImageElement.prototype, ["decode"]],
  [window, ["createImageBitmap"]],
]) {
  for (const name of names) wrap(owner, name, (original, ...parts) => arrivals.inTurn(original(...parts)));
}

const imageSource = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
Object.defineProperty(HTMLImageElement.prototype, "src", {
  ...imageSource,
  set(address) {
    if (address && this.loading !== "lazy") arrivals.hold(this, address, { endsWith: ["load", "error"] });
    imageSource.set.call(this, address);
  },
});

const requestAddresses = new WeakMap();
wrap(XMLHttpRequest.prototype, "open", function (original, ...parts) {
  const [, address, isAsynchronous = true] = parts;
  requestAddresses.set(this, isAsynchronous && address);
  return original(...parts);
});
wrap(XMLHttpRequest.prototype, "send", function (original, body) {
  const address = requestAddresses.get(this);
  const alsoHeld = ["readystatechange", "load", "error", "timeout"];
  if (address) arrivals.hold(this, address, { endsWith: ["loadend"], alsoHeld, isOver: () => this.readyState === 4 });
  return original(body);
});
