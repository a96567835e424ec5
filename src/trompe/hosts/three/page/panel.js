// The switches, the slider, the figures and the hint.

const FIRST_COUNT = 1400;
// The slider's stops: by hundreds up to the first count, and then by about 1.5 times.
const COUNTS = [
  ...Array.from({ length: FIRST_COUNT / 100 }, (_, step) => 100 * (step + 1)),
  ...[1000, 10_000, 100_000].flatMap((unit) => [2, 3, 5, 7, 10].map((times) => times * unit)),
];
const REPORT_EVERY = 500;

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @param {number} count */
const formatted = (count) => count.toLocaleString("en");

export class Panel {
  #slider = element("trees");
  #noun;
  #frames = 0;
  #reported = performance.now();

  /**
   * @param {number} trees The slider starts at the first stop with at least this many.
   * @param {string} noun What it counts. @param {() => void} resetView
   */
  constructor(trees, noun, resetView) {
    this.#slider.ariaLabel = this.#noun = noun;
    element("reset").addEventListener("click", resetView);
    this.#slider.max = String(COUNTS.length - 1);
    this.#slider.value = String(
      COUNTS.findIndex((count) => count >= Math.min(trees || FIRST_COUNT, ...COUNTS.slice(-1))),
    );
    this.#slider.addEventListener("input", () => this.#label());
    this.#label();
    document.querySelector("fieldset")?.removeAttribute("disabled");
  }

  get showCards() {
    return element("show-cards").checked;
  }

  get blendViews() {
    return element("blend-views").checked;
  }

  get trees() {
    return COUNTS[this.#slider.valueAsNumber];
  }

  /** Call it each frame. @param {number} time @param {number} triangles @param {string} setting */
  report(time, triangles, setting) {
    this.#frames++;
    if (time - this.#reported < REPORT_EVERY) return;
    element("triangles").textContent = `${formatted(triangles)} triangles`;
    element("frame-time").textContent = `${((time - this.#reported) / this.#frames).toFixed(1)} ms a frame`;
    element("setting").textContent = setting;
    [this.#frames, this.#reported] = [0, time];
  }

  #label() {
    this.#slider.ariaValueText = element("tree-count").value = `${formatted(this.trees)} ${this.#noun}`;
  }
}
