/** An error that the user can fix. Its message names the file or argument, the cause and the fix. */
export class TrompeError extends Error {
  /** @override */
  name = "TrompeError";
}
