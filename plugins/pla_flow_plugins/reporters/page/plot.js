"use strict";
// Draws the parts of a frame, for the report's player and for the playground.
// The user's words are set only through textContent, so they are never read as HTML.
const byId = (id) => document.getElementById(id);
const INK = "#222";
const MARKS = ["m-3.5 -3.5l7 7m0 -7l-7 7", null, "m0 -4l4 7h-8z", "m-3 -3h6v6h-6z", "m0 -4l4 4l-4 4l-4 -4z", "m0 4l4 -7h-8z", "m-4 0h8m-4 -4v8"];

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

function mark(parent, x, y, index, colour, size = 1) {
  const path = MARKS[index % MARKS.length], transform = `translate(${x} ${y}) scale(${size})`;
  if (!path) return shape(parent, "circle", { r: 4, fill: colour, transform, class: "mark" });
  return shape(parent, "path", { d: `M0 0${path}`, stroke: colour, fill: colour, "stroke-width": 2, transform, class: "mark" });
}

function ring(parent, x, y, r) {
  return shape(parent, "circle", { cx: x, cy: y, r, fill: "none", stroke: INK, "stroke-width": 2, class: "ring" });
}

function box(parent, x, y, size = 1) {
  const side = 13 * size, outline = { fill: "none", stroke: INK, "stroke-width": 0.7 * size };
  return shape(parent, "rect", { x: x - side / 2, y: y - side / 2, width: side, height: side, ...outline, class: "wrong" });
}

function stroke(line) {
  return { fill: "none", stroke: line.colour, "stroke-width": 1.3 * line.width, "stroke-dasharray": line.dashed ? "6 4" : "none" };
}

// Empties the plot and draws its axes. Returns the area inside them, whose `x` and `y` turn 0 to 1000 into pixels.
function drawAxes(plot, ticks, names, height) {
  const width = plot.clientWidth, left = 26 + 7.5 * Math.max(2, ...ticks[1].map(([, text]) => text.length));
  const top = 12, across = width - left - 12, up = height - top - 44;
  const x = (at) => left + (at * across) / 1000, y = (at) => top + up - (at * up) / 1000;
  plot.setAttribute("height", height);
  plot.replaceChildren();
  shape(plot, "rect", { x: left, y: top, width: across, height: up, fill: "none", stroke: "#888" });
  const longest = Math.max(...ticks[0].map(([, text]) => text.length));
  const every = Math.ceil((ticks[0].length * 8 * longest) / across);
  for (const [at, text] of ticks[0].filter((_, number) => number % every === 0)) {
    const centre = Math.min(x(at), width - 4 * text.length);
    shape(plot, "text", { x: centre, y: top + up + 16, "text-anchor": "middle" }, text);
  }
  for (const [at, text] of ticks[1]) shape(plot, "text", { x: left - 5, y: y(at) + 4, "text-anchor": "end" }, text);
  shape(plot, "text", { x: x(500), y: height - 6, "text-anchor": "middle" }, names[0]);
  shape(plot, "text", { transform: `translate(14 ${y(500)}) rotate(-90)`, "text-anchor": "middle" }, names[1]);
  return { left, top, across, up, x, y };
}

function drawModel(plot, { left, top, across, up }, frame) {
  const field = shape(plot, "g", { transform: `translate(${left} ${top + up}) scale(${across / 1000} ${-up / 1000})` });
  for (const [fill, d, opacity] of frame.regions) shape(field, "path", { d, fill, "fill-opacity": opacity, "fill-rule": "evenodd" });
  for (const line of [...frame.lines].reverse()) {
    shape(field, "path", { d: line.path, class: line.role, ...stroke(line), "vector-effect": "non-scaling-stroke" });
  }
}

// Marks the wrong points, the point that caused the update, and the alphas. A point out of view has no pixel.
function drawRemarks(plot, area, frame, pixels, size = 1) {
  for (const point of frame.wrong) if (pixels[point]) box(plot, ...pixels[point], size);
  if (pixels[frame.ringed]) ring(plot, ...pixels[frame.ringed], 11 * size);
  for (const { point, value } of frame.alphas ?? []) {
    if (!pixels[point]) continue;
    const [x, y] = pixels[point], side = x < area.x(500) ? 1 : -1;
    shape(plot, "text", { x: x + 13 * size * side, y: y + 4, "text-anchor": side > 0 ? "start" : "end", class: "alpha" }, `α=${value}`);
  }
}

// Adds an entry to the key, and returns the small picture in which to draw its sample.
function keyEntry(text) {
  const item = element(byId("key"), "span", text), sample = shape(item, "svg", {});
  item.prepend(sample);
  return sample;
}

function drawKey(classes, frame) {
  byId("key").replaceChildren();
  classes.slice(0, 20).forEach((one, index) => mark(keyEntry(one.name), 13, 7, index, one.colour));
  if (classes.length > 20) element(byId("key"), "span", `and ${classes.length - 20} more classes`);
  for (const line of frame.lines) shape(keyEntry(line.name), "path", { d: "M0 7H22", ...stroke(line) });
  if (frame.ringed !== null) ring(keyEntry("caused the update"), 13, 7, 6);
  if (frame.wrong.length) box(keyEntry("predicted wrongly"), 13, 7);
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
  for (const { row, value } of frame.alphas ?? []) facts.push([`α of ${row}`, value]);
  if (frame.more_alphas) facts.push(["…", `and ${frame.more_alphas} more`]);
  return facts;
}
