// What billboards.py calls: three.js's two ways to draw the same moving discs.

import * as THREE from "three";

const bytesOf = async (path) => (await fetch(path)).arrayBuffer();

// Each gives the object to draw, and a function that sets the x of one disc.
const METHODS = {
  // One object for each, which three.js sorts.
  Sprite(positions, map, { pixels, size, fov }) {
    const material = new THREE.SpriteMaterial({ map, depthWrite: false, sizeAttenuation: false });
    const side = (pixels / size[1]) * 2 * Math.tan(THREE.MathUtils.degToRad(fov / 2));
    const group = new THREE.Group();
    for (let at = 0; at < positions.length; at += 3) {
      const sprite = new THREE.Sprite(material);
      sprite.position.fromArray(positions, at);
      sprite.scale.setScalar(side);
      group.add(sprite);
    }
    return [group, (index, x) => group.children[index].position.setX(x)];
  },

  // One draw, in no order.
  Points(positions, map, { pixels }) {
    const attribute = new THREE.BufferAttribute(positions.slice(), 3).setUsage(THREE.DynamicDrawUsage);
    const blending = { transparent: true, depthWrite: false };
    const points = new THREE.Points(
      new THREE.BufferGeometry().setAttribute("position", attribute),
      new THREE.PointsMaterial({ map, size: pixels, sizeAttenuation: false, ...blending }),
    );
    points.frustumCulled = false;
    points.onAfterRender = () => (attribute.needsUpdate = true);
    return [points, (index, x) => attribute.setX(index, x)];
  },
};

export async function start(settings) {
  const { size, fov, distance, imageSide } = settings;
  const renderer = new THREE.WebGLRenderer({ alpha: true, antialias: false });
  renderer.setSize(...size, false);
  const gl = renderer.getContext();
  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], 0.1, 1000);
  camera.position.z = distance;

  const map = new THREE.DataTexture(new Uint8Array(await bytesOf("disc.bin")), imageSide, imageSide);
  Object.assign(map, {
    colorSpace: THREE.SRGBColorSpace,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    needsUpdate: true,
  });
  const pixel = new Uint8Array(4);
  let positions, object, setX;

  return {
    async place(method) {
      positions = new Float32Array(await bytesOf("positions.bin"));
      [object, setX] = METHODS[method](positions, map, settings);
    },

    frameTimes: (shifts) =>
      shifts.map((shift) => {
        const began = performance.now();
        for (let index = 0; 3 * index < positions.length; index++) setX(index, positions[3 * index] + shift);
        renderer.render(object, camera);
        // Chromium's gl.finish() returns at once; reading a pixel really waits for the GPU.
        gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
        return performance.now() - began;
      }),

    screenshot() {
      renderer.render(object, camera);
      return renderer.domElement.toDataURL("image/png");
    },
  };
}
