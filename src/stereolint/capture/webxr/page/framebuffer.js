// Framebuffers of our own in the app's WebGL context. Nothing here leaves a trace in the app's GL state.

const isWebGL2 = (gl) => gl instanceof WebGL2RenderingContext;

// Returns the function that binds the app's framebuffers again.
function saveBindings(gl) {
  const draw = gl.getParameter(gl.FRAMEBUFFER_BINDING);
  const read = isWebGL2(gl) && gl.getParameter(gl.READ_FRAMEBUFFER_BINDING);
  return () => {
    gl.bindFramebuffer(gl.FRAMEBUFFER, draw);
    if (isWebGL2(gl)) gl.bindFramebuffer(gl.READ_FRAMEBUFFER, read);
  };
}

// Bind a whole framebuffer for the length of `work`, with nothing masked.
function borrow(gl, framebuffer, work) {
  const restoreBindings = saveBindings(gl);
  const scissor = gl.isEnabled(gl.SCISSOR_TEST);
  const masks = [gl.COLOR_WRITEMASK, gl.DEPTH_WRITEMASK, gl.STENCIL_WRITEMASK];
  const [colourMask, depthMask, stencilMask] = masks.map((name) => gl.getParameter(name));
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  gl.disable(gl.SCISSOR_TEST);
  gl.colorMask(true, true, true, true);
  gl.depthMask(true);
  gl.stencilMaskSeparate(gl.FRONT, 0xff);
  const result = work();
  restoreBindings();
  if (scissor) gl.enable(gl.SCISSOR_TEST);
  gl.colorMask(...colourMask);
  gl.depthMask(depthMask);
  gl.stencilMaskSeparate(gl.FRONT, stencilMask);
  return result;
}

function clearBound(gl) {
  const values = [gl.COLOR_CLEAR_VALUE, gl.DEPTH_CLEAR_VALUE, gl.STENCIL_CLEAR_VALUE];
  const set = (colour, depth, stencil) => {
    gl.clearColor(...colour);
    gl.clearDepth(depth);
    gl.clearStencil(stencil);
  };
  const before = values.map((name) => gl.getParameter(name));
  set([0, 0, 0, 0], 1, 0);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
  set(...before);
}

// RGBA from the bound framebuffer, bottom row first.
function readBound(gl, { x, y, width, height }) {
  const packBuffer = isWebGL2(gl) && gl.getParameter(gl.PIXEL_PACK_BUFFER_BINDING);
  if (packBuffer) gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
  const pixels = new Uint8Array(width * height * 4);
  gl.readPixels(x, y, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  if (packBuffer) gl.bindBuffer(gl.PIXEL_PACK_BUFFER, packBuffer);
  return pixels;
}

// The framebuffer of an XRWebGLLayer. IWER lets the app draw into its own canvas, where a spectator view or a resize
// would spoil the frame; a headset gives it a buffer apart.
class EyeBuffer {
  constructor(gl, width, height, antialias) {
    Object.assign(this, { gl, width, height });
    const samples = antialias && isWebGL2(gl) ? Math.min(4, gl.getParameter(gl.MAX_SAMPLES)) : 0;
    const [texture, renderbuffer] = [gl.TEXTURE_BINDING_2D, gl.RENDERBUFFER_BINDING].map((n) => gl.getParameter(n));
    const restore = saveBindings(gl);

    this.resolved = this.drawn = this.#createFramebuffer();
    const colour = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, colour);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, colour, 0);
    if (samples) {
      this.drawn = this.#createFramebuffer();
      this.#attach(gl.COLOR_ATTACHMENT0, gl.RGBA8, samples);
    }
    this.#attach(gl.DEPTH_STENCIL_ATTACHMENT, gl.DEPTH24_STENCIL8 ?? gl.DEPTH_STENCIL, samples);

    restore();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.bindRenderbuffer(gl.RENDERBUFFER, renderbuffer);
  }

  #createFramebuffer() {
    const framebuffer = this.gl.createFramebuffer();
    this.gl.bindFramebuffer(this.gl.FRAMEBUFFER, framebuffer);
    return framebuffer;
  }

  #attach(attachment, format, samples) {
    const { gl, width, height } = this;
    const renderbuffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, renderbuffer);
    if (samples) gl.renderbufferStorageMultisample(gl.RENDERBUFFER, samples, format, width, height);
    else gl.renderbufferStorage(gl.RENDERBUFFER, format, width, height);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, renderbuffer);
  }

  clear() {
    borrow(this.gl, this.drawn, () => clearBound(this.gl));
  }

  read(viewports) {
    const { gl, width, height } = this;
    return borrow(gl, this.drawn, () => {
      if (this.drawn !== this.resolved) {
        gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.resolved);
        gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
        gl.bindFramebuffer(gl.FRAMEBUFFER, this.resolved);
      }
      return viewports.map((viewport) => readBound(gl, viewport));
    });
  }
}
