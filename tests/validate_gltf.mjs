// Runs the Khronos validator on each file named, and prints a JSON list of each one's errors and warnings.
import { readFile } from "node:fs/promises";
import validator from "gltf-validator";

const WARNING = 1; // Errors are 0, and mere remarks are higher.

const faults = [];
for (const path of process.argv.slice(2)) {
  const report = await validator.validateBytes(new Uint8Array(await readFile(path)));
  faults.push(report.issues.messages.filter((message) => message.severity <= WARNING));
}
console.log(JSON.stringify(faults));
