"use strict";
// The user's words only ever go in through textContent.
const byId = (id) => document.getElementById(id);
const playbacks = JSON.parse(byId("playbacks").textContent);
const slider = byId("slider");
const INK = "#222";
let timer = null;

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
  if (index === 0) {
    const d = `M${x - 3.5} ${y - 3.5}l7 7m0 -7l-7 7`;
    return shape(parent, "path", { d, stroke: colour, "stroke-width": 2 });
  }
  return shape(parent, "circle", { cx: x, cy: y, r: 3.5, fill: colour });
}

function ring(parent, x, y, r) {
  return shape(parent, "circle", { cx: x, cy: y, r, fill: "none", stroke: INK, "stroke-width": 2 });
}

function stroke(line) {
  const dashes = line.dashed ? "6 4" : "none";
  return { fill: "none", stroke: line.colour, "stroke-width": 2, "stroke-dasharray": dashes };
}

function drawPlot(playback, frame) {
  const plot = byId("plot");
  const { points, ticks } = frame.points ? frame : playback.frames[0];
  const width = plot.clientWidth, height = Math.round(Math.max(280, width * 0.68));
  const left = 60, top = 12, across = width - left - 12, up = height - top - 44;
  const x = (at) => left + (at * across) / 1000, y = (at) => top + up - (at * up) / 1000;
  plot.setAttribute("height", height);
  plot.replaceChildren();
  const field = shape(plot, "g", { transform: `translate(${left} ${top + up}) scale(${across / 1000} ${-up / 1000})` });
  for (const [fill, d] of frame.regions) shape(field, "path", { d, fill, opacity: 0.13, "fill-rule": "evenodd" });
  playback.labels.forEach((index, row) => mark(plot, x(points[2 * row]), y(points[2 * row + 1]), index, playback.classes[index].colour));
  const edges = plot.appendChild(field.cloneNode());
  for (let number = frame.lines.length - 1; number >= 0; number--) {
    const look = { ...stroke(playback.lines[number]), "vector-effect": "non-scaling-stroke" };
    shape(edges, "path", { d: frame.lines[number], class: "boundary", ...look });
  }
  ring(plot, x(points[2 * frame.ringed]), y(points[2 * frame.ringed + 1]), 10);
  shape(plot, "rect", { x: left, y: top, width: across, height: up, fill: "none", stroke: "#888" });
  for (const [at, text] of ticks[0]) shape(plot, "text", { x: x(at), y: top + up + 16, "text-anchor": "middle" }, text);
  for (const [at, text] of ticks[1]) shape(plot, "text", { x: left - 5, y: y(at) + 4, "text-anchor": "end" }, text);
  shape(plot, "text", { x: x(500), y: height - 6, "text-anchor": "middle" }, playback.axes[0]);
  shape(plot, "text", { transform: `translate(12 ${y(500)}) rotate(-90)`, "text-anchor": "middle" }, playback.axes[1]);
}

function drawKey(playback) {
  const key = byId("key");
  const entry = (text) => {
    const item = element(key, "span", text), sample = shape(item, "svg", {});
    item.prepend(sample);
    return sample;
  };
  key.replaceChildren();
  playback.classes.slice(0, 20).forEach((one, index) => mark(entry(one.name), 13, 7, index, one.colour));
  for (const line of playback.lines) shape(entry(line.name), "path", { d: "M0 7H22", ...stroke(line) });
  ring(entry("caused the update"), 13, 7, 6);
}

function show() {
  const playback = playbacks[byId("playback").selectedIndex], frame = playback.frames[slider.value], state = byId("state");
  const facts = [["epoch", frame.epoch], ["caused by", `${playback.unit} ${frame.row}`]];
  frame.weights.forEach((weight, column) => facts.push([`weight of ${playback.features[column]}`, weight]));
  if (frame.weights.length && playback.more) facts.push(["…", `${playback.more} more weights`]);
  if (frame.bias !== null) facts.push(["bias", frame.bias]);
  state.replaceChildren();
  for (const [name, value] of facts) {
    element(state, "dt", name);
    element(state, "dd", value);
  }
  byId("caption").textContent = frame.caption;
  drawPlot(playback, frame);
}

function pause() {
  clearInterval(timer);
  timer = null;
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
  if (timer) return pause();
  if (slider.value === slider.max) slider.value = 0;
  byId("play").textContent = "Pause";
  show();
  timer = setInterval(() => (slider.value === slider.max ? pause() : step(1)), slider.max > 30 ? 150 : 600);
}

function choose() {
  const playback = playbacks[byId("playback").selectedIndex], shown = playback.frames.length;
  const sample = shown < playback.updates ? `${shown} of ${playback.updates.toLocaleString("en")} updates are shown. ` : "";
  byId("remark").textContent = `${sample}${playback.note} The arrow keys step too.`;
  slider.max = shown - 1;
  slider.value = 0;
  drawKey(playback);
  nudge(0);
}

byId("playback").addEventListener("change", choose);
byId("play").addEventListener("click", play);
byId("back").addEventListener("click", () => nudge(-1));
byId("forward").addEventListener("click", () => nudge(1));
slider.addEventListener("input", () => nudge(0));
addEventListener("resize", show);
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.metaKey && !event.target.matches("input, select")) nudge(by);
});
choose();
