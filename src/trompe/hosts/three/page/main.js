// A sunny forest of every species. The address may have `?quality=high` or `fast`, and `?trees=5000`.

import { WebGLRenderer } from "three";
import { loadImpostor, Scatter, Wind } from "trompe";
import { Forest } from "./forest.js";
import { Governor, idleFrameTime, SETTINGS } from "./governor.js";
import { Landscape } from "./landscape.js";
import { Orbit } from "./orbit.js";
import { Panel } from "./panel.js";

// The real model has wholly faded in at 1.15 times the switch size.
const PAST_THE_FADE = 1.2;

/** @param {(problem: unknown) => () => void} notify It shows a notice, and returns what takes that away. */
export async function show(notify) {
  /** @type {{impostor: string, model?: string, isPlant: boolean, hasClips: boolean}[]} */
  const listed = JSON.parse(document.body.dataset.species ?? "");
  const query = new URLSearchParams(location.search);
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
  const renderer = rendererOn(canvas, notify);
  renderer.shadowMap.enabled = true;
  const displayFrame = await idleFrameTime();
  const impostors = await Promise.all(listed.map(({ impostor }) => loadImpostor(impostor, { renderer })));

  const scene = new Landscape();
  const motion = matchMedia("(prefers-reduced-motion: reduce)").matches ? { time: 0 } : { wind: new Wind() };
  const scatters = impostors.map((impostor) => new Scatter(impostor, { occlusion: 1, ...motion }));
  for (const trees of scatters) scene.add(Object.assign(trees, { castShadow: true, receiveShadow: true }));
  let planted = 0;

  const forest = new Forest(impostors.map((impostor, index) => ({ ...listed[index], impostor })));
  const hasRings = impostors.some(({ layout }) => layout === "ring");
  const orbit = new Orbit(canvas, forest.first.height, hasRings, () => document.body.classList.add("moved"));

  const chosen = SETTINGS.find((setting) => setting.quality === query.get("quality"));
  const governor = new Governor(chosen ? [chosen] : SETTINGS, displayFrame);
  const noun = listed.every(({ isPlant }) => isPlant) ? "trees" : "copies";
  const panel = new Panel(Number(query.get("trees")), noun, () => orbit.reset());

  /** Brings everything up to date with the panel, the window and the governor. */
  function adjust() {
    const { quality, resolution, shadowMap, meshSize } = governor.setting;
    if (planted !== panel.trees) {
      planted = panel.trees;
      for (const [species, trees] of scatters.entries()) trees.place(forest.placements(species, planted));
      governor.resetRetryDelay();
    }

    const ratio = Math.min(devicePixelRatio, 2) * resolution;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.max(Math.floor(side * ratio), 1),
    );
    if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
    orbit.update(width / height, forest.radius(planted));
    scene.adjust(orbit.camera, shadowMap, orbit.distance);

    // In the first view, the one in the middle is always wholly real.
    const largest = (orbit.shareAtHome(forest.first.radius) * Math.min(width, height)) / PAST_THE_FADE;
    for (const trees of scatters) {
      Object.assign(trees, { quality, blend: panel.blendViews, showCards: panel.showCards });
      const wanted = Math.max(trees.impostor.switchSize, meshSize * Math.min(width, height));
      trees.switchSize = trees === scatters[0] ? Math.min(wanted, largest) : wanted;
    }
  }

  /** @param {number} time */
  function draw(time) {
    governor.tick(time);
    adjust();
    renderer.render(scene, orbit.camera);
    const setting = `${governor.setting.quality}, ${canvas.width}×${canvas.height}`;
    panel.report(time, renderer.info.render.triangles, setting);
  }

  draw(performance.now());
  renderer.setAnimationLoop((time) => {
    try {
      draw(time);
    } catch (error) {
      renderer.setAnimationLoop(null);
      notify(error);
    }
  });
  // The forest does not wait for the models, which are often the larger download.
  canvas.ariaBusy = "true";
  const loads = listed.map(
    ({ model: url }, species) =>
      url &&
      loadModel(url)
        .then((near) => Object.assign(scatters[species], { near }))
        .catch(() => notify(`${url} did not load, so only its impostor is shown. Upload the whole folder.`)),
  );
  Promise.all(loads).finally(() => canvas.removeAttribute("aria-busy"));
}

/** @param {HTMLCanvasElement} canvas @param {(problem: string) => () => void} notify */
function rendererOn(canvas, notify) {
  const context = canvas.getContext("webgl2", { antialias: true, powerPreference: "high-performance" });
  if (!context) {
    throw new Error("This page needs WebGL 2. Turn on graphics acceleration, or try another browser.");
  }
  canvas.addEventListener("webglcontextlost", () => {
    canvas.classList.add("lost");
    const dismiss = notify("The browser stopped this page's graphics. If they do not come back, reload it.");
    const restore = () => {
      canvas.classList.remove("lost");
      dismiss();
    };
    canvas.addEventListener("webglcontextrestored", restore, { once: true });
  });
  return new WebGLRenderer({ canvas, context });
}

/** @param {string} url */
async function loadModel(url) {
  const { GLTFLoader } = await import("three/addons/loaders/GLTFLoader.js");
  return new GLTFLoader().loadAsync(url);
}
