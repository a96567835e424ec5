// Checked by `npm run lint`, and never run: the code must have all that trompe.d.ts declares.

import { Color, Quaternion, Vector3 } from "three";
import type * as declared from "trompe";
import { loadImpostor, parseImpostor, Scatter, TrompeError } from "../../js/index.js";

const options: declared.ScatterOptions = {
  positions: [[0, 0, 0], new Vector3()],
  rotation: new Quaternion(),
  scale: new Float32Array([1, 2]),
  tint: new Color("green"),
  quality: "fast",
};

new Scatter(await loadImpostor("oak.impostor.glb"), options) satisfies declared.Scatter;
new TrompeError("") satisfies declared.TrompeError;
loadImpostor satisfies typeof declared.loadImpostor;
parseImpostor satisfies typeof declared.parseImpostor;
