// Starts the page, or says in it why not. Nothing is imported up here, so that a missing script is told too.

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
