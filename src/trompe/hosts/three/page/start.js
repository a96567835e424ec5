// Starts the page, or shows the error. There are no static imports, so that a missing script is reported too.

const [notice, message, close] = ["notice", "message", "close"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);
close.addEventListener("click", () => notice.toggleAttribute("hidden", true));

/** Returns what hides it again, unless another has taken its place. @param {unknown} problem */
function notify(problem, kind = "failed") {
  const text = problem instanceof Error ? problem.message : String(problem);
  message.textContent = text;
  Object.assign(notice, { className: kind, hidden: false });
  return () => {
    if (message.textContent === text) notice.hidden = true;
  };
}

const loaded = notify("Loading…", "");
try {
  const { show } = await import("./main.js").catch((cause) => {
    throw new Error(`A script did not load (${cause.message}); upload the whole folder, or export it again.`);
  });
  await show(notify);
  loaded();
} catch (error) {
  notify(error);
}

export {};
