// The report's player: it plays the frames of the playback that is chosen in the list.
const slider = byId("slider");
const player = { playback: null, timer: null };

function drawPlot(playback, frame) {
  const plot = byId("plot"), { points, ticks, axes } = frame.points ? frame : playback.frames[0];
  const area = drawAxes(plot, ticks, axes, Math.round(Math.max(300, plot.clientWidth * 0.68)));
  const pixels = playback.labels.map((_, row) => {
    const place = points.slice(2 * row, 2 * row + 2);
    return place.every((at) => at >= 0 && at <= 1000) ? [area.x(place[0]), area.y(place[1])] : null;
  });
  drawModel(plot, area, frame);
  playback.labels.forEach((index, row) => pixels[row] && mark(plot, ...pixels[row], index, playback.classes[index].colour));
  drawRemarks(plot, area, frame, pixels);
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
  drawKey(playback.classes, frame);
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

function pauseAndStep(by) {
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

function load(playback) {
  const shown = playback.frames.filter((frame) => frame.ringed !== null).length;
  const sample = shown && shown < playback.updates ? `${shown} of ${playback.updates.toLocaleString("en")} updates are shown. ` : "";
  player.playback = playback;
  byId("remark").textContent = `${sample}${playback.note} You can also step with the arrow keys.`;
  slider.max = playback.frames.length - 1;
  slider.value = 0;
  pauseAndStep(0);
}

byId("play").addEventListener("click", play);
byId("back").addEventListener("click", () => pauseAndStep(-1));
byId("forward").addEventListener("click", () => pauseAndStep(1));
slider.addEventListener("input", () => pauseAndStep(0));
addEventListener("resize", show);
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || event.defaultPrevented || event.altKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault(); // otherwise the key would also change a drop-down list that has the focus
  pauseAndStep(by);
});

const playbacks = JSON.parse(byId("playbacks").textContent);
const choose = () => load(playbacks[byId("playback").selectedIndex]);
byId("playback").addEventListener("change", choose);
addEventListener("pageshow", choose); // the Back button may restore the list's choice after this script has run
choose();
