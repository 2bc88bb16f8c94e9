// What the user has made: the points, the trainer and each trainer's options. It is saved, and can be undone.
const setup = JSON.parse(byId("setup").textContent);
const MOST_UNDOS = 200;
const edits = { past: [], future: [], current: "", lastKind: null };
let state = startingState();

function startingState() {
  const options = Object.fromEntries(setup.trainers.filter((one) => one.in_workflow).map((one) => [one.id, one.options]));
  return structuredClone({ points: setup.shapes[0].points, trainer: setup.trainers[0].id, options });
}

function chosenTrainer() {
  return setup.trainers.find(({ id }) => id === state.trainer) ?? setup.trainers[0];
}

function chosenOptions() {
  return state.options[chosenTrainer().id] ?? chosenTrainer().options;
}

// Make the changes since the last call one step of undo. Changes of one `kind` in a row, such as typing, share a step.
function commit(kind = null) {
  const now = JSON.stringify(state);
  if (now !== edits.current) {
    if (kind === null || kind !== edits.lastKind) edits.past = [...edits.past, edits.current].slice(-MOST_UNDOS);
    Object.assign(edits, { future: [], current: now, lastKind: kind });
    save();
  }
  changed();
}

function moveInHistory(from, to) {
  if (!from.length) return;
  to.push(edits.current);
  Object.assign(edits, { current: from.pop(), lastKind: null });
  discardChanges();
  save();
}

function discardChanges() {
  state = JSON.parse(edits.current);
  deselect();
  changed();
}

const undo = () => moveInHistory(edits.past, edits.future);
const redo = () => moveInHistory(edits.future, edits.past);

function reset() {
  state = startingState();
  deselect();
  commit();
}

function save() {
  try {
    localStorage.setItem(setup.key, JSON.stringify({ start: JSON.stringify(startingState()), drawing: edits.current }));
  } catch {
    say("This browser cannot keep the drawing. Download it before you leave.");
  }
}

function restore() {
  const start = (edits.current = JSON.stringify(state));
  let saved;
  try {
    saved = JSON.parse(localStorage.getItem(setup.key));
  } catch {
    return; // the browser's storage is turned off
  }
  if (!saved?.drawing || saved.drawing === saved.start) return;
  if (saved.start === start) {
    edits.current = saved.drawing;
    state = JSON.parse(saved.drawing);
    say("This is your last drawing. Reset starts again.");
  } else {
    edits.past.push(saved.drawing);
    say("The workflow has changed. Undo brings back your last drawing.");
  }
}

// The page writes the workflow itself, so that the download works even when the engine does not.
function workflowText() {
  const { head, labels } = setup.download;
  const train = JSON.stringify({ use: chosenTrainer().use, ...chosenOptions() });
  const rows = state.points.map(([x, y, label]) => `    - [${x}, ${y}, ${labels[Number(label > 0)]}]\n`);
  return `train: ${train}\n${head}${rows.join("")}`;
}
