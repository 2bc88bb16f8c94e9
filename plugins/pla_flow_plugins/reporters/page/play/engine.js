// Asks the engine for the model in view. One request runs at a time, so that requests do not pile up during a drag.
const ENGINE_DOWN = "The engine does not answer. Your drawing is kept, and you can still download it. Start plaflow play again to go on.";
const RETRY_MILLISECONDS = 1500;
const engine = { running: null, isStale: false, retry: null };
let lastAnswer = {};

// Returns a promise that resolves when the page shows the answer to the newest change.
function ask() {
  engine.isStale = true;
  return (engine.running ??= askUntilCurrent());
}

async function askUntilCurrent() {
  clearTimeout(engine.retry);
  byId("plot").setAttribute("aria-busy", true);
  try {
    while (engine.isStale) {
      engine.isStale = false;
      const { points } = state, quick = isDragging();
      const request = { points, trainer: chosenTrainer().id, options: chosenOptions(), update: updateInView(), quick };
      const pointCount = points.length;
      lastAnswer = { ...(await post(JSON.stringify(request))), pointCount };
      showAnswer();
    }
  } finally {
    engine.running = null;
    byId("plot").setAttribute("aria-busy", false);
  }
  if (lastAnswer.error === ENGINE_DOWN) engine.retry = setTimeout(ask, RETRY_MILLISECONDS);
}

async function post(body) {
  const send = () => fetch("/train", { method: "POST", headers: { "Content-Type": "application/json", "X-Token": setup.token }, body });
  try {
    let response = await send();
    if (response.status === 403) {
      await renewToken();
      response = await send();
    }
    return await response.json();
  } catch {
    return { error: ENGINE_DOWN };
  }
}

// A restarted engine has a new token. If it also has another workflow, the whole page must be loaded again.
async function renewToken() {
  const page = new DOMParser().parseFromString(await (await fetch("/")).text(), "text/html");
  const fresh = JSON.parse(page.getElementById("setup").textContent);
  const withoutToken = (one) => JSON.stringify({ ...one, token: null });
  if (withoutToken(fresh) === withoutToken(setup)) setup.token = fresh.token;
  else location.reload();
}
