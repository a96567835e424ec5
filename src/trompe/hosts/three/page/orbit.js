// The camera, and how a mouse, fingers and the keyboard move it.

import { MathUtils, PerspectiveCamera } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

// The field of view across the shorter side of the screen, in degrees.
const FOV = 48;
// Metres.
const HOME_DISTANCE = 21.5;
const LOWEST_EYE = 1;
// A ring was baked only from the side, so the eye stays near, and goes little above the treetops.
const RING = { highestEye: 15, farthest: 60, homeElevation: 4 };
// From farther, a tree would be less than a pixel.
const OTHERS = { highestEye: Infinity, farthest: 2000, homeElevation: 12 };
// For one press of a key: radians, pixels, and a factor.
const [TURN, PAN, ZOOM] = [0.06, 24, 0.9];

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Orbit {
  camera = new PerspectiveCamera(FOV);
  #controls;
  #limits;

  /**
   * @param {HTMLCanvasElement} canvas @param {number} height Of what it looks at, in metres.
   * @param {boolean} hasRings @param {() => void} onUse
   */
  constructor(canvas, height, hasRings, onUse) {
    this.#limits = hasRings ? RING : OTHERS;
    const controls = new OrbitControls(this.camera, canvas);
    this.#controls = Object.assign(controls, {
      enableDamping: true,
      screenSpacePanning: false,
      minDistance: 3,
    });
    controls.target.set(0, height / 2, 0);
    controls.cursor.copy(controls.target);
    this.camera.position
      .setFromSphericalCoords(HOME_DISTANCE, MathUtils.degToRad(90 - this.#limits.homeElevation), 0)
      .add(controls.target);
    controls.saveState();
    controls.addEventListener("end", onUse);
    addEventListener("keydown", (event) => {
      const isOurs = event.target === canvas || event.target === document.body;
      if (!isOurs || event.ctrlKey || event.metaKey || event.altKey || !this.#press(event)) return;
      event.preventDefault();
      onUse();
    });
  }

  get distance() {
    return this.#controls.getDistance();
  }

  /**
   * The share of the screen's shorter side that a sphere in the middle spans, from the first view.
   * @param {number} radius
   */
  shareAtHome(radius) {
    const stretch = this.camera.zoom / Math.min(this.camera.aspect, 1);
    return (stretch * radius) / (HOME_DISTANCE * Math.tan(MathUtils.degToRad(FOV / 2)));
  }

  reset() {
    // Without this, what is left of a glide would carry on from the first view.
    this.#controls.enableDamping = false;
    this.#controls.update();
    Object.assign(this.#controls, { minPolarAngle: 0, maxPolarAngle: Math.PI }).reset();
    this.#controls.enableDamping = true;
  }

  /** @param {number} aspect @param {number} radius Of the forest, in metres. */
  update(aspect, radius) {
    const [controls, { highestEye, farthest }] = [this.#controls, this.#limits];
    controls.maxTargetRadius = radius;
    controls.maxDistance = Math.min(Math.max(2 * radius, 120), farthest);
    /** @param {number} height */
    const angleAt = (height) =>
      Math.acos(MathUtils.clamp((height - controls.target.y) / this.distance, -1, 1));
    Object.assign(controls, { minPolarAngle: angleAt(highestEye), maxPolarAngle: angleAt(LOWEST_EYE) });
    controls.update();
    // A zoom keeps the angle, and so may take the eye past a limit until the next frame.
    this.camera.position.y = MathUtils.clamp(this.camera.position.y, LOWEST_EYE, highestEye);
    this.camera.lookAt(controls.target);
    this.camera.aspect = aspect;
    this.camera.zoom = Math.sqrt(Math.min(aspect, 1));
    // Farther is better for depth, but it must not cut into the ground.
    this.camera.near = Math.max(Math.min(this.distance / 200, this.camera.position.y / 2), 0.3);
  }

  /** Returns whether the key has a use. @param {KeyboardEvent} event */
  #press({ key, shiftKey }) {
    if (Object.hasOwn(ARROWS, key)) {
      const [left, up] = ARROWS[key];
      if (shiftKey) this.#controls.pan(PAN * left, PAN * up);
      else if (left) this.#controls.rotateLeft(TURN * left);
      else this.#controls.rotateUp(TURN * up);
    } else if (key === "+" || key === "=") this.#controls.dollyIn(ZOOM);
    else if (key === "-") this.#controls.dollyOut(ZOOM);
    else if (key === "Home" || key.toLowerCase() === "r") this.reset();
    else return false;
    return true;
  }
}
