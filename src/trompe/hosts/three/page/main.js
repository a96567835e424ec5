// A sunny forest of every species. The address may have `?quality=high` or `fast`, and `?trees=5000`.

import { PerspectiveCamera, WebGLRenderer } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { loadImpostor, Scatter } from "trompe";
import { forestOf, forestRadius } from "./forest.js";
import { Governor, idleFrameTime, SETTINGS } from "./governor.js";
import { Landscape } from "./landscape.js";
import { Panel } from "./panel.js";

// The field of view across the shorter side of the screen, in degrees.
const FOV = 48;
const LOWEST_EYE = 1;

/** @param {(error: unknown) => void} fail For errors that come after it has started. */
export async function show(fail) {
  /** @type {{impostor: string, model?: string}[]} */
  const urls = JSON.parse(document.body.dataset.species ?? "");
  const query = new URLSearchParams(location.search);
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
  const renderer = new WebGLRenderer({ canvas, antialias: true, powerPreference: "high-performance" });
  renderer.shadowMap.enabled = true;
  const displayFrame = await idleFrameTime();
  const impostors = await Promise.all(urls.map(({ impostor }) => loadImpostor(impostor)));

  const scene = new Landscape();
  const scatters = impostors.map((impostor) => new Scatter(impostor));
  for (const trees of scatters) scene.add(Object.assign(trees, { castShadow: true, receiveShadow: true }));
  let planted = 0;

  const camera = new PerspectiveCamera(FOV, 1, 0.5, 30_000);
  camera.position.set(0, 10, 21);
  const controls = new OrbitControls(camera, canvas);
  controls.target.set(0, 5.5, 0);
  Object.assign(controls, { enableDamping: true, screenSpacePanning: false, minDistance: 3 });

  const chosen = SETTINGS.find((setting) => setting.quality === query.get("quality"));
  const governor = new Governor(chosen ? [chosen] : SETTINGS, displayFrame);
  const panel = new Panel(Number(query.get("trees")));

  /** Brings everything up to date with the panel, the window and the governor. */
  function adjust() {
    const { quality, resolution, shadowMap, meshSize } = governor.setting;
    if (planted !== panel.trees) {
      planted = panel.trees;
      for (const [species, trees] of scatters.entries()) trees.place(forestOf(impostors, species, planted));
      controls.maxDistance = controls.maxTargetRadius = Math.max(2 * forestRadius(panel.trees), 120);
      governor.resetRetryDelay();
    }
    scene.adjust(shadowMap, controls.getDistance());

    const ratio = Math.min(devicePixelRatio, 2) * resolution;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.max(Math.floor(side * ratio), 1),
    );
    for (const trees of scatters) {
      Object.assign(trees, { quality, blend: panel.blendViews, showCards: panel.showCards });
      trees.switchSize = Math.max(trees.impostor.switchSize, meshSize * Math.min(width, height));
    }
    if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
    camera.aspect = width / height;
    camera.zoom = Math.sqrt(Math.min(camera.aspect, 1));
    camera.near = Math.max(controls.getDistance() / 200, 0.3);
    camera.updateProjectionMatrix();
    controls.maxPolarAngle = Math.acos(
      Math.max((LOWEST_EYE - controls.target.y) / controls.getDistance(), -1),
    );
  }

  /** @param {number} time */
  function draw(time) {
    governor.tick(time);
    controls.update();
    adjust();
    renderer.render(scene, camera);
    const setting = `${governor.setting.quality}, ${canvas.width}×${canvas.height}`;
    panel.report(time, renderer.info.render.triangles, setting);
  }

  draw(performance.now());
  renderer.setAnimationLoop((time) => {
    try {
      draw(time);
    } catch (error) {
      renderer.setAnimationLoop(null);
      fail(error);
    }
  });
  // The forest does not wait for the models, which are often the larger download.
  canvas.ariaBusy = "true";
  const loads = urls.map(
    ({ model: url }, species) =>
      url &&
      loadModel(url)
        .then((near) => Object.assign(scatters[species], { near }))
        .catch((error) => fail(`${url}: cannot load it: ${error.message}; export the site again`)),
  );
  Promise.all(loads).finally(() => canvas.removeAttribute("aria-busy"));
}

/** @param {string} url */
async function loadModel(url) {
  const { GLTFLoader } = await import("three/addons/loaders/GLTFLoader.js");
  return (await new GLTFLoader().loadAsync(url)).scene;
}
