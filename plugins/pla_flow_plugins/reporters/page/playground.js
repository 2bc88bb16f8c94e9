// Edits points and options, and asks the engine to train on them.
const setup = JSON.parse(byId("setup").textContent);
const plot = byId("plot"), [[xLow, xHigh], [yLow, yHigh]] = setup.limits;
const saved = JSON.parse(sessionStorage.getItem(setup.token));
const state = saved ?? { points: setup.shapes[setup.shape], trainer: setup.trainer, options: setup.options };
const EMPTY = { classes: [{ name: "-1", colour: "#D55E00" }, { name: "1", colour: "#0072B2" }], axes: ["x", "y"], note: "", updates: 0 };
let selected = -1, dragging = false, busy = false, waiting = false;

const within = (value, low, high) => Number(Math.min(high, Math.max(low, value)).toPrecision(4));
const thousandths = ([x, y]) => [(1000 * (x - xLow)) / (xHigh - xLow), (1000 * (y - yLow)) / (yHigh - yLow)];

function pixelOf(point) {
  const { left, top, across, up } = player.box, [x, y] = thousandths(point);
  return [left + (x * across) / 1000, top + up - (y * up) / 1000];
}

function pointerAt(event) {
  const { left, top, across, up } = player.box, edge = plot.getBoundingClientRect();
  const pixel = [event.clientX - edge.left, event.clientY - edge.top];
  const x = xLow + ((pixel[0] - left) / across) * (xHigh - xLow), y = yHigh - ((pixel[1] - top) / up) * (yHigh - yLow);
  return { pixel, place: [within(x, xLow, xHigh), within(y, yLow, yHigh)] };
}

function pointsAlone() {
  const frame = { points: state.points.flatMap(thousandths), ticks: [[], []], regions: [], lines: [], wrong: [], ringed: null };
  const words = { facts: [], weights: [], bias: null, caption: "no model", why: [] };
  return { ...EMPTY, labels: state.points.map((point) => Number(point[2] > 0)), frames: [{ ...frame, ...words }] };
}

// One request at a time, so that requests do not pile up during a drag.
async function train() {
  sessionStorage.setItem(setup.token, JSON.stringify(state));
  if (busy) return void (waiting = true);
  busy = true;
  plot.setAttribute("aria-busy", true);
  const headers = { "Content-Type": "application/json", "X-Token": setup.token };
  const answer = await fetch("/train", { method: "POST", headers, body: JSON.stringify({ ...state, steps: !dragging }) })
    .then((response) => response.json())
    .catch(() => ({ error: "The engine does not answer. Start `plaflow play` again, and open its address." }));
  byId("outcome").textContent = answer.error ?? answer.outcome;
  byId("verdict").textContent = answer.verdict ?? "";
  byId("download").href = `data:text/yaml;charset=utf-8,${encodeURIComponent(answer.workflow ?? "")}`;
  load(answer.playback ?? pointsAlone(), true);
  busy = false;
  plot.setAttribute("aria-busy", waiting);
  if (waiting) {
    waiting = false;
    train();
  }
}

function control(option) {
  const label = element(byId("options"), "label", `${option.name} `), given = state.options[option.name];
  const input = element(label, option.choices ? "select" : "input", "");
  label.title = option.help;
  input.name = option.name;
  if (option.choices) {
    for (const choice of option.choices) element(input, "option", choice ?? "none");
    input.selectedIndex = option.choices.indexOf(given ?? option.default);
  } else {
    Object.assign(input, { type: "number", step: "any", value: given ?? option.default ?? "" });
  }
  input.addEventListener("input", () => {
    const value = option.choices ? option.choices[input.selectedIndex] : input.valueAsNumber;
    if (Number.isNaN(value)) delete state.options[option.name];
    else state.options[option.name] = value;
    train();
  });
}

function showOptions() {
  byId("options").replaceChildren();
  setup.trainers[state.trainer].forEach(control);
}

function add(place) {
  selected = state.points.push([...place, Number(byId("tool").value) || 1]) - 1;
}

function remove() {
  if (selected >= 0) state.points.splice(selected, 1);
  selected = Math.min(selected, state.points.length - 1);
}

plot.addEventListener("pointerdown", (event) => {
  if (!player.box) return;
  const { pixel, place } = pointerAt(event), reach = event.pointerType === "touch" ? 20 : 10;
  const distances = state.points.map((point) => Math.hypot(...pixelOf(point).map((value, k) => value - pixel[k])));
  selected = Math.min(...distances) <= reach ? distances.indexOf(Math.min(...distances)) : -1;
  if (byId("tool").value === "0") remove();
  else if (selected < 0) add(place);
  dragging = byId("tool").value !== "0";
  plot.setPointerCapture(event.pointerId);
  train();
});
plot.addEventListener("pointermove", (event) => {
  if (!dragging) return;
  state.points[selected].splice(0, 2, ...pointerAt(event).place);
  train();
});
for (const name of ["pointerup", "pointercancel"]) {
  plot.addEventListener(name, () => {
    dragging = false;
    train();
  });
}
plot.addEventListener("keydown", (event) => {
  const point = state.points[selected], key = event.key.toLowerCase();
  const move = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, 1], arrowdown: [0, -1] }[key];
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (move && point) {
    point[0] = within(point[0] + (move[0] * (xHigh - xLow)) / 50, xLow, xHigh);
    point[1] = within(point[1] + (move[1] * (yHigh - yLow)) / 50, yLow, yHigh);
  } else if (key === "n") selected = (selected + 1) % (state.points.length || 1);
  else if (key === "a") add([(xLow + xHigh) / 2, (yLow + yHigh) / 2]);
  else if (key === "f" && point) point[2] *= -1;
  else if (key === "delete" || key === "backspace") remove();
  else return;
  event.preventDefault();
  train();
});

byId("shape").addEventListener("change", (event) => {
  state.points = structuredClone(setup.shapes[event.target.value]);
  selected = -1;
  train();
});
byId("trainer").addEventListener("change", (event) => {
  Object.assign(state, { trainer: event.target.value, options: {} });
  showOptions();
  train();
});
player.afterDrawing = () => {
  if (!state.points[selected] || !plot.matches(":focus-visible")) return;
  const [cx, cy] = pixelOf(state.points[selected]);
  shape(plot, "circle", { cx, cy, r: 15, fill: "none", stroke: "#CC79A7", "stroke-width": 3 });
};

state.points = structuredClone(state.points);
Object.assign(plot, { tabIndex: 0, role: "application" });
for (const name of setup.order) element(byId("shape"), "option", name);
for (const name of Object.keys(setup.trainers)) element(byId("trainer"), "option", name);
byId("shape").selectedIndex = saved ? -1 : 0;
byId("trainer").value = state.trainer;
showOptions();
train();
