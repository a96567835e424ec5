// Aims at 60 frames a second: it steps down while frames run long, and tries a step up when they do not.

/**
 * @typedef {object} Setting
 * @property {import("trompe").Quality} quality
 * @property {number} resolution A share of the device's pixel ratio.
 * @property {number} shadowMap The side of each cascade, or 0 for no shadows.
 * @property {number} meshSize Trees are real once they span this share of the screen's shorter side.
 */

/** From the best down. @type {Setting[]} */
export const SETTINGS = [
  { quality: "high", resolution: 1, shadowMap: 2048, meshSize: 0.25 },
  { quality: "high", resolution: 0.75, shadowMap: 1024, meshSize: 0.35 },
  { quality: "fast", resolution: 1, shadowMap: 1024, meshSize: 0.35 },
  { quality: "fast", resolution: 0.75, shadowMap: 1024, meshSize: 0.45 },
  { quality: "fast", resolution: 0.75, shadowMap: 0, meshSize: 0.45 },
  { quality: "fast", resolution: 0.5, shadowMap: 0, meshSize: 0.55 },
];

// Milliseconds.
const TARGET = 1000 / 60;
const SLOWEST_DISPLAY = 1000 / 30;
const WINDOW = 500;
const FIRST_RETRY_DELAY = 4000;
// Enough to leave out one stall, such as the compiling of a shader.
const LEAST_FRAMES = 3;
// As multiples of the target frame time.
const LONG = 1.2;
const VERY_LONG = 4;

export class Governor {
  #settings;
  #target;
  #step = 0;
  /** @type {number[]} */
  #times = [];
  /** How long frames have been on time. A step up is tried when this passes the retry delay. */
  #onTime = 0;
  #retryDelay = FIRST_RETRY_DELAY;

  /**
   * @param {Setting[]} settings
   * @param {number} displayFrame A phone that saves power gives 30 frames a second at best.
   */
  constructor(settings, displayFrame) {
    this.#settings = settings;
    this.#target = Math.min(Math.max(TARGET, displayFrame), SLOWEST_DISPLAY);
  }

  get setting() {
    return this.#settings[this.#step];
  }

  /** The work has changed, so a step that failed before is worth trying soon. */
  resetRetryDelay() {
    this.#retryDelay = FIRST_RETRY_DELAY;
  }

  /** @param {number} time When this frame began. */
  tick(time) {
    const span = time - (this.#times[0] ?? time);
    if (this.#times.push(time) <= LEAST_FRAMES || span < WINDOW) return;
    const lateness = typicalInterval(this.#times.splice(0)) / this.#target;
    this.#onTime = lateness > LONG ? 0 : this.#onTime + span;
    if (lateness > LONG) {
      this.#step = Math.min(this.#step + (lateness > VERY_LONG ? 2 : 1), this.#settings.length - 1);
    } else if (this.#onTime > this.#retryDelay && this.#step > 0) {
      // Each try waits longer than the last, so that the picture does not keep changing.
      this.#retryDelay *= 3;
      this.#onTime = 0;
      this.#step--;
    }
  }
}

/** The display's shortest time between frames, while there is nothing to draw. */
export async function idleFrameTime() {
  const times = [];
  while (times.length < 6) times.push(await new Promise(requestAnimationFrame));
  return Math.min(...intervals(times));
}

/**
 * The mean of all but the longest. A median would miss a frame dropped in every three.
 * @param {number[]} times
 */
function typicalInterval(times) {
  const kept = intervals(times)
    .sort((one, other) => one - other)
    .slice(0, -1);
  return kept.reduce((sum, interval) => sum + interval) / kept.length;
}

/** @param {number[]} times */
function intervals(times) {
  return times.slice(1).map((time, index) => time - times[index]);
}
