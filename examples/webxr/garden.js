import { paint } from "./paint.js";
import { bugs, hasCrate } from "./switches.js";

AFRAME.registerComponent("painted", {
  dependencies: ["material"],
  schema: { kind: { type: "string" }, hue: { type: "number" }, repeat: { default: 1 } },
  init() {
    const map = new THREE.CanvasTexture(paint(this.data.kind, this.data.hue));
    map.wrapS = map.wrapT = THREE.RepeatWrapping;
    map.colorSpace = THREE.SRGBColorSpace;
    map.repeat.setScalar(this.data.repeat);
    this.el.getObject3D("mesh").material = new THREE.MeshLambertMaterial({ map });
  },
});

AFRAME.registerComponent("trees", {
  init() {
    for (let index = 0; index < 12; index++) {
      const [angle, distance] = [index * 0.524, 10 + (index % 3) * 1.5];
      const [x, z] = [distance * Math.sin(angle), distance * Math.cos(angle)];
      const coarse = 'segments-radial="8" segments-height="1"';
      this.el.insertAdjacentHTML(
        "beforeend",
        `<a-cylinder position="${x} 0.8 ${z}" radius="0.2" height="1.6" color="#543" ${coarse}></a-cylinder>
         <a-cone position="${x} 3.4 ${z}" radius-bottom="1.4" height="4" painted="kind: mottle; hue: 120" ${coarse}></a-cone>`,
      );
    }
  },
});

// A mesh that is drawn once for both eyes, as two instances. A shader that is not `stereo` ignores the instance, so
// both land on the left eye. `place` may move `at`, and `shade` gives the colour from `at` and `facing`.
function singlePass(geometry, { stereo, place = "", shade }) {
  const uniforms = { eyes: { value: [new THREE.Matrix4(), new THREE.Matrix4()] }, seconds: { value: 0 } };
  const material = new THREE.ShaderMaterial({
    uniforms,
    side: THREE.DoubleSide,
    vertexShader: `
      uniform mat4 eyes[2];
      uniform float seconds;
      attribute float random;
      varying vec3 at, facing;
      varying float inside;
      void main() {
        int eye = ${stereo ? "gl_InstanceID" : "0"};
        at = position;
        facing = normal;
        ${place}
        gl_Position = eyes[eye] * modelMatrix * vec4(at, 1);
        float side = float(2 * eye - 1);
        gl_Position.x = (gl_Position.x + side * gl_Position.w) / 2.0;
        inside = side * gl_Position.x;
      }`,
    fragmentShader: `
      varying vec3 at, facing;
      varying float inside;
      void main() {
        if (inside < 0.0) discard;
        gl_FragColor = vec4(${shade}, 1);
      }`,
  });
  const mesh = new THREE.Mesh(
    Object.assign(new THREE.InstancedBufferGeometry().copy(geometry), { instanceCount: 2 }),
    material,
  );
  mesh.frustumCulled = false;
  mesh.layers.set(2); // three.js draws this layer with the right eye only, which comes last.
  mesh.onBeforeRender = (renderer, scene, { viewport }) => {
    renderer.xr.getCamera().cameras.forEach((camera, eye) => {
      uniforms.eyes.value[eye].multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
    });
    uniforms.seconds.value = performance.now() / 1000;
    renderer.state.viewport(new THREE.Vector4(0, 0, 2 * viewport.width, viewport.height));
  };
  mesh.onAfterRender = (renderer, scene, { viewport }) => renderer.state.viewport(viewport);
  return mesh;
}

AFRAME.registerComponent("sky", {
  init() {
    const clouds = "smoothstep(0.5, 1.6, sin(at.x / 9.0 + sin(at.z / 7.0)) + sin(at.z / 11.0 + at.y / 5.0))";
    const shade = `mix(mix(vec3(0.75, 0.85, 0.95), vec3(0.3, 0.5, 0.9), clamp(at.y / 60.0, 0.0, 1.0)), vec3(1), ${clouds})`;
    // The sky's shader lacks single-pass instancing (jorgejgnz/HPTK-Sample#2).
    this.el.setObject3D("mesh", singlePass(new THREE.SphereGeometry(80, 16, 8), { stereo: !bugs.has("sky"), shade }));
  },
});

AFRAME.registerComponent("toon", {
  init() {
    const shade =
      "vec3(0.95, 0.55, 0.7) * (0.4 + 0.2 * ceil(1.5 + 1.5 * dot(normalize(facing), vec3(-0.4, 0.8, 0.45))))";
    const parts = [
      new THREE.CapsuleGeometry(0.25, 0.8, 4, 12).translate(0, 0.65, 0),
      new THREE.SphereGeometry(0.2, 12, 8).translate(0, 1.48, 0),
    ];
    // The toon shader lacks single-pass instancing (Santarh/MToon#106).
    this.el.object3D.add(...parts.map((part) => singlePass(part, { stereo: !bugs.has("toon"), shade })));
  },
});

