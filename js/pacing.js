// Long work in short slices, so that the page keeps drawing and answering while a file loads.

// In milliseconds. Browsers call a task long from 50, and a slow phone may take several times this.
const SLICE = 8;

let resumed = 0;

/** Let the browser run, if this slice is used up. */
export async function pause() {
  if (performance.now() - resumed < SLICE) return;
  // A timer would wait 4 ms, or a whole second in a hidden tab.
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  port1.close();
  resumed = performance.now();
}

/** @param {number} count @param {(index: number) => void} work Each call should be short. */
export async function paced(count, work) {
  for (let index = 0; index < count; index++) {
    work(index);
    if (index % 8 === 0) await pause();
  }
}
