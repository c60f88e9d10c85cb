// Reading what a draw is about to use. This is slow, and done only while a culprit is looked for.

const SAMPLER_BINDINGS = new Map(
  Object.keys(GL).flatMap((name) => {
    const shape = /SAMPLER_(2D_ARRAY|2D|3D|CUBE)/.exec(name)?.[1];
    return shape ? [[GL[name], GL[`TEXTURE_BINDING_${shape.replace("CUBE", "CUBE_MAP")}`]]] : [];
  }),
);
const FLOATS_IN = { [GL.FLOAT]: 1, [GL.FLOAT_VEC2]: 2, [GL.FLOAT_VEC3]: 3, [GL.FLOAT_VEC4]: 4, [GL.FLOAT_MAT4]: 16 };
const STATES = {
  blending: ["BLEND", "BLEND_SRC_RGB", "BLEND_DST_RGB"],
  "depth test": ["DEPTH_TEST", "DEPTH_FUNC", "DEPTH_WRITEMASK"],
  "face culling": ["CULL_FACE", "CULL_FACE_MODE", "FRONT_FACE"],
  "stencil test": ["STENCIL_TEST", "STENCIL_FUNC", "STENCIL_REF"],
  "colour mask": ["COLOR_WRITEMASK"],
};
const NUM_VIEWS_OVR = 0x9630;

// The textures and renderbuffers of the bound framebuffer, colour first, and whether the headset shows them.
function targetOf(gl, binding) {
  const bound = gl.getParameter(binding === GL.FRAMEBUFFER ? GL.FRAMEBUFFER_BINDING : GL.READ_FRAMEBUFFER_BINDING);
  if (!bound) return { targets: [] };
  const ask = (point, name) => gl.getFramebufferAttachmentParameter(binding, point, name);
  const attached = [GL.COLOR_ATTACHMENT0, GL.DEPTH_ATTACHMENT]
    .filter((point) => ask(point, GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE))
    .map((point) => ask(point, GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME));
  const targets = attached.map(idOf);
  const shownAs = shownTargets.get(bound) ?? shownTargets.get(attached[0]);
  if (shownAs !== "slices") return { targets, shown_as: shownAs };
  const isMultiview = gl.getExtension("OVR_multiview2") && ask(GL.COLOR_ATTACHMENT0, NUM_VIEWS_OVR) > 1;
  return {
    targets,
    shown_as: isMultiview ? "both" : EYES[ask(GL.COLOR_ATTACHMENT0, GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER)],
  };
}

class ProgramReader {
  constructor(gl, program) {
    const count = gl.getProgramParameter(program, GL.ACTIVE_UNIFORMS);
    const uniforms = Array.from({ length: count }, (_, index) => {
      const { name, type } = gl.getActiveUniform(program, index);
      return { index, name, type, location: gl.getUniformLocation(program, name) };
    });
    this.samplers = uniforms.filter(({ type }) => SAMPLER_BINDINGS.has(type));
    for (const sampler of this.samplers) sampler.unit = gl.getUniform(program, sampler.location);
    this.values = uniforms.filter(({ type }) => !SAMPLER_BINDINGS.has(type));
    Object.assign(this, { gl, program, name: shaderName(program) });
  }

  // The texture that each sampler reads.
  textures() {
    const { gl } = this;
    const active = gl.getParameter(GL.ACTIVE_TEXTURE);
    const bound = this.samplers.map(({ name, type, unit }) => {
      gl.activeTexture(GL.TEXTURE0 + unit);
      return [name, idOf(gl.getParameter(SAMPLER_BINDINGS.get(type)))];
    });
    gl.activeTexture(active);
    return Object.fromEntries(bound);
  }

  // The numbers in each uniform, and in each part of the fixed state.
  settings() {
    const { gl, program } = this;
    const numbers = (value) => (value?.length ? Array.from(value, Number) : [Number(value)]);
    const state = Object.entries(STATES).map(([part, names]) => {
      const values = names.flatMap((name) => numbers(gl.getParameter(GL[name])));
      return [part, values[0] || names.length === 1 ? values : [0]];
    });
    const blocks = new Map();
    const uniforms = this.values.map((uniform) => [
      uniform.name,
      uniform.location ? numbers(gl.getUniform(program, uniform.location)) : this.#inBlock(uniform, blocks),
    ]);
    return { state: Object.fromEntries(state), uniforms: Object.fromEntries(uniforms) };
  }

  #inBlock({ index, type }, blocks) {
    const { gl, program } = this;
    const [block, offset] = [GL.UNIFORM_BLOCK_INDEX, GL.UNIFORM_OFFSET].map(
      (name) => gl.getActiveUniforms(program, [index], name)[0],
    );
    if (!blocks.has(block)) blocks.set(block, this.#readBlock(block));
    return [...blocks.get(block).subarray(offset / 4, offset / 4 + (FLOATS_IN[type] ?? 0))];
  }

  #readBlock(block) {
    const { gl, program } = this;
    const [binding, bytes] = [GL.UNIFORM_BLOCK_BINDING, GL.UNIFORM_BLOCK_DATA_SIZE].map((name) =>
      gl.getActiveUniformBlockParameter(program, block, name),
    );
    const [floats, before] = [new Float32Array(bytes / 4), gl.getParameter(GL.COPY_READ_BUFFER_BINDING)];
    gl.bindBuffer(GL.COPY_READ_BUFFER, gl.getIndexedParameter(GL.UNIFORM_BUFFER_BINDING, binding));
    gl.getBufferSubData(GL.COPY_READ_BUFFER, gl.getIndexedParameter(GL.UNIFORM_BUFFER_START, binding), floats);
    gl.bindBuffer(GL.COPY_READ_BUFFER, before);
    return floats;
  }
}