AFRAME.registerComponent("sparks", {
  init() {
    const spark = new THREE.TetrahedronGeometry(0.05).attributes.position.array;
    const randoms = Array.from({ length: 80 }, Math.random);
    const geometry = new THREE.BufferGeometry()
      .setAttribute(
        "position",
        new THREE.Float32BufferAttribute(
          randoms.flatMap(() => [...spark]),
          3,
        ),
      )
      .setAttribute(
        "random",
        new THREE.Float32BufferAttribute(
          randoms.flatMap((each) => Array(spark.length / 3).fill(each)),
          1,
        ),
      );
    const place = `float age = fract(0.4 * seconds + 37.0 * random);
      at += age * vec3(0.7 * sin(311.0 * random), 2.0, 0.7 * cos(173.0 * random));`;
    // Both instances of each particle land on eye 0 (effekseer/EffekseerForUnity#112).
    this.el.setObject3D(
      "mesh",
      singlePass(geometry, { stereo: !bugs.has("particles"), place, shade: "vec3(1, 0.3 + 0.3 * at.y, 0.1)" }),
    );
  },
});

AFRAME.registerComponent("mirror", {
  init() {
    const picture = new THREE.WebGLRenderTarget(256, 256);
    const toPicture = new THREE.Matrix4();
    const material = new THREE.ShaderMaterial({
      uniforms: { picture: { value: picture.texture }, toPicture: { value: toPicture } },
      vertexShader: `
        uniform mat4 toPicture;
        varying vec4 at;
        void main() {
          at = toPicture * modelMatrix * vec4(position, 1);
          gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1);
        }`,
      fragmentShader: `
        uniform sampler2D picture;
        varying vec4 at;
        void main() {
          gl_FragColor = texture2D(picture, 0.5 + 0.5 * at.xy / at.w);
          #include <colorspace_fragment>
        }`,
    });
    const glass = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
    const behind = Object.assign(new THREE.PerspectiveCamera(), { matrixAutoUpdate: false });
    const flip = new THREE.Matrix4().makeScale(-1, 1, 1);
    glass.renderOrder = 1;
    glass.onBeforeRender = (renderer, scene, camera) => {
      const across = glass.matrixWorld
        .clone()
        .scale(new THREE.Vector3(1, 1, -1))
        .multiply(glass.matrixWorld.clone().invert());
      behind.matrix.copy(across).multiply(camera.matrixWorld).multiply(flip);
      behind.projectionMatrix.copy(flip).multiply(camera.projectionMatrix).multiply(flip);
      behind.updateMatrixWorld(true);
      // The glass becomes the near plane, so that nothing behind it is reflected (Lengyel's oblique frustum).
      const plane = new THREE.Plane(new THREE.Vector3(0, 0, 1))
        .applyMatrix4(glass.matrixWorld)
        .applyMatrix4(behind.matrixWorldInverse);
      const clip = new THREE.Vector4(...plane.normal, plane.constant);
      const corner = new THREE.Vector4(Math.sign(clip.x), Math.sign(clip.y), 1, 1).applyMatrix4(
        behind.projectionMatrix.clone().invert(),
      );
      clip.multiplyScalar(2 / clip.dot(corner));
      [clip.x, clip.y, clip.z + 1, clip.w].forEach(
        (value, column) => (behind.projectionMatrix.elements[4 * column + 2] = value),
      );
      toPicture.multiplyMatrices(behind.projectionMatrix, behind.matrixWorldInverse);

      const headset = renderer.getRenderTarget();
      glass.visible = renderer.xr.enabled = false;
      renderer.setRenderTarget(picture);
      renderer.render(scene, behind);
      glass.visible = renderer.xr.enabled = true;
      renderer.setRenderTarget(headset);
      // The mirror's pass leaves the viewport at the whole screen (aframevr/aframe#4629).
      if (camera.viewport && !bugs.has("mirror")) renderer.state.viewport(camera.viewport);
    };
    this.el.setObject3D("mesh", glass);
  },
});

// Drops on a visor, which a squeeze of either hand wipes or brings back.
AFRAME.registerComponent("visor", {
  init() {
    // They are put at the same place on each eye's screen, whatever its frustum (Raicuparta/nomai-vr#63).
    const onScreen = "vec4(1.3 * (position.xy + centre), 0, 1)";
    const inFront = "projectionMatrix * modelViewMatrix * vec4(position.xy + centre, -0.8, 1)";
    const drops = new THREE.Group();
    for (let index = 0; index < 12; index++) {
      const material = new THREE.ShaderMaterial({
        uniforms: { centre: { value: new THREE.Vector2(Math.random() - 0.5, Math.random() - 0.5) } },
        vertexShader: `uniform vec2 centre; varying vec2 at; void main() { at = uv; gl_Position = ${bugs.has("visor") ? onScreen : inFront}; }`,
        fragmentShader: "varying vec2 at; void main() { gl_FragColor = vec4(vec3(0.1, 0.2, 0.3) + 0.7 * at.y, 1); }",
      });
      drops.add(
        Object.assign(new THREE.Mesh(new THREE.CircleGeometry(0.015 + 0.015 * Math.random(), 12), material), {
          frustumCulled: false,
        }),
      );
    }
    drops.visible = false;
    this.el.object3D.add(drops);
    this.el.sceneEl.addEventListener("gripdown", () => (drops.visible = !drops.visible));
  },
});

AFRAME.registerComponent("optional", {
  init() {
    this.el.object3D.visible = hasCrate;
  },
});

// The scene waits in a template until its components exist.
document.body.append(document.querySelector("template").content);
