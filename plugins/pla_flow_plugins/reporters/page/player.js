"use strict";
// Plays one playback. The user's words are set only through textContent, so they are never read as HTML.
const byId = (id) => document.getElementById(id);
const slider = byId("slider");
const INK = "#222";
const MARKS = ["m-3.5 -3.5l7 7m0 -7l-7 7", null, "m0 -4l4 7h-8z", "m-3 -3h6v6h-6z", "m0 -4l4 4l-4 4l-4 -4z", "m0 4l4 -7h-8z", "m-4 0h8m-4 -4v8"];
const player = { playback: null, timer: null, box: null, afterDrawing: () => {} };

function shape(parent, name, attributes, text) {
  const node = document.createElementNS(byId("plot").namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function element(parent, name, text) {
  const node = parent.appendChild(document.createElement(name));
  node.textContent = text;
  return node;
}

function mark(parent, x, y, index, colour) {
  const path = MARKS[index % MARKS.length];
  if (!path) return shape(parent, "circle", { cx: x, cy: y, r: 4, fill: colour });
  return shape(parent, "path", { d: `M${x} ${y}${path}`, stroke: colour, fill: colour, "stroke-width": 2 });
}

function ring(parent, x, y, r) {
  return shape(parent, "circle", { cx: x, cy: y, r, fill: "none", stroke: INK, "stroke-width": 2, class: "ring" });
}

function box(parent, x, y) {
  return shape(parent, "rect", { x: x - 6.5, y: y - 6.5, width: 13, height: 13, fill: "none", stroke: INK, "stroke-width": 0.7 });
}

function stroke(line) {
  return { fill: "none", stroke: line.colour, "stroke-width": 1.3 * line.width, "stroke-dasharray": line.dashed ? "6 4" : "none" };
}

function drawPlot(playback, frame) {
  const plot = byId("plot");
  const { points, ticks } = frame.points ? frame : playback.frames[0];
  const width = plot.clientWidth, height = Math.round(Math.max(300, width * 0.68));
  const left = 26 + 7 * Math.max(2, ...ticks[1].map(([, text]) => text.length));
  const top = 12, across = width - left - 12, up = height - top - 44;
  const x = (at) => left + (at * across) / 1000, y = (at) => top + up - (at * up) / 1000;
  const place = (row) => [x(points[2 * row]), y(points[2 * row + 1])];
  const inView = (row) => [0, 1].every((k) => points[2 * row + k] >= 0 && points[2 * row + k] <= 1000);
  player.box = { left, top, across, up };
  plot.setAttribute("height", height);
  plot.replaceChildren();
  const field = shape(plot, "g", { transform: `translate(${left} ${top + up}) scale(${across / 1000} ${-up / 1000})` });
  for (const [fill, d, opacity] of frame.regions) shape(field, "path", { d, fill, "fill-opacity": opacity, "fill-rule": "evenodd" });
  for (const line of [...frame.lines].reverse()) {
    shape(field, "path", { d: line.path, class: line.role, ...stroke(line), "vector-effect": "non-scaling-stroke" });
  }
  playback.labels.forEach((index, row) => inView(row) && mark(plot, ...place(row), index, playback.classes[index].colour));
  for (const row of frame.wrong.filter(inView)) box(plot, ...place(row));
  if (frame.ringed !== null && inView(frame.ringed)) ring(plot, ...place(frame.ringed), 11);
  for (const { point, value } of frame.alphas ?? []) {
    if (point === null || !inView(point)) continue;
    const [across, up] = place(point), side = points[2 * point] < 500 ? 1 : -1;
    shape(plot, "text", { x: across + 13 * side, y: up + 4, "text-anchor": side > 0 ? "start" : "end", class: "alpha" }, `α=${value}`);
  }
  shape(plot, "rect", { x: left, y: top, width: across, height: up, fill: "none", stroke: "#888" });
  const longest = Math.max(...ticks[0].map(([, text]) => text.length));
  const every = Math.ceil((ticks[0].length * 8 * longest) / across);
  for (const [at, text] of ticks[0].filter((_, number) => number % every === 0)) {
    const centre = Math.min(x(at), width - 4 * text.length);
    shape(plot, "text", { x: centre, y: top + up + 16, "text-anchor": "middle" }, text);
  }
  for (const [at, text] of ticks[1]) shape(plot, "text", { x: left - 5, y: y(at) + 4, "text-anchor": "end" }, text);
  shape(plot, "text", { x: x(500), y: height - 6, "text-anchor": "middle" }, playback.axes[0]);
  shape(plot, "text", { transform: `translate(12 ${y(500)}) rotate(-90)`, "text-anchor": "middle" }, playback.axes[1]);
}

function drawKey(playback, frame) {
  const key = byId("key");
  const entry = (text) => {
    const item = element(key, "span", text), sample = shape(item, "svg", {});
    item.prepend(sample);
    return sample;
  };
  key.replaceChildren();
  playback.classes.slice(0, 20).forEach((one, index) => mark(entry(one.name), 13, 7, index, one.colour));
  if (playback.classes.length > 20) element(key, "span", `and ${playback.classes.length - 20} more classes`);
  for (const line of frame.lines) shape(entry(line.name), "path", { d: "M0 7H22", ...stroke(line) });
  if (frame.ringed !== null) ring(entry("caused the update"), 13, 7, 6);
  if (frame.wrong.length) box(entry("predicted wrongly"), 13, 7);
}

// The names and values that are listed beside the plot.
function factsOf(playback, frame) {
  const facts = [...frame.facts], { returned } = frame;
  frame.weights.forEach((weight, column) => facts.push([`weight of ${playback.features[column]}`, weight]));
  if (frame.weights.length && playback.more) facts.push(["…", `and ${playback.more} more`]);
  if (frame.bias !== null) facts.push(["bias", frame.bias]);
  if (returned?.weights.length) {
    facts.push([`${returned.name}: weights`, `(${returned.weights.join(", ")}${playback.more ? ", …" : ""})`]);
    facts.push([`${returned.name}: bias`, returned.bias]);
  }
  for (const { row, value } of frame.alphas ?? []) facts.push([`α of row ${row}`, value]);
  if (frame.more_alphas) facts.push(["…", `and ${frame.more_alphas} more`]);
  return facts;
}

function show() {
  const { playback } = player, state = byId("state");
  if (!playback) return;
  const frame = playback.frames[Math.min(slider.value, playback.frames.length - 1)];
  state.replaceChildren();
  for (const [name, value] of factsOf(playback, frame)) {
    element(state, "dt", name);
    element(state, "dd", value);
  }
  byId("caption").textContent = frame.caption;
  byId("why").textContent = frame.why.join("\n");
  drawPlot(playback, frame);
  drawKey(playback, frame);
  player.afterDrawing();
}

function pause() {
  clearTimeout(player.timer);
  player.timer = null;
  byId("play").textContent = "Play";
}

function step(by) {
  slider.value = Number(slider.value) + by;
  show();
}

function nudge(by) {
  pause();
  step(by);
}

function play() {
  if (player.timer) return pause();
  if (slider.value === slider.max) slider.value = 0;
  byId("play").textContent = "Pause";
  show();
  playOn();
}

// A pocket's gain stays in view for longer than the other updates.
function playOn() {
  if (slider.value === slider.max) return pause();
  const usual = slider.max > 30 ? 150 : 600;
  player.timer = setTimeout(() => {
    step(1);
    playOn();
  }, player.playback.frames[slider.value]?.gain ? 1000 : usual);
}

function load(playback, atEnd = false) {
  const shown = playback.frames.filter((frame) => frame.ringed !== null).length;
  const sample = shown && shown < playback.updates ? `${shown} of ${playback.updates.toLocaleString("en")} updates are shown. ` : "";
  player.playback = playback;
  byId("remark").textContent = `${sample}${playback.note} You can also step with the arrow keys.`;
  slider.max = playback.frames.length - 1;
  slider.value = atEnd ? slider.max : 0;
  nudge(0);
}

byId("play").addEventListener("click", play);
byId("back").addEventListener("click", () => nudge(-1));
byId("forward").addEventListener("click", () => nudge(1));
slider.addEventListener("input", () => nudge(0));
addEventListener("resize", show);
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || event.defaultPrevented || event.altKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault(); // otherwise the key would also change a drop-down list that has the focus
  nudge(by);
});
