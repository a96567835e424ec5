// Checked by `npm run lint`, and never run: the code must have all that trompe.d.ts declares.

import { Color, Quaternion, Vector3 } from "three";
import type * as declared from "trompe";
import { loadImpostor, parseImpostor, Scatter, TrompeError, Wind } from "../../js/index.js";

type Own = "impostor" | "instanceCount" | "ids" | "drawn" | "update" | "get" | "now" | "progress" | "place";

const options: declared.ScatterOptions = {
  positions: [[0, 0, 0], new Vector3()],
  rotation: new Quaternion(),
  scale: new Float32Array([1, 2]),
  tint: new Color("green"),
  quality: "fast",
};

// Its settings are defined from a table, which TypeScript cannot follow.
new Scatter(await loadImpostor("oak.impostor.glb"), options) satisfies Pick<declared.Scatter, Own>;
new Wind() satisfies declared.Wind;
new TrompeError("") satisfies declared.TrompeError;
loadImpostor satisfies typeof declared.loadImpostor;
parseImpostor satisfies typeof declared.parseImpostor;
