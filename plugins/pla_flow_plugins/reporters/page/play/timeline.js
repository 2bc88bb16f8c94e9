// Steps through the updates, and draws the curve of errors.
const slider = byId("slider");
const NO_CURVE = { updates: [], errors: [] };
// `place` counts along `curve.updates`. It is null for the finished model, which comes after the last update.
const timeline = { curve: NO_CURVE, place: null, playing: null };

const updateInView = () => timeline.curve.updates[timeline.place] ?? null;
const lastPlace = () => timeline.curve.updates.length;
const placeInView = () => Math.min(timeline.place ?? Infinity, lastPlace());

function goTo(place) {
  timeline.place = place >= lastPlace() ? null : Math.max(0, place);
  drawTimeline();
  return ask();
}

function jumpTo(place) {
  pause();
  goTo(place);
}

function pause() {
  if (!timeline.playing) return;
  timeline.playing = null;
  byId("play").textContent = "Play";
  byId("judgement").removeAttribute("aria-live");
}

async function play() {
  if (timeline.playing) return pause();
  if (!lastPlace()) return;
  const run = (timeline.playing = Symbol());
  const milliseconds = Math.min(700, Math.max(250, 12000 / lastPlace())); // any faster, and the shading would flash
  byId("play").textContent = "Pause";
  byId("judgement").setAttribute("aria-live", "off"); // a screen reader could not keep up
  for (let place = timeline.place === null ? 0 : timeline.place + 1; timeline.playing === run; place++) {
    if (place >= lastPlace()) return jumpTo(place);
    await Promise.all([goTo(place), new Promise((resolve) => setTimeout(resolve, milliseconds))]);
  }
}

function drawTimeline() {
  const place = placeInView(), last = lastPlace(), update = updateInView();
  Object.assign(slider, { max: last, value: place });
  slider.setAttribute("aria-valuetext", update === null ? "the finished model" : `update ${update}`);
  const unusable = { play: !last, first: !place, back: !place, forward: place === last, last: place === last };
  for (const [id, value] of Object.entries(unusable)) byId(id).setAttribute("aria-disabled", value);
  drawCurve();
}

function drawCurve() {
  const svg = byId("curve"), { width, height } = svg.getBoundingClientRect(), { updates } = timeline.curve;
  const label = (x, y, anchor, text) => shape(svg, "text", { x, y, "text-anchor": anchor, fill: "#555" }, text);
  svg.replaceChildren();
  if (!updates.length) return label(width / 2, height / 2 + 4, "middle", "There are no updates to step through.");
  const errors = [...timeline.curve.errors, lastAnswer.result?.errors ?? timeline.curve.errors.at(-1)];
  const left = 34, right = width - 12, top = 12, bottom = height - 22, most = Math.max(1, ...errors);
  const x = (place) => left + (place * (right - left)) / lastPlace(), y = (count) => bottom - (count * (bottom - top)) / most;
  const line = errors.map((count, place) => `${x(place)} ${y(count)}`).join("L"), now = placeInView();
  shape(svg, "path", { d: `M${left} ${bottom}L${line}V${bottom}z`, fill: "#dde5eb" });
  shape(svg, "path", { d: `M${left} ${top}V${bottom}H${right}`, fill: "none", stroke: "#8d99a3" });
  shape(svg, "path", { d: `M${line}`, fill: "none", stroke: "#183d54", "stroke-width": updates.length > 200 ? 0.4 : 1.5 });
  shape(svg, "path", { d: `M${x(now)} ${top - 6}V${bottom + 4}`, stroke: "#0072b2", "stroke-width": 2 });
  shape(svg, "circle", { cx: x(now), cy: y(errors[now]), r: 6, fill: "#0072b2", stroke: "#fff", "stroke-width": 2 });
  label(left - 8, top + 4, "end", most);
  label(left - 8, bottom + 4, "end", 0);
  label(left, height - 5, "start", `update ${updates[0]}`);
  // A long training keeps only a sample of its later updates. A dashed line shows where the scale changes.
  const lastInRow = updates.findIndex((number, place) => updates[place + 1] > number + 1);
  if (lastInRow < 0) return label(right + 4, height - 5, "end", updates.at(-1).toLocaleString("en"));
  shape(svg, "path", { d: `M${x(lastInRow)} ${top - 6}V${bottom + 4}`, stroke: "#555", "stroke-dasharray": "3 2" });
  label(right + 4, height - 5, "end", [updates[lastInRow], updates.at(-1)].map((number) => number.toLocaleString("en")).join(" … "));
}

byId("play").addEventListener("click", play);
byId("first").addEventListener("click", () => jumpTo(0));
byId("back").addEventListener("click", () => jumpTo(placeInView() - 1));
byId("forward").addEventListener("click", () => jumpTo(placeInView() + 1));
byId("last").addEventListener("click", () => jumpTo(lastPlace()));
slider.addEventListener("input", () => jumpTo(slider.valueAsNumber));
