// The sun, the sky and a meadow.

import * as THREE from "three";
import { SunLight } from "three/addons/lights/SunLight.js";

const HAZE = "#d3e5ef";
const ZENITH = "#5d9be0";
const GRASS = ["#4d6c2e", "#7d9245"];
const WORLD_RADIUS = 20_000;
const MEADOW_TILE = 160;

export class Landscape extends THREE.Scene {
  #sun = new SunLight("#fff0d8", 4);
  #fog = new THREE.Fog(HAZE);

  constructor() {
    super();
    this.fog = this.#fog;
    this.background = new THREE.Color(HAZE);
    this.#sun.position.set(7, 7, 5);
    Object.assign(this.#sun.shadow, { normalBias: 0.08, intensity: 0.85, radius: 1.5 });
    this.add(this.#sun, new THREE.HemisphereLight("#e8f4ff", "#5a7040", 1.9), meadow(), dome());
  }

  /**
   * @param {number} shadowMap The side of each cascade, or 0 for no shadows.
   * @param {number} distance From the camera to what it orbits. Shadows and fog extend with it.
   */
  adjust(shadowMap, distance) {
    const { shadow } = this.#sun;
    this.#sun.castShadow = shadowMap > 0;
    if (shadowMap) shadow.mapSize.setScalar(shadowMap);
    shadow.camera.far = Math.min(110 + 2 * distance, 900);
    this.#fog.near = 0;
    this.#fog.far = Math.min(800 + 9 * distance, WORLD_RADIUS / 2);
  }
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
  map.repeat.setScalar((2 * WORLD_RADIUS) / MEADOW_TILE);
  // Huge triangles would interpolate depth too coarsely to meet the trunks.
  const geometry = new THREE.PlaneGeometry(2 * WORLD_RADIUS, 2 * WORLD_RADIUS, 24, 24).rotateX(-Math.PI / 2);
  const ground = new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ map }));
  // After the trees, so that what they hide is never shaded.
  return Object.assign(ground, { receiveShadow: true, renderOrder: 1 });
}

function dome() {
  const geometry = new THREE.SphereGeometry(WORLD_RADIUS, 16, 12, 0, 2 * Math.PI, 0, Math.PI / 2);
  const [haze, zenith] = [new THREE.Color(HAZE), new THREE.Color(ZENITH)];
  const { normal } = geometry.attributes;
  const colors = Array.from({ length: normal.count }, (_, at) => [
    ...haze.clone().lerp(zenith, 1 - (1 - normal.getY(at)) ** 4),
  ]);
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(colors.flat(), 3));
  const material = new THREE.MeshBasicMaterial({ vertexColors: true, side: THREE.BackSide, fog: false });
  return Object.assign(new THREE.Mesh(geometry, material), { renderOrder: 2 });
}
