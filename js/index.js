// The three.js runtime. `make generate` bundles it into src/trompe/hosts/three/runtime/, beside its types.

export { TrompeError } from "./errors.js";
export { Impostor, loadImpostor, parseImpostor } from "./impostor.js";
export { Scatter } from "./scatter.js";
