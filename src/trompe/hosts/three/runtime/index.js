// Draws trompe's impostors in three.js. index.d.ts describes the interface.

export { TrompeError } from "./errors.js";
export { Impostor, loadImpostor, parseImpostor } from "./impostor.js";
export { Scatter } from "./scatter.js";
