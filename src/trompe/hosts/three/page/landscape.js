// The sun, the sky and a meadow.

import * as THREE from "three";
import { SunLight } from "three/addons/lights/SunLight.js";

const HAZE = "#d3e5ef";
const ZENITH = "#5d9be0";
const GRASS = ["#4d6c2e", "#7d9245"];
// Metres. It lies beyond the fog, however far the camera goes.
const MEADOW_RADIUS = 60_000;
const MEADOW_TILE = 160;

export class Landscape extends THREE.Scene {
  #sun = new SunLight("#fff0d8", 4);
  #fog = new THREE.Fog(HAZE);
  #meadow = meadow();
  #dome = dome();

  constructor() {
    super();
    this.fog = this.#fog;
    this.background = new THREE.Color(HAZE);
    this.#sun.position.set(7, 7, 5);
    Object.assign(this.#sun.shadow, { normalBias: 0.08, intensity: 0.85, radius: 1.5 });
    Object.assign(this, { environment: skyLight(), environmentIntensity: 0.6 });
    this.add(this.#sun, this.#meadow, this.#dome);
  }

  /**
   * The ground and the sky follow the camera, and its far plane takes them in.
   * @param {THREE.PerspectiveCamera} camera
   * @param {number} shadowMap The side of each cascade, or 0 for no shadows.
   * @param {number} distance From the camera to what it orbits. Shadows and fog extend with it.
   */
  adjust(camera, shadowMap, distance) {
    const { shadow } = this.#sun;
    this.#sun.castShadow = shadowMap > 0;
    if (shadowMap) shadow.mapSize.setScalar(shadowMap);
    shadow.camera.far = Math.min(110 + 2 * distance, 900);
    this.#fog.near = Math.max(distance - 20, 0);
    this.#fog.far = 800 + 9 * distance;
    // By whole tiles, so that the grass stays where it is.
    this.#meadow.position
      .copy(camera.position)
      .divideScalar(MEADOW_TILE)
      .round()
      .multiplyScalar(MEADOW_TILE)
      .setY(0);
    this.#dome.position.copy(camera.position);
    this.#dome.scale.setScalar(2 * this.#fog.far);
    camera.far = 3 * this.#fog.far;
    camera.updateProjectionMatrix();
  }
}

/** The sky above and the grass below, which light everything and give metal something to reflect. */
function skyLight() {
  const [width, height] = [64, 32];
  // As ABGR.
  const [below, above] = [0xff40705a, 0xfffff4e8];
  const texels = new Uint32Array(width * height).fill(below).fill(above, (width * height) / 2);
  return Object.assign(new THREE.DataTexture(new Uint8Array(texels.buffer), width, height), {
    mapping: THREE.EquirectangularReflectionMapping,
    colorSpace: THREE.SRGBColorSpace,
    needsUpdate: true,
  });
}

function meadow() {
  const side = 128;
  const [dark, light] = GRASS.map((color) => new THREE.Color(color));
  const texels = new Uint8Array(4 * side * side).fill(255);
  const step = (2 * Math.PI) / side;
  const color = new THREE.Color();
  for (let texel = 0; texel < side * side; texel++) {
    const [x, y] = [(texel % side) * step, Math.floor(texel / side) * step];
    const patches =
      Math.sin(3 * x + 2 * Math.sin(2 * y)) + Math.sin(5 * y + 2 * Math.sin(7 * x + Math.sin(11 * y)));
    color.lerpColors(dark, light, 0.4 + 0.16 * patches + 0.2 * THREE.MathUtils.seededRandom(texel));
    texels.set(
      [...color.convertLinearToSRGB()].map((part) => 255 * part),
      4 * texel,
    );
  }
  const map = new THREE.DataTexture(texels, side, side);
  Object.assign(map, {
    wrapS: THREE.RepeatWrapping,
    wrapT: THREE.RepeatWrapping,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    colorSpace: THREE.SRGBColorSpace,
    needsUpdate: true,
  });
  // Huge triangles would interpolate depth too coarsely to meet the trunks, so those in the middle are small.
  const geometry = new THREE.PlaneGeometry(2, 2, 24, 24).rotateX(-Math.PI / 2);
  const { position, uv } = geometry.attributes;
  for (let at = 0; at < position.count; at++) {
    const [x, z] = [position.getX(at), position.getZ(at)].map((along) => MEADOW_RADIUS * along ** 3);
    position.setXYZ(at, x, 0, z);
    uv.setXY(at, x / MEADOW_TILE, -z / MEADOW_TILE);
  }
  const ground = new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ map }));
  // After the trees, so that what they hide is never shaded.
  return Object.assign(ground, { receiveShadow: true, renderOrder: 1 });
}

function dome() {
  const geometry = new THREE.SphereGeometry(1, 16, 12, 0, 2 * Math.PI, 0, Math.PI / 2);
  const [haze, zenith] = [new THREE.Color(HAZE), new THREE.Color(ZENITH)];
  const { normal } = geometry.attributes;
  const colors = Array.from({ length: normal.count }, (_, at) => [
    ...haze.clone().lerp(zenith, 1 - (1 - normal.getY(at)) ** 4),
  ]);
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(colors.flat(), 3));
  const material = new THREE.MeshBasicMaterial({ vertexColors: true, side: THREE.BackSide, fog: false });
  return Object.assign(new THREE.Mesh(geometry, material), { renderOrder: 2 });
}
