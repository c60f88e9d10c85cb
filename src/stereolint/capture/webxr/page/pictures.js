// Where the picture of a composition layer is kept: in textures that the app fills, or in a video.

// Apps name formats as WebGL 1 does. For each: WebGL 2's name, and WebGL 1's type.
const FORMATS = {
  [GL.RGBA]: [GL.RGBA8, GL.UNSIGNED_BYTE],
  [GL.RGB]: [GL.RGB8, GL.UNSIGNED_BYTE],
  [GL.DEPTH_COMPONENT]: [GL.DEPTH_COMPONENT24, GL.UNSIGNED_INT],
  [GL.DEPTH_STENCIL]: [GL.DEPTH24_STENCIL8, GL.UNSIGNED_INT_24_8],
};
const BINDINGS = {
  [GL.TEXTURE_2D]: GL.TEXTURE_BINDING_2D,
  [GL.TEXTURE_2D_ARRAY]: GL.TEXTURE_BINDING_2D_ARRAY,
  [GL.TEXTURE_CUBE_MAP]: GL.TEXTURE_BINDING_CUBE_MAP,
};
const CUBE_FACES = [0, 1, 2, 3, 4, 5].map((face) => GL.TEXTURE_CUBE_MAP_POSITIVE_X + face);

// The part of a picture that holds one eye.
function viewportIn(layout, eye, width, height) {
  const [x, y] = [layout === "stereo-left-right" ? eye * width : 0, layout === "stereo-top-bottom" ? eye * height : 0];
  return new IWER.XRViewport(x, y, width, height);
}

class LayerTextures {
  changed = true;

  constructor(gl, kind, { layout, width, height, textureType, colorFormat = GL.RGBA, depthFormat, mipLevels = 1 }) {
    const isArray = textureType === "texture-array";
    const target = kind === "cube" ? GL.TEXTURE_CUBE_MAP : isArray ? GL.TEXTURE_2D_ARRAY : GL.TEXTURE_2D;
    const eyes = layout === "mono" ? [0] : [0, 1];
    const { x, y } = viewportIn(layout, 1, width, height);
    const slices = isArray && layout === "stereo" ? 2 : 1;
    Object.assign(this, { gl, layout, width, height, target, eyes, slices, size: [x + width, y + height] });
    const apart = layout === "stereo" && !isArray ? eyes : [0];
    this.colours = apart.map(() => this.#create(colorFormat, mipLevels));
    this.depths = depthFormat ? apart.map(() => this.#create(depthFormat, 1)) : [null];
    this.hasStencil = [GL.DEPTH_STENCIL, GL.DEPTH24_STENCIL8].includes(depthFormat);
    this.framebuffer = gl.createFramebuffer();
  }

  #create(format, levels) {
    const { gl, target, size } = this;
    const [texture, before] = [gl.createTexture(), gl.getParameter(BINDINGS[target])];
    const [sized, type] = FORMATS[format] ?? [format, GL.UNSIGNED_BYTE];
    gl.bindTexture(target, texture);
    if (target === GL.TEXTURE_2D_ARRAY) gl.texStorage3D(target, levels, sized, ...size, this.slices);
    else if (isWebGL2(gl)) gl.texStorage2D(target, levels, sized, ...size);
    else {
      gl.getExtension("WEBGL_depth_texture");
      for (const face of this.#faces()) gl.texImage2D(face, 0, format, ...size, 0, format, type, null);
    }
    gl.bindTexture(target, before);
    return texture;
  }

  #faces() {
    return this.target === GL.TEXTURE_CUBE_MAP ? CUBE_FACES : [this.target];
  }

  subImage(eye) {
    const [width, height] = this.size;
    const depth = this.depths[eye % this.depths.length];
    return Object.assign(new XRWebGLSubImage(), {
      colorTexture: this.colours[eye % this.colours.length],
      depthStencilTexture: depth,
      motionVectorTexture: null,
      imageIndex: this.target === GL.TEXTURE_2D_ARRAY ? eye % this.slices : null,
      viewport: viewportIn(this.layout, eye, this.width, this.height),
      ...{ colorTextureWidth: width, colorTextureHeight: height, textureWidth: width, textureHeight: height },
      ...{ depthStencilTextureWidth: depth && width, depthStencilTextureHeight: depth && height },
    });
  }

  // Call `work(viewport)` with each eye's picture bound in turn, and each face of a cube.
  #each(work) {
    const { gl } = this;
    const depthPoint = this.hasStencil ? GL.DEPTH_STENCIL_ATTACHMENT : GL.DEPTH_ATTACHMENT;
    const withEye = (eye) => {
      const { colorTexture, depthStencilTexture, imageIndex, viewport } = this.subImage(eye);
      return this.#faces().map((face) => {
        const attach = (point, texture) =>
          imageIndex === null
            ? gl.framebufferTexture2D(GL.FRAMEBUFFER, point, face, texture, 0)
            : gl.framebufferTextureLayer(GL.FRAMEBUFFER, point, texture, 0, imageIndex);
        attach(GL.COLOR_ATTACHMENT0, colorTexture);
        attach(depthPoint, depthStencilTexture);
        return work(viewport);
      });
    };
    return borrow(gl, this.framebuffer, () => this.eyes.flatMap(withEye));
  }

  clear() {
    this.#each(() => clearBound(this.gl));
  }

  // The pictures, if they have changed since they were last read.
  read() {
    if (!this.changed) return [];
    this.changed = false;
    this.isReadable ??= this.#each(() => this.gl.checkFramebufferStatus(GL.FRAMEBUFFER))[0] === GL.FRAMEBUFFER_COMPLETE;
    if (!this.isReadable) unsupported.add("a layer with compressed textures");
    return this.#each((viewport) => readBound(this.gl, viewport));
  }
}

class LayerVideo {
  #pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  constructor(video, { layout, invertStereo }) {
    Object.assign(this, { video, layout, eyes: layout === "mono" ? [0] : invertStereo ? [1, 0] : [0, 1] });
  }

  get width() {
    return Math.max(1, this.video.videoWidth >> (this.layout === "stereo-left-right"));
  }

  get height() {
    return Math.max(1, this.video.videoHeight >> (this.layout === "stereo-top-bottom"));
  }

  // A video keeps real time, so it is read once a step, and holds still when that step is drawn again.
  read() {
    if (!this.changed && this.readAt === clock.frames) return [];
    [this.changed, this.readAt] = [false, clock.frames];
    const { width, height } = this;
    return this.eyes.map((eye) => {
      const { x, y } = viewportIn(this.layout, eye, width, height);
      Object.assign(this.#pen.canvas, { width, height });
      this.#pen.setTransform(1, 0, 0, -1, 0, height);
      this.#pen.drawImage(this.video, -x, -y);
      return this.#pen.getImageData(0, 0, width, height).data;
    });
  }
}
