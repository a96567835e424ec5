// What it costs to change and to pick among a million instances. Each time includes the next frame's JavaScript.

import { MathUtils, PerspectiveCamera, Raycaster, Scene, Vector3 } from "three";
import { loadImpostor, Scatter } from "trompe";
import { createRenderer, timeFrame } from "./harness.js";

const ROUNDS = 15;

export async function start({ count, side }) {
  const random = () => MathUtils.seededRandom();
  const positions = new Float64Array(3 * count).map((_, at) => (at % 3 === 1 ? 0 : side * (random() - 0.5)));
  const impostor = await loadImpostor("impostor.glb");
  const began = performance.now();
  const trees = new Scatter(impostor, { positions, scale: 5 / impostor.radius, quality: "fast" });
  const times = { "Place them all": performance.now() - began };

  // A narrow view from above keeps drawing cheap, so that what is timed is the edit and its upload.
  const [renderer, scene, camera] = [
    createRenderer([64, 64]),
    new Scene().add(trees),
    new PerspectiveCamera(10),
  ];
  camera.translateY(100).lookAt(0, 0, 0);

  function time(name, edit) {
    const rounds = Array.from({ length: ROUNDS }, (_, round) =>
      timeFrame(renderer, scene, camera, () => edit(round)),
    );
    times[name] = rounds.map((each) => each.javascript).sort((a, b) => a - b)[ROUNDS >> 1];
  }

  function walk(name, ids) {
    const places = trees.get("positions", ids);
    time(name, () => {
      for (let at = 0; at < places.length; at += 3) places[at] += 0.1;
      trees.update(ids, { positions: places });
    });
  }

  time("Change nothing", () => {});
  time("Add one", (round) => trees.add({ positions: [round, 0, 0] }));
  time("Move one far", (round) => trees.update(round, { positions: [side * random(), 0, 0] }));
  time("Remove one", (round) => trees.remove(round));
  const ids = trees.ids;
  walk("Move 10,000 that were added together", ids.slice(0, 10_000));
  walk(
    "Move 10,000 from all over",
    ids.filter((_, at) => at % (count / 10_000) === 0),
  );
  walk("Move 100,000", ids.slice(0, 100_000));
  const raycaster = new Raycaster(new Vector3(0, 4, 0), new Vector3(1, 0, 0.3).normalize());
  time("Cast a level ray through it all", () => raycaster.intersectObject(trees));
  return times;
}
