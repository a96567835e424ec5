// Compiles each shader in a JSON list on stdin with Tint, and prints a JSON list of each one's complaints.
import { json } from "node:stream/consumers";
import { create } from "webgpu";

// The null backend needs no driver. Dawn crashes if this object is collected while it is in use.
globalThis.gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();

const complaints = [];
for (const code of await json(process.stdin)) {
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  await device.popErrorScope();
  const lines = code.split("\n");
  const serious = messages.filter(({ type }) => type !== "info");
  complaints.push(serious.map(({ message, lineNum }) => `${message}: ${lines[lineNum - 1]?.trim()}`));
}
process.stdout.write(JSON.stringify(complaints), () => process.exit());
