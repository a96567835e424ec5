// The wind. The shaders bend instances by the generated maths; this is its twin for picking, on the CPU.

import { MathUtils, Vector3 } from "three";
import { TrompeError } from "./errors.js";
import { maths } from "./shaders/maths.js";

/** @import { WindOptions } from "trompe" @import { Vector3Like } from "three" */

const FASTEST = 150;
// As in scene/wind.py.
const [GUST_SPEEDUP, GUSTS_IN_SPAN] = [2, 16];

/** The numbers of a constant in the generated maths. @param {string} name */
function constant(name) {
  return `${new RegExp(` ${name} = (?:vec\\d\\()?([^;)]*)`).exec(maths)?.[1]}`.split(",").map(Number);
}

const [ALONG, ACROSS, WEIGHTS] = ["WAVES_ALONG", "WAVES_ACROSS", "WAVE_WEIGHTS"].map(constant);
const [[CLOCK], [MOST_LEAN], [HALF_LEAN_SPEED]] = ["CLOCK_SECONDS", "MOST_LEAN", "HALF_LEAN_SPEED"].map(
  constant,
);
const SWINGS = constant("SWINGS");

/** @param {number} value */
const fract = (value) => MathUtils.euclideanModulo(value, 1);
/** @param {number} cycles */
const wave = (cycles) => Math.sin(2 * Math.PI * cycles);

export class Wind {
  #speed;
  #direction;
  #span;

  /** @param {WindOptions} options */
  constructor({ velocity = [4, 0, 0], gustiness = 0.7, gustSize = 30, ...unknown } = {}) {
    for (const name in unknown) throw new TrompeError(`a Wind has no option "${name}"; check its spelling`);
    const parts = Array.from(velocity ?? []);
    /** @type {[boolean, string][]} */
    const rules = [
      [
        parts.length === 3 && Math.hypot(...parts) <= FASTEST,
        `velocity must be x, y and z, of at most ${FASTEST} m/s`,
      ],
      [gustiness >= 0 && gustiness <= 1, `gustiness must be from 0 to 1, not ${gustiness}`],
      [gustSize >= 1 && gustSize <= 1e4, `gustSize must be from 1 to 10000 metres, not ${gustSize}`],
    ];
    for (const [obeys, rule] of rules) if (!obeys) throw new TrompeError(`the wind's ${rule}`);
    this.velocity = Object.freeze(new Vector3(...parts));
    this.gustiness = gustiness;
    this.gustSize = gustSize;
    this.#speed = Math.hypot(parts[0], parts[2]);
    this.#direction = this.#speed ? [parts[0] / this.#speed, parts[2] / this.#speed] : [1, 0];
    this.#span = GUSTS_IN_SPAN * gustSize;
    Object.freeze(this);
  }

  /** @param {Vector3Like} position @param {number} time */
  velocityAt(position, time, target = new Vector3()) {
    const gust = this.#gustFactor(this.record(position, time));
    return target.set(gust, 1, gust).multiply(this.velocity);
  }

  /** The shaders' `Wind`, for positions that are measured from `origin`. @param {Vector3Like} origin @param {number} time */
  record({ x, z }, time) {
    const [speed, direction, span] = [this.#speed, this.#direction, this.#span];
    const origin = [x * direction[0] + z * direction[1], z * direction[0] - x * direction[1]];
    return {
      ...{ speed, direction, span, gustiness: this.gustiness },
      origin: origin.map((metres) => fract(metres / span)),
      travel: fract((GUST_SPEEDUP * speed * time) / span),
      clock: fract(time / CLOCK),
    };
  }

  /** `wind_lean`, in the world. @param {Vector3Like} position @param {number} time @param {number} height @param {number} sway */
  leanAt(position, time, height, sway) {
    const record = this.record(position, time);
    const { origin, direction, clock } = record;
    const lean = this.#lean(height, sway * this.#gustFactor(record));
    const ripples = [wave(89 * origin[0] + 61 * origin[1]), wave(-53 * origin[0] + 97 * origin[1])];
    const [along, across] = [1, 0.79].map((pace, axis) => {
      const cycles = Math.round((CLOCK / Math.sqrt(Math.max(height, 0.1))) * pace);
      const swing = wave(cycles * clock + ripples[axis] + 0.7 * ripples[1 - axis]);
      return lean * (1 - axis + SWINGS[axis] * this.gustiness * swing);
    });
    const [x, z] = direction;
    return new Vector3(x * along - z * across, 0, z * along + x * across);
  }

  /** The most that `leanAt` gives at any place and time. @param {number} height @param {number} sway */
  mostLean(height, sway) {
    const swing = Math.hypot(1 + SWINGS[0] * this.gustiness, SWINGS[1] * this.gustiness);
    return this.#lean(height, sway * (1 + this.gustiness)) * swing;
  }

  /** @param {{origin: number[], travel: number}} record */
  #gustFactor({ origin: [along, across], travel }) {
    const waves = WEIGHTS.map(
      (weight, at) => weight * wave(ALONG[at] * (along - travel) + ACROSS[at] * across),
    );
    return 1 + this.gustiness * waves.reduce((sum, each) => sum + each);
  }

  /** @param {number} height @param {number} factor Of the mean speed. */
  #lean(height, factor) {
    const push = factor * this.#speed;
    return (MOST_LEAN * push) / (push + HALF_LEAN_SPEED * Math.max(height, 0.1) ** 0.75);
  }
}
