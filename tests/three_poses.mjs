// Has three.js pose a .glb, and prints each pose's triangle corners in the world, as JSON.
// Usage: three_poses.mjs MODEL MOMENTS, where MOMENTS is a JSON list of [clip's index, seconds].
import { readFile } from "node:fs/promises";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [path, moments] = process.argv.slice(2);
const { buffer } = new Uint8Array(await readFile(path));
// Images need a browser.
const loader = new GLTFLoader().register(() => ({ name: "no images", loadTexture: async () => null }));
const { scene, animations } = await loader.parseAsync(buffer, "");

const mixer = new AnimationMixer(scene);
const poses = JSON.parse(moments).map(([clip, seconds]) => {
  mixer.stopAllAction();
  const action = mixer.clipAction(animations[clip]).setLoop(LoopOnce).play();
  action.clampWhenFinished = true;
  mixer.update(seconds);
  scene.updateMatrixWorld(true);
  const corners = [];
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    for (const vertex of index?.array ?? Array(attributes.position.count).keys()) {
      corners.push(mesh.localToWorld(mesh.getVertexPosition(vertex, new Vector3())).toArray());
    }
  });
  return corners;
});
console.log(JSON.stringify(poses));
