import { REVISION } from "three";
import { TrompeError } from "../errors.js";

/**
 * One of three.js's shaders, with some lines replaced. `$&` in a replacement stands for the line itself.
 * @param {string} source @param {Record<string, string>} changes
 */
export function rewritten(source, changes) {
  return Object.entries(changes).reduce((text, [line, replacement]) => {
    if (!text.includes(line)) {
      throw new TrompeError(`a shader of three.js r${REVISION} has no "${line}"; upgrade trompe`);
    }
    return text.replace(line, replacement);
  }, source);
}
