// Draws the plot: the user's points as they are now, over the model of the engine's last answer.
const plot = byId("plot");
const NAMES = setup.classes.join() === "-1,1" ? ["−1", "+1"] : setup.classes;
const CLASSES = [{ name: NAMES[0], colour: "#D55E00" }, { name: NAMES[1], colour: "#0072B2" }];
const FEW_POINTS = 20; // among more points, labels with the alphas would cover each other
const NO_MODEL = { regions: [], lines: [], wrong: [], ringed: null };
const PROOF = { fill: "#F0E442", stroke: "#8a7d00", class: "proof" };
let area = null; // where the axes are, in pixels
let messageTimer = null;

const classOf = (point) => Number(point[2] > 0);
const shareOf = (value, axis) => (value - setup.limits[axis][0]) / (setup.limits[axis][1] - setup.limits[axis][0]);
const pixelOf = ([x, y]) => [area.x(1000 * shareOf(x, 0)), area.y(1000 * shareOf(y, 1))];

function drawBoard() {
  const frame = lastAnswer.playback?.frames[0] ?? NO_MODEL;
  // Once a point is added or removed, the answer's row numbers may mean other points.
  const rowsMatch = lastAnswer.pointCount === state.points.length;
  const proof = (rowsMatch && lastAnswer.verdict?.rows) || [];
  const size = state.points.length > 150 ? 1 : 1.35;
  area = drawAxes(plot, setup.ticks, setup.axes, plot.parentNode.clientHeight);
  drawModel(plot, area, frame);
  const pixels = state.points.map(pixelOf);
  for (const row of proof) shape(plot, "circle", { cx: pixels[row][0], cy: pixels[row][1], r: 12 * size, ...PROOF });
  state.points.forEach((point, row) => mark(plot, ...pixels[row], classOf(point), CLASSES[classOf(point)].colour, size));
  const alphas = frame.alphas?.filter(({ point }) => pixels.length <= FEW_POINTS || point === frame.ringed);
  if (rowsMatch) drawRemarks(plot, area, { ...frame, alphas }, pixels, size);
  if (pixels[editor.selected]) {
    const [cx, cy] = pixels[editor.selected];
    shape(plot, "circle", { cx, cy, r: 19, fill: "none", stroke: "#183d54", "stroke-width": 2, "stroke-dasharray": "3 3", class: "selected" });
  }
  const lines = frame.lines.filter((line) => line.path);
  drawKey(CLASSES, { ...frame, lines });
  if (proof.length) shape(keyEntry("marked"), "circle", { cx: 13, cy: 7, r: 6.5, ...PROOF });
  if (lines.length) element(byId("key"), "span", "darker: score further from 0");
}

function say(text) {
  byId("message").textContent = text;
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (byId("message").textContent = ""), 5000);
}
