// Starts the page, or shows the error. There are no static imports, so that a missing script is reported too.

const message = /** @type {HTMLElement} */ (document.getElementById("message"));
message.textContent = "Loading…";

/** @param {unknown} error */
function fail(error) {
  message.textContent = error instanceof Error ? error.message : String(error);
  message.className = "failed";
  message.hidden = false;
}

try {
  const { show } = await import("./main.js").catch((cause) => {
    throw new Error(`A script did not load (${cause.message}); upload the whole folder, or export it again.`);
  });
  await show(fail);
  message.hidden = true;
} catch (error) {
  fail(error);
}

export {};
