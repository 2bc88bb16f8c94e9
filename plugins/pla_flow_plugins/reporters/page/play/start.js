// Joins the parts: a change goes to the engine, and its answer goes to the page.
const QUICK_ANSWER_MILLISECONDS = 40;

function changed() {
  pause();
  timeline.place = null;
  ask(); // first, so that the engine trains while the page draws
  if (isDragging()) {
    // Painting is the slowest part of a drag. If the answer comes quickly, one painting shows both the point and the model.
    const shown = lastAnswer;
    setTimeout(() => lastAnswer === shown && drawBoard(), QUICK_ANSWER_MILLISECONDS);
  } else {
    showChoices();
    drawBoard();
  }
}

function showAnswer() {
  const { error, outcome, verdict, controls, trainers, playback, curve, update } = lastAnswer;
  const frame = playback?.frames[0];
  if (trainers) {
    setup.trainers = trainers;
    buildTrainers();
    showChoices();
  }
  if (!engine.isStale) showControls(controls);
  byId("result").dataset.kind = error ? "error" : verdict.kind;
  setText("outcome", error ?? outcome);
  setText("verdict", verdict?.text ?? "");
  setText("offer", verdict?.offer?.label ?? "");
  byId("offer").hidden = !verdict?.offer;
  setText("caption", frame?.caption ?? "");
  setText("why", frame?.why.join("\n").replace(/, (?=[−\d])/g, ",\u00a0") ?? ""); // a vector stays on one line
  byId("state").replaceChildren();
  const withoutAlphas = { ...frame, alphas: [], more_alphas: 0 }; // they are on the plot
  for (const [name, value] of frame ? factsOf(playback, withoutAlphas) : []) {
    const fact = element(byId("state"), "div", "");
    element(fact, "dt", name);
    element(fact, "dd", value);
  }
  // An answer during a drag has no curve. The old one stays, but pale.
  timeline.curve = error ? NO_CURVE : (curve ?? timeline.curve);
  if (curve && !engine.isStale) timeline.place = update === null ? null : curve.updates.indexOf(update);
  byId("curve").style.opacity = error || curve ? 1 : 0.3;
  if (error || curve) drawTimeline();
  drawBoard();
}

// A screen reader reads a text again each time that it is set, even if it is the same.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function onKey(event) {
  if (event.defaultPrevented || event.altKey) return;
  const key = event.key.toLowerCase(), isCommand = event.ctrlKey || event.metaKey;
  const by = { arrowleft: -1, arrowright: 1 }[key];
  if (isCommand && key === "z") (event.shiftKey ? redo : undo)();
  else if (isCommand && key === "y") redo();
  else if (isCommand || event.target.matches("input")) return;
  else if (by) jumpTo(placeInView() + by);
  else if (key === "r" && event.shiftKey && !event.target.matches("select")) reset();
  else return;
  event.preventDefault(); // otherwise an arrow key would also change a list that has the focus
}

addEventListener("keydown", onKey);
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);
byId("reset").addEventListener("click", reset);
byId("download").download = setup.download.name;
for (const name of ["pointerdown", "click"]) { // the first is for "Save link as"
  byId("download").addEventListener(name, (event) => {
    event.currentTarget.href = `data:text/yaml;charset=utf-8,${encodeURIComponent(workflowText())}`;
  });
}

if (setup.title) document.title = `${setup.title} · plaflow play`;
Object.assign(byId("notes"), { textContent: setup.notes.join(" "), hidden: !setup.notes.length });
restore();
buildShapes();
buildTools();
buildTrainers();
changed();
new ResizeObserver(() => {
  drawBoard();
  drawTimeline();
}).observe(byId("board"));
