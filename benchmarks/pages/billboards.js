// What billboards.py calls: three.js's two ways to draw the same moving discs.

import * as THREE from "three";
import { createRenderer, loadBytes, picture, timeFrame } from "./harness.js";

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
  const renderer = createRenderer(size);
  const camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], 0.1, 1000);
  camera.position.z = distance;

  const map = new THREE.DataTexture(new Uint8Array(await loadBytes("disc.bin")), imageSide, imageSide);
  Object.assign(map, {
    colorSpace: THREE.SRGBColorSpace,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    needsUpdate: true,
  });
  let positions, object, setX;

  function move(shift) {
    for (let index = 0; 3 * index < positions.length; index++) setX(index, positions[3 * index] + shift);
  }

  return {
    async place(method) {
      positions = new Float32Array(await loadBytes("positions.bin"));
      [object, setX] = METHODS[method](positions, map, settings);
    },

    frameTimes: (shifts) =>
      shifts.map((shift) => timeFrame(renderer, object, camera, () => move(shift)).whole),

    picture: () => picture(renderer, object, camera),
  };
}
